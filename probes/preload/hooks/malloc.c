/* The malloc family. A function that libc builds on another calls that one by its public name here
 * too, because the program may have replaced it. */
#include <errno.h>
#include <string.h>

#include "probes/preload/hooks/malloc_blocks.h"
#include "probes/preload/originals.h"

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

HOT void *finish(probe_thread *thread, void *block, size_t size, call_site site)
{
    if (LIKELY(block))
        record_alloc(thread, block, size, site);
    probe_leave(thread);
    return block;
}

/* For the rarer functions, and accepts no thread. */
static void *finish_any(probe_thread *thread, void *block, size_t size, call_site site)
{
    return thread ? finish(thread, block, size, site) : block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED void *malloc(size_t size)
{
    probe_thread *thread = probe_enter();
    if (UNLIKELY(!thread))
        return next_resolve() ? next.malloc(size) : early_alloc(size);
    return finish(thread, next.malloc(size), size, CALL_SITE);
}

EXPORTED void free(void *block)
{
    if (!block)
        return;
    probe_thread *thread = probe_enter();
    if (UNLIKELY(!thread)) {
        if (!is_early(block) && next_resolve())
            next.free(block);
        return;
    }
    if (LIKELY(record_free(thread, block)) || !is_early(block))
        next.free(block);
    probe_leave(thread);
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
    if (UNLIKELY(!thread))
        return next_resolve() ? next.realloc(block, size) : early_alloc(size);
    uint64_t word = block ? record_free(thread, block) : 0;
    void *moved = next.realloc(block, size);
    if (UNLIKELY(!moved) && size && word) { /* it failed, and the block stands */
        record_store(thread, block, word);
        thread->shared->allocations--;
        thread->shared->frees--;
    }
    return finish(thread, moved, size, CALL_SITE);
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
    if (UNLIKELY(!thread))
        return next_resolve() ? next.calloc(count, size) : early_alloc(count * size);
    return finish(thread, next.calloc(count, size), count * size, CALL_SITE);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    probe_thread *thread = probe_enter();
    return finish_any(thread, NEXT(memalign)(alignment, size), size, CALL_SITE);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    probe_thread *thread = probe_enter();
    return finish_any(thread, NEXT(aligned_alloc)(alignment, size), size, CALL_SITE);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    probe_thread *thread = probe_enter();
    int error = NEXT(posix_memalign)(block, alignment, size);
    finish_any(thread, error ? NULL : *block, size, CALL_SITE);
    return error;
}

EXPORTED void *valloc(size_t size)
{
    probe_thread *thread = probe_enter();
    return finish_any(thread, NEXT(valloc)(size), size, CALL_SITE);
}

EXPORTED void *pvalloc(size_t size)
{
    probe_thread *thread = probe_enter();
    return finish_any(thread, NEXT(pvalloc)(size), size, CALL_SITE);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
