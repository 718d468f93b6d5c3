/* What the probed processes hold, by heap, call stack, birth epoch and block, summed over the tree.
 *
 * Everything here looks at the processes of the latest heap_probe_read, as they are now, and must
 * not run beside it. One that has ended since still shows what it held when it began to exit, or
 * crashed; it drops out at the first reading that finds another probed process alive. A forked
 * child holds only what it allocated itself. Each function replaces the contents of its list. */
#pragma once

#include "probes/heap/heap_probe.h"
#include "store/model/profile.h"

#define HEAP_MAX_FRAMES 256

/* Modules and stacks are numbered from 0 as they are first seen holding memory. A number means the
 * same in every process and after dlclose; it and its strings last as long as the probe. */

typedef struct {
    const char *path;     /* absolute; for a container, ours if we have one */
    const char *build_id; /* hex, or NULL */
} heap_module;

typedef struct {
    uint32_t module; /* PL_NONE for a script's frame, and for generated code, whose offset is 0 */
    uint64_t offset; /* a return address less the load bias: an address of the ELF file */
} heap_frame;

typedef struct {
    const char *heap; /* its series' name past the slash */
    const char
        *type;    /* what it holds, as in pl_stack, or NULL; it lasts until the next call here */
    size_t depth; /* 0 for a group of descriptors, and for what a full table turned away */
    heap_frame frames[HEAP_MAX_FRAMES]; /* from the caller of malloc, new, mmap... outwards */
} heap_stack;

heap_module heap_probe_module(const heap_probe *probe, uint32_t module);
void heap_probe_stack(const heap_probe *probe, uint32_t stack, heap_stack *out);

typedef struct {
    uint32_t stack;
    int64_t bytes, blocks;
} heap_usage;

typedef PL_LIST(heap_usage) heap_usages;

uint32_t heap_probe_stack_count(const heap_probe *probe); /* that have been given numbers */

/* The stacks that hold something, in order of their numbers. It reads counters: about a
 * millisecond for 100,000 stacks. It also lists the descriptors, each of which counts as a byte.
 * When only totals are counted, it has nothing but groups of those. */
void heap_probe_usage(heap_probe *probe, heap_usages *usages);

/* Scripts' stacks are found by probes/runtimes, and numbered here. The type may be NULL. */
uint32_t heap_probe_add_script_stack(heap_probe *probe, const char *series, const char *type,
                                     const pl_frame *frames, size_t depth);
/* Takes over the list, which is then part of heap_probe_usage. */
void heap_probe_set_script_usage(heap_probe *probe, heap_usages *usages);
const pl_frame *heap_probe_script_frame(const heap_probe *probe, heap_frame frame); /* or NULL */

typedef PL_LIST(uint32_t) heap_numbers;

/* The stacks whose type has changed since the last call. */
void heap_probe_retyped_stacks(heap_probe *probe, heap_numbers *stacks);

typedef struct {
    uint32_t stack;
    bool changed;
    pl_worker_growth growth; /* without its time */
} heap_worker_growth;

typedef PL_LIST(heap_worker_growth) heap_worker_growths;

/* The stacks that grew in processes that have ended, as far as they changed since the last call. */
void heap_probe_worker_growth(heap_probe *probe, heap_worker_growths *changed);

typedef struct {
    uint32_t stack, epoch;
    int64_t bytes, blocks;
} heap_cohort;

typedef PL_LIST(heap_cohort) heap_cohorts;

/* Live blocks by stack and birth epoch, in that order. It visits every block while the target runs
 * on, so it can differ a little from the counters. Blocks older than the first reading of their
 * process get the epoch of that reading, and realloc gives a block a new stack and epoch.
 * False when some process's malloc blocks could not be read, because it has ended or forbids it;
 * all else is still there. */
bool heap_probe_census(heap_probe *probe, heap_cohorts *cohorts);

typedef struct {
    const char *name; /* as in heap_stack */
    bool custom;      /* its blocks lie within another heap or static data: never add them up */
    bool full;        /* the probe has turned blocks away */
    int64_t bytes, blocks;
    int64_t peak_bytes;                                      /* for malloc, the highest reading */
    int64_t allocations, frees, unmatched_frees, late_frees; /* ended processes included */
    int64_t budget_bytes;                                    /* or 0 */
} heap_statistics;

typedef PL_LIST(heap_statistics) heap_statistics_list;

/* Every heap that has been used. Also when only totals are counted. */
void heap_probe_statistics(heap_probe *probe, heap_statistics_list *heaps);

typedef struct {
    const char *heap;
    uint32_t stack; /* PL_NONE when only totals are counted */
    uint32_t epoch;
    int pid;
    uint64_t address, size;
    uint64_t unfreed_size; /* less than size after a partial free */
    /* malloc's blocks have none of these: 0, 0 and NAN. */
    uint64_t metadata;
    int thread;
    double age_s; /* before this call */
} heap_block;

typedef void heap_block_visitor(void *context, const heap_block *block);

/* Visits the live blocks in no order; there may be millions. The result is as for the census. */
bool heap_probe_blocks(heap_probe *probe, bool with_malloc, heap_block_visitor *visit,
                       void *context);
