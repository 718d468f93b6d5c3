#include "probes/import/parse/unicode.h"

#include <string.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "store/base/memory.h"

static char *normalize(const char *text, const UNormalizer2 *(*form)(UErrorCode *))
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = (int32_t)strlen(text) + 1;
    PL_AUTO UChar *wide = pl_alloc(length, sizeof *wide);
    u_strFromUTF8WithSub(wide, length, &length, text, -1, 0xFFFD, NULL, &status);

    const UNormalizer2 *normalizer = form(&status);
    int32_t room = 1 + unorm2_normalize(normalizer, wide, length, NULL, 0, &(UErrorCode){ status });
    PL_AUTO UChar *normal = pl_alloc(room, sizeof *normal);
    length = unorm2_normalize(normalizer, wide, length, normal, room, &status);

    char *result = pl_alloc(room, 3);
    u_strToUTF8(result, 3 * room, NULL, normal, length, &status);
    return result;
}

char *unicode_normalized(const char *text)
{
    return normalize(text, unorm2_getNFKCInstance);
}

char *unicode_folded(const char *text)
{
    return normalize(text, unorm2_getNFKCCasefoldInstance);
}

bool name_matches(const char *name, const char *wanted, bool in_part)
{
    PL_AUTO char *whole = unicode_folded(name), *part = unicode_folded(wanted);
    return in_part ? strstr(whole, part) != NULL : !strcmp(whole, part);
}
