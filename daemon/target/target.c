#include "daemon/target/target.h"

#include <math.h>
#include <string.h>

#include "daemon/target/target_log.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

#define START_UP_S 0.5 /* a launcher's helpers, and a daemon's forks, come and go within this */
enum { MAX_PROGRAMS = 256, DEFAULT_ROLE_BYTES = 24 };

struct target {
    uv_loop_t *loop;
    const session_settings *settings;
    target_listener listener;
    PL_LIST(program *) programs;
    PL_LIST(role *) roles;
    helper_watch *helpers; /* NULL until there is one */
    program *blamed;
    int32_t latest_number;
    target_log *log;
    int32_t logged; /* whose output is last in it */
};

static void set_variables(pl_strings *environment, const pl_strings *assignments)
{
    PL_EACH (assignment, *assignments)
        os_environment_set(environment, *assignment);
}

bool target_check(const session_settings *settings, pl_error *err)
{
    const pl_workload *w = &settings->workload;
    PL_EACH (process, settings->watched) {
        PL_AUTO char *name = process_program_name(process->pid, err);
        if (!name)
            return false;
    }
    /* A script may set up the folder, or the PATH, in which its program is found. */
    if (!w->command.count || w->script_path)
        return true;
    PL_AUTO_OF(pl_strings) environment = os_environment();
    set_variables(&environment, &w->environment);
    bool found = child_check_program(w->command.items[0], w->directory, &environment, err);
    return found;
}

target *target_open(uv_loop_t *loop, const session_settings *settings, target_listener listener)
{
    return pl_copy(&(target){ loop, settings, listener, .latest_number = PROGRAM_TARGET,
                              .log = target_log_open(loop), .logged = PROGRAM_TARGET },
                   sizeof(target));
}

static void free_program(program *p)
{
    pl_buffer_clear(&p->tail);
    free(p->stopped_members.items);
    free(p->name);
    free(p);
}

static runtimes *open_runtimes(const session_settings *settings)
{
    bool launched = !settings->watched.count;
    runtimes_access access = launched || settings->runtimes == RUNTIMES_MODE_COLLECT
                                 ? RUNTIMES_COLLECT
                                 : RUNTIMES_OBSERVE;
    if (settings->runtimes == RUNTIMES_MODE_OFF || settings->probe == PROBE_OFF)
        access = RUNTIMES_RECOGNISE;
    return runtimes_open(
        &(runtimes_options){ access, launched, settings->duration_s, settings->cycles });
}

static void free_role(role *r)
{
    runtimes_close(r->runtimes);
    heap_probe_close(r->probe);
    exit_watch_close(r->exits);
    free(r->name);
    free(r);
}

void target_close(target *t)
{
    target_log_close(t->log);
    helper_watch_close(t->helpers);
    PL_EACH (p, t->programs)
        free_program(*p);
    PL_EACH (r, t->roles)
        free_role(*r);
    free(t->programs.items);
    free(t->roles.items);
    free(t);
}

/* Roles */

static void on_member_exited(void *context, int pid, const char *name, const process_exit *how)
{
    role *r = context;
    if (role_main_process(r, pid)) {
        r->main_exit = *how;
        r->main_exit_at_s = os_time_s(OS_CLOCK_AWAKE);
    }
    r->owner->listener.member_exited(r->owner->listener.context, r, pid, name, how);
}

static role *find_role(const target *t, const char *name)
{
    PL_EACH (r, t->roles)
        if (!strcmp((*r)->name, name))
            return *r;
    return NULL;
}

/* A new one joins the target with its first program. */
static role *find_or_open_role(target *t, const char *name, pl_error *err)
{
    const session_settings *settings = t->settings;
    role *r = find_role(t, name);
    if (r)
        return r;
    if (t->roles.count == SAMPLER_MAX_ROLES)
        return pl_fail(err, "a run can have %d roles, and %s is one more", SAMPLER_MAX_ROLES, name),
               NULL;
    r = PL_NEW(role);
    *r = (role){ t, t->roles.count, pl_strdup(name), .runtimes = open_runtimes(settings),
                 .exits = exit_watch_open(t->loop, on_member_exited, r) };
    bool preloads = settings->probe != PROBE_OFF && !settings->watched.count;
    PL_AUTO char *library = preloads ? os_install_path(PLATEAU_PROBE_LIBRARY) : NULL;
    r->probe = heap_probe_open(&(heap_probe_options){ library, settings->probe == PROBE_STACKS,
                                                      settings->abort_over_budget,
                                                      settings->probe == PROBE_OFF ? NULL : t->loop,
                                                      t->listener.context, t->listener.called },
                               err);
    if (r->probe)
        return r;
    free_role(r);
    return NULL;
}

static char *role_named_after(const char *file_name)
{
    char *name = pl_text_line(file_name);
    name[pl_text_fit(name, DEFAULT_ROLE_BYTES)] = 0;
    for (char *c = name; (c = strpbrk(c, ":/=,"));)
        *c = '-';
    return name;
}

