/* Go, from outside: its collector's pacer (gcController, in runtime/mgcpacer.go) knows what the
 * latest collection marked. Most programs have no symbols, so it is found by the relations between
 * its fields, and is trusted only while they hold. */
#include <string.h>

#include "probes/runtimes/reader.h"

enum { OLDEST_MINOR = 19, NEWEST_MINOR = 26, LARGEST_DATA = 64 << 20 };
enum { DEFAULT_MINIMUM = 4 << 20, LONGEST_GAP = 16 /* words between the two parts */ };

#define COLLECTION_S 0.001
#define COLLECTION_S_PER_BYTE 3e-9

typedef struct {
    int32_t percent; /* GOGC */
    int64_t memory_limit;
    uint64_t heap_minimum;
} pacer_settings;

typedef struct {
    uint64_t goal, sweep_distance, triggered, last_goal, heap_live, heap_scan, last_heap_scan;
    uint64_t last_stack_scan, max_stack_scan, globals_scan, heap_marked;
    uint64_t others[19], mapped_ready;
} pacer_state;

#define BETWEEN_COLLECTIONS UINT64_MAX
/* As low as GOGC=0 would make it. The next collection sets the goal afresh. */
#define GOAL_TO_COLLECT 1

typedef struct {
    runtime_reader reader; /* first, so that one converts to the other */
    process_memory *memory;
    address_range data;
    uint64_t settings, state; /* addresses, or 0 until they are found */
    bool unknown_version, may_ask;
    unsigned searches;
    uint64_t marked;
    double cost_s;
} go_reader;

static bool are_settings(const pacer_settings *settings)
{
    return settings->percent > 0 && settings->memory_limit > 0 &&
           settings->heap_minimum == (uint64_t)DEFAULT_MINIMUM * settings->percent / 100;
}

static bool is_at_rest(const pacer_settings *settings, const pacer_state *state)
{
    uint64_t work = state->heap_marked + state->last_stack_scan + state->globals_scan;
    return are_settings(settings) && state->triggered == BETWEEN_COLLECTIONS &&
           state->globals_scan &&
           state->goal ==
               PL_MAX(state->heap_marked + work * settings->percent / 100, settings->heap_minimum);
}

/* The version follows the header of the build information, after a byte for its length. */
static bool has_known_version(const char *data, size_t size)
{
    static const char magic[] = "\xff Go buildinf:", prefix[] = "go1.";
    enum { ALIGNMENT = 16, POINTER_SIZE = 14, VERSION = 33, ROOM = 48 };
    for (const char *at = data; at + ROOM < data + size; at += ALIGNMENT)
        if (!memcmp(at, magic, strlen(magic))) {
            int minor = atoi(at + VERSION + strlen(prefix));
            return at[POINTER_SIZE] == 8 && !memcmp(at + VERSION, prefix, strlen(prefix)) &&
                   minor >= OLDEST_MINOR && minor <= NEWEST_MINOR;
        }
    return false;
}

static bool search(go_reader *r)
{
    size_t size = PL_MIN(r->data.size, LARGEST_DATA);
    PL_AUTO char *data = pl_alloc(size + 1, 1);
    bool readable = process_memory_read(r->memory, r->data.start, data, size);
    r->unknown_version = readable && !has_known_version(data, size);
    size_t reach = LONGEST_GAP * 8 + sizeof(pacer_state);
    for (size_t at = 0; !r->unknown_version && !r->state && at + reach <= size; at += 8) {
        const pacer_settings *settings = (const pacer_settings *)(data + at);
        for (size_t gap = sizeof *settings; gap <= LONGEST_GAP * 8 && are_settings(settings);
             gap += 8)
            if (is_at_rest(settings, (const pacer_state *)(data + at + gap))) {
                r->settings = r->data.start + at;
                r->state = r->settings + gap;
            }
    }
    return readable;
}

static reader_state read_heap(runtime_reader *reader, heap_probe *stacks, live_heap *heap)
{
    (void)stacks;
    go_reader *r = (go_reader *)reader;
    /* A search fails while a collection is under way, and for ever with GOGC=off. */
    r->searches++;
    if (!r->state && !r->unknown_version && !(r->searches & (r->searches - 1)) && !search(r))
        return READER_GONE;
    if (!r->state)
        return r->unknown_version ? READER_UNKNOWN_VERSION : READER_ABSENT;
    pacer_settings settings;
    pacer_state state;
    if (!process_memory_read(r->memory, r->settings, &settings, sizeof settings) ||
        !process_memory_read(r->memory, r->state, &state, sizeof state))
        return READER_GONE;
    heap->mapped_bytes = (double)state.mapped_ready;
    r->may_ask = is_at_rest(&settings, &state);
    if (!r->may_ask)
        return state.goal == GOAL_TO_COLLECT && state.triggered == BETWEEN_COLLECTIONS
                   ? READER_ASKED
                   : READER_COLLECTING;
    heap->known = state.heap_marked;
    heap->live_bytes = (double)(state.heap_marked + state.last_stack_scan);
    heap->cost_s = r->cost_s;
    r->marked = state.heap_marked;
    return READER_ANSWERED;
}

/* The program then collects by itself, when it next takes a span for its objects. */
static void ask(runtime_reader *reader)
{
    go_reader *r = (go_reader *)reader;
    const uint64_t goals[] = { GOAL_TO_COLLECT, 0 };
    if (r->may_ask && process_memory_write(r->memory, r->state, goals, sizeof goals))
        r->cost_s += COLLECTION_S + COLLECTION_S_PER_BYTE * (double)r->marked;
    r->may_ask = false;
}

static void close_reader(runtime_reader *reader)
{
    free(reader);
}

runtime_reader *go_reader_open(process_memory *memory, const process_survey *process)
{
    go_reader *r = PL_NEW(go_reader);
    *r = (go_reader){ { .ask = ask, .read = read_heap, .close = close_reader },
                      memory,
                      .data = process->data };
    return &r->reader;
}
