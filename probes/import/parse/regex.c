#include "probes/import/parse/regex.h"

#include <string.h>
#include <unicode/uregex.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "store/base/memory.h"

#define TIME_LIMIT 1000 /* of one search, in ICU's steps of about a millisecond */

struct regex {
    URegularExpression *compiled;
    const char *text;
    /* The text in UTF-16, in which ICU is several times faster, and where each unit came from. */
    PL_LIST(UChar) units;
    PL_LIST(int32_t) offsets;
    UErrorCode status; /* once it is a failure, nothing more is found */
};

static void convert(regex *r, const char *text)
{
    int32_t size = (int32_t)strlen(text), count = 0;
    r->text = text;
    PL_RESERVE(r->units, (size_t)size + 1);
    PL_RESERVE(r->offsets, (size_t)size + 2);
    for (int32_t at = 0; at < size;) {
        UChar32 c;
        r->offsets.items[count] = r->offsets.items[count + 1] = at;
        U8_NEXT_OR_FFFD(text, at, size, c);
        U16_APPEND_UNSAFE(r->units.items, count, c);
    }
    r->offsets.items[count] = size;
    r->units.count = count;
}

regex *regex_open(const char *pattern, pl_error *err)
{
    regex *r = PL_NEW(regex);
    UParseError where = { 0 };
    convert(r, pattern);
    r->compiled =
        uregex_open(r->units.items, (int32_t)r->units.count, UREGEX_MULTILINE, &where, &r->status);
    uregex_setTimeLimit(r->compiled, TIME_LIMIT, &r->status);
    if (U_SUCCESS(r->status))
        return r;
    pl_fail(err, "not a regular expression: %s at character %d", u_errorName(r->status),
            where.offset);
    regex_close(r);
    return NULL;
}

void regex_close(regex *r)
{
    if (!r)
        return;
    uregex_close(r->compiled);
    free(r->units.items);
    free(r->offsets.items);
    free(r);
}

bool regex_find(regex *r, const char *text)
{
    if (text) {
        convert(r, text);
        uregex_setText(r->compiled, r->units.items, (int32_t)r->units.count, &r->status);
    }
    return uregex_findNext(r->compiled, &r->status);
}

bool regex_timed_out(const regex *r)
{
    return r && U_FAILURE(r->status);
}

int regex_group_count(const regex *r)
{
    return uregex_groupCount(r->compiled, &(UErrorCode){ U_ZERO_ERROR });
}

int regex_group_named(const regex *r, const char *name)
{
    UErrorCode status = U_ZERO_ERROR;
    int group = uregex_groupNumberFromCName(r->compiled, name, -1, &status);
    return U_SUCCESS(status) ? group : -1;
}

regex_span regex_group(const regex *r, int group)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t start = uregex_start(r->compiled, group, &status);
    int32_t end = uregex_end(r->compiled, group, &status);
    if (U_FAILURE(status) || start < 0)
        return (regex_span){ 0 };
    const int32_t *offsets = r->offsets.items;
    return (regex_span){ r->text + offsets[start], (size_t)(offsets[end] - offsets[start]) };
}

bool regex_occurs(const char *pattern, const char *text)
{
    regex *r = pattern ? regex_open(pattern, &(pl_error){ 0 }) : NULL;
    bool found = r && regex_find(r, text);
    regex_close(r);
    return found;
}
