#include "probes/import/parse/regex.h"

#include <unicode/uregex.h>

#include "store/base/memory.h"

#define TIME_LIMIT 1000 /* of one search, in ICU's steps of about a millisecond */

struct regex {
    URegularExpression *compiled;
    UText utext;
    const char *text;
    UErrorCode status; /* once it is a failure, nothing more is found */
};

regex *regex_open(const char *pattern, pl_error *err)
{
    regex *r = PL_NEW(regex);
    r->utext = (UText)UTEXT_INITIALIZER;
    UParseError where = { 0 };
    r->compiled = uregex_openUText(utext_openUTF8(&r->utext, pattern, -1, &r->status),
                                   UREGEX_MULTILINE, &where, &r->status);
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
    utext_close(&r->utext);
    free(r);
}

bool regex_find(regex *r, const char *text)
{
    if (text) {
        r->text = text;
        uregex_setUText(r->compiled, utext_openUTF8(&r->utext, text, -1, &r->status), &r->status);
    }
    return uregex_findNext(r->compiled, &r->status);
}

bool regex_timed_out(const regex *r)
{
    return U_FAILURE(r->status);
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
    return U_SUCCESS(status) && start >= 0 ? (regex_span){ r->text + start, (size_t)(end - start) }
                                           : (regex_span){ 0 };
}

bool regex_occurs(const char *pattern, const char *text)
{
    regex *r = pattern ? regex_open(pattern, &(pl_error){ 0 }) : NULL;
    bool found = r && regex_find(r, text);
    regex_close(r);
    return found;
}
