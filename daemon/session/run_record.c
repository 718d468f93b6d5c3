#include "daemon/session/run_record.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "daemon/git/git.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/work/thread.h"

#define NOTICEABLE_JUMP_S 2.0
/* With no planned end a rolling window is judged, so that a late leak is not diluted. */
#define ENDLESS_WINDOW_S PL_DAY_S
enum { DRY_RUN_CYCLES = 3 };

typedef struct {
    double awake_s, uptime_s, unix_s;
} clock_reading;

typedef struct {
    char *name, *executable;
    store_recorder *recorder;
} recorded_role;

struct run_record {
    const session_settings *settings;
    store_writer *writer;
    uint64_t losses_before; /* the writer's, when the session began */
    store_recorder *recorder;
    PL_LIST(recorded_role) roles; /* the first has the run's own recorder */
    pl_run run;
    clock_reading start, checked;
    double until_unix_s; /* or 0 */
    bool duration_fixed;
    pl_run committing; /* the flushing thread's, as is the next */
    pl_error storage_failure;
    work_function *committed;
    void *context;
};

static clock_reading read_clocks(void)
{
    return (clock_reading){ os_time_s(OS_CLOCK_AWAKE), os_time_s(OS_CLOCK_UPTIME),
                            os_time_s(OS_CLOCK_UNIX) };
}

run_record *run_record_open(store_writer *writer, const session_settings *settings,
                            const char *command_line)
{
    char *revision = settings->revision || settings->watched.count
                         ? pl_strdup(settings->revision)
                         : git_revision_of(settings->workload.directory);
    run_record *r = PL_NEW(run_record);
    *r = (run_record){ .settings = settings, .writer = writer, .start = read_clocks() };
    r->losses_before = store_writer_losses(writer, &(pl_error){ 0 });
    r->run = (pl_run){
        .name = pl_strdup(settings->name),
        .kind = settings->watched.count ? PL_KIND_WATCH : PL_KIND_RUN,
        .awaits_cycle = true,
        .planned_cycles =
            settings->dry_run && !settings->cycles ? DRY_RUN_CYCLES : settings->cycles,
        .command = pl_strdup(command_line),
        .directory = os_current_folder(),
        .revision = revision,
        .host = pl_strdup(os_host_name().text),
        .probe = pl_strdup(probe_mode_name(settings->probe)),
    };
    return r;
}

void run_record_free(run_record *r)
{
    PL_EACH (role, r->roles) {
        free(role->name);
        free(role->executable);
    }
    while (r->roles.count)
        store_recorder_close(r->roles.items[--r->roles.count].recorder);
    free(r->roles.items);
    pl_run_clear(&r->run);
    free(r);
}

