/* A session's life cycle. Its parts do the work: driver, target, monitor and run_record. */
#include <math.h>
#include <string.h>

#include "daemon/session/session_internal.h"
#include "daemon/target/target_log.h"
#include "report/stacks/suppressions.h"
#include "store/base/loop.h"
#include "store/base/text.h"

/* A crash and the failed step that it causes arrive in either order, as do an exit and the output
 * just before it. */
#define SETTLE_S 0.2
#define CAPTURE_TIMEOUT_S 10.0
/* Our signal must not forestall a crash that follows the last reply. So the target gets this long,
 * and longer while it is busy. */
#define LINGER_S 0.1
#define BUSY_LINGER_S 0.5
#define LINGER_POLL_S 0.02

static bool is_live(const session *s)
{
    return s->phase < SESSION_CONCLUDED;
}

/* The end, once it is decided. Each step starts the one above it. */

static void on_closed(uv_handle_t *deadline)
{
    PL_AUTO session *s = deadline->data;
    s->listener.ended(s->listener.context);
    monitor_close(s->monitor);
    target_close(s->target);
    run_record_free(s->record);
    session_settings_clear(&s->settings);
    free(s->last_output);
}

static void close_session(void *context)
{
    session *s = context;
    pl_error cause;
    if (run_record_has_lost_writes(s->record, &cause))
        monitor_alert_about_target(s->monitor, "The run could not be stored: %s.", cause.message);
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

static void complete_ending(session *s)
{
    ending *how = &s->ending;
    pl_error unapplied;
    if (how->end == PL_END_BUDGET && monitor_breach(s->monitor))
        *how = ending_of(PL_END_BUDGET, "%s", monitor_breach(s->monitor));
    if (how->target_failed)
        monitor_alert_about_target(s->monitor, "The run ended because %s.", how->detail);
    else if (how->end != PL_END_ERROR && how->end != PL_END_BUDGET &&
             !monitor_check_bounds(s->monitor, &unapplied))
        *how = ending_of(PL_END_ERROR, "%s", unapplied.message);
}

static void commit_ending(void *context)
{
    session *s = context;
    run_record_end(s->record, &s->ending, s->last_output);
    run_record_commit(s->record, s->deadline.loop, analyse_once_more, s);
}

/* An analysis sees only what is committed. */
static void commit(uv_timer_t *deadline)
{
    session *s = deadline->data;
    target_poll_exits(s->target);
    s->phase = SESSION_COMMITTING;
    driver_close(s->driver);
    display_close(s->display);
    complete_ending(s);
    crash_log_close(s->crashes, &s->ending, commit_ending, s);
}

void session_note_all_gone(session *s)
{
    loop_start_timer(&s->deadline, commit, 0);
}

static void stop_target(session *s)
{
    const program *blamed = target_blamed(s->target);
    s->phase = SESSION_STOPPING;
    s->last_output = blamed ? output_tail_text(&blamed->tail) : NULL;
    target_stop(s->target, s->forced ? STOP_BY_FORCE : STOP_GRACEFULLY);
    if (!target_is_running(s->target))
        session_note_all_gone(s);
}

static void linger(uv_timer_t *deadline)
{
    session *s = deadline->data;
    double waited_s = run_record_time_s(s->record) - s->concluded_at_s;
    bool waits = ending_is_orderly(&s->ending) && !s->forced &&
                 (waited_s < LINGER_S || (waited_s < BUSY_LINGER_S && target_is_busy(s->target)));
    target_poll_exits(s->target);
    if (waits)
        loop_start_timer(deadline, linger, LINGER_POLL_S);
    else
        stop_target(s);
}

/* Through the timer, so that the scenario is not closed from within. */
static void on_torn_down(void *context)
{
    session *s = context;
    s->phase = SESSION_LINGERING;
    loop_start_timer(&s->deadline, linger, 0);
}

static void tear_down(void *context)
{
    session *s = context;
    s->phase = SESSION_TEARING_DOWN;
    driver_tell(s->driver,
                &(scenario_message){ SCRIPT_FINISH, .flag = ending_is_orderly(&s->ending) &&
                                                            monitor_progress(s->monitor).ready &&
                                                            !s->forced });
}

static void take_last_readings(uv_timer_t *deadline)
{
    session *s = deadline->data;
    s->phase = SESSION_LAST_READINGS;
    monitor_take_last_readings(s->monitor, tear_down);
}

static void keep_screenshot(void *context, const json_t *request, const json_t *answer)
{
    run_record_screenshot(((session *)context)->record, member_text(request, "text"),
                          member_text(answer, "picture"));
}

void session_capture(session *s, const program *p, const char *label, display_done *done)
{
    if (display_is_used(s->display))
        display_request(s->display, "last-screenshot", p ? program_tree(p) : 0, label, 0, 0,
                        done ? done : keep_screenshot, s);
}

static void on_last_screenshot(void *context, const json_t *request, const json_t *answer)
{
    session *s = context;
    keep_screenshot(s, request, answer);
    if (s->phase == SESSION_CONCLUDED)
        loop_start_timer(&s->deadline, take_last_readings, 0);
}

/* A target that did no work has flat memory, which says nothing. */
static void check_work(session *s)
{
    ending *how = &s->ending;
    double limit_s = ending_input_limit_s(s->settings.workload.timeout_s);
    if (how->end == PL_END_COMPLETED)
        limit_s = fmin(limit_s, fmax(run_record_time_s(s->record) / 2, SETTLE_S));
    bool looks_sound = how->end == PL_END_COMPLETED || how->end == PL_END_STOPPED ||
                       (how->end == PL_END_TARGET_EXITED && !how->target_failed);
    if (!looks_sound && how->end != PL_END_HUNG)
        return;
    ending idle = { 0 };
    if (how->end != PL_END_TARGET_EXITED) {
        idle = monitor_check_suspension(s->monitor);
        if (!idle.end && (looks_sound || !driver_awaited_program(s->driver)))
            idle = monitor_check_input(s->monitor, limit_s);
    }
    if (!idle.end && looks_sound)
        idle = monitor_check_wrappers(s->monitor);
    if (idle.end)
        *how = idle;
}

static void explain_failure(session *s)
{
    program *awaited = s->ending.end == PL_END_HUNG ? driver_awaited_program(s->driver) : NULL;
    PL_AUTO char *place = monitor_place(s->monitor);
    if (s->ending.target_failed && strchr(place, ','))
        ending_add(&s->ending, ",%s", place);
    if (awaited)
        target_blame(s->target, awaited);
    if (awaited && !session_run(s)->cycles && program_may_buffer(awaited))
        ending_add(&s->ending, "; if it buffers its output on a pipe, --pty will help");
}

static void conclude(void *context, const ending *decided)
{
    session *s = context;
    if (!is_live(s))
        return;
    s->phase = SESSION_CONCLUDED;
    s->ending = *decided;
    s->concluded_at_s = run_record_time_s(s->record);
    check_work(s);
    explain_failure(s);
    run_record_fix_duration(s->record);
    monitor_stop(s->monitor);
    bool captures = s->ending.target_failed && display_is_used(s->display);
    if (captures)
        session_capture(s, target_blamed(s->target), "When the run ended", on_last_screenshot);
    loop_start_timer(&s->deadline, take_last_readings, captures ? CAPTURE_TIMEOUT_S : 0);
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

/* At the planned end. Returns whether the verdict is to say if the run ends here. */
static bool begin_extension(session *s)
{
    if (!s->settings.extend_s || !monitor_can_look(s->monitor))
        return false;
    uv_timer_stop(&s->deadline);
    extension_begin(&s->extension, run_record_time_s(s->record), s->settings.extend_s);
    monitor_look(s->monitor);
    return true;
}

static void on_time_up(uv_timer_t *deadline)
{
    session *s = deadline->data;
    if (s->extension.begun && !extension_is_spent(&s->extension, run_record_time_s(s->record)))
        monitor_look(s->monitor);
    else if (s->extension.begun || !begin_extension(s))
        session_stop(s, PL_END_COMPLETED);
}

static void on_looked(void *context, pl_verdict verdict, bool only_held)
{
    session *s = context;
    if (s->phase != SESSION_RUNNING)
        return;
    double wait_s = extension_note_look(&s->extension, verdict, only_held,
                                        run_record_time_s(s->record), session_run(s)->cycles);
    if (wait_s && s->extension.looks == 1)
        run_record_event(s->record, PL_EVENT_NOTE,
                         "The verdict was undecided at the planned end, so the run was extended.");
    if (wait_s)
        loop_start_timer(&s->deadline, on_time_up, wait_s);
    else if (monitor_progress(s->monitor).has_cycles)
        conclude(s, &(ending){ .end = PL_END_COMPLETED });
    else
        session_stop(s, PL_END_COMPLETED);
}

static void plan_end(void *context)
{
    session *s = context;
    double left_s = run_record_time_left_s(s->record);
    if (s->phase == SESSION_RUNNING && !s->extension.begun && isfinite(left_s))
        loop_start_timer(&s->deadline, on_time_up, left_s);
}

static bool is_last_cycle(void *context)
{
    session *s = context;
    const pl_run *run = session_run(s);
    if (s->phase == SESSION_WINDING_DOWN || run->cycles == INT32_MAX - 1)
        return true;
    return !s->extension.begun && run->planned_cycles && run->cycles >= run->planned_cycles &&
           !(s->phase == SESSION_RUNNING && begin_extension(s));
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

/* A step fails because its target died, not the other way round. */
static int priority_of(const ending *e)
{
    return e->by_fail_pattern ? 2 : ending_is_death(e);
}

void session_note_failure(void *context, const ending *failure)
{
    session *s = context;
    bool died = ending_is_death(failure);
    if (s->phase == SESSION_TEARING_DOWN && failure->end == PL_END_ERROR)
        s->ending = *failure;
    if (s->phase == SESSION_SETTLING && priority_of(failure) > priority_of(&s->ending))
        s->ending = *failure;
    if (s->phase >= SESSION_SETTLING)
        return;
    s->phase = SESSION_SETTLING;
    s->ending = *failure;
    monitor_pause(s->monitor, died);
    if (s->settings.watched.count && !died)
        monitor_read_now(s->monitor, SNAPSHOT_NEVER); /* is it still there? */
    loop_start_timer(&s->deadline, on_settled, run_record_recorder(s->record) ? SETTLE_S : 0);
}

/* While it runs. */

static bool measure(session *s, const program *p, pl_error *err)
{
    if (p->number == PROGRAM_TARGET) {
        run_record_begin(s->record, p->name);
        target_set_log(s->target, session_run(s)->log_path);
        plan_end(s);
    }
    return monitor_add_program(s->monitor, p, err);
}

/* All are attached before any is measured, since each is left out of the others' trees. */
static program *attach(session *s, pl_error *err)
{
    PL_EACH (process, s->settings.watched)
        if (!target_attach(s->target, process, err))
            return NULL;
    PL_EACH (process, s->settings.watched)
        if (!measure(s, target_program_with_pid(s->target, process->pid), err))
            return NULL;
    return target_program(s->target, PROGRAM_TARGET);
}

static program *on_launch(void *context, const scenario_message *request, pl_error *err)
{
    session *s = context;
    bool is_helper = request->kind == HOST_LAUNCH_HELPER;
    if (s->phase >= (is_helper ? SESSION_LINGERING : SESSION_CONCLUDED))
        return pl_fail(err, "the run is ending"), NULL;
    if (s->settings.watched.count && !is_helper)
        return attach(s, err);
    program *p = target_launch(s->target, request, display_variables(s->display), err);
    if (p)
        p->is_transient = monitor_progress(s->monitor).ready;
    return p && (is_helper || measure(s, p, err)) ? p : NULL;
}

static void on_ready(void *context)
{
    session *s = context;
    if (s->phase == SESSION_RUNNING)
        driver_tell(s->driver, &(scenario_message){ .kind = SCRIPT_NEXT_CYCLE });
}

static void on_cycle_due(void *context)
{
    session *s = context;
    if (s->phase <= SESSION_WINDING_DOWN)
        driver_tell(s->driver, &(scenario_message){ .kind = SCRIPT_NEXT_CYCLE });
}

static void on_action(void *context, const pl_action *action)
{
    session *s = context;
    if (s->listener.transcript)
        s->listener.transcript(s->listener.context, action);
}

static void on_output(void *context, program *p, int stream, span bytes)
{
    session *s = context;
    if (s->listener.transcript) {
        PL_AUTO char *text = pl_text_block(bytes.bytes, bytes.size);
        on_action(s, &(pl_action){ PL_NO_CYCLE, "output", text });
    }
    if (s->phase < SESSION_STOPPING)
        driver_tell(s->driver,
                    &(scenario_message){ SCRIPT_OUTPUT, p->number, stream, .text = bytes });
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
        driver_tell(s->driver, &(scenario_message){ .kind = SCRIPT_SNAPSHOT_TAKEN });
}

void session_mark(session *s, const char *label)
{
    run_record_event(s->record, PL_EVENT_MARK, "%s", label);
}

bool session_snapshot(session *s, const char *label, bool with_holders, pl_error *err)
{
    return monitor_snapshot(s->monitor, label, false,
                            with_holders ? SNAPSHOT_WITH_HOLDERS : SNAPSHOT_NOW, err);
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
    s->target = target_open(setup->loop, &s->settings,
                            (target_listener){ s, on_output, session_on_child_exited,
                                               session_on_member_exited, session_on_program_gone,
                                               on_probe_call, session_on_helper_crashed });
    s->display = display_open(setup->loop, &s->settings.workload);
    s->monitor = monitor_open(&(monitor_options){
        setup->loop, setup->analyses, setup->writer, &s->settings, s->record, s->target,
        .listener = { s, on_alert, on_cycle_due, on_snapshot_taken, is_last_cycle,
                      on_last_cycle_ended, conclude, session_on_watched_role_gone,
                      session_on_crashing, plan_end, on_looked } });
    s->crashes = crash_log_open(setup->loop, s->record, s->monitor, s->target);
    driver_listener listener = { s,           on_launch, on_ready, on_action, session_note_failure,
                                 on_torn_down };
    driver_start(s->driver,
                 &(driver_parts){ s->record, s->target, s->display, s->monitor, listener });
    return s;
}
