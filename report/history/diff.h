/* What changed between two snapshots of one run. */
#pragma once

#include "store/model/recording.h"

#define DIFF_NO_STACK PL_NONE

typedef struct {
    const char *heap;
    uint32_t stack; /* DIFF_NO_STACK for a heap's total */
    pl_usage before, after;
} diff_line;

typedef PL_LIST(diff_line) diff_lines;

/* Borrows from the recording. Both lists have the largest growth first. */
typedef struct {
    const pl_recording *recording;
    uint32_t before, after; /* snapshots */
    diff_lines heaps;       /* all of them, changed or not */
    diff_lines stacks;      /* those that changed */
    size_t most_shown;      /* of the stacks; 0 for as many as suit the format */
} snapshot_diff;

/* A label, first, last, a position from 1, cycle:N, or a time such as 30m. */
bool diff_find_snapshot(const pl_recording *recording, const char *text, uint32_t *snapshot,
                        pl_error *err);
/* The first after warm-up that can be compared with the last. There must be two. */
uint32_t diff_default_baseline(const pl_recording *recording, double warm_up_s);

/* heap limits the stacks, and may be NULL. An unknown one is an error. */
bool diff_build(const pl_recording *recording, uint32_t before, uint32_t after, const char *heap,
                snapshot_diff *diff, pl_error *err);
void diff_clear(snapshot_diff *diff);