static program *add_program(target *t, program *p)
{
    p->number = p->role && !t->roles.count ? PROGRAM_TARGET : ++t->latest_number;
    p->first_pid = p->pid;
    PL_PUSH(t->programs, p);
    if (p->role && p->role->number == t->roles.count)
        PL_PUSH(t->roles, p->role);
    if (p->role)
        exit_watch_add(p->role->exits, &(pid_list){ &p->pid, 1, 1 });
    return p;
}

/* Launching */

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    program *p = context;
    target *t = p->owner;
    if (t->logged != p->number) {
        PL_AUTO char *heading = pl_format("\n==> %s, process %d <==\n",
                                          p->role ? p->role->name : p->name, p->first_pid);
        target_log_add(t->log, heading, strlen(heading));
        t->logged = p->number;
    }
    target_log_add(t->log, bytes, size);
    output_tail_add(&p->tail, bytes, size);
    p->printed_bytes += stream == 1 ? size : 0;
    t->listener.output(t->listener.context, p, stream, (span){ bytes, size });
}

static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    program *p = context;
    p->first_exited |= pid == p->first_pid;
    p->owner->listener.child_exited(p->owner->listener.context, p, pid, how, others_remain);
}

static void on_gone(void *context, int status)
{
    (void)status;
    program *p = context;
    target *t = p->owner;
    p->child = NULL;
    if (p->stopped_members.count)
        target_poll_exits(t); /* while they are still known as its members */
    PL_CLEAR(p->stopped_members);
    t->listener.gone(t->listener.context, p);
    p->pid = 0;
    p->exited = true;
    if (p->number == PROGRAM_TARGET || p == t->blamed)
        return;
    PL_REMOVE(t->programs, p);
    free_program(p);
}

static bool start_child(program *p, const scenario_message *request, const pl_strings *command,
                        const pl_strings *variables, pl_error *err)
{
    const pl_workload *w = &p->owner->settings->workload;
    PL_AUTO_OF(pl_strings) environment = os_environment();
    set_variables(&environment, variables);
    if (p->role)
        set_variables(&environment, &w->environment);
    set_variables(&environment, &request->environment);
    if (p->role)
        runtimes_prepare_environment(p->role->runtimes, &environment);
    if (p->role)
        heap_probe_prepare_environment(p->role->probe, &environment);
    if (!p->role)
        helper_watch_prepare_environment(p->owner->helpers, &environment);
    p->child = child_start(&(child_options){ .loop = p->owner->loop,
                                             .command = command,
                                             .environment = &environment,
                                             .directory = request->text.bytes || !p->role
                                                              ? request->text.bytes
                                                              : w->directory,
                                             .pty = request->flag,
                                             .context = p,
                                             .output = on_output,
                                             .exited = on_exited,
                                             .gone = on_gone },
                           err);
    p->pid = p->child ? child_pid(p->child) : 0;
    return p->child != NULL;
}

static bool watch_helpers(target *t, pl_error *err)
{
    if (!t->helpers)
        t->helpers = helper_watch_open(t->loop, t->settings->probe != PROBE_OFF,
                                       t->listener.helper_crashed, t->listener.context, err);
    return t->helpers != NULL;
}

program *target_launch(target *t, const scenario_message *request, const pl_strings *variables,
                       pl_error *err)
{
    if (t->programs.count == MAX_PROGRAMS)
        return pl_fail(err, "a run can have %d programs at a time", MAX_PROGRAMS), NULL;
    if (request->name && !role_name_check(request->name, err))
        return NULL;
    if (request->kind == HOST_LAUNCH_HELPER && !watch_helpers(t, err))
        return NULL;
    const pl_strings *command =
        request->command.count ? &request->command : &t->settings->workload.command;
    program *p = PL_NEW(program);
    *p = (program){ t, .name = pl_strdup(pl_file_name(command->items[0])),
                    .has_terminal = request->flag, .suspended_since_s = NAN };
    PL_AUTO char *usual_role = role_named_after(p->name);
    bool measured = request->kind == HOST_LAUNCH;
    p->role =
        measured ? find_or_open_role(t, request->name ? request->name : usual_role, err) : NULL;
    if ((p->role || !measured) && start_child(p, request, command, variables, err))
        return add_program(t, p);
    if (p->role && p->role->number == t->roles.count)
        free_role(p->role);
    free_program(p);
    return NULL;
}

/* Watching */

static bool has_namesake(const target *t, const watched_process *process, const char *name)
{
    bool found = false;
    PL_EACH (other, t->settings->watched) {
        PL_AUTO char *its = other == process || *other->role
                                ? NULL
                                : process_program_name(other->pid, &(pl_error){ 0 });
        found |= its && !strcmp(its, name);
    }
    return found;
}

program *target_attach(target *t, const watched_process *process, pl_error *err)
{
    char *name = process_program_name(process->pid, err);
    if (!name)
        return NULL;
    PL_AUTO char *usual = role_named_after(name),
                 *numbered = pl_format("%s-%d", usual, process->pid);
    role *r = find_or_open_role(t,
                                *process->role                   ? process->role
                                : has_namesake(t, process, name) ? numbered
                                                                 : usual,
                                err);
    if (!r)
        return free(name), NULL;
    return add_program(
        t, pl_copy(&(program){ t, .name = name, .role = r, .pid = process->pid, .watched = true },
                   sizeof(program)));
}

