#include "store/base/os/regex.h"

#include <tre/tre.h>

pattern *pattern_compile(const char *text, pl_error *err)
{
    regex_t *compiled = PL_NEW(regex_t);
    int failure = tre_regcomp(compiled, text, REG_EXTENDED | REG_NEWLINE);
    if (!failure)
        return pl_copy(&(pattern){ pl_strdup(text), compiled->re_nsub, compiled }, sizeof(pattern));
    err->code = 0;
    tre_regerror(failure, compiled, err->message, sizeof err->message);
    free(compiled);
    return NULL;
}

void pattern_free(pattern *p)
{
    if (!p)
        return;
    tre_regfree(p->compiled);
    free(p->compiled);
    free(p->text);
    free(p);
}

bool pattern_matches(const pattern *p, span text, span *found, size_t count)
{
    regmatch_t groups[REGEX_MAX_GROUPS + 1];
    if (tre_regnexec(p->compiled, text.bytes, text.size, count, groups, 0) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        found[i] =
            (span){ text.bytes + PL_MAX(groups[i].rm_so, 0), groups[i].rm_eo - groups[i].rm_so };
    return true;
}
