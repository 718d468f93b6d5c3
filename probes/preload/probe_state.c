#include "probes/preload/probe_state.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probes/preload/blocks.h"
#include "probes/preload/lock.h"
#include "probes/preload/originals.h"
#include "probes/preload/private_pages.h"
#include "probes/preload/segment.h"
#include "probes/preload/settings.h"
#include "probes/preload/stacks.h"

/* How many slots a new thread examines for one whose thread is gone. */
#define SLOTS_TO_EXAMINE 8
#define LONGEST_WAIT_MS 2000

extern char per_process_start[], per_process_end[]; /* from per_process.ld */
extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *library);

THREAD_LOCAL probe_thread *probe_self;
PER_PROCESS wire_header *probe_header;

static THREAD_LOCAL bool entering;
static gate no_gates;

static PER_PROCESS _Atomic enum { UNSTARTED, RECORDING, OFF } state;
static PER_PROCESS pid_t own_pid;
static PER_PROCESS probe_thread threads[WIRE_MAX_THREADS];
static PER_PROCESS _Atomic uint32_t thread_count;
static PER_PROCESS uint32_t next_to_examine;

/* Inherited across fork. */
static bool has_started;
static _Atomic bool disabled;

bool probe_is_recording(void)
{
    return state == RECORDING;
}

void probe_flag(uint32_t wire_flags)
{
    if (probe_header)
        probe_header->flags |= wire_flags;
}

bool probe_is_enabled(void)
{
    return has_started && !disabled;
}

uint64_t probe_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

/* It makes no system call of its own until it knows that none can be fatal. */
static bool start_in_new_program(void)
{
    size_t size = per_process_end - per_process_start;
    if (!next_is_supported() || !settings_read() ||
        madvise(per_process_start, size, MADV_WIPEONFORK) != 0) {
        disabled = true;
        return false;
    }
    madvise(per_process_start, size, MADV_NOHUGEPAGE);
    return has_started = true;
}

static bool start_recording(void)
{
    bool forked = has_started;
    if ((!forked && !start_in_new_program()) || !segment_create())
        return false;
    wire_header *header = probe_header;
    own_pid = getpid();
    settings_admit_reader();
    header->version = WIRE_VERSION;
    header->flags = settings.flags;
    header->secret = settings.secret;
    header->doorbell = settings.doorbell;
    header->virtual_bytes += per_process_end - per_process_start;
    if (forked) {
        header->flags |= WIRE_FORKED | (__libc_single_threaded ? 0 : WIRE_INHERITS_ARENAS);
        header->inherited_break = syscall(SYS_brk, 0);
    }
    if (!stacks_start() || !blocks_start())
        return false;
    header->magic = WIRE_MAGIC;
    return true;
}

/* libc frees after a thread's destructors have run, so only the kernel knows when it is done. */
static probe_thread *slot_of_ended_thread(void)
{
    for (uint32_t i = 0; i < SLOTS_TO_EXAMINE && i < thread_count; i++) {
        probe_thread *thread = &threads[next_to_examine++ % thread_count];
        if (tgkill(own_pid, thread->id, 0) != 0 && errno == ESRCH)
            return thread;
    }
    return NULL;
}

static probe_thread *new_slot(void)
{
    bool with_stacks = settings.flags & WIRE_WITH_STACKS;
    size_t size = with_stacks ? sizeof(wire_thread) : offsetof(wire_thread, counter_pages);
    wire_offset *entry = SEGMENT_NEXT(wire_offset, threads, WIRE_MAX_THREADS);
    if (!entry || !(*entry = segment_take(size, 128)))
        return NULL;
    probe_header->threads.count++;

    probe_thread *thread = &threads[thread_count];
    pages_count_if_untouched(thread);
    *thread = (probe_thread){
        .with_stacks = with_stacks,
        .may_gate = settings.may_gate,
        .gates = &no_gates,
        .fine_keys = !(settings.flags & WIRE_GLIBC_MALLOC),
        .shared = segment_at(*entry),
        .header = probe_header,
    };
    thread_count++;
    return thread;
}

