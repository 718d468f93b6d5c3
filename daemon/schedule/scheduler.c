#include "daemon/schedule/scheduler.h"

#include <string.h>
#include <time.h>

#include "daemon/schedule/maintenance.h"
#include "daemon/schedule/scheduled_job.h"
#include "store/base/loop.h"
#include "store/base/os/files.h"
#include "store/base/os/service_manager.h"
#include "store/base/os/system.h"
#include "store/sqlite/housekeeping.h"

/* The wall clock is looked at afresh each time, so a suspend or a step needs no care. */
enum { TICK_MS = 1000, STOPPING_TICK_MS = 50 };

typedef struct {
    const char *config_path, *db_flag;
    daemon_config config; /* its sessions have gone to the jobs */
    char *reload_failure;

    uv_loop_t loop;
    uv_timer_t tick;
    store_writer *writer;
    store *store; /* for quick reads on the loop */
    daemon_context shared;
    PL_LIST(scheduled_job *) jobs;
    maintenance *maintenance;
    int stop_requests;
    bool closed;
    bool starts_over; /* with a new database, once the runs have ended */
} scheduler;

static void write_log(void *context, const char *line)
{
    (void)context;
    char timestamp[32] = "";
    struct tm parts;
    if (!getenv("JOURNAL_STREAM")) /* the journal keeps the time itself */
        strftime(timestamp, sizeof timestamp, "%Y-%m-%d %H:%M:%S ",
                 localtime_r(&(time_t){ (time_t)os_time_s(OS_CLOCK_UNIX) }, &parts));
    log_write(timestamp, line);
}

static void describe(void *context, service_status *status)
{
    scheduler *s = context;
    PL_EACH (job, s->jobs)
        PL_PUSH(status->jobs, job_status_now(*job, os_time_s(OS_CLOCK_UNIX)));
    status->reload_failure = pl_strdup(s->reload_failure);
}

static void serve_receivers(scheduler *s)
{
    PL_LIST(const alert_settings *) all = { 0 };
    PL_PUSH(all, &s->config.defaults.alerts);
    PL_EACH (job, s->jobs)
        PL_PUSH(all, &job_session_config(*job)->alerts);
    dispatcher_set_receivers(service_dispatcher(s->shared.service), all.items, all.count);
    free(all.items);
}

static job_config *find_entry(const daemon_config *a, const char *name)
{
    PL_EACH (entry, a->sessions)
        if (entry->config.session.name && !strcmp(entry->config.session.name, name))
            return entry;
    return NULL;
}

static void update_jobs(scheduler *s)
{
    double now = os_time_s(OS_CLOCK_UNIX);
    PL_EACH (job, s->jobs) {
        job_config *entry = find_entry(&s->config, job_session_config(*job)->session.name);
        if (entry)
            job_update(*job, entry, now);
        else
            job_retire(*job);
    }
    PL_EACH (entry, s->config.sessions)
        if (entry->config.session.name)
            PL_PUSH(s->jobs, job_open(&s->shared, entry, s->store, now));
    log_printf(s->shared.log, "%zu session%s from %s", s->config.sessions.count,
               s->config.sessions.count == 1 ? "" : "s", s->config_path);
    PL_CLEAR(s->config.sessions);
    serve_receivers(s);
}

static void close_down(scheduler *s)
{
    s->closed = true;
    uv_timer_stop(&s->tick);
    service_close(s->shared.service,
                  s->stop_requests > 1 ? 0 : s->config.process.service.alert_wait_s);
}

static void end_runs(scheduler *s);

static void on_tick(uv_timer_t *tick)
{
    scheduler *s = tick->data;
    pl_error lost;
    if (!s->stop_requests && !store_check_in_place(s->store, &lost)) {
        log_printf(s->shared.log, "%s; starting over", lost.message);
        s->starts_over = true;
        end_runs(s);
    }
    double now = os_time_s(OS_CLOCK_UNIX);
    process_search search = { 0 };
    bool runs_are_ending = false;
    size_t kept = 0;
    PL_EACH (job, s->jobs) {
        if (job_is_over(*job)) {
            job_free(*job);
            continue;
        }
        job_tick(*job, &search, now);
        runs_are_ending |= job_is_ending_window(*job, now);
        s->jobs.items[kept++] = *job;
    }
    s->jobs.count = kept;
    process_search_clear(&search);
    maintenance_tick(s->maintenance, runs_are_ending, now);
    if (s->stop_requests && !kept && !work_queue_length(service_work_queue(s->shared.service)))
        close_down(s);
}

