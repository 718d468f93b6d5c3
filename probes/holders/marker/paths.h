/* Folds the forest of edges into a small tree of steps. A step is the blocks that are reached in
 * the same way: the nodes of one list are one step, and what they point to is the next. */
#pragma once

#include "probes/holders/marker/mark.h"

typedef struct {
    uint32_t parent;  /* or PL_NONE, when the example's edge comes from an origin */
    uint32_t example; /* its first block */
    uint32_t group;
    uint32_t blocks, depth;
} path_step;

/* The steps to one stack's blocks from one root or step. Each of its first few words has a step of
 * its own, as members of a struct should; more than those are taken for an array. */
typedef struct {
    uint32_t first_step, latest_step;
    uint32_t words, next_step_at;
    bool folds; /* its blocks are like those of first_step, which lies on the way here */
    bool is_array;
} step_group;

/* The blocks of one stack in one step. */
typedef struct {
    uint32_t step, stack, example;
    int64_t bytes;
    bool lost;
} path_tally;

typedef struct {
    PL_LIST(path_step) steps;
    PL_LIST(step_group) groups;
    PL_LIST(path_tally) tallies;
} path_tree;

path_tree paths_fold(const image *copy, const marking *marks);
