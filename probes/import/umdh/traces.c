/* UMDH's BackTrace ids. Trace n is the profile's stack n. */
#include "probes/import/umdh/umdh.h"

#include "probes/import/parse/scan.h"

bool traces_scan(frame_table *frames, const char **at, bool add, uint32_t *trace)
{
    const char *label = skip_blanks(*at);
    uint64_t id;
    if (!scan_text(at, "BackTrace") || is_blank(**at) || !scan_hex(at, &id))
        return false;
    pl_profile *profile = frames->profile;
    *trace = add ? pl_index_add(&frames->stacks, &id, sizeof id)
                 : pl_index_find(&frames->stacks, &id, sizeof id);
    if (*trace == profile->stacks.count)
        PL_PUSH(profile->stacks, (pl_stack){ .label = pl_copy(label, *at - label) });
    return true;
}

/* "module!function+offset", and then perhaps " (c:\src\cache.c, 41)", " [c:\src\cache.c @ 41]" or,
 * without symbols, " : 7FF600036DE2". */
static uint32_t named_location(frame_table *frames, const char *line)
{
    enum { MODULE = 1, FUNCTION, OFFSET, ADDRESS, FILE_NAME, LINE };
    const regex_span *g = regex_search("\\A\\h*(?:<[^!]*|([^!]*))!(?:\\?{3}|(.*?))(?:\\+((?:0x)?[[:"
                                       "xdigit:]]++)(?:\\h*:\\h*(\\w+))?"
                                       "(?:\\h*[(\\[](.*?)\\h?[,@]\\h*(\\d{1,9})[)\\]]|[^+]*))?\\z",
                                       line);
    if (!g)
        return frames_at_address(frames, 0);
    regex_span offset = g[!g[FUNCTION].start && g[ADDRESS].start ? ADDRESS : OFFSET];
    uint64_t value = offset.start ? strtoull(offset.start, NULL, 16) : 0;
    if (!g[FUNCTION].start && g[ADDRESS].start && frames->mappings.count)
        return frames_at_address(frames, value);
    return frames_named(frames, g[MODULE], value, g[FUNCTION], g[FILE_NAME], span_number(g[LINE]));
}

bool traces_add_frame(frame_table *frames, uint32_t trace, const char *line)
{
    uint64_t address;
    const char *at = line;
    bool is_address = is_blank(*at) && scan_hex(&at, &address) && !*skip_blanks(at);
    bool is_frame = is_address || strchr(line, '!');
    pl_stack *stack = is_frame && trace != PL_NONE ? &frames->profile->stacks.items[trace] : NULL;
    if (stack && stack->locations.count < IMPORT_MAX_FRAMES)
        PL_PUSH(stack->locations,
                is_address ? frames_at_address(frames, address) : named_location(frames, line));
    return is_frame;
}