static probe_thread *claim_slot(void)
{
    probe_thread *thread = slot_of_ended_thread();
    if (!thread && !(thread = new_slot())) {
        probe_flag(WIRE_LOST_THREADS);
        return NULL;
    }
    thread->id = gettid();
    thread->busy = false;
    thread->stack_low = thread->stack_high = thread->stack_floor = 0;
    return thread;
}

bool probe_is_in_vfork(void)
{
    return own_pid && getpid() != own_pid;
}

static probe_thread *prepare_thread(void)
{
    if (probe_is_in_vfork())
        return NULL;
    if (state == UNSTARTED)
        state = start_recording() ? RECORDING : OFF;
    if (state != RECORDING)
        return NULL;
    probe_thread *thread = probe_self;
    if (!thread || thread->id != gettid())
        thread = claim_slot();
    if (thread) {
        thread->memo.used = thread->memo.size; /* as good as full: it is emptied when next used */
        thread->memo.hint_mask = 0;
        if (thread->gate_mask)
            memset(thread->gates, 0, (thread->gate_mask + 1) * sizeof(gate));
        thread->ready = true;
        thread->busy = true;
    }
    return probe_self = thread;
}

probe_thread *probe_enter_slowly(void)
{
    /* Without an environment, libc itself has yet to start. */
    if (entering || state == OFF || disabled || (probe_self && probe_self->busy) ||
        (!has_started && !environ))
        return NULL;
    entering = true;
    int error = errno;
    probe_thread *thread = NULL;
    if (next_resolve() && lock_take()) {
        thread = prepare_thread();
        lock_release();
    }
    errno = error;
    entering = false;
    return thread;
}

void probe_forget_walks(void)
{
    for (uint32_t i = 0; i < thread_count; i++)
        threads[i].ready = false;
}

static void stop_recording(uint32_t wire_flag)
{
    state = OFF;
    probe_flag(wire_flag);
    probe_forget_walks();
}

void probe_freeze(void)
{
    if (!disabled && !probe_is_in_vfork())
        stop_recording(WIRE_EXITING);
}

void probe_enter_sandbox(void)
{
    if (settings.records_under_seccomp || disabled || probe_is_in_vfork())
        return;
    bool locked = lock_take(); /* waits for a thread that is in the middle of a system call */
    disabled = true;
    stop_recording(WIRE_SANDBOXED);
    if (locked)
        lock_release();
}

static bool all_threads_have_left(void)
{
    for (uint32_t i = 0; i < thread_count; i++)
        if (threads[i].busy)
            return false;
    return true;
}

bool probe_stop_for_good(void)
{
    if (disabled || (probe_self && probe_self->busy) || probe_is_in_vfork() || !lock_take())
        return false;
    bool first = state == RECORDING;
    if (first) {
        disabled = true;
        stop_recording(WIRE_WITHDRAWN);
    }
    lock_release();
    /* After the barrier, a thread either shows as busy or will find that it is not ready. */
    if (!first || syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0) != 0 ||
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) != 0)
        return false;
    for (int waited_ms = 0; waited_ms < LONGEST_WAIT_MS && !all_threads_have_left(); waited_ms++)
        syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 }, NULL);
    return all_threads_have_left();
}

static void start_child(void)
{
    probe_self = NULL;
    if (disabled)
        return;
    if (probe_header) { /* emulators such as qemu-user accept madvise, and ignore it */
        shmdt(probe_header);
        syscall(SYS_mmap, per_process_start, per_process_end - per_process_start,
                PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0L);
    }
    own_pid = getpid();
}

static void freeze_at_exit(void *unused)
{
    (void)unused;
    probe_freeze();
}

__attribute__((constructor(START_FIRST))) static void start_with_the_program(void)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    int error = errno;
    /* When main returns, its thread's destructors run before any atexit handler. */
    __cxa_thread_atexit_impl(freeze_at_exit, NULL, &__dso_handle);
    __register_atfork(NULL, NULL, start_child, &__dso_handle);
    probe_leave(thread);
    if (next_is_replaced("malloc")) {
        settings.flags |= WIRE_OWN_MALLOC;
        probe_flag(WIRE_OWN_MALLOC);
    }
    errno = error;
}
