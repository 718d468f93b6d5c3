#include "probes/preload/probe_state.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/preload/blocks.h"
#include "probes/preload/lock.h"
#include "probes/preload/originals.h"
#include "probes/preload/private_pages.h"
#include "probes/preload/segment.h"
#include "probes/preload/stacks.h"

/* How many slots a new thread examines for one whose thread is gone. */
#define SLOTS_TO_EXAMINE 8

extern char per_process_start[], per_process_end[]; /* from per_process.ld */
extern void *__dso_handle;
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);

THREAD_LOCAL probe_thread *probe_self;
PER_PROCESS wire_header *probe_header;

static THREAD_LOCAL bool entering;

static PER_PROCESS _Atomic enum { UNSTARTED, RECORDING, OFF } state;
static PER_PROCESS pid_t own_pid;
static PER_PROCESS probe_thread threads[WIRE_MAX_THREADS];
static PER_PROCESS _Atomic uint32_t thread_count;
static PER_PROCESS uint32_t next_to_examine;

/* Read once, and inherited across fork: a program may clear its environment. */
static struct {
    bool known, records_under_seccomp;
    _Atomic bool sandboxed;
    uint32_t flags;
    uint64_t doorbell, secret;
} settings;

bool probe_is_recording(void)
{
    return state == RECORDING;
}

void probe_flag(uint32_t wire_flags)
{
    if (probe_header)
        probe_header->flags |= wire_flags;
}

/* Not getenv, which some programs replace with one that allocates. */
static const char *variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    return "";
}

static bool read_settings(void)
{
    size_t size = per_process_end - per_process_start;
    if (madvise(per_process_start, size, MADV_WIPEONFORK) != 0)
        return false;
    madvise(per_process_start, size, MADV_NOHUGEPAGE);

    char *rest;
    settings.doorbell = strtoull(variable(WIRE_HOST_VARIABLE), &rest, 16);
    settings.secret = *rest ? strtoull(rest + 1, NULL, 16) : 0;
    if (strcmp(variable(WIRE_MODE_VARIABLE), "counts") != 0)
        settings.flags |= WIRE_WITH_STACKS;
    settings.flags |= next_allocator_flags();
    settings.records_under_seccomp = *variable(WIRE_SECCOMP_VARIABLE);
    return settings.known = true;
}

static bool start_recording(void)
{
    bool forked = settings.known;
    if ((!forked && !read_settings()) || !segment_create())
        return false;
    wire_header *header = probe_header;
    own_pid = getpid();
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

/* The child of a vfork runs in its parent's memory, and must not claim anything there. */
static bool is_borrower(void)
{
    return own_pid && getpid() != own_pid;
}

static probe_thread *prepare_thread(void)
{
    if (is_borrower())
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
        thread->ready = true;
        thread->busy = true;
    }
    return probe_self = thread;
}

probe_thread *probe_enter_slowly(void)
{
    /* Without an environment, libc itself has yet to start. */
    if (entering || state == OFF || settings.sandboxed || (probe_self && probe_self->busy) ||
        (!settings.known && !environ))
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
    if (!settings.sandboxed && !is_borrower())
        stop_recording(WIRE_EXITING);
}

void probe_enter_sandbox(void)
{
    if (settings.records_under_seccomp || settings.sandboxed || is_borrower())
        return;
    bool locked = lock_take(); /* waits for a thread that is in the middle of a system call */
    settings.sandboxed = true;
    stop_recording(WIRE_SANDBOXED);
    if (locked)
        lock_release();
}

static void start_child(void)
{
    probe_self = NULL;
    if (!settings.sandboxed)
        own_pid = getpid();
}

static void freeze_at_exit(void *unused)
{
    (void)unused;
    probe_freeze();
}

__attribute__((constructor)) static void start_with_the_program(void)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    int error = errno;
    /* When main returns, its thread's destructors run before any atexit handler. */
    __cxa_thread_atexit_impl(freeze_at_exit, NULL, &__dso_handle);
    pthread_atfork(NULL, NULL, start_child);
    probe_leave(thread);
    if (next_is_replaced("malloc")) {
        settings.flags |= WIRE_OWN_MALLOC;
        probe_flag(WIRE_OWN_MALLOC);
    }
    errno = error;
}
