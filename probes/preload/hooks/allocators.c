/* The allocators' own entry points, and the standard ones when a look-up has passed the probe by.
 * The arguments are: p the old block, n a size, c a count, o where the new block is put.
 *
 * The probe is not busy during the real call, which may throw. */
#include <string.h>

#include "probes/preload/hooks/libraries.h"
#include "probes/preload/hooks/limits.h"
#include "probes/preload/hooks/malloc_blocks.h"
#include "probes/preload/originals.h"

extern const char __ehdr_start[], __etext[]; /* the probe's own code, from the linker */

static bool needs_fine_keys(const probe_thread *thread, const hooked_call *call)
{
    return thread->fine_keys || !next_is_malloc(call->through->real);
}

/* One entry point may be built on another, and then move the pointer, as to align it. */
static bool is_nested(const hooked_call *call)
{
    const char *caller = (const char *)unwind_return_address(call->site);
    return (caller >= __ehdr_start && caller < __etext) || next_is_allocator(caller);
}

static size_t size_of(const hooked_call *call)
{
    return call_argument(call, 'n') * (call_has(call, 'c') ? call_argument(call, 'c') : 1);
}

static uintptr_t note_block(const hooked_call *call, uintptr_t block, size_t size)
{
    probe_thread *thread = block && !is_nested(call) ? probe_enter() : NULL;
    if (thread) {
        record_alloc(thread, (void *)block, size, call->site, needs_fine_keys(thread, call));
        probe_leave(thread);
    }
    return block;
}

static uint64_t forget_block(const hooked_call *call, uintptr_t block)
{
    probe_thread *thread = block ? probe_enter() : NULL;
    if (!thread)
        return 0;
    uint64_t word = record_free(thread, (void *)block, needs_fine_keys(thread, call));
    probe_leave(thread);
    return word;
}

static void restore_block(const hooked_call *call, uint64_t word)
{
    probe_thread *thread = word ? probe_enter() : NULL;
    if (thread) {
        record_restore(thread, (void *)call_argument(call, 'p'), word,
                       needs_fine_keys(thread, call));
        probe_leave(thread);
    }
}

static uintptr_t allocate(const hooked_call *call)
{
    uintptr_t block = call_real(call);
    if (!block && limits_make_room(size_of(call)))
        return call_real(call);
    return note_block(call, block, size_of(call));
}

static uintptr_t allocate_into(const hooked_call *call)
{
    uintptr_t error = call_real(call);
    if (!(int)error)
        note_block(call, *(uintptr_t *)call_argument(call, 'o'), size_of(call));
    return error;
}

static uintptr_t duplicate_text(const hooked_call *call)
{
    uintptr_t text = call_real(call);
    return note_block(call, text, text ? strlen((const char *)text) + 1 : 0);
}

static uintptr_t release(const hooked_call *call)
{
    forget_block(call, call_argument(call, 'p'));
    return call_real(call);
}

static uintptr_t reallocate(const hooked_call *call)
{
    uint64_t word = forget_block(call, call_argument(call, 'p'));
    uintptr_t moved = call_real(call);
    if (!moved && size_of(call))
        restore_block(call, word);
    return note_block(call, moved, size_of(call));
}

/* It frees the block even when it fails. */
static uintptr_t release_and_allocate(const hooked_call *call)
{
    return note_block(call, release(call), size_of(call));
}

/* xallocx returns the block's size, which is less than was asked if it could not grow. */
static uintptr_t resize_in_place(const hooked_call *call)
{
    uintptr_t size = call_real(call), block = call_argument(call, 'p');
    if (size >= size_of(call) && forget_block(call, block))
        note_block(call, block, size_of(call));
    return size;
}

/* An aligned block begins somewhere within the space that mimalloc gave it. */
static bool forget_visited(const void *heap, const void *area, char *space, size_t size, void *call)
{
    (void)heap, (void)area;
    for (size_t offset = 0; space && offset < size; offset += sizeof(void *))
        if (forget_block(call, (uintptr_t)space + offset))
            break;
    return true;
}

static uintptr_t destroy_heap(const hooked_call *call)
{
    bool (*visit_blocks)(uintptr_t heap, bool all, __typeof__(forget_visited) *, const void *) =
        (__typeof__(visit_blocks))call->through->companion;
    if (visit_blocks && call_argument(call, 'h') && probe_is_recording())
        visit_blocks(call_argument(call, 'h'), true, forget_visited, call);
    return call_real(call);
}

