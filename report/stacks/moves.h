/* A buffer that several functions grow belongs to another call stack after each move. Each of those
 * only comes and goes, so they are judged as one. */
#pragma once

#include "report/stacks/tally.h"

/* A stack that let go of all it held. */
typedef struct {
    uint32_t stack, family;
    size_t moment; /* the first at which it held nothing */
    double bytes;
} release;

typedef PL_LIST(release) releases;

void moves_note_releases(releases *all, curve bytes, uint32_t stack, uint32_t family);
/* Follows what this stack holds at the end back through the run: wherever it appeared, to the stack
 * of its family that let go of the nearest amount below it. Returns them all, this one first, or
 * none unless their sum has grown and never fell far. The caller clears the list. */
stack_list moves_trace(const releases *all, const timeline *line, uint32_t stack, uint32_t family);
