/* Numbers heaps, modules and call stacks across all the processes of a target. */
#pragma once

#include "probes/heap/heap_stacks.h"
#include "probes/heap/probed_process.h"

enum {
    CATALOG_MALLOC,
    CATALOG_MMAP,
    CATALOG_THREAD_STACKS,
    CATALOG_DESCRIPTORS, /* its total is process/fds */
    CATALOG_GL,
    CATALOG_VULKAN,
    CATALOG_SHARED,
    CATALOG_FIRST_CUSTOM,
};

/* Whether a heap is left out until it has been used. */
static inline bool catalog_is_optional(uint32_t heap)
{
    return heap > CATALOG_THREAD_STACKS && heap < CATALOG_FIRST_CUSTOM;
}

/* Names that last as long as their list, each once. Empty when zeroed. */
typedef struct {
    pl_index index;
    pl_strings names;
} name_list;

/* PL_NONE when the list holds `limit` names already. */
uint32_t name_list_add(name_list *list, const char *name, size_t limit);
void name_list_clear(name_list *list);

typedef struct {
    char *path, *build_id;
    uint32_t library; /* into libraries, or PL_NONE */
    bool is_runtime;  /* it allocates on behalf of its callers */
} catalog_module;

typedef struct {
    uint32_t heap, first, depth; /* first: into stack_locations */
    char *type;
} catalog_stack;

typedef struct {
    name_list heaps, libraries; /* the names of their series */
    pl_index module_index, location_index, stack_index;
    PL_LIST(catalog_module) modules;
    PL_LIST(heap_frame) locations;
    PL_LIST(pl_frame) script_frames;
    PL_LIST(catalog_stack) stacks;
    heap_numbers stack_locations, retyped;
    bool lost_stacks, lost_names;
} catalog;

void catalog_open(catalog *known);
void catalog_close(catalog *known);

/* "heap/NAME" for a custom heap. The caller frees it. */
char *catalog_heap_series(const wire_heap *heap);
const char *catalog_heap_name(const catalog *known, uint32_t heap); /* past the slash */

uint32_t catalog_add_stack(catalog *known, uint32_t heap, const uint32_t *locations,
                           uint32_t depth);
void catalog_set_type(catalog *known, uint32_t stack, const char *type);
uint32_t catalog_add_frameless(catalog *known, uint32_t heap); /* a new stack */

/* Each takes a number of the process's own. The first three can give PL_NONE. */
uint32_t catalog_heap(catalog *known, probed_process *process, uint32_t heap);
uint32_t catalog_account_stack(catalog *known, probed_process *process, uint32_t account);
uint32_t catalog_library(catalog *known, probed_process *process, uint32_t stack);
uint32_t catalog_malloc_stack(catalog *known, probed_process *process, uint32_t stack);
uint32_t catalog_module_number(catalog *known, probed_process *process, uint32_t own_number);
uint32_t catalog_heap_of_stack(catalog *known, probed_process *process, uint32_t stack);
uint32_t catalog_stack_in(catalog *known, probed_process *process, uint32_t heap, uint32_t stack);
