/* The programs of a role that come and go while it is measured. */
#include "daemon/session/monitor_internal.h"

enum { MANY_UNREAD = 8 };

/* Most roles keep their programs, and have no such series. */
void monitor_count_programs(void *context, size_t number, pl_measures *measures)
{
    monitor *m = context;
    monitored_role *r = &m->roles.items[number];
    size_t staying = target_staying_in(m->target, r->role);
    if (!r->was_read_when_ready)
        r->launched = r->at_start = staying;
    r->was_read_when_ready |= m->cycles.ready;
    double joined = (double)(r->launched - r->at_start), left = (double)(r->launched - staying);
    if (joined + left == 0)
        return;
    PL_PUSH(*measures, (pl_measure){ "programs/joined", PL_UNIT_COUNT, false, true, joined });
    PL_PUSH(*measures, (pl_measure){ "programs/left", PL_UNIT_COUNT, false, true, left });
}

void monitor_note_wrappers(monitor *m, monitored_role *r, const tree_state *tree, double time_s)
{
    if (tree->only_wrappers && r->was_read_when_ready &&
        !target_measures_wrapper(m->target, r->role)) {
        r->only_wrappers_s += time_s - r->read_at_s;
        r->only_wrappers_readings++;
    } else {
        r->program_seen_s = time_s;
    }
    r->had_program |= tree->largest_pid && !tree->only_wrappers;
    r->read_at_s = time_s;
}

void monitor_note_unread_programs(monitor *m, monitored_role *r, const tree_state *tree)
{
    if (tree->largest_pid)
        r->launched_when_read = r->launched;
    if (!r->told_unread && r->launched >= r->launched_when_read + MANY_UNREAD) {
        r->told_unread = true;
        run_record_event(m->record, PL_EVENT_BLIND_SPOT,
                         "Programs of %s began and ended between two readings. Keep them running, "
                         "or start them with helper.",
                         r->role->name);
    }
}
