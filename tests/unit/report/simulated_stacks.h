/* Recordings whose call stacks behave in known ways, block by block. */
#pragma once

#include "report/findings/findings.h"

typedef enum {
    /* Bounded. */
    SIM_START_UP,
    SIM_FIFO_CACHE,
    SIM_RANDOM_CACHE,
    SIM_LAZY_TABLE,
    SIM_LOGARITHMIC,
    SIM_QUEUE,
    SIM_COLLECTED,
    SIM_SESSIONS,
    SIM_LONG_TAIL,
    SIM_HIGH_WATER,
    SIM_BUSY,
    SIM_ONE_STEP,
    /* Leaks. */
    SIM_STEADY,
    SIM_RANDOM_LEAK,
    SIM_HOT_SITE,
    SIM_LATE,
    SIM_BUFFER,
    SIM_WITHIN_CACHE,
    SIM_ACCELERATING,
    SIM_KINDS,
} sim_kind;

enum { SIM_FIRST_LEAK = SIM_STEADY, SIM_BLOCK_BYTES = 64 };

extern const char *const sim_names[SIM_KINDS];

typedef struct {
    pl_recording recording;
    int cycles; /* of one second each */
    pl_index functions;
    unsigned short seed[3];
} simulation;

/* With fewer than 20 snapshots it is a log of addresses, else a live run. Call sim_end after it. */
simulation sim_begin(int cycles, int snapshots, unsigned seed);
/* Adds a stack whose functions, innermost first, are the words of path. Its sizes and rates are
 * drawn at random. */
void sim_add(simulation *sim, sim_kind kind, const char *path);
/* Adds a stack that leaks one block in each of these cycles. */
void sim_add_leaks_at(simulation *sim, const int *cycles, size_t count, const char *path);
void sim_end(simulation *sim);
/* Adds the heap's total, unless it has one, and judges the run. The caller clears the list. */
suspect_list sim_suspects(simulation *sim);
