#include "daemon/schedule/scheduler.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#include "daemon/sampling/run_clock.h"
#include "daemon/schedule/maintenance.h"
#include "daemon/schedule/notify.h"
#include "daemon/schedule/scheduled_job.h"
#include "report/render/formats/json_values.h"
#include "store/sqlite/housekeeping.h"

/* The wall clock is looked at afresh each time, so a suspend or a step needs no care. */
enum { TICK_MS = 1000, STOPPING_TICK_MS = 50 };

static const int signal_numbers[] = { SIGINT, SIGTERM, SIGHUP };

typedef struct {
    const char *config_path, *db_flag;
    daemon_config config; /* its sessions have gone to the jobs */
    char *reload_failure;

    uv_loop_t loop;
    uv_timer_t tick, watchdog;
    uv_signal_t signals[PL_COUNT(signal_numbers)];
    notifier notifier;
    store_writer *writer;
    store *store; /* for quick reads on the loop */
    daemon_context shared;
    PL_LIST(scheduled_job *) jobs;
    maintenance *maintenance;
    int stop_requests;
    bool closed;
} scheduler;

static double wall_clock(void)
{
    return run_clock_read().unix_s;
}

static void write_log(void *context, const char *line)
{
    (void)context;
    char stamp[32] = "";
    struct tm parts;
    if (!getenv("JOURNAL_STREAM")) /* the journal keeps the time itself */
        strftime(stamp, sizeof stamp, "%F %T ", localtime_r(&(time_t){ time(NULL) }, &parts));
    log_write(stamp, line);
}

static void describe(void *context, json_t *status)
{
    scheduler *s = context;
    PL_EACH (job, s->jobs)
        json_array_append_new(json_object_get(status, "sessions"), job_status(*job, wall_clock()));
    json_put(status, "reload_failure", json_of_text(s->reload_failure));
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
    double now = wall_clock();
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
    log_say(s->shared.log, "%zu session%s from %s", s->config.sessions.count,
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

static void on_tick(uv_timer_t *tick)
{
    scheduler *s = tick->data;
    double now = wall_clock();
    process_search search = { .proc_path = "/proc" };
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
    if (s->stop_requests && !kept && errands_are_done(&s->shared.errands))
        close_down(s);
}

static bool keeps_database(const scheduler *s, const daemon_config *fresh, pl_error *err)
{
    char *path = realpath(settings_db_path(&fresh->process.output), NULL);
    bool same = path && !strcmp(path, s->shared.db_path);
    free(path);
    return same || pl_fail(err, "%s: another \"db\" needs a restart", s->config_path);
}

static void reload(scheduler *s)
{
    notify(&s->notifier, "RELOADING=1");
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
        maintenance_note_reload(s->maintenance, wall_clock());
        uv_timer_start(&s->tick, on_tick, 0, TICK_MS);
    } else {
        log_say(s->shared.log, "keeping the old settings: %s", err.message);
    }
    notify(&s->notifier, ok ? "READY=1\nSTATUS=" : "READY=1\nSTATUS=The last reload was refused");
}

static void stop(scheduler *s)
{
    bool first = !s->stop_requests++;
    if (s->closed) {
        close_down(s);
        return;
    }
    if (first) {
        log_say(s->shared.log, "stopping; a second signal hurries");
        notify(&s->notifier, "STOPPING=1");
    }
    maintenance_stop(s->maintenance);
    PL_EACH (job, s->jobs)
        (first ? job_retire : job_force_stop)(*job);
    uv_timer_start(&s->tick, on_tick, 0, STOPPING_TICK_MS);
}

static void on_signal(uv_signal_t *handle, int number)
{
    scheduler *s = handle->data;
    if (number != SIGHUP)
        stop(s);
    else if (!s->stop_requests)
        reload(s);
}

static void on_watchdog(uv_timer_t *watchdog)
{
    notify(&((scheduler *)watchdog->data)->notifier, "WATCHDOG=1");
}

/* Only the tick keeps the loop alive; the rest serve for as long as anything else does. */
static void open_handles(scheduler *s)
{
    uv_timer_init(&s->loop, &s->tick);
    uv_timer_init(&s->loop, &s->watchdog);
    s->tick.data = s->watchdog.data = s;
    uv_unref((uv_handle_t *)&s->watchdog);
    if (s->notifier.watchdog_ms)
        uv_timer_start(&s->watchdog, on_watchdog, 0, s->notifier.watchdog_ms);
    for (size_t i = 0; i < PL_COUNT(signal_numbers); i++) {
        uv_signal_init(&s->loop, &s->signals[i]);
        s->signals[i].data = s;
        uv_signal_start(&s->signals[i], on_signal, signal_numbers[i]);
        uv_unref((uv_handle_t *)&s->signals[i]);
    }
}

static void close_handles(scheduler *s)
{
    uv_close((uv_handle_t *)&s->tick, NULL);
    uv_close((uv_handle_t *)&s->watchdog, NULL);
    for (size_t i = 0; i < PL_COUNT(signal_numbers); i++)
        uv_close((uv_handle_t *)&s->signals[i], NULL);
}

static bool run_loop(scheduler *s, pl_error *err)
{
    uv_loop_init(&s->loop);
    open_handles(s);
    s->shared = (daemon_context){ .db_path = store_path(s->store), .log = { write_log, NULL } };
    errands_init(&s->shared.errands, &s->loop);
    s->shared.service =
        service_open(&(service_setup){ &s->loop, s->writer, s->shared.log, describe, s });
    s->maintenance = maintenance_open(&s->shared, &s->config, s->store, wall_clock());
    bool started = service_serve_web(s->shared.service, &s->config.process.service.web, err);
    if (started) {
        update_jobs(s);
        uv_timer_start(&s->tick, on_tick, 0, TICK_MS);
        notify(&s->notifier, "READY=1");
    } else {
        close_down(s);
    }
    uv_run(&s->loop, UV_RUN_DEFAULT);
    close_handles(s);
    uv_run(&s->loop, UV_RUN_DEFAULT);
    uv_loop_close(&s->loop);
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

bool scheduler_run(const char *config_path, const char *db, pl_error *err)
{
    scheduler s = { .config_path = config_path,
                    .db_flag = db,
                    .notifier = notifier_from_environment() };
    bool ok = daemon_config_load(config_path, db, &s.config, err) && open_database(&s, err) &&
              run_loop(&s, err);
    store_writer_close(s.writer);
    store_close(s.store);
    daemon_config_clear(&s.config);
    free(s.jobs.items);
    free(s.reload_failure);
    return ok;
}
