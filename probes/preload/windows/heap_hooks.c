/* The system's heaps, which are behind HeapAlloc, LocalAlloc and every C runtime's malloc and new.
 * A free is recorded before the block is released, because another thread may be given its address
 * at once. The thread stays busy meanwhile, so what a heap takes for itself is not counted. */
#include "probes/preload/counters.h"
#include "probes/preload/hooks/malloc_blocks.h"
#include "probes/preload/windows/heap_table.h"
#include "probes/preload/windows/start.h"

#define MOST_ZEROED (128u << 10)

static void *(NTAPI *next_allocate)(HANDLE, ULONG, SIZE_T);
static void *(NTAPI *next_reallocate)(HANDLE, ULONG, void *, SIZE_T);
static BOOL(NTAPI *next_free)(HANDLE, ULONG, void *);
static HANDLE(NTAPI *next_create)(ULONG, void *, SIZE_T, SIZE_T, void *, void *);
static HANDLE(NTAPI *next_destroy)(HANDLE);

/* A heap may report a failure by an exception, which would leave the thread busy for good. */
__attribute__((used)) static EXCEPTION_DISPOSITION leave_on_unwind(void)
{
    if (probe_self && probe_self->shared)
        probe_leave(probe_self);
    return ExceptionContinueSearch;
}

#define LEAVE_ON_UNWIND __asm__(".seh_handler leave_on_unwind, @unwind")

HOT wire_totals *totals_of(const probe_thread *thread, uint32_t heap)
{
    return (wire_totals *)((char *)thread->header + thread->shared->heap_totals) + heap;
}

HOT void count(probe_thread *thread, uint64_t word, uint32_t heap, int blocks)
{
    int64_t bytes = blocks * (int64_t)wire_word_size(word);
    wire_totals *totals = totals_of(thread, heap);
    totals->bytes += bytes;
    *(blocks > 0 ? &totals->allocations : &totals->frees) += 1;
    wire_counter *counter;
    if (thread->with_stacks && (counter = counters_of_stack(thread, wire_word_stack(word))))
        record_count(counter, bytes, blocks);
}

HOT uint32_t heap_of_word(uint64_t word)
{
    return SEGMENT_ITEM(wire_stack, stacks, wire_word_stack(word))->heap;
}

/* Small blocks can lie 16 bytes apart, so they have fine keys. */
HOT void store(probe_thread *thread, const void *block, uint64_t word, uint32_t heap)
{
    uint64_t key = record_key(block, wire_word_size(word), true);
    uint64_t *place = shadow_find(key);
    if (UNLIKELY(!place) && !(place = shadow_make(key)))
        return;
    if (UNLIKELY(*place)) /* it was freed behind the probe's back */
        count(thread, *place, heap_of_word(*place), -1);
    *place = word;
    count(thread, word, heap, 1);
}

HOT void add_block(probe_thread *thread, HANDLE handle, const void *block, size_t size,
                   call_site site)
{
    uint32_t heap = heap_number_of(handle);
    uint32_t stack = LIKELY(heap) ? heap_stack_of(heap, unwind_if_wanted(thread, site)) : 0;
    if (LIKELY(stack))
        store(thread, block, record_word(thread, block, record_size_bits(size), stack), heap);
}

/* Returns the block's word, or 0 for one that is older than the probe. Such a block may share its
 * 32 bytes with one that is known. */
HOT uint64_t remove_block(probe_thread *thread, const void *block)
{
    uint64_t key = shadow_fine_key(block), *place = shadow_find(key);
    if (!place || !*place) {
        place = shadow_find(key = shadow_key(block));
        if (UNLIKELY(!place || !*place || wire_word_address(*place, key & -32ull) != key))
            return 0;
    }
    uint64_t word = *place;
    *place = 0;
    count(thread, word, heap_of_word(word), -1);
    return word;
}

/* The pointers that an earlier block left would make lost blocks look held. */
HOT ULONG zeroing_flag(const probe_thread *thread, SIZE_T size)
{
    return thread && probe_settings.zeroes && size <= MOST_ZEROED ? HEAP_ZERO_MEMORY : 0;
}