/* Logs lie in a folder beside the database, named after their session and its start. */
static char *log_path_of(const run_record *r)
{
    static unsigned launches;
    char name[48], started[32];
    snprintf(name, sizeof name, "%s", r->run.name);
    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '-';
    strftime(started, sizeof started, "%Y%m%d-%H%M%S",
             localtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
    return pl_format("%s-logs/%s-%s-%d-%u.log", store_writer_path(r->writer), started, name,
                     uv_os_getpid(), ++launches);
}

void run_record_begin(run_record *r, const char *program)
{
    const session_settings *settings = r->settings;
    r->start = r->checked = read_clocks();
    r->run.started_at = r->start.unix_s;
    r->run.planned_s = settings->duration_s;
    if (settings->until_minute != NO_TIME_OF_DAY) {
        r->until_unix_s = next_time_of_day(settings->until_minute, r->start.unix_s);
        double until_s = r->until_unix_s - r->start.unix_s;
        r->run.planned_s = r->run.planned_s ? fmin(r->run.planned_s, until_s) : until_s;
    }
    if (!r->run.name)
        r->run.name = pl_strdup(program);
    if (!settings->watched.count && !settings->dry_run)
        r->run.log_path = log_path_of(r);
}

store_recorder *run_record_add_role(run_record *r, const char *name)
{
    pl_criteria criteria = pl_criteria_for_role(&r->settings->criteria, name);
    criteria.window_s = run_record_window_s(r);
    if (!r->recorder)
        r->run.role = pl_strdup(name);
    pl_run row = r->run;
    row.role = (char *)name;
    store_recorder *recorder = r->recorder ? store_recorder_begin_role(r->recorder, &row, &criteria)
                                           : store_recorder_begin(r->writer, &row, &criteria);
    pl_criteria_clear(&criteria);
    PL_PUSH(r->roles, (recorded_role){ pl_strdup(name), NULL, recorder });
    r->recorder = r->roles.items->recorder;
    return recorder;
}

const pl_run *run_record_now(run_record *r)
{
    if (r->recorder)
        r->run.id = store_recorder_run_id(r->recorder);
    if (r->recorder && !r->duration_fixed)
        r->run.duration_s = run_record_time_s(r);
    return &r->run;
}

store_recorder *run_record_recorder(const run_record *r)
{
    return r->recorder;
}

double run_record_time_s(const run_record *r)
{
    return os_time_s(OS_CLOCK_AWAKE) - r->start.awake_s;
}

double run_record_time_left_s(const run_record *r)
{
    double duration_s = r->settings->duration_s;
    return fmin(duration_s ? duration_s - run_record_time_s(r) : INFINITY,
                r->until_unix_s ? r->until_unix_s - os_time_s(OS_CLOCK_UNIX) : INFINITY);
}

double run_record_window_s(const run_record *r)
{
    double window_s = r->settings->criteria.window_s;
    return window_s || r->run.planned_s || r->run.planned_cycles ? window_s : ENDLESS_WINDOW_S;
}

bool run_record_check_clock(run_record *r)
{
    clock_reading before = r->checked, now = r->checked = read_clocks();
    double passed_s = now.uptime_s - before.uptime_s;
    double slept_s = passed_s - (now.awake_s - before.awake_s);
    double stepped_s = now.unix_s - before.unix_s - passed_s;
    if (slept_s > NOTICEABLE_JUMP_S)
        run_record_event(r, PL_EVENT_NOTE,
                         "The machine slept for %s, which is not counted in the run's time.",
                         pl_duration(slept_s).text);
    else if (fabs(stepped_s) > NOTICEABLE_JUMP_S)
        run_record_event(r, PL_EVENT_NOTE,
                         "The system clock was set %s by %s; the run's own time did not move.",
                         stepped_s > 0 ? "forward" : "back", pl_duration(fabs(stepped_s)).text);
    return fmax(slept_s, fabs(stepped_s)) > NOTICEABLE_JUMP_S;
}

bool run_record_has_lost_writes(const run_record *r, pl_error *cause)
{
    return store_writer_losses(r->writer, cause) != r->losses_before;
}

void run_record_event(run_record *r, pl_event_kind kind, const char *format, ...)
{
    char text[4096];
    va_list words;
    va_start(words, format);
    vsnprintf(text, sizeof text, format, words);
    va_end(words);
    if (r->recorder)
        store_record_event(r->recorder, run_record_now(r)->duration_s, kind, text);
}

void run_record_screenshot(run_record *r, const char *label, const char *picture)
{
    if (r->recorder && *picture)
        store_record_detailed_event(r->recorder,
                                    &(pl_event){ run_record_now(r)->duration_s, PL_EVENT_SCREENSHOT,
                                                 (char *)label, (char *)picture });
}

static void store_run(run_record *r)
{
    pl_run row = *run_record_now(r);
    PL_EACH (role, r->roles) {
        row.role = role->name;
        row.executable = role->executable;
        store_record_run(role->recorder, &row);
    }
}

void run_record_target_failed(run_record *r, const char *detail)
{
    r->run.target_failed = true;
    pl_replace(&r->run.end_detail, detail);
    store_run(r);
}

void run_record_ready(run_record *r, bool awaits_cycle)
{
    r->run.awaits_cycle = awaits_cycle;
    store_run(r);
}

void run_record_cycle(run_record *r, int32_t number, const char *level, double start_s)
{
    r->run.cycles = number;
    double end_s = run_record_time_s(r);
    PL_EACH (role, r->roles)
        store_record_cycle(role->recorder, number, level, start_s, end_s);
}

void run_record_executable(run_record *r, size_t role, const char *path)
{
    char **known = &r->roles.items[role].executable;
    if (!path || (*known && !strcmp(path, *known)))
        return;
    pl_replace(known, path);
    pl_replace(&r->run.executable, r->roles.items->executable);
    store_run(r);
}

void run_record_fix_duration(run_record *r)
{
    run_record_now(r);
    r->duration_fixed = true;
}

void run_record_end(run_record *r, const ending *how, const char *last_output)
{
    r->run.end = how->end;
    r->run.target_failed = how->target_failed;
    pl_replace(&r->run.end_detail, *how->detail ? how->detail : NULL);
    pl_replace(&r->run.last_output, last_output);
    store_run(r);
}

static void flush(void *context)
{
    run_record *r = context;
    store_writer_flush(r->writer, &(pl_error){ 0 });
    if (!*r->storage_failure.message && run_record_has_lost_writes(r, &r->storage_failure) &&
        r->recorder)
        store_record_failure(r->recorder, &r->committing, &r->storage_failure);
}

static void on_flushed(void *context)
{
    run_record *r = context;
    pl_run_clear(&r->committing);
    if (*r->storage_failure.message) {
        r->run.end = PL_END_ERROR;
        pl_replace(&r->run.end_detail, r->storage_failure.message);
    }
    r->committed(r->context);
}

void run_record_commit(run_record *r, uv_loop_t *loop, work_function *done, void *context)
{
    r->committing = pl_run_copy(run_record_now(r));
    r->committed = done;
    r->context = context;
    run_in_thread(loop, flush, on_flushed, r);
}

double next_time_of_day(int minute_of_day, double after_unix_s)
{
    struct tm today;
    localtime_r(&(time_t){ (time_t)after_unix_s }, &today);
    for (int day = today.tm_mday;; day++) {
        double moment = (double)mktime(&(struct tm){ .tm_year = today.tm_year,
                                                     .tm_mon = today.tm_mon,
                                                     .tm_mday = day,
                                                     .tm_hour = minute_of_day / 60,
                                                     .tm_min = minute_of_day % 60,
                                                     .tm_isdst = -1 });
        if (moment > after_unix_s)
            return moment;
    }
}
