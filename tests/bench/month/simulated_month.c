/* Lives through a daemon's month on an injected clock: its schedule, recorder, alert rule, reports
 * and retention, with simulated readings at 1 Hz. Prints the database's size each day.
 * usage: simulated_month DATABASE */
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "daemon/schedule/retention.h"
#include "daemon/schedule/start_policy.h"
#include "daemon/service/output.h"
#include "report/alerting/alerting.h"
#include "report/render/report.h"
#include "store/sqlite/recorder.h"

/* run.py expects these. */
enum { DAYS = 30, THIN_DAYS = 3, DROP_DAYS = 14 };
enum { FIRST_LEAKING_NIGHT = 18, FIRST_FIXED_NIGHT = 23, LOBBY_LEAKS_FROM_DAY = 20 };
enum { CYCLE_S = 30 };

typedef struct {
    const char *name;
    double (*bytes)(double time_s, int day);
    start_policy policy;
    pl_run run;
    pl_criteria criteria;
    store_recorder *recorder; /* NULL between runs */
    alerting *rule;
    int began_on_day;
} soak;

static store_writer *writer;
static pl_error err;

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "simulated_month: %s\n", err.message);
    exit(PL_EXIT_ERROR);
}

/* A cache that fills, levels of unequal size, and for some nights a leak at each load. */
static double arena_bytes(double time_s, int night)
{
    bool leaks = night >= FIRST_LEAKING_NIGHT && night < FIRST_FIXED_NIGHT;
    double loads = ceil(time_s / CYCLE_S);
    return (300 + 180 * fmin(1, sqrt(time_s / PL_HOUR_S)) + 9 * fmod(loads, 4) + drand48()) *
               PL_MIB +
           (leaks ? 20 * 1024 * loads : 0);
}

/* Load that follows the time of day, and a leak that starts in the third week. */
static double lobby_bytes(double time_s, int day)
{
    (void)day;
    double leaking_h = fmax(0, time_s - LOBBY_LEAKS_FROM_DAY * PL_DAY_S) / PL_HOUR_S;
    return (900 + 40 * sin(2 * M_PI * time_s / PL_DAY_S) + 4 * drand48() + 10 * leaking_h) * PL_MIB;
}

static void begin(soak *s, double now, int day)
{
    session_settings fitted = { 0 };
    start_policy_limit_run(&s->policy, &fitted, now);
    s->run = (pl_run){ .name = pl_strdup(s->name),
                       .kind = fitted.duration_s ? PL_KIND_RUN : PL_KIND_WATCH,
                       .started_at = now,
                       .planned_s = fitted.duration_s };
    s->criteria = pl_criteria_default();
    s->criteria.window_s = fitted.duration_s ? 0 : PL_DAY_S;
    s->recorder = store_recorder_begin(writer, &s->run, &s->criteria);
    s->rule = alerting_new(false);
    s->began_on_day = day;
}

static store *load(const soak *s, pl_recording *recording)
{
    store_record_run(s->recorder, &s->run);
    require(store_writer_flush(writer, &err));
    store *db = store_open(store_writer_path(writer), STORE_UPDATE, &err);
    require(db &&
            store_load(db, store_recorder_run_id(s->recorder),
                       &(store_load_options){ .window_s = s->criteria.window_s }, recording, &err));
    return db;
}

static void look(soak *s)
{
    pl_recording recording = { 0 };
    findings found;
    pl_alerts alerts = { 0 };
    store *db = load(s, &recording);
    require(findings_build(&recording, &(findings_options){ .deciding_only = true }, &found, &err));
    alerting_evaluate(s->rule, &found, &alerts);
    PL_EACH (alert, alerts)
        store_record_alert(s->recorder, alert);
    pl_alerts_clear(&alerts);
    findings_clear(&found);
    pl_recording_clear(&recording);
    store_close(db);
}

