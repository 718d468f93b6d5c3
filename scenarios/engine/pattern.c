#include "scenarios/engine/pattern.h"

#include <string.h>

#include "store/base/text.h"

pattern *pattern_parse(const char *text, pl_error *err)
{
    pattern *p = pattern_compile(text, err);
    if (!p)
        pl_fail_within(err, "bad pattern '%s'", text);
    return p;
}

const pattern *pattern_cached(pattern_cache *cache, const char *text, pl_error *err)
{
    for (size_t i = 0; i < PATTERN_CACHE_SIZE; i++)
        if (cache->slots[i] && !strcmp(cache->slots[i]->text, text))
            return cache->slots[i];
    pattern **slot = &cache->slots[cache->next++ % PATTERN_CACHE_SIZE];
    pattern_free(*slot);
    return *slot = pattern_parse(text, err);
}

void pattern_cache_clear(pattern_cache *cache)
{
    for (size_t i = 0; i < PATTERN_CACHE_SIZE; i++)
        pattern_free(cache->slots[i]);
    *cache = (pattern_cache){ 0 };
}

/* One search over many lines costs far less than one for each. It can match across a line end,
 * with [[:space:]] for one, so the line that it finds is tried again alone. */
bool pattern_find_line(const pattern *p, span lines, span *found)
{
    const char *at = lines.bytes, *end = at + lines.size;
    span match;
    while (at < end && pattern_matches(p, (span){ at, end - at - 1 }, &match, 1)) {
        const char *start = match.bytes;
        while (start > at && start[-1] != '\n')
            start--;
        const char *line_end = memchr(start, '\n', end - start);
        *found = (span){ start, line_end - start };
        if (match.bytes + match.size <= line_end || pattern_matches(p, *found, NULL, 0))
            return true;
        at = line_end + 1;
    }
    return false;
}

bool pattern_is_prompt(const pattern *p)
{
    size_t size = strlen(p->text) - pl_ends_with(p->text, "$");
    return size && strchr(" >#", p->text[size - 1]) && !pl_ends_with(p->text, "\\>");
}