static bool keeps_database(const scheduler *s, const daemon_config *fresh, pl_error *err)
{
    PL_AUTO char *path = os_real_path(settings_db_path(&fresh->process.output));
    bool same = path && !strcmp(path, s->shared.db_path);
    return same || pl_fail(err, "%s: another \"db\" needs a restart", s->config_path);
}

static void reload(void *context)
{
    scheduler *s = context;
    if (s->stop_requests)
        return;
    service_manager_report(DAEMON_RELOADING);
    tzset();
    daemon_config fresh;
    pl_error err;
    bool ok = daemon_config_load(s->config_path, s->db_flag, &fresh, &err) &&
              keeps_database(s, &fresh, &err) &&
              service_serve_web(s->shared.service, &fresh.process.service.web, &err);
    daemon_config_clear(ok ? &s->config : &fresh);
    pl_replace(&s->reload_failure, ok ? NULL : err.message);
    if (ok) {
        s->config = fresh;
        update_jobs(s);
        maintenance_note_reload(s->maintenance, os_time_s(OS_CLOCK_UNIX));
        uv_timer_start(&s->tick, on_tick, 0, TICK_MS);
    } else {
        log_printf(s->shared.log, "keeping the old settings: %s", err.message);
    }
    service_manager_report(ok ? DAEMON_READY : DAEMON_RELOAD_REFUSED);
}

static void end_runs(scheduler *s)
{
    bool first = !s->stop_requests++;
    if (s->closed) {
        close_down(s);
        return;
    }
    maintenance_stop(s->maintenance);
    PL_EACH (job, s->jobs)
        (first ? job_retire : job_force_stop)(*job);
    uv_timer_start(&s->tick, on_tick, 0, STOPPING_TICK_MS);
}

static void stop(void *context)
{
    scheduler *s = context;
    if (!s->stop_requests || s->starts_over) {
        log_printf(s->shared.log, "stopping; signal again to force");
        service_manager_report(DAEMON_STOPPING);
    }
    s->starts_over = false;
    end_runs(s);
}

static bool run_loop(scheduler *s, pl_error *err)
{
    uv_loop_init(&s->loop);
    uv_timer_init(&s->loop, &s->tick);
    s->tick.data = s;
    service_manager *manager =
        service_manager_open(&s->loop, (service_manager_listener){ s, stop, reload });
    s->shared = (daemon_context){ .db_path = store_path(s->store), .log = { write_log, NULL } };
    s->shared.service =
        service_open(&(service_setup){ &s->loop, s->writer, s->shared.log, describe, s });
    s->maintenance = maintenance_open(&s->shared, &s->config, s->store, os_time_s(OS_CLOCK_UNIX));
    bool started = service_serve_web(s->shared.service, &s->config.process.service.web, err);
    if (started) {
        update_jobs(s);
        uv_timer_start(&s->tick, on_tick, 0, TICK_MS);
        service_manager_report(DAEMON_READY);
    } else {
        close_down(s);
    }
    uv_run(&s->loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&s->tick, NULL);
    service_manager_close(manager);
    loop_finish(&s->loop);
    maintenance_free(s->maintenance);
    service_free(s->shared.service);
    return started;
}

static bool open_database(scheduler *s, pl_error *err)
{
    const char *path = settings_db_path(&s->config.process.output);
    s->writer = store_writer_open(path, err);
    s->store = s->writer ? store_open(path, STORE_READ, err) : NULL;
    return s->store && store_claim_for_daemon(s->store, err);
}

static scheduler_outcome run_on_database(scheduler *s, pl_error *err)
{
    if (!daemon_config_load(s->config_path, s->db_flag, &s->config, err))
        return SCHEDULER_BAD_CONFIG;
    return open_database(s, err) && run_loop(s, err) ? SCHEDULER_STOPPED : SCHEDULER_FAILED;
}

scheduler_outcome scheduler_run(const char *config_path, const char *db, pl_error *err)
{
    for (;;) {
        scheduler s = { .config_path = config_path, .db_flag = db };
        scheduler_outcome outcome = run_on_database(&s, err);
        store_writer_close(s.writer);
        store_close(s.store);
        daemon_config_clear(&s.config);
        free(s.jobs.items);
        free(s.reload_failure);
        if (!s.starts_over)
            return outcome;
    }
}
