#include "probes/preload/windows/heap_table.h"

#include <string.h>

#include "probes/preload/blocks.h"
#include "probes/preload/lock.h"

#define PROCESS_HEAP_NAME "ProcessHeap"
#define SYSTEM_NAME "ntdll.dll" /* for those that were there before the probe */

map heap_stacks, heap_numbers_by_handle;

/* Needs the lock. */
static uint32_t heap_named(const char *name)
{
    for (uint32_t i = WIRE_FIRST_CUSTOM_HEAP; i < probe_header->heaps.count; i++)
        if (blocks_heap(i)->is_system && !_stricmp(blocks_heap(i)->name, name))
            return i;
    wire_heap *heap = SEGMENT_NEXT(wire_heap, heaps, WIRE_MAX_HEAPS);
    if (!heap)
        return 0;
    heap->is_system = true;
    memcpy(heap->name, name, strnlen(name, sizeof heap->name - 1));
    return probe_header->heaps.count++;
}

/* Needs the lock. A handle keeps its entry until another heap has its address. */
static uint32_t assign(HANDLE handle, const char *name)
{
    uint32_t number = map_make_room(&heap_numbers_by_handle) ? heap_named(name) : 0;
    if (number)
        map_set(&heap_numbers_by_handle, (uintptr_t)handle, number);
    else
        probe_flag(WIRE_LOST_NAMES);
    return number;
}

uint32_t heap_number_slowly(HANDLE handle)
{
    if (!lock_take())
        return 0;
    uint32_t number = map_find(&heap_numbers_by_handle, (uintptr_t)handle);
    if (!number)
        number = assign(handle, handle == GetProcessHeap() ? PROCESS_HEAP_NAME : SYSTEM_NAME);
    lock_release();
    return number;
}

static void copy_module_name(uint32_t location, char *name)
{
    uint32_t number = *SEGMENT_ITEM(wire_location, locations, location) >> WIRE_MODULE_SHIFT;
    const wire_module *module = SEGMENT_ITEM(wire_module, modules, number);
    const char *path = segment_at(module->path), *end = path + module->path_size, *start = end;
    while (start > path && start[-1] != '/')
        start--;
    size_t size = end - start < WIRE_NAME_SIZE ? end - start : WIRE_NAME_SIZE - 1;
    memcpy(name, start, size);
    name[size] = '\0';
}

static bool only_passes_it_on(const char *name)
{
    return !_stricmp(name, SYSTEM_NAME) || !_stricmp(name, "kernelbase.dll") ||
           !_stricmp(name, "kernel32.dll");
}

void heap_table_add(HANDLE handle, uint32_t creating_stack)
{
    if (!lock_take())
        return;
    const wire_stack *stack = SEGMENT_ITEM(wire_stack, stacks, creating_stack);
    const uint32_t *locations = segment_at(stack->locations);
    char name[WIRE_NAME_SIZE] = SYSTEM_NAME;
    for (uint32_t i = 0; i < stack->depth && only_passes_it_on(name); i++)
        if (locations[i] != WIRE_GENERATED_CODE)
            copy_module_name(locations[i], name);
    assign(handle, name);
    lock_release();
}

/* Needs the lock. */
static uint32_t copy_stack(uint32_t heap, uint32_t stack)
{
    uint32_t number = map_find(&heap_stacks, heap_stack_key(heap, stack));
    if (number)
        return number;
    wire_stack *copy = SEGMENT_NEXT(wire_stack, stacks, WIRE_MAX_STACKS);
    if (!copy || !map_make_room(&heap_stacks))
        return 0;
    *copy = *SEGMENT_ITEM(wire_stack, stacks, stack);
    copy->heap = heap;
    number = probe_header->stacks.count++;
    map_set(&heap_stacks, heap_stack_key(heap, stack), number);
    return number;
}

uint32_t heap_stack_slowly(uint32_t heap, uint32_t stack)
{
    if (!lock_take())
        return 0;
    uint32_t unknown = copy_stack(heap, WIRE_UNKNOWN_STACK), number = copy_stack(heap, stack);
    lock_release();
    if (!number)
        probe_flag(WIRE_LOST_STACKS);
    return number ? number : unknown ? unknown : blocks_turn_away(heap);
}
