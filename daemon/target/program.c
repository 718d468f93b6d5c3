#include "daemon/target/program.h"

#include <math.h>

#include "scenarios/engine/host.h"
#include "store/base/os/system.h"

#define SURVEY_EVERY_S 0.1
enum { STDIO_BLOCK_BYTES = 4096, FIRST_SIGNAL_STATUS = 128 };

static bool is_among(const pid_list *pids, int pid)
{
    PL_EACH (each, *pids)
        if (*each == pid)
            return true;
    return false;
}

void role_note_largest(role *r, main_process largest, const pid_list *with_memory)
{
    if (!is_among(with_memory, r->largest.pid))
        r->departed = r->largest;
    else if (largest.pid == r->largest.pid)
        largest.peak_bytes = PL_MAX(largest.peak_bytes, r->largest.peak_bytes);
    else if (largest.peak_bytes < r->largest.peak_bytes / 2) /* it may be about to exit */
        largest = (main_process){ r->largest.pid, r->largest.peak_bytes, largest.has_helpers };
    r->largest = largest;
}

const main_process *role_main_process(const role *r, int pid)
{
    return pid == r->largest.pid ? &r->largest : pid == r->departed.pid ? &r->departed : NULL;
}

int program_tree(const program *p)
{
    return p->child ? child_tree_id(p->child) : p->watched ? p->pid : 0;
}

static double queue_wait_s(input_queue *queue, size_t unread)
{
    double now_s = os_time_s(OS_CLOCK_AWAKE);
    if (unread < queue->unread_bytes)
        queue->read_at_s = now_s;
    queue->unread_bytes = unread;
    return unread ? now_s - queue->read_at_s : -1;
}

static double own_input_wait_s(program *p)
{
    double wait_s = p->awaits_reader ? queue_wait_s(&p->input, child_unread(p->child)) : -1;
    p->awaits_reader = wait_s >= 0;
    return wait_s;
}

/* Behind a wrapper such as `cat | game`, the input waits in a second pipe. */
double program_input_wait_s(program *p)
{
    if (!p->was_sent_input || !p->child)
        return -1;
    double own_s = own_input_wait_s(p);
    if (!p->relayed_input.unread_bytes)
        p->relayed_input.read_at_s = os_time_s(OS_CLOCK_AWAKE);
    size_t relayed = p->relayed_pid ? process_unread_input(p->relayed_pid) : 0;
    return fmax(own_s, queue_wait_s(&p->relayed_input, relayed));
}

bool program_send(program *p, const char *bytes, size_t size, pl_error *err)
{
    if (!p->child || !size)
        return true; /* its exit says the rest */
    if (own_input_wait_s(p) < 0)
        p->input.read_at_s = os_time_s(OS_CLOCK_AWAKE);
    p->awaits_reader = p->was_sent_input = true;
    p->quit_signal = 0;
    p->input.unread_bytes += p->has_terminal ? 0 : size; /* a terminal is slow to count them */
    p->printed_before_send = p->printed_bytes;
    return child_send(p->child, bytes, size, err);
}

bool program_may_buffer(program *p)
{
    return p->child && !p->has_terminal && program_input_wait_s(p) < 0 &&
           (p->printed_bytes == p->printed_before_send ||
            p->printed_bytes % STDIO_BLOCK_BYTES == 0);
}

bool program_signal(program *p, int number, double patience_s, pl_error *err)
{
    if (!p->pid)
        return pl_fail(err, "%s has exited", p->name);
    if (p->number != PROGRAM_TARGET &&
        (number == SIGTERM || number == SIGINT || number == SIGKILL)) {
        p->quit_signal = number;
        p->quit_by_s = os_time_s(OS_CLOCK_AWAKE) + patience_s;
    }
    int failure = uv_kill(p->pid, number);
    return !failure || pl_fail(err, "cannot signal process %d: %s", p->pid, uv_strerror(failure));
}

bool program_quit_as_told(const program *p, const process_exit *how)
{
    return p->quit_signal && os_time_s(OS_CLOCK_AWAKE) < p->quit_by_s &&
           (how->kind == EXIT_NORMAL || how->kind == EXIT_UNKNOWN ||
            how->status == FIRST_SIGNAL_STATUS + p->quit_signal);
}

void program_stop(program *p, stop_manner manner)
{
    p->asked_to_stop |= !p->watched;
    if (p->child)
        child_stop(p->child, manner);
}

/* The caller frees with_memory. */
static tree_state find_members(const program *p)
{
    tree_state found = { 0 };
    process_meter *meter =
        p->child ? process_meter_open(program_tree(p), TREE_SUPERVISED, &(pl_error){ 0 }) : NULL;
    if (!meter)
        return found;
    const tree_state *tree = process_meter_find(meter);
    PL_EACH (pid, tree->with_memory)
        PL_PUSH(found.with_memory, *pid);
    found.suspended = tree->suspended;
    found.relayed_pid = tree->relayed_pid;
    process_meter_close(meter);
    return found;
}

/* More often at first, for the sake of short runs. */
pid_list program_survey(program *p, double time_s)
{
    if (time_s < p->members_due_s)
        return (pid_list){ 0 };
    p->members_due_s = time_s + fmin(SURVEY_EVERY_S, time_s / 8);
    tree_state found = find_members(p);
    p->relayed_pid = found.relayed_pid;
    p->suspended_since_s = found.suspended ? fmin(p->suspended_since_s, time_s) : NAN;
    return found.with_memory;
}

/* A role's reading does not say which of its programs a process belongs to. */
void program_note_wrappers(program *p, const tree_state *of_role, double time_s)
{
    p->answers &= of_role->only_wrappers;
    if (p->was_sent_input && (p->relayed_pid || of_role->relayed_pid))
        free(program_survey(p, time_s).items);
}

/* A process that has ended can no longer be traced to its tree, so they are noted beforehand. */
void program_note_stopped_members(program *p)
{
    if (!p->asked_to_stop)
        return;
    PL_AUTO pid_list members = find_members(p).with_memory;
    PL_EACH (pid, members)
        if (!is_among(&p->stopped_members, *pid))
            PL_PUSH(p->stopped_members, *pid);
}

void program_stop_alone(program *p)
{
    p->asked_to_stop |= !p->watched;
    program_note_stopped_members(p);
    program_stop(p, STOP_GRACEFULLY);
}

bool program_is_stopping(program *p, int pid)
{
    if (!is_among(&p->stopped_members, pid))
        program_note_stopped_members(p);
    return is_among(&p->stopped_members, pid);
}

/* A launcher or a daemon's first process leaves others to carry on. But when the process that held
 * the memory leaves, its helpers must not be measured in its place. */
bool program_hands_over(program *p, int pid, const process_exit *how, bool starting)
{
    if (pid == p->pid)
        p->pid = 0;
    if (how->status && pid == p->first_pid)
        return false;
    const main_process *held = p->role ? role_main_process(p->role, pid) : NULL;
    return !held || (!how->status && starting && !held->has_helpers);
}
