/* A session's life cycle. Its parts do the work: driver, target, monitor and run_record. */
#include "daemon/session/session.h"

#include <math.h>

#include "daemon/session/driver.h"
#include "report/stacks/suppressions.h"
#include "store/base/loop.h"
#include "store/base/text.h"

/* A crash and the failed step that it causes arrive in either order, as do an exit and the output
 * just before it. */
#define SETTLE_S 0.2
#define DAEMONIZES_WITHIN_S 60.0

/* A session only moves down this list. It may skip the second and the third. */
typedef enum {
    SESSION_RUNNING,
    SESSION_WINDING_DOWN, /* asked to stop; the cycle under way may finish */
    SESSION_SETTLING,     /* something failed; waiting a moment for the true cause to show */
    SESSION_CONCLUDED,    /* the ending is decided; last readings and snapshots */
    SESSION_TEARING_DOWN, /* the script's teardown() */
    SESSION_STOPPING,     /* the target */
    SESSION_COMMITTING,   /* the run, and the alerts of a last analysis */
} session_phase;

struct session {
    session_settings settings;
    session_listener listener;
    driver *driver;
    run_record *record;
    target *target;
    monitor *monitor;

    session_phase phase;
    uv_timer_t deadline; /* of the phase */
    pl_end asked_end;
    ending ending;
    bool forced;       /* asked to stop twice */
    char *last_output; /* before our own signal, since the answer to that explains nothing */
};

static bool is_live(const session *s)
{
    return s->phase < SESSION_CONCLUDED;
}

static bool is_death(pl_end end)
{
    return end == PL_END_CRASHED || end == PL_END_OUT_OF_MEMORY || end == PL_END_TARGET_EXITED;
}

/* The end, once it is decided. Each step starts the one above it. */

static void on_closed(uv_handle_t *deadline)
{
    session *s = deadline->data;
    s->listener.ended(s->listener.context);
    monitor_close(s->monitor);
    target_close(s->target);
    run_record_free(s->record);
    session_settings_clear(&s->settings);
    free(s->last_output);
    free(s);
}

static void close_session(void *context)
{
    session *s = context;
    pl_error cause;
    if (run_record_recorder(s->record) && run_record_has_lost_writes(s->record, &cause))
        monitor_alert_storage_failure(s->monitor, &cause);
    uv_close((uv_handle_t *)&s->deadline, on_closed);
}

static void commit_last_alerts(void *context)
{
    session *s = context;
    run_record_commit(s->record, s->deadline.loop, close_session, s);
}

static void analyse_once_more(void *context)
{
    session *s = context;
    bool stored = !run_record_has_lost_writes(s->record, &(pl_error){ 0 });
    monitor_finish_analysis(s->monitor, stored && !s->forced, commit_last_alerts);
}

/* An analysis sees only what is committed. */
static void commit(session *s)
{
    s->phase = SESSION_COMMITTING;
    driver_close(s->driver);
    monitor_note_ending(s->monitor, &s->ending);
    run_record_end(s->record, &s->ending, s->last_output);
    run_record_commit(s->record, s->deadline.loop, analyse_once_more, s);
}

static void stop_target(uv_timer_t *deadline)
{
    session *s = deadline->data;
    s->phase = SESSION_STOPPING;
    s->last_output = target_last_output(s->target);
    if (target_is_running(s->target))
        target_stop(s->target, s->forced ? STOP_BY_FORCE : STOP_GRACEFULLY); /* on_target_gone */
    else
        commit(s);
}

/* Through the timer, so that the scenario is not closed from within. */
static void on_torn_down(void *context)
{
    loop_start_timer(&((session *)context)->deadline, stop_target, 0);
}

static void tear_down(void *context)
{
    session *s = context;
    pl_end end = s->ending.end;
    bool orderly = end == PL_END_COMPLETED || end == PL_END_STOPPED || end == PL_END_BUDGET;
    s->phase = SESSION_TEARING_DOWN;
    scenario_finish(driver_scenario(s->driver),
                    orderly && monitor_progress(s->monitor).ready && !s->forced);
}

static void take_last_readings(uv_timer_t *deadline)
{
    monitor_take_last_readings(((session *)deadline->data)->monitor, tear_down);
}

static void conclude(void *context, const ending *decided)
{
    session *s = context;
    if (!is_live(s))
        return;
    s->phase = SESSION_CONCLUDED;
    s->ending = *decided;
    run_record_fix_duration(s->record);
    monitor_stop(s->monitor);
    loop_start_timer(&s->deadline, take_last_readings, 0);
}

/* A planned end, or a request to stop. */

