/* Numbers the frames and call stacks of scripts. Any thread may call, without the lock. */
#pragma once

#include "probes/runtimes/agent/agent.h"

#define NO_FRAME 0

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 32;
}

/* A key stands for a place in the code, so that its names are looked up only once. */
uint32_t stacks_find_frame(uint64_t key);
/* NO_FRAME when the tables are full. The key may be 0 for none. */
uint32_t stacks_add_frame(uint64_t key, const char *function, const char *file, uint32_t line);

typedef struct {
    uint32_t depth;
    uint32_t frames[AGENT_MAX_DEPTH]; /* innermost first */
} backtrace;

/* Most samples are garbage, and their stacks would fill the table. So a stack is parked, and gets
 * its number only if its block survives. Each gives 0 when there is no room, and accepts 0. */
uint32_t stacks_park(const backtrace *calls);
void stacks_discard(uint32_t parked);
uint32_t stacks_number(uint32_t parked); /* and discards it */
/* For the blocks of one numbered stack that are in a container from another. */
uint32_t stacks_kept_by(uint32_t maker, uint32_t keeper, bool reused);