process_meter *target_open_meter(const target *t, const program *p, pl_error *err)
{
    tree_scope watched_scope = t->settings->no_children ? TREE_ROOT_ALONE : TREE_WITH_ROOT;
    process_meter *meter =
        process_meter_open(program_tree(p), p->watched ? watched_scope : TREE_SUPERVISED, err);
    PL_EACH (other, t->programs)
        if (meter && (*other)->watched && (*other)->role != p->role)
            process_meter_exclude(meter, (*other)->pid);
    return meter;
}

/* While they run */

void target_set_log(target *t, const char *path)
{
    target_log_set_path(t->log, path);
}

program *target_program(const target *t, int32_t number)
{
    PL_EACH (p, t->programs)
        if ((*p)->number == number)
            return *p;
    return NULL;
}

program *target_program_with_pid(const target *t, int pid)
{
    PL_EACH (p, t->programs)
        if ((*p)->first_pid == pid || (*p)->pid == pid)
            return *p;
    return NULL;
}

size_t target_role_count(const target *t)
{
    return t->roles.count;
}

role *target_role(const target *t, size_t number)
{
    return t->roles.items[number];
}

size_t target_running_in(const target *t, const role *r)
{
    size_t count = 0;
    PL_EACH (p, t->programs)
        count += (*p)->role == r && !(*p)->exited;
    return count;
}

size_t target_staying_in(const target *t, const role *r)
{
    size_t count = 0;
    PL_EACH (p, t->programs)
        count += (*p)->role == r && !(*p)->exited && !(*p)->asked_to_stop;
    return count;
}

bool target_is_stopping(const target *t, int pid)
{
    PL_EACH (p, t->programs)
        if (program_is_stopping(*p, pid))
            return true;
    return false;
}

void target_note_sample(target *t, const sample *taken)
{
    PL_EACH (p, t->programs) {
        program_note_stopped_members(*p);
        if (!(*p)->role)
            helper_watch_find_members(t->helpers, *p, taken->time_s);
        else if ((*p)->role->number < taken->role_count)
            program_note_wrappers(*p, taken->roles[(*p)->role->number].tree, taken->time_s);
    }
    for (size_t i = 0; i < taken->role_count; i++) {
        const tree_state *tree = taken->roles[i].tree;
        role *r = t->roles.items[i];
        if (!tree->largest_pid)
            continue;
        bool has_helpers = tree->processes > 1 && taken->time_s > START_UP_S;
        role_note_largest(r, (main_process){ tree->largest_pid, tree->largest_bytes, has_helpers },
                          &tree->with_memory);
        exit_watch_add(r->exits, &tree->with_memory);
        PL_EACH (p, t->programs)
            if ((*p)->role == r && !(*p)->pid && !(*p)->exited && target_running_in(t, r) == 1)
                (*p)->pid = r->largest.pid;
    }
}

void target_poll_exits(target *t)
{
    PL_EACH (r, t->roles)
        exit_watch_poll((*r)->exits);
    if (t->helpers)
        helper_watch_poll(t->helpers);
}

bool target_is_busy(const target *t)
{
    PL_EACH (r, t->roles)
        if (exit_watch_any_busy((*r)->exits))
            return true;
    return false;
}

program *target_slowest_reader(const target *t, double *wait_s)
{
    program *slowest = NULL;
    *wait_s = -1;
    PL_EACH (p, t->programs) {
        double its_s = (*p)->role ? program_input_wait_s(*p) : -1;
        if (its_s > *wait_s) {
            slowest = *p;
            *wait_s = its_s;
        }
    }
    return slowest;
}

const char *target_longest_suspended_helper(const target *t, double *suspended_s)
{
    return helper_watch_longest_suspended(t->helpers, suspended_s);
}

bool target_measures_wrapper(const target *t, const role *r)
{
    PL_EACH (p, t->programs)
        if ((*p)->role == r && ((*p)->answers || process_is_utility((*p)->name)))
            return true;
    return false;
}

bool target_lacks_command(const target *t, const role *r)
{
    PL_EACH (p, t->programs) {
        PL_AUTO char *said = (*p)->role == r ? output_tail_text(&(*p)->tail) : NULL;
        if (said && (strstr(said, " not found") || strstr(said, ": No such file") ||
                     strstr(said, ": Permission denied")))
            return true;
    }
    return false;
}

void target_pause_output(target *t, bool paused)
{
    PL_EACH (p, t->programs)
        if ((*p)->child)
            child_pause_output((*p)->child, paused);
}

bool target_is_running(const target *t)
{
    PL_EACH (p, t->programs)
        if ((*p)->child)
            return true;
    return false;
}

void target_stop(target *t, stop_manner manner)
{
    PL_EACH (p, t->programs)
        program_stop(*p, manner);
}

void target_blame(target *t, program *p)
{
    t->blamed = p;
}

program *target_blamed(const target *t)
{
    return t->blamed ? t->blamed : target_program(t, PROGRAM_TARGET);
}
