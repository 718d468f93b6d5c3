/* Numbers the system's heaps. All that one module makes count as one, under its name, so that a
 * heap for each level is one series. */
#pragma once

#include <windows.h>

#include "probes/preload/map.h"
#include "probes/preload/unwind/unwind.h"

extern map heap_stacks; /* by heap_stack_key */

HOT uint64_t heap_stack_key(uint32_t heap, uint32_t stack)
{
    return (uint64_t)heap << 32 | stack;
}

extern map heap_numbers_by_handle;

/* These two give 0, with the loss flagged, when there is no room. */
uint32_t heap_number_slowly(HANDLE handle);
uint32_t heap_stack_slowly(uint32_t heap, uint32_t stack);

HOT uint32_t heap_number_of(HANDLE handle)
{
    uint32_t number = map_find(&heap_numbers_by_handle, (uintptr_t)handle);
    return LIKELY(number) ? number : heap_number_slowly(handle);
}

/* A block's shadow word has no room for its heap. So each heap has a copy of each stack. */
HOT uint32_t heap_stack_of(uint32_t heap, uint32_t stack)
{
    uint32_t number = map_find(&heap_stacks, heap_stack_key(heap, stack));
    return LIKELY(number) ? number : heap_stack_slowly(heap, stack);
}

void heap_table_add(HANDLE handle, uint32_t creating_stack);
