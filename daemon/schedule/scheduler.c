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
    agenda agenda; /* its sessions have gone to the duties */
    char *reload_failure;

    uv_loop_t loop;
    uv_timer_t tick, watchdog;
    uv_signal_t signals[PL_COUNT(signal_numbers)];
    notifier notifier;
    store_writer *writer;
    store *store; /* for quick reads on the loop */
    workplace place;
    PL_LIST(duty *) duties;
    chores *chores;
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
    PL_EACH (d, s->duties)
        json_array_append_new(json_object_get(status, "sessions"), duty_status(*d, wall_clock()));
    json_put(status, "reload_failure", json_of_text(s->reload_failure));
}

static void serve_receivers(scheduler *s)
{
    PL_LIST(const alert_settings *) all = { 0 };
    PL_PUSH(all, &s->agenda.defaults.alerts);
    PL_EACH (d, s->duties)
        PL_PUSH(all, &duty_config(*d)->alerts);
    courier_serve(host_courier(s->place.host), all.items, all.count);
    free(all.items);
}

static agenda_session *find_entry(const agenda *a, const char *name)
{
    PL_EACH (entry, a->sessions)
        if (entry->config.session.name && !strcmp(entry->config.session.name, name))
            return entry;
    return NULL;
}

static void assign_duties(scheduler *s)
{
    double now = wall_clock();
    PL_EACH (d, s->duties) {
        agenda_session *entry = find_entry(&s->agenda, duty_config(*d)->session.name);
        if (entry)
            duty_update(*d, entry, now);
        else
            duty_retire(*d);
    }
    PL_EACH (entry, s->agenda.sessions)
        if (entry->config.session.name)
            PL_PUSH(s->duties, duty_open(&s->place, entry, s->store, now));
    log_say(s->place.log, "%zu session%s from %s", s->agenda.sessions.count,
            s->agenda.sessions.count == 1 ? "" : "s", s->config_path);
    PL_CLEAR(s->agenda.sessions);
    serve_receivers(s);
}

static void close_down(scheduler *s)
{
    s->closed = true;
    uv_timer_stop(&s->tick);
    host_close(s->place.host, s->stop_requests > 1 ? 0 : s->agenda.process.host.alert_wait_s);
}

static void on_tick(uv_timer_t *tick)
{
    scheduler *s = tick->data;
    double now = wall_clock();
    process_search search = { .proc_path = "/proc" };
    bool runs_are_ending = false;
    size_t kept = 0;
    PL_EACH (d, s->duties) {
        if (duty_is_over(*d)) {
            duty_free(*d);
            continue;
        }
        duty_tick(*d, &search, now);
        runs_are_ending |= duty_is_ending_window(*d, now);
        s->duties.items[kept++] = *d;
    }
    s->duties.count = kept;
    process_search_clear(&search);
    chores_tick(s->chores, runs_are_ending, now);
    if (s->stop_requests && !kept && errands_are_done(&s->place.errands))
        close_down(s);
}

static bool keeps_database(const scheduler *s, const agenda *fresh, pl_error *err)
{
    char *path = realpath(settings_db_path(&fresh->process.output), NULL);
    bool same = path && !strcmp(path, s->place.db_path);
    free(path);
    return same || pl_fail(err, "%s: another \"db\" needs a restart", s->config_path);
}

static void reload(scheduler *s)
{
    notify(&s->notifier, "RELOADING=1");
    tzset();
    agenda fresh;
    pl_error err;
    bool ok = agenda_load(s->config_path, s->db_flag, &fresh, &err) &&
              keeps_database(s, &fresh, &err) &&
              host_serve_web(s->place.host, &fresh.process.host.web, &err);
    agenda_clear(ok ? &s->agenda : &fresh);
    pl_replace(&s->reload_failure, ok ? NULL : err.message);
    if (ok) {
        s->agenda = fresh;
        assign_duties(s);
        chores_note_reload(s->chores, wall_clock());
        uv_timer_start(&s->tick, on_tick, 0, TICK_MS);
    } else {
        log_say(s->place.log, "keeping the old settings: %s", err.message);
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
        log_say(s->place.log, "stopping; a second signal hurries");
        notify(&s->notifier, "STOPPING=1");
    }
    chores_stop(s->chores);
    PL_EACH (d, s->duties)
        (first ? duty_retire : duty_hurry)(*d);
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
    s->place = (workplace){ .db_path = store_path(s->store), .log = { write_log, NULL } };
    errands_init(&s->place.errands, &s->loop);
    s->place.host = host_open(&(host_setup){ &s->loop, s->writer, s->place.log, describe, s });
    s->chores = chores_open(&s->place, &s->agenda, s->store, wall_clock());
    bool started = host_serve_web(s->place.host, &s->agenda.process.host.web, err);
    if (started) {
        assign_duties(s);
        uv_timer_start(&s->tick, on_tick, 0, TICK_MS);
        notify(&s->notifier, "READY=1");
    } else {
        close_down(s);
    }
    uv_run(&s->loop, UV_RUN_DEFAULT);
    close_handles(s);
    uv_run(&s->loop, UV_RUN_DEFAULT);
    uv_loop_close(&s->loop);
    chores_free(s->chores);
    host_free(s->place.host);
    return started;
}

static bool open_database(scheduler *s, pl_error *err)
{
    const char *path = settings_db_path(&s->agenda.process.output);
    s->writer = store_writer_open(path, err);
    s->store = s->writer ? store_open(path, STORE_READ, err) : NULL;
    return s->store && store_claim_for_daemon(s->store, err);
}

bool scheduler_run(const char *config_path, const char *db, pl_error *err)
{
    scheduler s = { .config_path = config_path,
                    .db_flag = db,
                    .notifier = notifier_from_environment() };
    bool ok =
        agenda_load(config_path, db, &s.agenda, err) && open_database(&s, err) && run_loop(&s, err);
    store_writer_close(s.writer);
    store_close(s.store);
    agenda_clear(&s.agenda);
    free(s.duties.items);
    free(s.reload_failure);
    return ok;
}
