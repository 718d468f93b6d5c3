#include "probes/heap/stack_types.h"

#include <ctype.h>
#include <string.h>

#include "store/base/text.h"

/* A number or a character of several bytes is kept whole or not at all. */
static bool continues(char c)
{
    return isdigit((unsigned char)c) || c & 0x80;
}

static char *common_pattern(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), head = 0, tail = 0;
    while (a[head] && a[head] == b[head] && a[head] != '*')
        head++;
    if (head < strcspn(a, " "))
        return pl_strdup("*");
    while (tail < PL_MIN(a_length, b_length) - head && a[a_length - tail - 1] != '*' &&
           a[a_length - tail - 1] == b[b_length - tail - 1])
        tail++;
    while (head && continues(a[head - 1]))
        head--;
    while (tail && continues(a[a_length - tail]))
        tail--;
    return pl_format("%.*s*%s", (int)head, a, a + a_length - tail);
}

/* The leader is found by Boyer and Moore's majority vote. */
void stack_types_add(stack_types *types, uint32_t stack, const char *type)
{
    if (stack == PL_NONE)
        return;
    while (types->count <= stack)
        PL_PUSH(*types, (type_tally){ 0 });
    type_tally *tally = &types->items[stack];
    if (!tally->lead)
        pl_replace(&tally->leader, type);
    tally->lead = strcmp(tally->leader, type) ? tally->lead - 1 : tally->lead + 1;
    char *pattern = tally->count++ && strcmp(tally->pattern, type) != 0
                        ? common_pattern(tally->pattern, type)
                        : pl_strdup(type);
    free(tally->pattern);
    tally->pattern = pattern;
}

void stack_types_commit(stack_types *types, catalog *known)
{
    PL_EACH (tally, *types) {
        if (tally->count) {
            bool led = tally->lead > tally->count / 2 || !strcmp(tally->pattern, "*");
            catalog_set_type(known, tally - types->items, led ? tally->leader : tally->pattern);
        }
        free(tally->leader);
        free(tally->pattern);
    }
    PL_CLEAR(*types);
}
