#include "daemon/session/target.h"

#include "daemon/session/target_log.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

#define START_UP_S 0.5 /* a launcher's helpers, and a daemon's forks, come and go within this */

struct target {
    uv_loop_t *loop;
    const session_settings *settings;
    target_listener listener;
    heap_probe *probe;
    child_process *child;
    target_log *log;
    int pid, largest_pid;
    bool has_helpers; /* the largest process was not alone once start-up was over */
    bool exited, first_ended, stopping;
};

static void set_variables(pl_strings *environment, const pl_strings *assignments)
{
    PL_EACH (assignment, *assignments)
        os_environment_set(environment, *assignment);
}

bool target_check(const session_settings *settings, pl_error *err)
{
    const pl_workload *w = &settings->workload;
    if (settings->watch_pid) {
        char *name = process_program_name(settings->watch_pid, err);
        free(name);
        return name != NULL;
    }
    /* A script may set up the folder, or the PATH, in which its program is found. */
    if (!w->command.count || w->script_path)
        return true;
    pl_strings environment = os_environment();
    set_variables(&environment, &w->environment);
    bool found = child_check_program(w->command.items[0], w->directory, &environment, err);
    pl_strings_clear(&environment);
    return found;
}

target *target_open(uv_loop_t *loop, const session_settings *settings, target_listener listener)
{
    return pl_copy(&(target){ .loop = loop, .settings = settings, .listener = listener },
                   sizeof(target));
}

void target_close(target *t)
{
    if (t->log)
        target_log_close(t->log);
    heap_probe_close(t->probe);
    free(t);
}

static bool open_probe(target *t, pl_error *err)
{
    const session_settings *settings = t->settings;
    char *library = settings->watch_pid ? NULL : os_install_path(PLATEAU_PROBE_LIBRARY);
    heap_probe_close(t->probe); /* of a launch that failed */
    t->probe = heap_probe_open(&(heap_probe_options){ library, settings->probe == PROBE_STACKS,
                                                      settings->abort_over_budget, t->loop,
                                                      t->listener.context, t->listener.called },
                               err);
    free(library);
    return t->probe != NULL;
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    target *t = context;
    target_log_add(t->log, bytes, size);
    t->listener.output(t->listener.context, stream, bytes, size);
}

static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    target *t = context;
    t->first_ended |= pid == child_pid(t->child);
    if (t->first_ended && !t->stopping)
        t->listener.exited(t->listener.context, pid, how, others_remain);
}

static void on_gone(void *context, int status)
{
    (void)status;
    target *t = context;
    t->child = NULL;
    target_note_exit(t);
    t->listener.gone(t->listener.context);
}

static char *launch_program(target *t, const scenario_launch *launch, pl_error *err)
{
    const pl_workload *w = &t->settings->workload;
    const pl_strings *command = launch->command->count ? launch->command : &w->command;
    pl_strings environment = os_environment();
    set_variables(&environment, &w->environment);
    set_variables(&environment, launch->environment);
    if (t->probe)
        heap_probe_prepare_environment(t->probe, &environment);
    t->child = child_start(
        &(child_options){ .loop = t->loop,
                          .command = command,
                          .environment = &environment,
                          .directory = launch->directory ? launch->directory : w->directory,
                          .pty = launch->pty,
                          .context = t,
                          .output = on_output,
                          .exited = on_exited,
                          .gone = on_gone },
        err);
    pl_strings_clear(&environment);
    t->pid = t->child ? child_pid(t->child) : 0;
    return t->child ? pl_strdup(pl_file_name(command->items[0])) : NULL;
}

char *target_start(target *t, const scenario_launch *launch, pl_error *err)
{
    if (t->settings->probe != PROBE_OFF && !open_probe(t, err))
        return NULL;
    t->pid = t->settings->watch_pid;
    return t->pid ? process_program_name(t->pid, err) : launch_program(t, launch, err);
}

void target_open_log(target *t, const char *path)
{
    t->log = target_log_open(t->loop, path);
}

process_meter *target_open_meter(const target *t, pl_error *err)
{
    if (t->child)
        return process_meter_open(child_tree_id(t->child), TREE_SUPERVISED, err);
    return process_meter_open(t->pid, t->settings->no_children ? TREE_ROOT_ALONE : TREE_WITH_ROOT,
                              err);
}

heap_probe *target_probe(const target *t)
{
    return t->probe;
}

int target_pid(const target *t)
{
    return t->pid;
}

bool target_send(target *t, const char *bytes, size_t size, pl_error *err)
{
    return !t->child || child_send(t->child, bytes, size, err); /* its exit says the rest */
}

size_t target_unsent(const target *t)
{
    return t->child ? child_unsent(t->child) : 0;
}

bool target_signal(target *t, int number, pl_error *err)
{
    if (!t->pid)
        return pl_fail(err, "the target has exited");
    int failure = uv_kill(t->pid, number);
    return !failure || pl_fail(err, "cannot signal process %d: %s", t->pid, uv_strerror(failure));
}

void target_note_sample(target *t, const sample *taken)
{
    t->largest_pid = taken->tree->largest_pid;
    t->has_helpers = taken->tree->processes > 1 && taken->time_s > START_UP_S;
    if (!t->pid && !t->exited)
        t->pid = t->largest_pid;
}

/* A launcher or a daemon's first process leaves others to carry on. But when the process that held
 * the memory leaves, its helpers must not be measured in its place. */
bool target_hands_over(target *t, int pid, const process_exit *how, bool starting)
{
    if (pid == t->pid)
        t->pid = 0;
    if (how->status && pid == child_pid(t->child))
        return false;
    return pid != t->largest_pid || (!how->status && starting && !t->has_helpers);
}

void target_note_exit(target *t)
{
    t->pid = 0;
    t->exited = true;
}

bool target_is_running(const target *t)
{
    return t->child != NULL;
}

void target_stop(target *t, stop_manner manner)
{
    t->stopping = true;
    if (t->child)
        child_stop(t->child, manner);
}

char *target_last_output(const target *t)
{
    return t->log ? target_log_tail(t->log) : NULL;
}
