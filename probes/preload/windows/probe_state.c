#include "probes/preload/probe_state.h"

#include "probes/preload/lock.h"
#include "probes/preload/segment.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"

#define FIRST_TLS_SLOT 0x1480 /* in a thread's block */
/* How many slots a new thread examines for one whose thread is gone. */
#define SLOTS_TO_EXAMINE 8

uintptr_t probe_slot_offset;
wire_header *probe_header;

static _Atomic bool recording;
static probe_thread threads[WIRE_MAX_THREADS];
static _Atomic uint32_t thread_count;
static uint32_t next_to_examine;
/* Stands in for a thread's slot while it is being given one. */
static probe_thread entering = { .busy = true };

bool threads_start(void)
{
    DWORD index = TlsAlloc();
    probe_slot_offset =
        FIRST_TLS_SLOT + (index < TLS_MINIMUM_AVAILABLE ? index : 0) * sizeof(void *);
    return index < TLS_MINIMUM_AVAILABLE;
}

void threads_begin_recording(void)
{
    recording = true;
}

bool probe_is_recording(void)
{
    return recording;
}

void probe_flag(uint32_t wire_flags)
{
    probe_header->flags |= wire_flags;
}

uint64_t probe_now_ns(void)
{
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return (uint64_t)(1e9 * (double)now.QuadPart / (double)frequency.QuadPart);
}

/* The system frees after a thread has told the DLLs that it is leaving, so only the kernel knows
 * when it is done. */
static bool has_ended(DWORD id)
{
    const NTSTATUS no_such_thread = (NTSTATUS)0xC000000B;
    HANDLE thread;
    NTSTATUS status = NtOpenThread(&thread, SYNCHRONIZE,
                                   &(OBJECT_ATTRIBUTES){ .Length = sizeof(OBJECT_ATTRIBUTES) },
                                   &(CLIENT_ID){ .UniqueThread = ULongToHandle(id) });
    if (status < 0)
        return status == no_such_thread || status == (NTSTATUS)STATUS_INVALID_PARAMETER;
    bool ended = NtWaitForSingleObject(thread, FALSE, &(LARGE_INTEGER){ 0 }) == 0;
    NtClose(thread);
    return ended;
}

static probe_thread *slot_of_ended_thread(void)
{
    for (uint32_t i = 0; i < SLOTS_TO_EXAMINE && i < thread_count; i++) {
        probe_thread *thread = &threads[next_to_examine++ % thread_count];
        if ((DWORD)thread->id == GetCurrentThreadId() || has_ended(thread->id))
            return thread;
    }
    return NULL;
}

static probe_thread *new_slot(void)
{
    bool with_stacks = probe_settings.flags & WIRE_WITH_STACKS;
    size_t size = with_stacks ? sizeof(wire_thread) : offsetof(wire_thread, counter_pages);
    wire_offset *entry = SEGMENT_NEXT(wire_offset, threads, WIRE_MAX_THREADS);
    if (!entry || !(*entry = segment_take(size, 128)))
        return NULL;
    wire_thread *shared = segment_at(*entry);
    if (!(shared->heap_totals = segment_take(WIRE_MAX_HEAPS * sizeof(wire_totals), 64)))
        return NULL;
    probe_header->threads.count++;
    threads[thread_count] =
        (probe_thread){ .with_stacks = with_stacks, .shared = shared, .header = probe_header };
    return &threads[thread_count++];
}

static probe_thread *claim_slot(void)
{
    probe_thread *thread = slot_of_ended_thread();
    if (!thread && !(thread = new_slot())) {
        probe_flag(WIRE_LOST_THREADS);
        return NULL;
    }
    thread->id = GetCurrentThreadId();
    return thread;
}

probe_thread *probe_enter_slowly(void)
{
    probe_thread *thread = probe_self;
    if (!recording || (thread && thread->busy))
        return NULL;
    probe_self = &entering;
    bool locked = lock_take();
    if (locked) {
        if (thread || (thread = claim_slot())) {
            thread->memo.used =
                thread->memo.size; /* as good as full: it is emptied when next used */
            thread->memo.hint_mask = 0;
            thread->ready = recording;
            thread->busy = true;
        }
        lock_release();
    }
    probe_self = thread;
    return locked ? thread : NULL;
}

void probe_forget_walks(void)
{
    for (uint32_t i = 0; i < thread_count; i++)
        threads[i].ready = false;
}

void probe_freeze(void)
{
    recording = false;
    probe_flag(WIRE_EXITING);
    probe_forget_walks();
}