static void stop_now(uv_timer_t *deadline)
{
    session *s = deadline->data;
    progress_facts facts = monitor_progress(s->monitor);
    if (facts.ready && !facts.has_cycles)
        monitor_read_now(s->monitor, SNAPSHOT_LAST);
    facts.ready |= !run_record_recorder(s->record); /* nothing was launched that could hang */
    ending decided = ending_when_asked(s->asked_end, &facts);
    conclude(s, &decided);
}

void session_stop(session *s, pl_end end)
{
    if (s->phase == SESSION_RUNNING) {
        progress_facts facts = monitor_progress(s->monitor);
        s->asked_end = end;
        s->phase = SESSION_WINDING_DOWN;
        /* A little over, as the timer's clock is coarser than ours. */
        loop_start_timer(&s->deadline, stop_now, 1.01 * ending_grace_s(end, &facts));
    } else if (end == PL_END_STOPPED && s->phase < SESSION_COMMITTING) {
        s->forced = true;
        if (s->phase == SESSION_WINDING_DOWN)
            stop_now(&s->deadline);
        target_stop(s->target, STOP_BY_FORCE);
    }
}

static void on_time_up(uv_timer_t *deadline)
{
    session_stop(deadline->data, PL_END_COMPLETED);
}

static void plan_end(void *context)
{
    session *s = context;
    double left_s = run_record_time_left_s(s->record);
    if (s->phase == SESSION_RUNNING && isfinite(left_s))
        loop_start_timer(&s->deadline, on_time_up, left_s);
}

static bool is_last_cycle(void *context)
{
    session *s = context;
    const pl_run *run = session_run(s);
    return s->phase == SESSION_WINDING_DOWN || run->cycles == INT32_MAX - 1 ||
           (run->planned_cycles && run->cycles >= run->planned_cycles);
}

/* A target may well exit by itself after the last cycle that was asked of it. */
static void on_last_cycle_ended(void *context)
{
    session *s = context;
    if (s->phase != SESSION_SETTLING || s->ending.end == PL_END_TARGET_EXITED)
        conclude(s, &(ending){ .end = s->asked_end ? s->asked_end : PL_END_COMPLETED });
}

/* A failure of the target or of the scenario, which the other may be about to follow. */

static void on_settled(uv_timer_t *deadline)
{
    session *s = deadline->data;
    monitor_take_calls(s->monitor); /* an abort over budget says so first */
    conclude(s, &s->ending);
}

/* A step fails because its target died, not the other way round. But a fail pattern is the target's
 * own word that the test is broken. */
static int priority_of(const session *s, pl_end end)
{
    bool matched = scenario_matched_fail_pattern(driver_scenario(s->driver));
    return end == PL_END_ERROR && matched ? 2 : is_death(end);
}

static void note_failure(void *context, const ending *failure)
{
    session *s = context;
    if (s->phase == SESSION_TEARING_DOWN && failure->end == PL_END_ERROR)
        s->ending = *failure;
    if (s->phase == SESSION_SETTLING &&
        priority_of(s, failure->end) > priority_of(s, s->ending.end))
        s->ending = *failure;
    if (s->phase >= SESSION_SETTLING)
        return;
    s->phase = SESSION_SETTLING;
    s->ending = *failure;
    monitor_pause(s->monitor, is_death(failure->end));
    if (s->settings.watch_pid && !is_death(failure->end))
        monitor_read_now(s->monitor, SNAPSHOT_NEVER); /* is it still there? */
    loop_start_timer(&s->deadline, on_settled, run_record_recorder(s->record) ? SETTLE_S : 0);
}

static void note_exit(session *s, const process_exit *how)
{
    const pl_run *run = session_run(s);
    bool plan_left = (run->planned_s || run->planned_cycles) && s->asked_end != PL_END_COMPLETED;
    ending death = ending_of_exit(how, monitor_saw_oom_kill(s->monitor),
                                  plan_left || !monitor_progress(s->monitor).ready);
    target_note_exit(s->target);
    /* It crashed during the last readings, before anyone had asked it to go. */
    if (s->phase == SESSION_CONCLUDED && death.end == PL_END_CRASHED && !s->ending.target_failed &&
        s->ending.end != PL_END_ERROR && s->ending.end != PL_END_BUDGET)
        s->ending = death;
    note_failure(s, &death);
}

static void on_watched_process_exited(void *context)
{
    note_exit(context, &(process_exit){ .kind = EXIT_UNKNOWN });
}

