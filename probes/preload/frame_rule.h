/* What a return address means: its location, and how to step from its frame to the caller's. */
#pragma once

#include <stdint.h>

/* Where the caller's stack pointer (the CFA) comes from. The return address lies just below it. */
enum {
    STEP_NONE,      /* the stack ends here, or cannot be followed */
    STEP_FROM_RSP,  /* rsp + cfa_offset */
    STEP_FROM_RBP,  /* rbp + cfa_offset */
    STEP_REALIGNED, /* the word at rbp + cfa_offset; the caller's rbp is the word at rbp */
};

/* Else rbp_slot is the words from the CFA to the caller's rbp, plus RBP_ABOVE unless negative. */
enum { RBP_UNCHANGED, RBP_LOST, RBP_ABOVE };

typedef union {
    struct {
        uint32_t location : 20;
        int32_t rbp_slot : 12;
        uint32_t step : 2;
        int32_t cfa_offset : 30;
    };
    uint64_t bits;
} unwind_rule;

/* Fills all but the location, from a loaded_object's unwind_table. */
unwind_rule unwind_rule_at(const void *unwind_table, uintptr_t code);
