#include "probes/import/parse/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "store/base/index.h"

typedef struct {
    char *pattern;
    pcre2_code *code; /* NULL if the pattern is wrong */
    int error;
    size_t error_at;
    uint32_t group_count;
    pcre2_match_data *match;
    regex_span *groups;
} regex;

static size_t give_ups;

/* Found by the pattern's address, since hashing its text would take longer than most searches. */
static regex *compiled(const char *pattern, uint32_t options)
{
    static pl_index addresses;
    static PL_LIST(regex) known;
    uintptr_t key[] = { (uintptr_t)pattern, options };
    uint32_t place = pl_index_add(&addresses, key, sizeof key);
    if (place == known.count)
        PL_PUSH(known, (regex){ 0 });
    regex *r = &known.items[place];
    if (r->pattern && !strcmp(r->pattern, pattern))
        return r;
    pl_replace(&r->pattern, pattern);
    pcre2_code_free(r->code);
    pcre2_match_data_free(r->match);
    options |= PCRE2_UTF | PCRE2_MULTILINE;
    r->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &r->error,
                            &r->error_at, NULL);
    pcre2_jit_compile(r->code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(r->code, PCRE2_INFO_CAPTURECOUNT, &r->group_count);
    r->match = pcre2_match_data_create(r->group_count + 1, NULL);
    r->groups = pl_resize(r->groups, r->group_count + 1, sizeof *r->groups);
    return r;
}

static const regex_span *search(const char *pattern, uint32_t options, const char *text,
                                size_t size, size_t from)
{
    if (!pattern)
        return NULL;
    regex *r = compiled(pattern, options);
    int count = pcre2_match(r->code, (PCRE2_SPTR)text, size, from, 0, r->match, NULL);
    /* The text ends where it is cut within a character. MATCH_INVALID_UTF breaks \S in 10.42. */
    if (count <= PCRE2_ERROR_UTF8_ERR1 && count >= PCRE2_ERROR_UTF8_ERR21)
        return search(pattern, options, text, pcre2_get_startchar(r->match), from);
    give_ups += count < PCRE2_ERROR_NOMATCH;
    const PCRE2_SIZE *at = pcre2_get_ovector_pointer(r->match);
    for (int g = 0; count > 0 && g <= (int)r->group_count; g++, at += 2)
        r->groups[g] = g < count && at[0] != PCRE2_UNSET
                           ? (regex_span){ text + at[0], at[1] - at[0] }
                           : (regex_span){ 0 };
    return count > 0 ? r->groups : NULL;
}

const regex_span *regex_search(const char *pattern, const char *text)
{
    return search(pattern, 0, text, strlen(text), 0);
}

const regex_span *regex_search_start(const char *pattern, const char *text)
{
    return search(pattern, 0, text, strnlen(text, REGEX_START_BYTES), 0);
}

const regex_span *regex_search_prose(const char *pattern, const char *text, size_t from)
{
    return search(pattern, PCRE2_UCP, text, strlen(text), from);
}

const regex_span *regex_match(const char *pattern, const char *text)
{
    return search(pattern, PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_CASELESS, text, strlen(text),
                  0);
}

int regex_count_groups(const char *pattern, pl_error *err)
{
    const regex *r = compiled(pattern, PCRE2_UCP);
    if (r->code)
        return (int)r->group_count;
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(r->error, cause, sizeof cause);
    pl_fail(err, "not a regular expression: %s at character %zu", (char *)cause, r->error_at);
    return -1;
}

int regex_group_named(const char *pattern, const char *name)
{
    return pcre2_substring_number_from_name(compiled(pattern, PCRE2_UCP)->code, (PCRE2_SPTR)name);
}

size_t regex_give_ups(void)
{
    return give_ups;
}
