/* Habits in which a constant amount of memory changes hands, so that some part of it grows. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/targets/generated/habits.h"

static NAMED void *load_entry(size_t size)
{
    return memset(malloc(size), 1, size);
}

static NAMED void *refresh_entry(size_t size)
{
    return memset(malloc(size), 2, size);
}

/* One function fills a table, and another replaces its entries, over three runs' time at most. */
static NAMED void hand_over(size_t bytes, double share)
{
    static void *table[SLOTS];
    long count = 2 * cycles_in(5 * share);
    for (long i = 0; !cycle && i < count; i++)
        table[i] = load_entry(bytes / count);
    for (long i = 2 * cycle; i < 2 * cycle + 2; i++) {
        free(table[i % count]);
        table[i % count] = refresh_entry(bytes / count);
    }
}

static NAMED void moving_buffer(size_t bytes, double share)
{
    static void *buffer;
    free(buffer);
    buffer = (below(2) ? load_entry : refresh_entry)(bytes / 4);
}

static NAMED void few_chunks(size_t bytes, double share)
{
    static void *chunks[12];
    for (long i = 0; !cycle && i < 12; i++)
        chunks[i] = load_entry(bytes / 12);
    if (cycle % cycles_in(0.11) == cycles_in(0.06)) {
        free(chunks[cycle / cycles_in(0.11)]);
        chunks[cycle / cycles_in(0.11)] = refresh_entry(bytes / 12);
    }
}

/* A cache with a budget of bytes, in which small entries evict the large ones of start-up. */
static NAMED void evicts_preloaded(size_t bytes, double share)
{
    static void *large[16];
    static size_t evicted, small;
    for (long i = 0; !cycle && i < 16; i++)
        large[i] = load_entry(bytes / 16);
    static void *volatile entries[SLOTS];
    for (long i = 0; i < 8; i++) {
        entries[8 * cycle + i] = refresh_entry(bytes / 16 / planned);
        for (small += bytes / 16 / planned; small > evicted * (bytes / 16); evicted++)
            free(large[evicted]);
    }
    (void)entries[0];
}

static NAMED void finer_pieces(size_t bytes, double share)
{
    static void *pieces[SLOTS];
    for (long i = 0; i < 100 + cycle; i++)
        REPLACE(&pieces[i], bytes / (100 + cycle));
}

static NAMED void moves_to_mappings(size_t bytes, double share)
{
    static void *blocks[SLOTS];
    size_t size = bytes / planned / PAGE * PAGE;
    for (long i = 0; !cycle && i <= planned; i++)
        blocks[i] = load_entry(size);
    free(blocks[planned - cycle]);
    memset(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size);
}

/* It loads its table, leaves its parent, and only then replaces the entries. */
static NAMED void daemon_refresh(size_t bytes, double share)
{
    static void *table[SLOTS];
    long count = 6 * planned;
    for (long i = 0; !cycle && i < count; i++)
        table[i] = load_entry(bytes / count);
    if (!cycle && fork())
        _exit(0);
    for (long i = 4 * cycle; i < 4 * cycle + 4; i++) {
        free(table[i]);
        table[i] = refresh_entry(bytes / count);
    }
}

const habit hand_overs[] = {
    { "hand_over", hand_over },           { "moving_buffer", moving_buffer },
    { "few_chunks", few_chunks },         { "evicts_preloaded", evicts_preloaded },
    { "finer_pieces", finer_pieces },     { "moves_to_mappings", moves_to_mappings },
    { "daemon_refresh", daemon_refresh }, { 0 },
};
