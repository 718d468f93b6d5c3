#include "daemon/schedule/scheduled_job.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "daemon/output.h"
#include "daemon/sampling/run_clock.h"
#include "daemon/schedule/start_policy.h"
#include "report/render/formats/json_values.h"
#include "store/sqlite/history.h"

#define MISSING_PATIENCE_S 60.0 /* at boot, a service may well start after us */

struct duty {
    workplace *place;
    agenda_session entry;
    rota rota;
    session *session; /* or NULL */
    bool retired;
    bool superseded; /* the run under way has been stopped by the daemon itself */
    size_t reports;  /* being written */

    char *obstacle; /* why a run that is due has not started, or NULL */
    double obstructed_since;
    bool told;       /* the receivers know that it is not running */
    pid_t pid;       /* the watched one */
    pid_t spent_pid; /* over its budget, which a second run would only say again */

    struct {
        int64_t id; /* 0: none */
        pl_exit_status status;
        double ended_at;
    } last;
};

static const char *name_of(const duty *d)
{
    return d->entry.config.session.name;
}

/* For what no session alerts about, since nobody is there to see an exit status. */
static void raise_alarm(duty *d, int64_t run_id, double time_s, const char *cause, double now)
{
    if (d->told)
        return;
    d->told = true;
    char *text = pl_format("Nothing is being measured: %s.", cause);
    pl_run run = { .id = run_id, .name = (char *)name_of(d) };
    pl_alert alert = { time_s, PL_ALERT_TARGET, true, NULL, text, NULL, NAN, NAN };
    courier *c = host_courier(d->place->host);
    courier_send(c, &d->entry.config.alerts, message_of_alert(&run, &alert, now));
    courier_end_run(c, run_id);
    free(text);
}

static void note_obstacle(duty *d, const char *cause, double patience_s, double now)
{
    if (!d->obstacle)
        d->obstructed_since = now;
    if (!d->obstacle || strcmp(d->obstacle, cause) != 0)
        log_say(d->place->log, "%s: cannot start: %s", name_of(d), cause);
    pl_replace(&d->obstacle, cause);
    if (now - d->obstructed_since >= patience_s)
        raise_alarm(d, 0, NAN, cause, now);
}

typedef struct {
    errand errand;
    duty *duty;
    output_settings output;
    int64_t run_id;
    double ended_at;
    output_result result;
    pl_error failure;
    bool written;
} report_errand;

static void write_report(errand *e)
{
    report_errand *r = (report_errand *)e;
    r->written = output_finish_run(&(output_request){ &r->output, r->output.db, r->run_id, true },
                                   &r->result, &r->failure);
}

static void on_report_written(errand *e)
{
    report_errand *r = (report_errand *)e;
    duty *d = r->duty;
    logger log = d->place->log;
    if (r->result.headline)
        log_say(log, "%s: run %" PRId64 ": %s%s%s", name_of(d), r->run_id, r->result.headline,
                r->result.report_path ? ". Report: " : "",
                r->result.report_path ? r->result.report_path : "");
    if (!r->written)
        log_say(log, "%s: run %" PRId64 ": %s", name_of(d), r->run_id, r->failure.message);
    d->last.id = r->run_id;
    d->last.status = r->result.status;
    d->last.ended_at = r->ended_at;
    d->reports--;
    output_result_clear(&r->result);
    output_settings_clear(&r->output);
    free(r);
}

static void order_report(duty *d, int64_t run_id, double now)
{
    report_errand *r = PL_NEW(report_errand);
    *r = (report_errand){ .errand = { .work = write_report, .done = on_report_written },
                          .duty = d,
                          .output = { .db = pl_strdup(d->place->db_path),
                                      .reports = pl_strings_copy(&d->entry.config.output.reports) },
                          .run_id = run_id,
                          .ended_at = now };
    d->reports++;
    errands_add(&d->place->errands, &r->errand);
}

static void on_alert(void *context, session *s, const pl_alert *alert)
{
    (void)s;
    duty *d = context;
    log_say(d->place->log, "%s: %s: %s", name_of(d), alert->firing ? "alert" : "withdrawn",
            alert->message);
}

static void draw_consequences(duty *d, const pl_run *run, double now)
{
    const char *cause = run->end_detail ? run->end_detail : "the target exited";
    if (!run->id && run->end != PL_END_STOPPED && run->end != PL_END_COMPLETED) {
        d->told |= run->target_failed && run->started_at;
        note_obstacle(d, cause, 0, now);
        rota_note_refusal(&d->rota, now);
        return;
    }
    rota_note_end(&d->rota, run, now);
    if (run->end == PL_END_BUDGET)
        d->spent_pid = d->pid;
    if (run->end != PL_END_ERROR)
        d->told = run->target_failed; /* which the session has said */
    if (run->end == PL_END_ERROR ||
        (run->end == PL_END_TARGET_EXITED && d->rota.state != ROTA_DONE))
        raise_alarm(d, run->id, run->duration_s, cause, now);
}

static void on_ended(void *context, session *s)
{
    duty *d = context;
    double now = run_clock_read().unix_s;
    const pl_run *run = session_status_now(s).run;
    if (run->id) {
        log_say(d->place->log, "%s: run %" PRId64 " ended after %s: %s", name_of(d), run->id,
                pl_duration(run->duration_s).text,
                run->end_detail ? run->end_detail : pl_end_name(run->end));
        order_report(d, run->id, now);
    }
    if (!d->superseded)
        draw_consequences(d, run, now);
    d->superseded = false;
    d->session = NULL;
    session_free(s);
}

