/* plateau.h and pix3.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define USE_PIX
#include <pix3.h>

#include "tests/targets/probe/stage.h"

enum { POOL = 1, NAMELESS = 7, PIX = 9, FIRST_FILLED = 30, SLOT = 100 };

static char slots[1000][SLOT];

ACT(name_pool)
{
    plateau_heap_name(POOL, "pool");
}

ACT(name_badly)
{
    plateau_heap_name(20, "malloc");
    plateau_heap_name(21, "two\nlines\xff");
    plateau_heap_name(22, NULL);
    plateau_gauge(NULL, 1);
    plateau_record_alloc(20, NULL, SLOT, 0);
}

ACT(take)
{
    plateau_record_alloc(POOL, slots[number], SLOT, 1000 + number);
}

ACT(take_in_children)
{
    for (long i = 0; i < number; i++) {
        if (!fork()) {
            plateau_record_alloc(POOL, slots, SLOT, 0);
            _exit(0);
        }
        CHECK(wait(NULL) > 0);
    }
}

ACT(take_nameless)
{
    plateau_record_alloc(NAMELESS, slots[number], SLOT, 0);
}

ACT(give)
{
    plateau_record_free(POOL, slots[number], SLOT, 0);
}

ACT(give_unsized)
{
    plateau_record_free(POOL, slots[number], 0, 0);
}

ACT(give_30_bytes)
{
    plateau_record_free(POOL, slots[number], 30, 0);
}

ACT(reset)
{
    plateau_heap_reset(POOL);
}

ACT(blip)
{
    plateau_record_alloc(POOL, slots, number, 0);
    plateau_record_free(POOL, slots, number, 0);
}

ACT(budget)
{
    plateau_heap_budget(POOL, number);
}

/* Holds ever more for a moment, which no reading sees. */
ACT(spike)
{
    for (long i = 0; i < number; i++) {
        char line[32];
        plateau_record_alloc(POOL, slots[i], SLOT, 0);
        snprintf(line, sizeof line, "took %ld", i + 1);
        stage_say(line);
    }
    plateau_heap_reset(POOL);
}

/* The first of them starts where the malloc block does. */
ACT(carve_from_malloc)
{
    size_t size = number << 20;
    char *block = memset(stage_keep(malloc(size)), 1, size);
    for (size_t at = 0; at < size; at += 4096)
        plateau_record_alloc(POOL, block + at, 4096, 0);
}

ACT(take_many)
{
    static const char *address = slots[0];
    for (long i = 0; i < number; i++)
        plateau_record_alloc(POOL, address++, 1, 0);
}

ACT(fill_heaps)
{
    for (long i = 0; i < number; i++)
        plateau_record_alloc(FIRST_FILLED + i, slots, 1 << 20, 0);
}

ACT(name_many)
{
    for (long i = 0; i < number; i++) {
        char name[32];
        snprintf(name, sizeof name, "g%ld", i);
        plateau_gauge(name, i);
    }
}

ACT(gauge)
{
    plateau_gauge("actors", number);
}

ACT(pix_take)
{
    PIXRecordMemoryAllocationEvent(PIX, slots[number], SLOT, UINT64_MAX);
}

ACT(pix_give)
{
    PIXRecordMemoryFreeEvent(PIX, slots[number], SLOT, 0);
}

/* The swamp leaks. */
ACT(play)
{
    for (long i = 0; i < number; i++) {
        if (i % 2)
            stage_keep(malloc(1000));
        plateau_cycle(i % 2 ? "swamp" : "town");
    }
}
