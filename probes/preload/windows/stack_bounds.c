#include "probes/preload/unwind/stack_bounds.h"

#include "probes/preload/windows/nt.h"

/* Touching a guard page would use it up. */
bool page_is_readable(uintptr_t page)
{
    MEMORY_BASIC_INFORMATION region;
    return NtQueryVirtualMemory(THIS_PROCESS, (void *)page, 0, &region, sizeof region, NULL) >= 0 &&
           region.State == MEM_COMMIT && region.Protect == PAGE_READWRITE;
}

/* The system keeps these for whichever fiber is running. */
void find_own_stack(probe_thread *thread, uintptr_t frame)
{
    const NT_TIB *bounds = nt_thread_block();
    bool within = frame >= (uintptr_t)bounds->StackLimit && frame < (uintptr_t)bounds->StackBase;
    thread->stack_low = within ? frame : 0;
    thread->stack_high = within ? (uintptr_t)bounds->StackBase : 0;
}
