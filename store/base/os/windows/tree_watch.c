#include "store/base/os/windows/tree_watch.h"

#include <string.h>

/* A job's messages only say when to look: they may be lost, and may come before a process has quite
 * ended. */
enum { POLL_MS = 500, LOOK_SOON_MS = 5, MAX_UNREAD_EXITS = 4096, RECENT = 256 };

typedef struct {
    DWORD id;
    HANDLE process;
    bool is_helper; /* as it is taken to be while it is unborn */
    bool is_unborn;
} member;

struct tree_watch {
    HANDLE job, port;
    uv_thread_t thread;
    uv_async_t *wake;
    PL_LIST(member) members; /* the thread's, as are the next two */
    DWORD reaped[RECENT];
    size_t reaped_count;

    SRWLOCK lock;
    PL_LIST(tree_exit) exits;
};

static bool is_known(const tree_watch *watch, DWORD id)
{
    PL_EACH (known, watch->members)
        if (known->id == id)
            return true;
    return false;
}

static bool has_ended(const member *m)
{
    return WaitForSingleObject(m->process, 0) == WAIT_OBJECT_0 &&
           !(m->is_unborn && job_exit_of(m->process).status == (int)STILL_ACTIVE);
}

static void identify(member *m)
{
    m->is_unborn = job_is_unborn(m->process);
    PL_AUTO char *program = job_program_of(m->process);
    m->is_helper = m->is_unborn || job_is_system_helper(program);
}

static void add_new_members(tree_watch *watch)
{
    process_ids ids = { 0 };
    job_members(watch->job, &ids);
    PL_EACH (id, ids) {
        if (is_known(watch, *id))
            continue;
        HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, *id);
        if (process)
            PL_PUSH(watch->members, (member){ *id, process, .is_unborn = true });
    }
    PL_EACH (each, watch->members)
        if (each->is_unborn)
            identify(each);
    free(ids.items);
}

static void report(tree_watch *watch, tree_exit ended)
{
    AcquireSRWLockExclusive(&watch->lock);
    if (watch->exits.count < MAX_UNREAD_EXITS || !ended.others_remain)
        PL_PUSH(watch->exits, ended);
    ReleaseSRWLockExclusive(&watch->lock);
    uv_async_send(watch->wake);
}

/* Reports one member that has ended. Returns false if there is none. */
static bool reap_one(tree_watch *watch, bool *others_remain)
{
    size_t at = 0;
    while (at < watch->members.count && !has_ended(&watch->members.items[at]))
        at++;
    if (at == watch->members.count)
        return false;
    add_new_members(watch); /* what it started just before it ended */
    member ended = watch->members.items[at];
    memmove(&watch->members.items[at], &watch->members.items[at + 1],
            (--watch->members.count - at) * sizeof ended);
    *others_remain = false;
    PL_EACH (other, watch->members)
        *others_remain |= !other->is_helper;
    if (!ended.is_helper)
        report(watch, (tree_exit){ (int)ended.id, job_exit_of(ended.process), *others_remain });
    watch->reaped[watch->reaped_count++ % RECENT] = ended.id;
    CloseHandle(ended.process);
    return true;
}

/* For a process that crashed before it could be opened. */
static void note_crash(tree_watch *watch, DWORD id)
{
    bool seen = is_known(watch, id);
    for (size_t i = 0; i < RECENT; i++)
        seen |= watch->reaped[i] == id;
    if (!seen)
        report(watch, (tree_exit){ (int)id, { EXIT_CRASH, -1, "an exception", true }, true });
}

static void follow(void *context)
{
    tree_watch *watch = context;
    DWORD wait_ms = LOOK_SOON_MS;
    for (bool others_remain = true; others_remain;) {
        DWORD message;
        ULONG_PTR key;
        OVERLAPPED *id;
        bool told = GetQueuedCompletionStatus(watch->port, &message, &key, &id, wait_ms);
        if (told && message == JOB_OBJECT_MSG_ABNORMAL_EXIT_PROCESS)
            note_crash(watch, PtrToUlong(id));
        wait_ms = told ? LOOK_SOON_MS : PL_MIN(2 * wait_ms, POLL_MS);
        add_new_members(watch);
        while (others_remain && reap_one(watch, &others_remain))
            continue;
    }
}

tree_watch *tree_watch_start(HANDLE job, HANDLE first, uv_async_t *wake)
{
    tree_watch *watch = PL_NEW(tree_watch);
    *watch = (tree_watch){ .job = job,
                           .port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1),
                           .wake = wake };
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT link = { .CompletionPort = watch->port };
    SetInformationJobObject(job, JobObjectAssociateCompletionPortInformation, &link, sizeof link);
    PL_PUSH(watch->members, (member){ .id = GetProcessId(first), .process = first });
    if (watch->port && uv_thread_create(&watch->thread, follow, watch) == 0)
        return watch;
    win32_close(watch->port);
    CloseHandle(first);
    free(watch->members.items);
    free(watch);
    return NULL;
}

bool tree_watch_next(tree_watch *watch, tree_exit *next)
{
    AcquireSRWLockExclusive(&watch->lock);
    bool any = watch->exits.count;
    if (any) {
        *next = watch->exits.items[0];
        memmove(watch->exits.items, watch->exits.items + 1, --watch->exits.count * sizeof *next);
    }
    ReleaseSRWLockExclusive(&watch->lock);
    return any;
}

void tree_watch_finish(tree_watch *watch)
{
    uv_thread_join(&watch->thread);
    PL_EACH (helper, watch->members)
        CloseHandle(helper->process);
    CloseHandle(watch->port);
    free(watch->members.items);
    free(watch->exits.items);
    free(watch);
}
