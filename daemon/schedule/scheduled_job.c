#include "daemon/schedule/scheduled_job.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "daemon/schedule/start_policy.h"
#include "daemon/service/output.h"
#include "daemon/target/watched.h"
#include "store/base/os/system.h"
#include "store/sqlite/history.h"

#define MISSING_GRACE_S 60.0 /* at boot, a service may well start after us */

struct scheduled_job {
    daemon_context *shared;
    job_config entry;
    start_policy policy;
    session *session; /* or NULL */
    bool retired;
    bool superseded; /* the run under way has been stopped by the daemon itself */
    size_t reports;  /* being written */

    char *blocker; /* why a run that is due has not started, or NULL */
    double blocked_since;
    bool alerted;        /* the receivers know that it is not running */
    int pid;             /* the first that is watched */
    int over_budget_pid; /* over its budget, which a second run would only say again */

    finished_run last;
};

static const char *name_of(const scheduled_job *job)
{
    return job->entry.config.session.name;
}

/* For what no session alerts about, since nobody is there to see an exit status. */
static void alert_not_running(scheduled_job *job, int64_t run_id, double time_s, const char *cause,
                              double now)
{
    if (job->alerted)
        return;
    job->alerted = true;
    PL_AUTO char *text = pl_format("Nothing is being measured: %s.", cause);
    pl_run run = { .id = run_id, .name = (char *)name_of(job) };
    pl_alert alert = { time_s, PL_ALERT_TARGET, true, NULL, text, NULL, NAN, NAN };
    dispatcher *c = service_dispatcher(job->shared->service);
    dispatcher_send(c, &job->entry.config.alerts, message_of_alert(&run, &alert, now));
    dispatcher_end_run(c, run_id);
}

static void note_blocked(scheduled_job *job, const char *cause, double grace_s, double now)
{
    if (!job->blocker)
        job->blocked_since = now;
    if (!job->blocker || strcmp(job->blocker, cause) != 0)
        log_printf(job->shared->log, "%s: cannot start: %s", name_of(job), cause);
    pl_replace(&job->blocker, cause);
    if (now - job->blocked_since >= grace_s)
        alert_not_running(job, 0, NAN, cause, now);
}

typedef struct {
    scheduled_job *job;
    output_settings output;
    pl_run run;
    double ended_at;
    output_result result;
    pl_error failure;
    bool written;
} report_task;

static void write_report(void *context)
{
    report_task *r = context;
    r->written = output_finish_run(&(output_request){ &r->output, r->output.db, &r->run, true },
                                   &r->result, &r->failure);
}

static void on_report_written(void *context)
{
    PL_AUTO report_task *r = context;
    scheduled_job *job = r->job;
    logger log = job->shared->log;
    if (r->result.headline)
        log_printf(log, "%s: run %" PRId64 ": %s%s%s", name_of(job), r->run.id, r->result.headline,
                   r->result.report_path ? ". Report: " : "",
                   r->result.report_path ? r->result.report_path : "");
    if (!r->written)
        log_printf(log, "%s: run %" PRId64 ": %s", name_of(job), r->run.id, r->failure.message);
    job->last = (finished_run){ r->run.id, r->result.status, r->ended_at };
    job->reports--;
    output_result_clear(&r->result);
    output_settings_clear(&r->output);
    pl_run_clear(&r->run);
}

static void queue_report(scheduled_job *job, const pl_run *run, double now)
{
    report_task *r = PL_NEW(report_task);
    *r = (report_task){ .job = job,
                        .output = { .db = pl_strdup(job->shared->db_path),
                                    .reports = pl_strings_copy(&job->entry.config.output.reports) },
                        .run = pl_run_copy(run),
                        .ended_at = now };
    job->reports++;
    work_queue_push(service_work_queue(job->shared->service), write_report, on_report_written, r);
}

static void on_alert(void *context, const pl_alert *alert)
{
    scheduled_job *job = context;
    job->alerted |=
        alert->kind == PL_ALERT_TARGET && session_run(job->session)->end == PL_END_ERROR;
    log_printf(job->shared->log, "%s: %s: %s", name_of(job), alert->firing ? "alert" : "withdrawn",
               alert->message);
}

static void note_ending(scheduled_job *job, const pl_run *run, double now)
{
    const char *cause = run->end_detail ? run->end_detail : "the target exited";
    if (!run->id && run->end != PL_END_STOPPED && run->end != PL_END_COMPLETED) {
        job->alerted |= run->target_failed && run->started_at;
        note_blocked(job, cause, 0, now);
        start_policy_note_failed_start(&job->policy, now);
        return;
    }
    start_policy_note_end(&job->policy, run, now);
    if (run->end == PL_END_BUDGET)
        job->over_budget_pid = job->pid;
    if (run->end != PL_END_ERROR)
        job->alerted = run->target_failed; /* which the session has said */
    if (run->end == PL_END_ERROR ||
        (run->end == PL_END_TARGET_EXITED && job->policy.state != POLICY_DONE))
        alert_not_running(job, run->id, run->duration_s, cause, now);
}

static void on_ended(void *context)
{
    scheduled_job *job = context;
    double now = os_time_s(OS_CLOCK_UNIX);
    const pl_run *run = session_run(job->session);
    if (run->started_at) {
        log_printf(job->shared->log, "%s: run %" PRId64 " ended after %s: %s", name_of(job),
                   run->id, pl_duration(run->duration_s).text,
                   run->end_detail ? run->end_detail : pl_end_name(run->end));
        queue_report(job, run, now);
    }
    if (!job->superseded)
        note_ending(job, run, now);
    job->superseded = false;
    job->session = NULL;
}

