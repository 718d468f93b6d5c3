/* A heap's own memory cannot be told from the system's or the probe's. So roots are only what is
 * known to be the program's. */
#include "probes/holders/windows/marker/process_image.h"

#include <winternl.h>

#define THREAD_BLOCK_BYTES 0x1850
#define PROCESS_BLOCK_BYTES 0x800

/* Only a thread's present stack is known to be dead beneath the stack pointer. */
static void add_thread(image *copy, size_t number)
{
    process_image *system = copy->system;
    const stopped_thread *thread = &system->threads.items[number];
    NT_TIB bounds;
    if (!thread->block ||
        !ReadProcessMemory(system->process, (void *)thread->block, &bounds, sizeof bounds, NULL))
        return;
    image_add_root(copy, ROOT_THREAD_LOCAL, thread->block, thread->block + THREAD_BLOCK_BYTES,
                   number);
    uint64_t low = (uintptr_t)bounds.StackLimit, high = (uintptr_t)bounds.StackBase,
             top = thread->registers.Rsp & -IMAGE_WORD;
    image_add_root(copy, ROOT_STACK, top >= low && top < high ? top : low, high, number);
    PL_EACH (place, system->areas)
        place->is_stack &= high <= place->start || high > place->end;
}

static void add_committed(void *copy, const wire_block *block)
{
    if (block->heap == WIRE_HEAP_MMAP)
        image_add_root(copy, ROOT_MAPPING, block->address, block->address + block->size, 0);
}

void roots_find(image *copy)
{
    process_image *system = copy->system;
    for (size_t i = 0; i < system->threads.count; i++)
        add_thread(copy, i);
    PL_EACH (place, system->areas) {
        root_kind kind = place->type == MEM_IMAGE ? ROOT_STATIC : ROOT_MAPPING;
        if (place->is_stack || place->type != MEM_PRIVATE)
            image_add_root(copy, kind, place->start, place->end, 0);
    }
    probed_visit_blocks(system->probed, add_committed, copy);
    PROCESS_BASIC_INFORMATION basics;
    if (NtQueryInformationProcess(system->process, ProcessBasicInformation, &basics, sizeof basics,
                                  NULL) >= 0)
        image_add_root(copy, ROOT_KERNEL, (uintptr_t)basics.PebBaseAddress,
                       (uintptr_t)basics.PebBaseAddress + PROCESS_BLOCK_BYTES, 0);
}
