/* The stacks that open handles. The thread is not busy during the real call, which may block, or
 * run the program's own callbacks. */
#include "probes/preload/blocks.h"
#include "probes/preload/lock.h"
#include "probes/preload/unwind/unwind.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"

void handles_add(HANDLE handle, wire_kind kind, call_site site)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    block_birth birth = { .heap = WIRE_HEAP_DESCRIPTORS,
                          .kind = kind,
                          .stack = unwind_if_wanted(thread, site),
                          .address = (uintptr_t)handle,
                          .size = 1 };
    if (lock_take()) {
        blocks_remove_at(birth.heap, birth.address); /* it was closed behind the probe's back */
        blocks_add(&birth);
        lock_release();
    }
    probe_leave(thread);
}

/* Before the real call, because another thread may be given the same value at once. Returns the
 * handle's kind. */
static wire_kind look_up(HANDLE handle, bool closing)
{
    wire_kind kind = WIRE_NO_KIND;
    probe_thread *thread = probe_enter();
    if (thread && lock_take()) {
        uint32_t block = blocks_find(WIRE_HEAP_DESCRIPTORS, (uintptr_t)handle);
        if (block)
            kind = SEGMENT_ITEM(wire_account, accounts, blocks_at(block)->account)->kind;
        if (block && closing)
            blocks_remove(block);
        lock_release();
    }
    if (thread)
        probe_leave(thread);
    return kind;
}

/* Name, kind, and which argument gets the handle. */
// clang-format off
#define OPENERS(X)                                                                                \
    X(NtCreateEvent, WIRE_EVENT, 0) X(NtOpenEvent, WIRE_EVENT, 0)                                 \
    X(NtCreateMutant, WIRE_MUTEX, 0) X(NtOpenMutant, WIRE_MUTEX, 0)                               \
    X(NtCreateSemaphore, WIRE_SEMAPHORE, 0) X(NtOpenSemaphore, WIRE_SEMAPHORE, 0)                 \
    X(NtCreateTimer, WIRE_TIMER, 0) X(NtCreateTimer2, WIRE_TIMER, 0) X(NtOpenTimer, WIRE_TIMER, 0) \
    X(NtCreateSection, WIRE_SECTION, 0) X(NtCreateSectionEx, WIRE_SECTION, 0)                     \
    X(NtOpenSection, WIRE_SECTION, 0)                                                             \
    X(NtCreateFile, WIRE_FILE, 0) X(NtOpenFile, WIRE_FILE, 0)                                     \
    X(NtCreateNamedPipeFile, WIRE_FILE, 0) X(NtCreateMailslotFile, WIRE_FILE, 0)                  \
    X(NtCreateKey, WIRE_KEY, 0) X(NtOpenKey, WIRE_KEY, 0) X(NtOpenKeyEx, WIRE_KEY, 0)             \
    X(NtCreateThreadEx, WIRE_THREAD, 0) X(NtOpenThread, WIRE_THREAD, 0)                           \
    X(NtOpenProcess, WIRE_PROCESS, 0) X(NtCreateJobObject, WIRE_JOB, 0)                           \
    X(NtCreateIoCompletion, WIRE_COMPLETION_PORT, 0)                                              \
    X(NtOpenProcessToken, WIRE_TOKEN, 2) X(NtOpenProcessTokenEx, WIRE_TOKEN, 3)                   \
    X(NtOpenThreadToken, WIRE_TOKEN, 3) X(NtOpenThreadTokenEx, WIRE_TOKEN, 4)                     \
    X(NtDuplicateToken, WIRE_TOKEN, 5)
// clang-format on

/* Every argument is a word, and one that the caller did not pass is just a word of its frame. */
typedef void *word;
#define PARAMETERS                                                                            \
    word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, \
        word a10, word a11, word a12, word a13
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13

#define DEFINE_HOOK(name, kind, result)                         \
    static NTSTATUS(NTAPI *next_##name)(PARAMETERS);            \
    static NTSTATUS NTAPI on_##name(PARAMETERS)                 \
    {                                                           \
        NTSTATUS status = next_##name(ARGUMENTS);               \
        if (status >= 0)                                        \
            handles_add(*(HANDLE *)a##result, kind, CALL_SITE); \
        return status;                                          \
    }
OPENERS(DEFINE_HOOK)

static __typeof__(NtClose) *next_close;
static NTSTATUS(NTAPI *next_duplicate)(HANDLE, HANDLE, HANDLE, HANDLE *, ACCESS_MASK, ULONG, ULONG);

static NTSTATUS NTAPI on_close(HANDLE handle)
{
    look_up(handle, true);
    return next_close(handle);
}

static NTSTATUS NTAPI on_duplicate(HANDLE from, HANDLE handle, HANDLE to, HANDLE *copy,
                                   ACCESS_MASK access, ULONG attributes, ULONG options)
{
    wire_kind kind =
        from == THIS_PROCESS ? look_up(handle, options & DUPLICATE_CLOSE_SOURCE) : WIRE_NO_KIND;
    NTSTATUS status = next_duplicate(from, handle, to, copy, access, attributes, options);
    if (status >= 0 && to == THIS_PROCESS && copy)
        handles_add(*copy, kind, CALL_SITE);
    return status;
}

#define LIST_HOOK(name, kind, result) { #name, on_##name, &next_##name, true },
const hook handle_hooks[] = {
    { "NtClose", on_close, &next_close, false },
    { "NtDuplicateObject", on_duplicate, &next_duplicate, false },
    OPENERS(LIST_HOOK){ 0 },
};
