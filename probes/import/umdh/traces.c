#include "probes/import/umdh/traces.h"

#include "probes/import/parse/scan.h"

#define RECENT_BITS 16

struct recent_trace {
    uint64_t id;
    uint32_t trace;
    bool known;
};

bool traces_scan(trace_table *traces, const char **at, bool add, uint32_t *trace)
{
    const char *label = skip_blanks(*at);
    uint64_t id;
    if (!scan_text(at, "BackTrace") || is_blank(**at) || !scan_hex(at, &id))
        return false;
    pl_profile *profile = traces->frames.profile;
    if (!traces->recent)
        traces->recent = pl_alloc(1 << RECENT_BITS, sizeof *traces->recent);
    struct recent_trace *recent = &traces->recent[id * 0x9e3779b97f4a7c15ULL >> (64 - RECENT_BITS)];
    if (!recent->known || recent->id != id) {
        uint32_t found = add ? pl_index_add(&traces->ids, &id, sizeof id)
                             : pl_index_find(&traces->ids, &id, sizeof id);
        if (found == profile->stacks.count)
            PL_PUSH(profile->stacks, (pl_stack){ .label = pl_copy(label, *at - label) });
        *recent = (struct recent_trace){ id, found, found != PL_NONE };
    }
    *trace = recent->trace;
    return true;
}

static bool is_address(const char *line, uint64_t *address)
{
    return is_blank(*line) && scan_hex(&line, address) && !*skip_blanks(line);
}

bool traces_is_frame(const char *line)
{
    return is_address(line, &(uint64_t){ 0 }) || strchr(line, '!');
}

/* Cuts " (c:\src\cache.c, 41)" or " [c:\src\cache.c @ 41]" off the end. */
static const char *cut_source(char *text, uint32_t *line)
{
    char *mark = strrchr(text, text[strlen(text) - 1] == ']' ? '@' : ',');
    const char *at = mark ? mark + 1 : "";
    int64_t number;
    if (!scan_whole(&at, &number) || !*at || at[1] || number > UINT32_MAX)
        return NULL;
    /* The path may have brackets of its own, as in "Program Files (x86)". */
    char *open = NULL;
    for (char *plus = text; !open && (plus = strchr(plus, '+')) && plus < mark; plus++) {
        const char *after = plus + 1;
        if (scan_hex(&after, &(uint64_t){ 0 }) && scan_text(&after, *at == ']' ? "[" : "("))
            open = text + (after - 1 - text);
    }
    if (!open)
        return NULL;
    *line = (uint32_t)number;
    mark[-(mark[-1] == ' ')] = *open = 0;
    return open + 1;
}

static uint32_t named_location(frame_table *frames, const char *line)
{
    char *module = pl_strdup(skip_blanks(line)), *function = strchr(module, '!');
    uint32_t source_line = 0;
    const char *file = cut_source(function, &source_line);
    *function++ = 0;
    uint64_t offset = 0;
    char *plus = strrchr(function, '+');
    const char *at = plus ? plus + 1 : "";
    if (plus && scan_hex(&at, &offset))
        *plus = 0;
    /* Without symbols: "module!???+0 : 7FF600036DE2" */
    uint32_t location;
    if (!strcmp(function, "???") && scan_text(&at, ":") && scan_hex(&at, &offset) &&
        frames->mappings.count)
        location = frames_at_address(frames, offset);
    else
        location = frames_named(frames, *module == '<' ? NULL : module, offset,
                                *function && strcmp(function, "???") != 0 ? function : NULL, file,
                                source_line);
    free(module);
    return location;
}

bool traces_add_frame(trace_table *traces, uint32_t trace, const char *line)
{
    if (!traces_is_frame(line))
        return false;
    pl_stack *stack = &traces->frames.profile->stacks.items[trace];
    uint64_t address;
    if (stack->locations.count < IMPORT_MAX_FRAMES)
        PL_PUSH(stack->locations, is_address(line, &address)
                                      ? frames_at_address(&traces->frames, address)
                                      : named_location(&traces->frames, line));
    return true;
}

void traces_clear(trace_table *traces)
{
    frames_clear(&traces->frames);
    pl_index_clear(&traces->ids);
    free(traces->recent);
}
