#include "daemon/target/program.h"

#include "scenarios/engine/host.h"
#include "store/base/os/system.h"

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

double program_input_wait_s(program *p)
{
    if (!p->awaits_reader || !p->child)
        return -1;
    size_t unread = child_unread(p->child);
    double now_s = os_time_s(OS_CLOCK_AWAKE);
    if (unread < p->unread_bytes)
        p->read_at_s = now_s;
    p->unread_bytes = unread;
    p->awaits_reader = unread > 0;
    return unread ? now_s - p->read_at_s : -1;
}

bool program_send(program *p, const char *bytes, size_t size, pl_error *err)
{
    if (!p->child || !size)
        return true; /* its exit says the rest */
    if (program_input_wait_s(p) < 0)
        p->read_at_s = os_time_s(OS_CLOCK_AWAKE);
    p->awaits_reader = true;
    p->quit_signal = 0;
    p->unread_bytes += p->has_terminal ? 0 : size; /* a terminal takes its time to count them */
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

pid_list program_members(const program *p)
{
    pid_list members = { 0 };
    process_meter *meter =
        p->child ? process_meter_open(program_tree(p), TREE_SUPERVISED, &(pl_error){ 0 }) : NULL;
    if (!meter)
        return members;
    const tree_state *tree = process_meter_find(meter);
    PL_EACH (pid, tree->with_memory)
        PL_PUSH(members, *pid);
    process_meter_close(meter);
    return members;
}

/* A process that has ended can no longer be traced to its tree, so they are noted beforehand. */
void program_note_stopped_members(program *p)
{
    if (!p->asked_to_stop)
        return;
    PL_AUTO pid_list members = program_members(p);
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