static bool find_processes(scheduled_job *job, session_settings *settings, process_search *search,
                           pl_error *err)
{
    if (!watched_find(settings, &job->entry.config.job, search, err))
        return false;
    job->pid = settings->watched.items->pid;
    if (job->pid == job->over_budget_pid) {
        job->alerted = true;
        return pl_fail(err, "process %d went over its budget; waiting for another", job->pid);
    }
    return true;
}

static void start_run(scheduled_job *job, process_search *search, double now)
{
    pl_error err;
    job->pid = 0;
    session_settings settings = job->entry.config.session;
    if (job->policy.watches && !find_processes(job, &settings, search, &err)) {
        free(settings.watched.items);
        note_blocked(job, err.message, MISSING_GRACE_S, now);
        return;
    }
    start_policy_limit_run(&job->policy, &settings, now);
    session_setup setup = { .settings = &settings,
                            .command_line = job->entry.command_line,
                            .listener = { .context = job, .alert = on_alert, .ended = on_ended } };
    job->session =
        service_start_session(job->shared->service, &setup, &job->entry.config.alerts, &err);
    free(settings.watched.items);
    if (!job->session) {
        note_blocked(job, err.message, 0, now);
        start_policy_note_failed_start(&job->policy, now);
        return;
    }
    pl_replace(&job->blocker, NULL);
    if (job->pid)
        log_printf(job->shared->log, "%s: watching process %d", name_of(job), job->pid);
    else
        log_printf(job->shared->log, "%s: starting", name_of(job));
}

static void reset_failures(scheduled_job *job)
{
    pl_replace(&job->blocker, NULL);
    job->over_budget_pid = 0;
    job->alerted = false;
}

void job_tick(scheduled_job *job, process_search *search, double now)
{
    if (job->session) {
        if (!job->superseded && start_policy_is_overdue(&job->policy, now))
            session_stop(job->session, PL_END_COMPLETED);
        return;
    }
    if (start_policy_advance(&job->policy, now))
        reset_failures(job);
    if (!job->retired && start_policy_next_start(&job->policy, now) <= now)
        start_run(job, search, now);
}

static void load_last_run(scheduled_job *job, store *history)
{
    run_summaries latest = { 0 };
    store_list_summaries(history, &(summary_filter){ .name = name_of(job), .latest = 1 }, &latest,
                         &(pl_error){ 0 });
    PL_EACH (summary, latest) {
        start_policy_note_history(&job->policy, &summary->run);
        job->last.id = summary->headline ? summary->run.id : 0;
        job->last.status = summary->exit_status;
        job->last.ended_at = summary->run.started_at + summary->run.duration_s;
    }
    run_summaries_clear(&latest);
}

scheduled_job *job_open(daemon_context *shared, job_config *entry, store *history, double now)
{
    scheduled_job *job = PL_NEW(scheduled_job);
    *job = (scheduled_job){ .shared = shared,
                            .entry = *entry,
                            .policy = start_policy_new(&entry->config, now) };
    *entry = (job_config){ 0 };
    if (history)
        load_last_run(job, history);
    return job;
}

static void supersede_run(scheduled_job *job)
{
    if (job->session && !job->superseded) {
        job->superseded = true;
        session_stop(job->session, PL_END_STOPPED);
    }
}

void job_update(scheduled_job *job, job_config *entry, double now)
{
    bool changed = entry->fingerprint != job->entry.fingerprint;
    job_config_clear(&job->entry);
    job->entry = *entry;
    *entry = (job_config){ 0 };
    job->retired = false;
    reset_failures(job);
    start_policy_resume(&job->policy);
    if (changed) {
        supersede_run(job);
        job->policy = start_policy_new(&job->entry.config, now);
    }
}

void job_retire(scheduled_job *job)
{
    job->retired = true;
    supersede_run(job);
}

void job_force_stop(scheduled_job *job)
{
    if (job->session)
        session_stop(job->session, PL_END_STOPPED);
}

const session_config *job_session_config(const scheduled_job *job)
{
    return &job->entry.config;
}

bool job_is_ending_window(const scheduled_job *job, double now)
{
    return job->session ? start_policy_is_overdue(&job->policy, now) : job->reports > 0;
}

bool job_is_over(const scheduled_job *job)
{
    return job->retired && !job->session && !job->reports;
}

static char *detail_of(const scheduled_job *job, double next_start)
{
    static const char *const reasons[] = { [POLICY_READY] = "",
                                           [POLICY_DONE] = "done; ",
                                           [POLICY_STOPPED] = "stopped; ",
                                           [POLICY_GAVE_UP] = "gave up after a failure; " };
    if (job->session || job->retired)
        return pl_strdup(job->retired ? "ending" : "running");
    if (job->blocker)
        return pl_strdup(job->blocker);
    return pl_format("%sthe next run starts at %s", reasons[job->policy.state],
                     pl_local_time(next_start).text);
}

job_status job_status_now(const scheduled_job *job, double now)
{
    bool blocked = job->blocker || job->policy.state == POLICY_GAVE_UP;
    double next_start = job->session ? NAN : start_policy_next_start(&job->policy, now);
    job_state state = job->session ? JOB_RUNNING : blocked ? JOB_BLOCKED : JOB_WAITING;
    return (job_status){
        pl_strdup(name_of(job)),        detail_of(job, next_start), state, next_start, job->last,
        PL_MAX(job->policy.runs - 1, 0)
    };
}

void job_free(scheduled_job *job)
{
    job_config_clear(&job->entry);
    free(job->blocker);
    free(job);
}
