/* Thread stacks. One is held from pthread_create until its thread has ended and has been joined or
 * detached, in whichever order. The block's address is the thread's handle, at the stack's top. */
#include <errno.h>

#include "probes/preload/blocks.h"
#include "probes/preload/hooks/limits.h"
#include "probes/preload/lock.h"
#include "probes/preload/originals.h"
#include "probes/preload/unwind/unwind.h"

/* Kept in a block's metadata. */
enum { DETACHED = 1, ENDED = 2, AWAITED = 4 };

/* Passed to a new thread. Either side can be first to need the block, so both offer to add it. */
typedef struct launch {
    void *(*routine)(void *);
    void *argument;
    block_birth birth;
    bool recorded;
    int holders;
    struct launch *next_spare;
} launch;

static PER_PROCESS launch *spare_launches;
static pthread_key_t end_key;
static bool has_end_key;

/* Returns the bytes of stack that glibc will map: none when the program brings its own. */
static size_t stack_size_of(const pthread_attr_t *attributes, bool *detached)
{
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    if (!attributes)
        attributes = &defaults;
    void *bottom;
    size_t own_size, size;
    int detach_state;
    pthread_attr_getstack(attributes, &bottom, &own_size);
    pthread_attr_getstacksize(attributes, &size);
    pthread_attr_getdetachstate(attributes, &detach_state);
    pthread_attr_destroy(&defaults);
    *detached = detach_state == PTHREAD_CREATE_DETACHED;
    return (uintptr_t)bottom + own_size ? 0 : size;
}

static void mark(pthread_t handle, uint64_t marks)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    if (lock_take()) {
        uint32_t block = blocks_find(WIRE_HEAP_STACKS, handle);
        marks = block ? blocks_at(block)->metadata |= marks : 0;
        if (marks & DETACHED && marks & ENDED)
            blocks_remove(block);
        lock_release();
    }
    probe_leave(thread);
}

static void on_thread_end(void *unused)
{
    (void)unused;
    mark(pthread_self(), ENDED);
}

static launch *take_launch(void)
{
    if (!has_end_key && !(has_end_key = pthread_key_create(&end_key, on_thread_end) == 0))
        return NULL;
    launch *taken = spare_launches;
    if (taken) {
        spare_launches = taken->next_spare;
        return taken;
    }
    wire_offset offset = segment_take(sizeof *taken, _Alignof(launch));
    return offset ? segment_at(offset) : NULL;
}

static launch *prepare_launch(const pthread_attr_t *attributes, call_site site)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return NULL;
    bool detached;
    block_birth birth = { .heap = WIRE_HEAP_STACKS,
                          .stack = unwind_if_wanted(thread, site),
                          .size = stack_size_of(attributes, &detached) };
    birth.metadata = detached ? DETACHED : 0;
    launch *prepared = NULL;
    if (birth.size && lock_take()) {
        if ((prepared = take_launch()))
            *prepared = (launch){ .birth = birth, .holders = 2 };
        lock_release();
    }
    probe_leave(thread);
    return prepared;
}

/* Without a handle no thread was made, and this releases its reference too. The handle is read only
 * while the new thread has yet to start: afterwards it may have freed the place where that is kept.
 */
static void let_go(launch *held, const pthread_t *handle)
{
    if (!lock_take())
        return;
    if (handle && !held->recorded && probe_is_recording()) {
        blocks_remove_at(WIRE_HEAP_STACKS, *handle);
        held->birth.address = *handle;
        held->recorded = true;
        blocks_add(&held->birth);
    }
    if (!handle || !--held->holders) {
        held->next_spare = spare_launches;
        spare_launches = held;
    }
    lock_release();
}

static void *run_thread(void *context)
{
    launch copy = *(launch *)context;
    pthread_t handle = pthread_self();
    let_go(context, &handle);
    pthread_setspecific(end_key, &end_key);
    return copy.routine(copy.argument);
}

/* The handle can be a new thread's as soon as the join returns; that one is not yet awaited. */
static int after_join(pthread_t handle, int error)
{
    if (!error && probe_is_recording() && lock_take()) {
        uint32_t block = blocks_find(WIRE_HEAP_STACKS, handle);
        if (block && blocks_at(block)->metadata & AWAITED)
            blocks_remove(block);
        lock_release();
    }
    return error;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    launch *prepared = prepare_launch(attributes, CALL_SITE);
    if (!prepared)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    prepared->routine = routine;
    prepared->argument = argument;
    size_t size = prepared->birth.size;
    int error = next.pthread_create(handle, attributes, run_thread, prepared);
    let_go(prepared, error ? NULL : handle);
    if (error == EAGAIN && limits_make_room(size))
        error = next.pthread_create(handle, attributes, routine, argument);
    return error;
}

EXPORTED int pthread_detach(pthread_t handle)
{
    mark(handle, DETACHED);
    return NEXT(pthread_detach)(handle);
}

EXPORTED int pthread_join(pthread_t handle, void **result)
{
    mark(handle, AWAITED);
    return after_join(handle, NEXT(pthread_join)(handle, result));
}

EXPORTED int pthread_tryjoin_np(pthread_t handle, void **result)
{
    mark(handle, AWAITED);
    return after_join(handle, NEXT(pthread_tryjoin_np)(handle, result));
}

EXPORTED int pthread_timedjoin_np(pthread_t handle, void **result, const struct timespec *until)
{
    mark(handle, AWAITED);
    return after_join(handle, NEXT(pthread_timedjoin_np)(handle, result, until));
}

EXPORTED int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                  const struct timespec *until)
{
    mark(handle, AWAITED);
    return after_join(handle, NEXT(pthread_clockjoin_np)(handle, result, clock, until));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
