#include "daemon/target/helper_watch.h"

#include "store/base/os/files.h"

struct helper_watch {
    helper_crash_callback *crashed;
    void *context;
    heap_probe *probe; /* or NULL; its heaps are never read */
    exit_watch *exits;
    char *longest_suspended;
    double longest_suspended_s;
};

static void on_ended(void *context, int pid, const char *name, const process_exit *how)
{
    helper_watch *watch = context;
    if (how->fault)
        watch->crashed(watch->context, pid, name, how->cause);
}

static void on_called(void *context)
{
    helper_watch *watch = context;
    heap_call call;
    while (heap_probe_next_call(watch->probe, &call)) {
        if (call.kind == HEAP_CALL_CRASH) {
            PL_AUTO char *name = process_program_name(call.pid, &(pl_error){ 0 });
            watch->crashed(watch->context, call.pid, name, call.name);
            pl_profile_clear(call.stack);
            free(call.stack);
        }
        heap_probe_answer(watch->probe, &call);
    }
}

helper_watch *helper_watch_open(uv_loop_t *loop, bool with_probe, helper_crash_callback *crashed,
                                void *context, pl_error *err)
{
    helper_watch *watch = PL_NEW(helper_watch);
    *watch = (helper_watch){ crashed, context, .exits = exit_watch_open(loop, on_ended, watch) };
    if (!with_probe)
        return watch;
    PL_AUTO char *library = os_install_path(PLATEAU_PROBE_LIBRARY);
    watch->probe = heap_probe_open(
        &(heap_probe_options){ library, .loop = loop, .context = watch, .called = on_called }, err);
    if (watch->probe)
        return watch;
    helper_watch_close(watch);
    return NULL;
}

void helper_watch_close(helper_watch *watch)
{
    if (!watch)
        return;
    heap_probe_close(watch->probe);
    exit_watch_close(watch->exits);
    free(watch->longest_suspended);
    free(watch);
}

void helper_watch_prepare_environment(const helper_watch *watch, pl_strings *environment)
{
    if (watch->probe)
        heap_probe_prepare_environment(watch->probe, environment);
}

void helper_watch_find_members(helper_watch *watch, program *helper, double time_s)
{
    PL_AUTO pid_list members = program_survey(helper, time_s);
    exit_watch_add(watch->exits, &members);
    if (members.count && time_s - helper->suspended_since_s > watch->longest_suspended_s) {
        watch->longest_suspended_s = time_s - helper->suspended_since_s;
        pl_replace(&watch->longest_suspended, helper->name);
    }
}

const char *helper_watch_longest_suspended(const helper_watch *watch, double *suspended_s)
{
    *suspended_s = watch ? watch->longest_suspended_s : 0;
    return watch ? watch->longest_suspended : NULL;
}

void helper_watch_poll(helper_watch *watch)
{
    exit_watch_poll(watch->exits);
}
