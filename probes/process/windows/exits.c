#include "probes/process/exits.h"

#include "probes/process/windows/process_list.h"
#include "store/base/loop.h"
#include "store/base/os/windows/job.h"
#include "store/base/text.h"

enum { MAX_WATCHED = 4096 };

typedef struct {
    int pid;
    HANDLE process, wait;
    char *program;
} watched;

struct exit_watch {
    uv_async_t woken;
    exit_callback *exited;
    void *context;
    PL_LIST(watched) processes;
};

static void CALLBACK wake(void *woken, BOOLEAN timed_out)
{
    (void)timed_out;
    uv_async_send(woken);
}

static void release(const watched *p)
{
    UnregisterWaitEx(p->wait, INVALID_HANDLE_VALUE);
    CloseHandle(p->process);
    free(p->program);
}

void exit_watch_poll(exit_watch *watch)
{
    for (size_t i = watch->processes.count; i--;) {
        watched p = watch->processes.items[i];
        if (WaitForSingleObject(p.process, 0) != WAIT_OBJECT_0)
            continue;
        watch->processes.items[i] = watch->processes.items[--watch->processes.count];
        process_exit how = job_exit_of(p.process);
        watch->exited(watch->context, p.pid, p.program ? pl_file_name(p.program) : "a process",
                      &how);
        release(&p);
    }
}

static void on_woken(uv_async_t *woken)
{
    exit_watch_poll(woken->data);
}

exit_watch *exit_watch_open(uv_loop_t *loop, exit_callback *exited, void *context)
{
    exit_watch *watch = PL_NEW(exit_watch);
    *watch = (exit_watch){ .woken.data = watch, .exited = exited, .context = context };
    uv_async_init(loop, &watch->woken, on_woken);
    return watch;
}

static bool is_watched(const exit_watch *watch, int pid)
{
    PL_EACH (p, watch->processes)
        if (p->pid == pid)
            return true;
    return false;
}

void exit_watch_add(exit_watch *watch, const pid_list *processes)
{
    PL_EACH (pid, *processes) {
        if (is_watched(watch, *pid) || watch->processes.count == MAX_WATCHED)
            continue;
        watched p = { .pid = *pid,
                      .process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE,
                                             *pid) };
        if (p.process && WaitForSingleObject(p.process, 0) == WAIT_TIMEOUT &&
            RegisterWaitForSingleObject(&p.wait, p.process, wake, &watch->woken, INFINITE,
                                        WT_EXECUTEINWAITTHREAD | WT_EXECUTEONLYONCE)) {
            p.program = job_program_of(p.process);
            PL_PUSH(watch->processes, p);
        } else {
            win32_close(p.process);
        }
    }
}

bool exit_watch_any_busy(const exit_watch *watch)
{
    process_list all = { 0 };
    process_list_refresh(&all);
    bool busy = false;
    PL_EACH (process, all.processes)
        busy |= process->busy && is_watched(watch, (int)process->id);
    process_list_clear(&all);
    return busy;
}

void exit_watch_close(exit_watch *watch)
{
    PL_EACH (p, watch->processes)
        release(p);
    PL_CLEAR(watch->processes);
    uv_close((uv_handle_t *)&watch->woken, loop_free_owner);
}