// clang-format off
#define STANDARD(prefix)                                                                          \
    { prefix "malloc", allocate, "n" }, { prefix "calloc", allocate, "cn" },                      \
    { prefix "realloc", reallocate, "pn" }, { prefix "free", release, "p" },                      \
    { prefix "cfree", release, "p" }, { prefix "free_sized", release, "p" },                      \
    { prefix "memalign", allocate, "-n" }, { prefix "aligned_alloc", allocate, "-n" },            \
    { prefix "posix_memalign", allocate_into, "o-n" }, { prefix "valloc", allocate, "n" },        \
    { prefix "pvalloc", allocate, "n" }
#define FORMS(base, suffix_1, suffix_2, suffix_3, handler, arguments)                             \
    { base, handler, arguments }, { base suffix_1, handler, arguments },                          \
    { base suffix_2, handler, arguments }, { base suffix_3, handler, arguments }
#define OPERATOR(base, handler, arguments)                                                        \
    FORMS(base, "RKSt9nothrow_t", "St11align_val_t", "St11align_val_tRKSt9nothrow_t", handler,    \
          arguments)
#define NAMED_OPERATOR(base, handler, arguments)                                                  \
    FORMS(base, "_nothrow", "_aligned", "_aligned_nothrow", handler, arguments)
/* With and without alignment, in the default heap and in a given one. */
#define MIMALLOC(name, handler, arguments)                                                        \
    { "mi_" name, handler, arguments }, { "mi_heap_" name, handler, "-" arguments },              \
    { "mi_" name "_aligned", handler, arguments },                                                \
    { "mi_heap_" name "_aligned", handler, "-" arguments },                                       \
    { "mi_" name "_aligned_at", handler, arguments },                                             \
    { "mi_heap_" name "_aligned_at", handler, "-" arguments }
#define JEMALLOC(prefix)                                                                          \
    { prefix "mallocx", allocate, "n" }, { prefix "rallocx", reallocate, "pn" },                  \
    { prefix "xallocx", resize_in_place, "pn" }, { prefix "dallocx", release, "p" },              \
    { prefix "sdallocx", release, "p" }

const hook allocator_hooks[] = {
    STANDARD(""), STANDARD("__libc_"), STANDARD("je_"), STANDARD("tc_"), STANDARD("mi_"),
    OPERATOR("_Znwm", allocate, "n"), OPERATOR("_Znam", allocate, "n"),
    OPERATOR("_ZdlPv", release, "p"), OPERATOR("_ZdaPv", release, "p"),
    { "_ZdlPvm", release, "p" }, { "_ZdlPvmSt11align_val_t", release, "p" },
    { "_ZdaPvm", release, "p" }, { "_ZdaPvmSt11align_val_t", release, "p" },

    JEMALLOC(""), JEMALLOC("je_"),

    NAMED_OPERATOR("tc_new", allocate, "n"), NAMED_OPERATOR("tc_newarray", allocate, "n"),
    NAMED_OPERATOR("tc_delete", release, "p"), NAMED_OPERATOR("tc_deletearray", release, "p"),
    { "tc_delete_sized", release, "p" }, { "tc_delete_sized_aligned", release, "p" },
    { "tc_deletearray_sized", release, "p" }, { "tc_deletearray_sized_aligned", release, "p" },
    { "tc_malloc_skip_new_handler", allocate, "n" },

    MIMALLOC("malloc", allocate, "n"), MIMALLOC("zalloc", allocate, "n"),
    MIMALLOC("calloc", allocate, "cn"), MIMALLOC("realloc", reallocate, "pn"),
    MIMALLOC("rezalloc", reallocate, "pn"), MIMALLOC("recalloc", reallocate, "pcn"),
    MIMALLOC("mallocn", allocate, "cn"), MIMALLOC("reallocn", reallocate, "pcn"),
    MIMALLOC("malloc_small", allocate, "n"), MIMALLOC("zalloc_small", allocate, "n"),
    MIMALLOC("reallocf", release_and_allocate, "pn"), MIMALLOC("strdup", duplicate_text, ""),
    MIMALLOC("strndup", duplicate_text, ""), NAMED_OPERATOR("mi_new", allocate, "n"),
    { "mi_new_n", allocate, "cn" }, { "mi_new_realloc", reallocate, "pn" },
    { "mi_new_reallocn", reallocate, "pcn" }, { "mi_reallocarray", reallocate, "pcn" },
    { "mi_heap_alloc_new", allocate, "-n" }, { "mi_heap_alloc_new_n", allocate, "-cn" },
    { "mi_aligned_recalloc", reallocate, "pcn" }, { "mi_aligned_offset_recalloc", reallocate, "pcn" },
    { "mi_expand", reallocate, "pn" }, { "mi_free_size", release, "p" },
    { "mi_free_aligned", release, "p" }, { "mi_free_size_aligned", release, "p" },
    { "mi_heap_destroy", destroy_heap, "h" },
    { NULL },
};
// clang-format on