static void *NTAPI on_allocate(HANDLE heap, ULONG flags, SIZE_T size)
{
    LEAVE_ON_UNWIND;
    probe_thread *thread = probe_enter();
    void *block = next_allocate(heap, flags | zeroing_flag(thread, size), size);
    if (UNLIKELY(!thread))
        return block;
    if (LIKELY(block))
        add_block(thread, heap, block, size, CALL_SITE);
    probe_leave(thread);
    return block;
}

/* The block is put back if the call fails. One that fails by an exception stays uncounted. */
static void *NTAPI on_reallocate(HANDLE heap, ULONG flags, void *block, SIZE_T size)
{
    LEAVE_ON_UNWIND;
    probe_thread *thread = probe_enter();
    uint64_t word = LIKELY(thread) && block ? remove_block(thread, block) : 0;
    if (word) {
        thread->shared->resized = (uintptr_t)block;
        thread->shared->resized_bytes = wire_word_size(word);
    }
    void *moved = next_reallocate(heap, flags | zeroing_flag(thread, size), block, size);
    if (UNLIKELY(!thread))
        return moved;
    if (LIKELY(moved))
        add_block(thread, heap, moved, size, CALL_SITE);
    else if (word)
        store(thread, block, word, heap_of_word(word));
    thread->shared->resized_bytes = 0;
    probe_leave(thread);
    return moved;
}

static BOOL NTAPI on_free(HANDLE heap, ULONG flags, void *block)
{
    LEAVE_ON_UNWIND;
    probe_thread *thread = block ? probe_enter() : NULL;
    if (LIKELY(thread))
        remove_block(thread, block);
    BOOL freed = next_free(heap, flags, block);
    if (LIKELY(thread))
        probe_leave(thread);
    return freed;
}

static HANDLE NTAPI on_create(ULONG flags, void *base, SIZE_T reserved, SIZE_T committed,
                              void *lock, void *parameters)
{
    LEAVE_ON_UNWIND;
    probe_thread *thread = probe_enter();
    HANDLE heap = next_create(flags, base, reserved, committed, lock, parameters);
    if (thread && heap)
        heap_table_add(heap, unwind_stack(thread, CALL_SITE));
    if (thread)
        probe_leave(thread);
    return heap;
}

/* Nobody else may use a heap that is being destroyed, so it is safe to walk. */
static HANDLE NTAPI on_destroy(HANDLE heap)
{
    LEAVE_ON_UNWIND;
    probe_thread *thread = probe_enter();
    if (thread && map_find(&heap_numbers_by_handle, (uintptr_t)heap) && heap != GetProcessHeap()) {
        DWORD error = GetLastError();
        for (PROCESS_HEAP_ENTRY entry = { 0 }; HeapWalk(heap, &entry);)
            if (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY)
                remove_block(thread, entry.lpData);
        SetLastError(error);
    }
    HANDLE remaining = next_destroy(heap);
    if (thread)
        probe_leave(thread);
    return remaining;
}

/* The first thread's own variables are among them, and lead to later blocks. */
void heaps_note_early_blocks(void)
{
    HANDLE heap = GetProcessHeap();
    if (!HeapLock(heap))
        return;
    for (PROCESS_HEAP_ENTRY entry = { 0 }; HeapWalk(heap, &entry);) {
        wire_early_block *block =
            entry.wFlags & PROCESS_HEAP_ENTRY_BUSY
                ? SEGMENT_NEXT(wire_early_block, early_blocks, WIRE_MAX_EARLY_BLOCKS)
                : NULL;
        if (block) {
            *block = (wire_early_block){ (uintptr_t)entry.lpData, entry.cbData };
            probe_header->early_blocks.count++;
        }
    }
    HeapUnlock(heap);
}

const hook heap_hooks[] = {
    { "RtlAllocateHeap", on_allocate, &next_allocate, false },
    { "RtlReAllocateHeap", on_reallocate, &next_reallocate, false },
    { "RtlFreeHeap", on_free, &next_free, false },
    { "RtlCreateHeap", on_create, &next_create, false },
    { "RtlDestroyHeap", on_destroy, &next_destroy, false },
    { 0 },
};