static bool find_process(duty *d, process_search *search, pl_error *err)
{
    const duty_settings *settings = &d->entry.config.duty;
    d->pid = process_search_find(search, settings->process_name, settings->pid_file, err);
    if (d->pid && d->pid == d->spent_pid) {
        d->told = true;
        return pl_fail(err, "process %d went over its budget; waiting for another", d->pid);
    }
    return d->pid != 0;
}

static void start_run(duty *d, process_search *search, double now)
{
    pl_error err;
    d->pid = 0;
    if (d->rota.watches && !find_process(d, search, &err)) {
        note_obstacle(d, err.message, MISSING_PATIENCE_S, now);
        return;
    }
    session_settings settings = d->entry.config.session;
    settings.watch_pid = d->pid;
    rota_fit(&d->rota, &settings, now);
    session_setup setup = { .settings = &settings,
                            .command_line = d->entry.command_line,
                            .listener = { .context = d, .alert = on_alert, .ended = on_ended } };
    d->session = host_start(d->place->host, &setup, &d->entry.config.alerts, &err);
    if (!d->session) {
        note_obstacle(d, err.message, 0, now);
        rota_note_refusal(&d->rota, now);
        return;
    }
    pl_replace(&d->obstacle, NULL);
    if (d->pid)
        log_say(d->place->log, "%s: watching process %d", name_of(d), d->pid);
    else
        log_say(d->place->log, "%s: starting", name_of(d));
}

static void forget_troubles(duty *d)
{
    pl_replace(&d->obstacle, NULL);
    d->spent_pid = 0;
    d->told = false;
}

void duty_tick(duty *d, process_search *search, double now)
{
    if (d->session) {
        if (!d->superseded && rota_is_overdue(&d->rota, now))
            session_stop(d->session, PL_END_COMPLETED);
        return;
    }
    if (rota_advance(&d->rota, now))
        forget_troubles(d);
    if (!d->retired && rota_next_start(&d->rota, now) <= now)
        start_run(d, search, now);
}

static void recall(duty *d, store *history)
{
    run_summaries latest = { 0 };
    store_list_summaries(history,
                         &(summary_filter){ .name = name_of(d), .latest = 1, .series = "" },
                         &latest, &(pl_error){ 0 });
    PL_EACH (summary, latest) {
        rota_note_history(&d->rota, &summary->run);
        d->last.id = summary->headline ? summary->run.id : 0;
        d->last.status = summary->exit_status;
        d->last.ended_at = summary->run.started_at + summary->run.duration_s;
    }
    run_summaries_clear(&latest);
}

duty *duty_open(workplace *place, agenda_session *entry, store *history, double now)
{
    duty *d = PL_NEW(duty);
    *d = (duty){ .place = place, .entry = *entry, .rota = rota_new(&entry->config, now) };
    *entry = (agenda_session){ 0 };
    if (history)
        recall(d, history);
    return d;
}

static void supersede_run(duty *d)
{
    if (d->session && !d->superseded) {
        d->superseded = true;
        session_stop(d->session, PL_END_STOPPED);
    }
}

void duty_update(duty *d, agenda_session *entry, double now)
{
    bool changed = entry->fingerprint != d->entry.fingerprint;
    agenda_session_clear(&d->entry);
    d->entry = *entry;
    *entry = (agenda_session){ 0 };
    d->retired = false;
    forget_troubles(d);
    rota_resume(&d->rota);
    if (changed) {
        supersede_run(d);
        d->rota = rota_new(&d->entry.config, now);
    }
}

void duty_retire(duty *d)
{
    d->retired = true;
    supersede_run(d);
}

void duty_hurry(duty *d)
{
    if (d->session)
        session_stop(d->session, PL_END_STOPPED);
}

const session_config *duty_config(const duty *d)
{
    return &d->entry.config;
}

bool duty_is_ending_window(const duty *d, double now)
{
    return d->session ? rota_is_overdue(&d->rota, now) : d->reports > 0;
}

bool duty_is_over(const duty *d)
{
    return d->retired && !d->session && !d->reports;
}

static json_t *detail_of(const duty *d, double next_start)
{
    static const char *const reasons[] = { [ROTA_READY] = "",
                                           [ROTA_DONE] = "done; ",
                                           [ROTA_STOPPED] = "stopped; ",
                                           [ROTA_GAVE_UP] = "gave up after a failure; " };
    if (d->session || d->retired)
        return json_string(d->retired ? "ending" : "running");
    if (d->obstacle)
        return json_of_text(d->obstacle);
    return json_sprintf("%sthe next run starts at %s", reasons[d->rota.state],
                        pl_local_time(next_start).text);
}

json_t *duty_status(const duty *d, double now)
{
    bool blocked = d->obstacle || d->rota.state == ROTA_GAVE_UP;
    double next_start = d->session ? NAN : rota_next_start(&d->rota, now);
    json_t *status = json_object();
    json_put(status, "name", json_of_text(name_of(d)));
    json_put(status, "state",
             json_string(d->session ? "running"
                         : blocked  ? "blocked"
                                    : "waiting"));
    json_put(status, "detail", detail_of(d, next_start));
    json_put(status, "next_start", json_of_number(next_start));
    json_put(status, "last_run",
             d->last.id ? json_pack("{sI si so}", "id", (json_int_t)d->last.id, "exit_status",
                                    d->last.status, "ended_at", json_of_number(d->last.ended_at))
                        : json_null());
    return status;
}

void duty_free(duty *d)
{
    agenda_session_clear(&d->entry);
    free(d->obstacle);
    free(d);
}
