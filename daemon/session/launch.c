#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "daemon/session/state.h"
#include "daemon/support.h"
#include "store/base/text.h"

/* A watch with no planned end judges a rolling window, so a leak that starts late is not diluted.
 */
#define ENDLESS_WINDOW_S PL_DAY_S

static const char *search_path(const session_settings *settings)
{
    const char *path = getenv("PATH");
    PL_EACH (entry, settings->environment)
        if (pl_starts_with(*entry, "PATH="))
            path = strchr(*entry, '=') + 1;
    return path;
}

/* The name of the watched process's program, which the caller frees; NULL if it is not ours. */
static char *identify_watched(pid_t pid, pl_error *err)
{
    process_tree tree;
    if (!process_tree_open(&tree, "/proc", pid, false, err))
        return NULL;
    const char *executable = process_tree_find(&tree, pid)->executable;
    char *name = executable ? pl_strdup(pl_file_name(executable)) : pl_format("pid-%d", pid);
    process_tree_close(&tree);
    return name;
}

bool launch_check(const session_settings *settings, pl_error *err)
{
    if (settings->watch_pid) {
        char *name = identify_watched(settings->watch_pid, err);
        free(name);
        return name != NULL;
    }
    /* A script may set up the folder, or the PATH, in which its program is found. */
    return !settings->command.count || settings->drive.scenario_path ||
           target_check_program(settings->command.items[0], settings->directory,
                                search_path(settings), err);
}

static void set_variables(pl_strings *environment, const pl_strings *entries)
{
    PL_EACH (entry, *entries) {
        size_t length = strcspn(*entry, "=") + 1;
        char **same = NULL;
        PL_EACH (old, *environment)
            if (!strncmp(*old, *entry, length))
                same = old;
        if (same)
            pl_replace(same, *entry);
        else
            pl_strings_add(environment, *entry);
    }
}

static pl_strings environment_of(const session *s, const scenario_launch *launch)
{
    pl_strings environment = { 0 };
    for (char **entry = environ; *entry; entry++) /* systemd's are meant for us alone */
        if (!pl_starts_with(*entry, "NOTIFY_SOCKET=") && !pl_starts_with(*entry, "WATCHDOG_"))
            pl_strings_add(&environment, *entry);
    set_variables(&environment, &s->settings.environment);
    if (launch->environment)
        set_variables(&environment, launch->environment);
    if (s->probe)
        heap_probe_prepare_environment(s->probe, &environment);
    return environment;
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    session *s = context;
    target_log_add(s->log, bytes, size);
    if (s->listener.transcript) {
        char *text = pl_text_block(bytes, size);
        s->listener.transcript(s->listener.context, &(pl_action){ s->cycle, "output", text });
        free(text);
    }
    if (s->phase < SESSION_STOPPING)
        scenario_feed(s->scenario, stream, bytes, size);
}

static bool open_probe(session *s, pl_error *err)
{
    if (s->settings.probe == PROBE_OFF)
        return true;
    char *library = s->settings.watch_pid ? NULL : support_path("libplateau-probe.so");
    s->probe =
        heap_probe_open(&(heap_probe_options){ .library = library,
                                               .stacks = s->settings.probe == PROBE_STACKS,
                                               .abort_over_budget = s->settings.abort_over_budget },
                        err);
    free(library);
    return s->probe != NULL;
}

/* Logs lie in a folder beside the database, named after their session and its start. */
static void open_log(session *s)
{
    static unsigned launches;
    if (!s->settings.drive.dry_run) {
        char name[48], stamp[32];
        snprintf(name, sizeof name, "%s", s->run.name);
        for (char *c = name; *c; c++)
            *c = isalnum((unsigned char)*c) ? *c : '-';
        struct tm parts;
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S",
                 localtime_r(&(time_t){ time(NULL) }, &parts));
        s->run.log_path = pl_format("%s-logs/%s-%s-%d-%u.log", store_writer_path(s->writer), stamp,
                                    name, getpid(), ++launches);
    }
    s->log = target_log_open(s->loop, s->run.log_path);
}

static bool start_program(session *s, const scenario_launch *launch, pl_error *err)
{
    bool own_command = launch->command && launch->command->count;
    const pl_strings *command = own_command ? launch->command : &s->settings.command;
    if (!command->count)
        return pl_fail(err, "the script launches nothing, so name the program to run after --");
    if (!s->run.name)
        s->run.name = pl_strdup(pl_file_name(command->items[0]));
    char *keeper = support_path("keeper");
    pl_strings environment = environment_of(s, launch);
    s->target = target_launch(
        &(target_options){
            .loop = s->loop,
            .keeper = keeper,
            .command = command,
            .environment = &environment,
            .directory = launch->directory ? launch->directory : s->settings.directory,
            .pty = launch->pty || s->settings.pty,
            .listener = { s, on_output, shutdown_target_reaped, shutdown_target_gone } },
        err);
    pl_strings_clear(&environment);
    free(keeper);
    if (!s->target)
        return false;
    s->pid = target_pid(s->target);
    open_log(s);
    return true;
}

static bool attach(session *s, const scenario_launch *launch, pl_error *err)
{
    if (launch->command && launch->command->count)
        return pl_fail(err, "a script cannot launch a program while another is being watched");
    char *name = identify_watched(s->settings.watch_pid, err);
    if (!name)
        return false;
    if (!s->run.name)
        s->run.name = pl_strdup(name);
    free(name);
    s->pid = s->settings.watch_pid;
    return true;
}

static void plan(session *s)
{
    s->start = s->latest_tick = run_clock_read();
    s->run.started_at = s->start.unix_s;
    s->run.planned_s = s->settings.duration_s;
    if (s->settings.until_minute != NO_TIME_OF_DAY) {
        s->until_unix_s = run_clock_next(s->settings.until_minute, s->start.unix_s);
        double until_s = s->until_unix_s - s->start.unix_s;
        s->run.planned_s = s->run.planned_s ? fmin(s->run.planned_s, until_s) : until_s;
    }
    pl_criteria *criteria = &s->settings.criteria;
    if (!criteria->window_s && !s->run.planned_s && !s->run.planned_cycles)
        criteria->window_s = ENDLESS_WINDOW_S;
}

bool launch_target(session *s, const scenario_launch *launch, pl_error *err)
{
    if (!session_is_live(s))
        return pl_fail(err, "the run is ending");
    if (!open_probe(s, err))
        return false;
    plan(s);
    if (!(s->settings.watch_pid ? attach : start_program)(s, launch, err))
        return false;
    s->recorder = store_recorder_begin(s->writer, &s->run, &s->settings.criteria);
    drive_record(s->drive, s->recorder);
    shutdown_arm_deadline(s);
    return readings_begin(s, s->target ? target_keeper_pid(s->target) : s->pid, err);
}