static void on_process_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    session *s = context;
    bool starting = !session_run(s)->cycles && run_record_time_s(s->record) < DAEMONIZES_WITHIN_S;
    bool was_target = pid == target_pid(s->target);
    if (!others_remain || !target_hands_over(s->target, pid, how, starting))
        note_exit(s, how);
    else if (was_target)
        monitor_read_now(s->monitor, SNAPSHOT_NEVER); /* which finds its successor */
}

static void on_target_gone(void *context)
{
    session *s = context;
    ending killed = ending_of(PL_END_CRASHED, "the target was stopped from outside");
    if (s->phase == SESSION_STOPPING)
        commit(s);
    else if (!is_death(s->ending.end))
        note_failure(s, &killed);
}

/* While it runs. */

static bool on_launch(void *context, const scenario_launch *launch, pl_error *err)
{
    session *s = context;
    if (!is_live(s))
        return pl_fail(err, "the run is ending");
    char *program = target_start(s->target, launch, err);
    if (!program)
        return false;
    run_record_begin(s->record, program);
    free(program);
    target_open_log(s->target, session_run(s)->log_path);
    plan_end(s);
    return monitor_begin(s->monitor, err);
}

static void on_ready(void *context)
{
    session *s = context;
    if (s->phase == SESSION_RUNNING)
        scenario_next_cycle(driver_scenario(s->driver));
}

static void on_cycle_due(void *context)
{
    session *s = context;
    if (s->phase <= SESSION_WINDING_DOWN)
        scenario_next_cycle(driver_scenario(s->driver));
}

static void on_action(void *context, const pl_action *action)
{
    session *s = context;
    if (s->listener.transcript)
        s->listener.transcript(s->listener.context, action);
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    session *s = context;
    if (s->listener.transcript) {
        char *text = pl_text_block(bytes, size);
        on_action(s, &(pl_action){ PL_NO_CYCLE, "output", text });
        free(text);
    }
    if (s->phase < SESSION_STOPPING)
        scenario_feed(driver_scenario(s->driver), stream, bytes, size);
}

static void on_probe_call(void *context)
{
    monitor_take_calls(((session *)context)->monitor);
}

static void on_alert(void *context, const pl_alert *alert)
{
    session *s = context;
    if (s->listener.alert)
        s->listener.alert(s->listener.context, alert);
}

static void on_snapshot_taken(void *context, const char *label)
{
    session *s = context;
    if (label)
        s->listener.snapshot_taken(s->listener.context, label);
    else
        scenario_snapshot_taken(driver_scenario(s->driver));
}

void session_mark(session *s, const char *label)
{
    run_record_event(s->record, PL_EVENT_MARK, "%s", label);
}

bool session_snapshot(session *s, const char *label, pl_error *err)
{
    return monitor_snapshot(s->monitor, label, false, err);
}

const pl_run *session_run(session *s)
{
    return run_record_now(s->record);
}

run_status session_status(session *s)
{
    return monitor_status(s->monitor);
}

/* The start. */

static bool check_settings(const session_settings *settings, pl_error *err)
{
    return session_settings_check(settings, err) &&
           (suppressions_check(settings->criteria.suppressions, err) ||
            pl_fail_within(err, "--suppress"));
}

bool session_check(const session_settings *settings, pl_error *err)
{
    return check_settings(settings, err) && target_check(settings, err);
}

session *session_start(const session_setup *setup, pl_error *err)
{
    if (!check_settings(setup->settings, err))
        return NULL;
    session *s = PL_NEW(session);
    *s = (session){ session_settings_copy(setup->settings), setup->listener, .deadline.data = s };
    const char *db_path = setup->replay_db ? setup->replay_db : store_writer_path(setup->writer);
    s->driver = driver_open(setup->loop, &s->settings, db_path, err);
    if (!s->driver) {
        session_settings_clear(&s->settings);
        free(s);
        return NULL;
    }
    uv_timer_init(setup->loop, &s->deadline);
    s->record = run_record_open(setup->writer, &s->settings, setup->command_line);
    s->target = target_open(
        setup->loop, &s->settings,
        (target_listener){ s, on_output, on_process_exited, on_target_gone, on_probe_call });
    s->monitor = monitor_open(&(monitor_options){
        setup->loop, setup->analyses, setup->writer, &s->settings, s->record, s->target,
        .listener = { s, on_alert, on_cycle_due, on_snapshot_taken, is_last_cycle,
                      on_last_cycle_ended, conclude, on_watched_process_exited, plan_end } });
    driver_listener listener = { s, on_launch, on_ready, on_action, note_failure, on_torn_down };
    driver_start(s->driver, &(driver_parts){ s->record, s->target, s->monitor, listener });
    return s;
}