static void end(soak *s, double now)
{
    s->run.end = PL_END_COMPLETED;
    look(s);
    pl_recording recording = { 0 };
    run_report report;
    store *db = load(s, &recording);
    require(report_build(&recording, db, &report, &err));
    output_keep_summaries(db, &report);
    free(report_render(&report, (report_style){ .format = FORMAT_HTML }));
    report_clear(&report);
    pl_recording_clear(&recording);
    store_close(db);

    start_policy_note_end(&s->policy, &s->run, now);
    store_recorder_close(s->recorder);
    s->recorder = NULL;
    alerting_free(s->rule);
    pl_criteria_clear(&s->criteria);
    pl_run_clear(&s->run);
}

static void read_memory(soak *s)
{
    double time_s = s->run.duration_s, bytes = round(s->bytes(time_s, s->began_on_day));
    pl_measure taken[] = { { "process/private", PL_UNIT_BYTES, true, false, bytes },
                           { "process/rss", PL_UNIT_BYTES, false, false, bytes + 40 * PL_MIB },
                           { "process/fds", PL_UNIT_COUNT, true, true, 40 + lrand48() % 5 },
                           { "process/threads", PL_UNIT_COUNT, true, true, 12 } };
    int32_t cycle = s->run.planned_s ? (int32_t)ceil(time_s / CYCLE_S) : PL_NO_CYCLE;
    bool ends_cycle = s->run.planned_s && !fmod(time_s, CYCLE_S);
    store_record_reading(s->recorder, time_s, cycle, ends_cycle,
                         &(pl_measures){ .items = taken, .count = PL_COUNT(taken) });
    if (ends_cycle)
        store_record_cycle(s->recorder, (int32_t)++s->run.cycles, NULL, time_s - CYCLE_S, time_s);
}

static void tick(soak *s, double now, int day)
{
    if (!s->recorder) {
        start_policy_advance(&s->policy, now);
        if (start_policy_next_start(&s->policy, now) <= now)
            begin(s, now, day);
        return;
    }
    s->run.duration_s = now - s->run.started_at;
    read_memory(s);
    if (start_policy_is_overdue(&s->policy, now))
        end(s, now);
    else if (s->run.duration_s >= alerting_next_evaluation_s(s->rule, &s->run))
        look(s);
}

static void retain(double now)
{
    const maintenance_settings settings = { .thin_after_s = THIN_DAYS * PL_DAY_S,
                                            .drop_after_s = DROP_DAYS * PL_DAY_S };
    require(store_writer_flush(writer, &err)); /* at this speed it would never let go of the file */
    store *db = store_open(store_writer_path(writer), STORE_UPDATE, &err);
    int64_t run_id = 0;
    do
        require(db && retention_step(db, &settings, now, &run_id, &err));
    while (run_id);
    store_close(db);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return PL_EXIT_ERROR;
    require((writer = store_writer_open(argv[1], &err)) != NULL);
    /* From noon to noon in UTC, which run.py sets, and all in the past. */
    double began_at = (floor((double)time(NULL) / PL_DAY_S) - DAYS - 0.5) * PL_DAY_S;
    session_config config = session_config_default();
    soak lobby = { "lobby", lobby_bytes, .policy = start_policy_new(&config, began_at) };
    config.job.start_minute = 22 * 60;
    config.session.until_minute = 7 * 60 + 30;
    soak arena = { "arena", arena_bytes, .policy = start_policy_new(&config, began_at) };
    session_config_clear(&config);

    for (int day = 0; day < DAYS; day++) {
        for (int second = 0; second < PL_DAY_S; second++) {
            double now = began_at + day * PL_DAY_S + second;
            tick(&lobby, now, day);
            tick(&arena, now, day);
            if (!fmod(second, PL_HOUR_S))
                retain(now);
        }
        struct stat file;
        printf("%lld\n", stat(argv[1], &file) ? 0 : (long long)file.st_size);
    }
    end(&lobby, began_at + DAYS * PL_DAY_S);
    store_writer_close(writer);
    return 0;
}
