/* CPython: stands in front of its two object allocators, which run under the interpreter's lock.
 * It starts no thread. A collection runs where one of Python's own could: on a thread that has just
 * allocated, at its next safe point. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "probes/runtimes/agent/block_sizes.h"
#include "probes/runtimes/agent/heap.h"
#include "probes/runtimes/agent/python_frames.h"
#include "probes/runtimes/agent/python_keepers.h"

enum { DOMAIN_MEM = 1, DOMAIN_OBJECT = 2 };
enum { LEAST_INTERVAL = 256, CPU_NS_PER_SAMPLE = 40000, MOST_SPARE_NOTES = 1000 };

typedef struct {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
} allocator;

static struct {
    const unsigned long *version;
    const char *(*version_text)(void);
    void (*get_allocator)(int domain, allocator *);
    void (*set_allocator)(int domain, allocator *);
    int (*is_initialized)(void);
    ptrdiff_t (*collect)(void); /* unless the program has turned the collector off */
    void *(*newest_interpreter)(void);
    void *(*main_interpreter)(void);
    unsigned (*clear_type_cache)(void);
} python;

static allocator originals[DOMAIN_OBJECT + 1];
static script_heap heap;
static int64_t live_bytes;
static int spare_notes;
static bool lost_count;
/* Interpreters with locks of their own share the allocators. That spoils the count, but must not
 * damage the samples. */
static atomic_flag sampling;

static bool begin_sampling(void)
{
    bool taken = atomic_flag_test_and_set_explicit(&sampling, memory_order_acquire);
    lost_count |= taken;
    return !taken;
}

static void end_sampling(void)
{
    atomic_flag_clear_explicit(&sampling, memory_order_release);
}

static int collect(void *unused)
{
    (void)unused;
    agent_moment began = agent_now();
    python.clear_type_cache(); /* it keeps thousands of names that were looked up once */
    python.collect();
    lost_count |=
        *python.version >= 0x030c0000 && python.newest_interpreter() != python.main_interpreter();
    agent.mailboxes[AGENT_PYTHON].missed = lost_count;
    if (begin_sampling()) {
        if (!lost_count) /* else a sample may be of a block that has been freed */
            python_keepers_find(&heap);
        heap_answer(&heap, live_bytes, agent_cost_ns(began));
        heap_catch_up(&heap, CPU_NS_PER_SAMPLE);
        end_sampling();
    }
    return 0;
}

static __attribute__((noinline)) void take_request(void)
{
    if (!python.is_initialized())
        return;
    heap_notice(&heap);
    python_frames_defer(collect);
}

/* A block that may be a container's table is noted even if it is not due, but no more often than
 * samples are taken. */
static __attribute__((noinline)) void take_sample(void *block, uint8_t *byte, size_t size)
{
    if (!begin_sampling())
        return;
    int saved = errno;
    agent.mailboxes[AGENT_PYTHON].state = AGENT_ATTACHED;
    bool is_due = heap.countdown < 0;
    int64_t bytes = is_due ? heap_weigh(&heap, size) : 0;
    spare_notes += is_due ? spare_notes < MOST_SPARE_NOTES : -1;
    heap_pace(&heap, CPU_NS_PER_SAMPLE);
    backtrace calls;
    python_frames_capture(&calls);
    if (heap_add(&heap, (uintptr_t)block, size, bytes, &calls))
        *byte |= SIZES_MARKED;
    errno = saved;
    end_sampling();
}

static __attribute__((noinline)) void drop_sample(void *block)
{
    if (!begin_sampling())
        return;
    sample *found = heap_find(&heap, (uintptr_t)block);
    if (found)
        heap_remove(&heap, found);
    end_sampling();
}

HOT void *note_new(void *block, size_t size)
{
    if (UNLIKELY(!block))
        return NULL;
    uint8_t *byte = sizes_byte(block);
    if (UNLIKELY(!byte) && !(byte = sizes_add_leaf(block))) {
        lost_count = true;
        return block;
    }
    size = sizes_set(byte, size);
    live_bytes += (int64_t)size;
    if (heap_is_sampled(&heap, size) || UNLIKELY(size >= PYTHON_LEAST_TABLE && spare_notes > 0))
        take_sample(block, byte, size);
    if (UNLIKELY(agent.mailboxes[AGENT_PYTHON].asked != heap.noticed))
        take_request();
    return block;
}

HOT void note_freed(void *block)
{
    uint8_t *byte = sizes_byte(block);
    if (UNLIKELY(!byte))
        return;
    live_bytes -= (int64_t)sizes_get(byte);
    if (UNLIKELY(*byte & SIZES_MARKED))
        drop_sample(block);
    *byte = 0;
}

EXPORTED void *MANAGED(python_malloc)(void *context, size_t size)
{
    const allocator *original = context;
    return note_new(original->malloc(original->context, size), size);
}

EXPORTED void *MANAGED(python_calloc)(void *context, size_t count, size_t size)
{
    const allocator *original = context;
    return note_new(original->calloc(original->context, count, size), count * size);
}

EXPORTED void *MANAGED(python_realloc)(void *context, void *block, size_t size)
{
    const allocator *original = context;
    void *moved = original->realloc(original->context, block, size);
    if (moved && block)
        note_freed(block);
    return note_new(moved, size);
}

static void python_free(void *context, void *block)
{
    const allocator *original = context;
    note_freed(block);
    original->free(original->context, block);
}

/* Before Python starts, so that every block is known. PYTHONMALLOC and -X dev put other allocators
 * in the place of these, which then never report. */
void python_start(void)
{
    if (!agent_find(RTLD_DEFAULT, "Py_GetVersion"))
        return;
    if (!agent_find_functions(RTLD_DEFAULT,
                              "Py_Version\0Py_GetVersion\0PyMem_GetAllocator\0PyMem_SetAllocator\0"
                              "Py_IsInitialized\0PyGC_Collect\0PyInterpreterState_Head\0"
                              "PyInterpreterState_Main\0PyType_ClearCache\0",
                              &python) ||
        *python.version >> 24 != 3 || strstr(python.version_text(), "free-threading") ||
        agent_find(RTLD_DEFAULT, "_Py_NegativeRefcount") /* a debug build */ ||
        !python_frames_open(*python.version >> 16 & 0xff) || !python_keepers_open()) {
        agent.mailboxes[AGENT_PYTHON].state = AGENT_UNKNOWN_VERSION;
        return;
    }
    if (python.is_initialized() || !sizes_open())
        return;
    heap_open(&heap, AGENT_PYTHON, LEAST_INTERVAL);
    for (int domain = DOMAIN_MEM; domain <= DOMAIN_OBJECT; domain++) {
        python.get_allocator(domain, &originals[domain]);
        python.set_allocator(domain, &(allocator){ &originals[domain], MANAGED(python_malloc),
                                                   MANAGED(python_calloc), MANAGED(python_realloc),
                                                   python_free });
    }
}
