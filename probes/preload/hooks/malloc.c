/* The malloc family. A function that libc builds on another calls that one by its public name here
 * too, because the program may have replaced it. */
#include "probes/preload/hooks/malloc.h"

#include <errno.h>
#include <string.h>

#include "probes/preload/hooks/limits.h"

/* Serves dlsym while it is looking for the real allocator. Each block follows its size. */
static _Alignas(16) char early_heap[16 << 10];
static _Atomic size_t early_used;

static void *early_alloc(size_t size)
{
    if (size > sizeof early_heap)
        return NULL;
    size_t total = 16 + (size + 15) / 16 * 16, start = atomic_fetch_add(&early_used, total);
    if (start + total >= sizeof early_heap)
        return NULL;
    memcpy(early_heap + start, &size, sizeof size);
    return early_heap + start + 16;
}

HOT bool is_early(const void *block)
{
    return (uintptr_t)block - (uintptr_t)early_heap < sizeof early_heap;
}

static void *move_early(const char *block, size_t size)
{
    size_t old_size;
    memcpy(&old_size, block - 16, sizeof old_size);
    void *moved = malloc(size);
    return moved ? memcpy(moved, block, size < old_size ? size : old_size) : NULL;
}

void *malloc_failed(probe_thread *thread, size_t size)
{
    probe_leave(thread);
    return limits_make_room(size) ? next.malloc(size) : NULL;
}

void *malloc_slowly(size_t size, call_site site)
{
    probe_thread *thread = probe_enter_slowly();
    if (thread)
        return malloc_within(thread, size, site);
    if (!next_resolve())
        return early_alloc(size);
    void *block = next.malloc(size);
    return block || !limits_make_room(size) ? block : next.malloc(size);
}

void free_slowly(void *block)
{
    if (is_early(block))
        return;
    probe_thread *thread = probe_enter();
    if (thread)
        record_free(thread, block, thread->fine_keys);
    if (next_resolve())
        next.free(block);
    if (thread)
        probe_leave(thread);
}

/* Accepts no thread. The block's first `kept` bytes have their contents. False when the call
 * failed, and is worth making again. */
HOT bool finish(probe_thread *thread, void *block, size_t kept, size_t size, call_site site)
{
    if (LIKELY(thread)) {
        if (LIKELY(block) && UNLIKELY(record_alloc(thread, block, size, site, thread->fine_keys)))
            zero_new_block(block, kept, size);
        probe_leave(thread);
    }
    return LIKELY(block) || !size || !limits_make_room(size);
}

/* No less than the program may have used of a block, having asked malloc_usable_size. */
HOT size_t glibc_chunk_bytes(const void *block)
{
    return (((const size_t *)block)[-1] & ~(size_t)7) - sizeof(size_t);
}

#define RETURN_RECORDED(thread, call, size) \
    void *made = (call);                    \
    return finish(thread, made, 0, size, CALL_SITE) ? made : (call)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED void *malloc(size_t size)
{
    return malloc_at(size, CALL_SITE);
}

EXPORTED void free(void *block)
{
    free_recorded(block);
}

EXPORTED void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}

EXPORTED void *realloc(void *block, size_t size)
{
    if (UNLIKELY(is_early(block)))
        return move_early(block, size);
    probe_thread *thread = probe_enter();
    if (UNLIKELY(!thread) && !next_resolve())
        return early_alloc(size);
    uint64_t word = thread && block ? record_free(thread, block, thread->fine_keys) : 0;
    size_t kept = !block ? 0 : word && !thread->fine_keys ? glibc_chunk_bytes(block) : SIZE_MAX;
    if (word) {
        thread->shared->resized = (uintptr_t)block;
        thread->shared->resized_bytes = wire_word_size(word);
    }
    void *moved = next.realloc(block, size);
    if (UNLIKELY(!moved) && size && word)
        record_restore(thread, block, word, thread->fine_keys);
    bool done = finish(thread, moved, kept, size, CALL_SITE);
    if (word)
        thread->shared->resized_bytes = 0;
    return done ? moved : next.realloc(block, size);
}

EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total))
        return realloc(block, total);
    errno = ENOMEM;
    return NULL;
}

EXPORTED void *calloc(size_t count, size_t size)
{
    probe_thread *thread = probe_enter();
    if (UNLIKELY(!thread) && !next_resolve())
        return early_alloc(count * size);
    void *made = next.calloc(count, size);
    return finish(thread, made, SIZE_MAX, count * size, CALL_SITE) ? made
                                                                   : next.calloc(count, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    probe_thread *thread = probe_enter();
    RETURN_RECORDED(thread, NEXT(memalign)(alignment, size), size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    probe_thread *thread = probe_enter();
    RETURN_RECORDED(thread, NEXT(aligned_alloc)(alignment, size), size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    probe_thread *thread = probe_enter();
    int error = NEXT(posix_memalign)(block, alignment, size);
    if (finish(thread, error ? NULL : *block, 0, error == EINVAL ? 0 : size, CALL_SITE))
        return error;
    return next.posix_memalign(block, alignment, size);
}

EXPORTED void *valloc(size_t size)
{
    probe_thread *thread = probe_enter();
    RETURN_RECORDED(thread, NEXT(valloc)(size), size);
}

EXPORTED void *pvalloc(size_t size)
{
    probe_thread *thread = probe_enter();
    RETURN_RECORDED(thread, NEXT(pvalloc)(size), size);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
