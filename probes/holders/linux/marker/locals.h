/* Finds the local variable that a word of a stack or a register belongs to. */
#pragma once

#include "probes/holders/linux/marker/types.h"

typedef struct {
    uint64_t program_counter; /* within the call, in all frames but the first */
    uint64_t registers[THREAD_REGISTERS], caller_stack;
    uint64_t known; /* a bit for each register */
} stack_frame;

typedef PL_LIST(stack_frame) stack_frames;

/* By thread, each innermost first. */
stack_frames *locals_unwind(const modules *all, const image *copy);

typedef struct {
    const char *function, *name; /* both NULL if there is none */
    debug_type type;
    uint64_t offset; /* of the word in it */
} local_variable;

/* One that lies at the address, or else keeps the word's value in a register or elsewhere in a
 * frame. The outermost frame's is likely to be the owner. */
local_variable locals_find(const modules *all, const image *copy, const stack_frames *frames,
                           uint64_t address);
