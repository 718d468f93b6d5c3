/* Live memory by call stack over the snapshots of a run. Items refer to each other by position in
 * the profile's lists; PL_NONE stands for none. The profile owns every string and list. */
#pragma once

#include <stdint.h>

#include "store/base/index.h"
#include "store/base/units.h"
#include "store/model/marks.h"

typedef struct {
    char *path;
    char *build_id; /* hex, or NULL */
    char *hint;     /* why it has no source lines and how to get them, in a sentence; or NULL */
} pl_module;

typedef struct {
    char *function, *file; /* either may be NULL */
    uint32_t line;         /* or 0 */
    bool inlined;
} pl_frame;

/* A return address. */
typedef struct {
    uint32_t module;
    uint64_t offset;          /* in the module; the bare address if there is none */
    PL_LIST(pl_frame) frames; /* innermost first; empty when there are no symbols */
} pl_location;

typedef struct {
    double time_s;
    int32_t cycle;   /* the latest one finished, or PL_NO_CYCLE */
    char *label;     /* given by the user, or a file's name; or NULL */
    bool has_census; /* the stacks' cohorts at this snapshot are known */
} pl_snapshot;

/* When blocks were born: one stretch of the run, within one level and one phase. */
typedef struct {
    double from_s, to_s;
    char *level, *phase; /* or NULL */
} pl_epoch;

/* What a stack held from this snapshot until its next entry. Before its first it held nothing. */
typedef struct {
    uint32_t snapshot;
    int64_t bytes, blocks;
} pl_usage;

/* The blocks of a stack that were born in one epoch and alive at one snapshot. */
typedef struct {
    uint32_t snapshot, epoch;
    int64_t bytes, blocks;
} pl_cohort;

/* What a stack gained within the lives of processes that have ended, summed over them. Each gain is
 * scaled to the whole life, so the two are equal for a steady leak. */
typedef struct {
    int64_t workers, growing; /* in which it held anything; and gained both early and late */
    double early_bytes, late_bytes;
    double until_s; /* the first snapshot after the latest of them ended */
} pl_worker_growth;

typedef struct {
    char *heap;     /* its series' name past the slash: malloc, mmap, custom-7... */
    char *type;     /* what it holds, where that is known: texture, file /etc/os-release... */
    char *label;    /* another tool's id for it (BackTrace1AF07D3C), or NULL */
    bool ambiguous; /* that tool gave several stacks under this id */
    PL_LIST(uint32_t) locations; /* innermost first */
    PL_LIST(pl_usage) usage;     /* by snapshot */
    PL_LIST(pl_cohort) cohorts;  /* by snapshot; none where its blocks could not be listed */
    /* From a log of addresses: for each snapshot but the last, how many of the stack's addresses
     * it shares with the last one. Otherwise empty. */
    PL_LIST(int64_t) shared_with_last;
    pl_worker_growth in_workers;
    pl_marks marks;
} pl_stack;

/* One heap's counters at the latest snapshot. */
typedef struct {
    char *name;  /* as in pl_stack */
    bool custom; /* its blocks lie within another heap or static data: never add them up */
    int64_t bytes, blocks, peak_bytes;
    int64_t allocations, frees, unmatched_frees, late_frees;
} pl_heap;

/* A block that was alive at the end of the run. Its strings are borrowed. */
typedef struct {
    const char *heap;
    uint32_t stack, epoch; /* or PL_NONE */
    int32_t pid;
    uint64_t address, size, unfreed_size;
    /* Not known for malloc's blocks: 0, 0 and NAN. */
    uint64_t metadata;
    int32_t thread;
    double time_s;
} pl_block;

/* Empty when zeroed. */
typedef struct {
    bool sampled;        /* bytes and blocks are estimates */
    bool partial;        /* a stack absent from a snapshot may just have been too small to list */
    bool ages_estimated; /* cohorts come from matching addresses, which reuse can mislead */
    PL_LIST(pl_module) modules;
    PL_LIST(pl_location) locations;
    PL_LIST(pl_snapshot) snapshots; /* by time */
    PL_LIST(pl_epoch) epochs;
    PL_LIST(pl_stack) stacks;
    PL_LIST(pl_heap) heaps; /* only from the probe */
} pl_profile;

/* What the `bytes` of a heap's stacks are: for descriptors and handles, a count. */
pl_unit pl_heap_unit(const char *heap);
bool pl_profile_has_memory_stacks(const pl_profile *profile);

/* Records what the stack holds at a snapshot later than any that it has; unchanged costs nothing.
 */
void pl_stack_set_usage(pl_stack *stack, pl_usage usage);
pl_usage pl_stack_usage_at(const pl_stack *stack, uint32_t snapshot);

/* A frame as it is shown. Its strings are borrowed from the profile; any may be NULL. */
typedef struct {
    pl_frame source;
    const char *module; /* the file's name alone */
    uint64_t offset;
} pl_shown_frame;

typedef PL_LIST(pl_shown_frame) pl_shown_frames;

/* Replaces the contents of frames: innermost first, one for each location without symbols. */
void pl_stack_frames(const pl_profile *profile, const pl_stack *stack, pl_shown_frames *frames);
/* The function, else module+0xoffset, else the address. The caller frees it. */
char *pl_frame_name(const pl_shown_frame *frame);

void pl_module_clear(pl_module *module);
void pl_location_clear(pl_location *location);
void pl_profile_clear(pl_profile *profile);
