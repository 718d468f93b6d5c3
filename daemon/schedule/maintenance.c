#include "daemon/schedule/maintenance.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "daemon/schedule/calendar.h"
#include "daemon/schedule/retention.h"
#include "daemon/service/output.h"
#include "store/sqlite/housekeeping.h"

#define DIGEST_GRACE_S 600.0
#define DIGEST_REACH_S (7 * PL_DAY_S) /* after a long pause, it goes back no further */
#define RETENTION_PERIOD_S PL_HOUR_S

struct maintenance {
    daemon_context *shared;
    const daemon_config *config;
    double digested_at; /* 0: never */
    double digest_due_at, retention_at;
    bool retaining, stopped;
};

/* With its own copy of the settings, which a reload may replace meanwhile. */
typedef struct {
    maintenance *maintenance;
    const char *db_path;
    maintenance_settings settings;
    double now;
    pl_error failure;
    bool ok;

    double since; /* of a digest, as are these */
    char *subject, *text, *path;
    int64_t run_id; /* how far retention has come */
} maintenance_task;

static maintenance_task *new_task(maintenance *m, double now)
{
    maintenance_task *made = PL_NEW(maintenance_task);
    *made = (maintenance_task){ .maintenance = m,
                                .db_path = m->shared->db_path,
                                .settings = m->config->process.maintenance,
                                .now = now };
    const char *folder = made->settings.digest_folder;
    made->settings.digest_folder =
        folder ? pl_strdup(folder) : pl_format("%s-digests", made->db_path);
    return made;
}

static void free_task(maintenance_task *task)
{
    maintenance_settings_clear(&task->settings);
    free(task->subject);
    free(task->text);
    free(task->path);
    free(task);
}

static void remove_old_digests(const char *path, double before)
{
    PL_AUTO_OF(pl_strings) names = { 0 };
    os_list_folder(path, &names);
    PL_EACH (name, names) {
        size_t length = 0;
        sscanf(*name, "digest-%*4[0-9]-%*2[0-9]-%*2[0-9].html%zn", &length);
        PL_AUTO char *file = pl_format("%s/%s", path, *name);
        os_file_info info;
        if (length == strlen(*name) && os_describe(file, &info) && info.modified_at < before)
            remove(file);
    }
}

static bool write_digest_page(maintenance_task *task, const digest_view *runs)
{
    const char *folder = task->settings.digest_folder;
    if (!os_make_folder(folder, OS_PRIVATE))
        return pl_fail_errno(&task->failure, errno, "create %s", folder);
    if (task->settings.drop_after_s)
        remove_old_digests(folder, task->now - task->settings.drop_after_s);
    task->path = pl_format("%s/digest-%.10s.html", folder, pl_local_time(task->now).text);
    PL_AUTO char *page = digest_render(runs, (report_style){ .format = FORMAT_HTML });
    /* The folder decides who may read it. */
    bool ok = output_write_file(task->path, page, strlen(page), OS_SHARED, &task->failure);
    return ok;
}

static void make_digest(void *context)
{
    maintenance_task *task = context;
    digest runs = { 0 };
    store *s = store_open(task->db_path, STORE_UPDATE, &task->failure);
    if (s && digest_load(s, &(summary_filter){ .active_since = task->since }, DIGEST_SESSIONS,
                         &runs, &task->failure)) {
        const digest_view view = { &runs, output_linker(store_path(s)) };
        task->subject = digest_subject(&runs);
        task->text = digest_render(&view, (report_style){ .format = FORMAT_TEXT });
        task->ok = write_digest_page(task, &view);
        task->ok &= store_note_digest(s, task->now, &task->failure);
    }
    digest_clear(&runs);
    store_close(s);
}

/* A missing digest would pass for a quiet night, so a failure is sent too. */
static void send_digest(void *context)
{
    maintenance_task *task = context;
    maintenance *m = task->maintenance;
    if (task->ok)
        log_printf(m->shared->log, "digest: %s. Written to %s", task->subject, task->path);
    else
        log_printf(m->shared->log, "digest: %s", task->failure.message);
    if (task->text)
        m->digested_at = task->now;
    dispatcher_send(service_dispatcher(m->shared->service), &m->config->defaults.alerts,
                    task->text ? message_of_digest(task->subject, task->text, task->now)
                               : message_of_digest("it failed", task->failure.message, task->now));
    free_task(task);
}

static void retain(void *context)
{
    maintenance_task *task = context;
    store *s = store_open(task->db_path, STORE_UPDATE, &task->failure);
    if (!s)
        task->run_id = 0;
    task->ok = s && retention_step(s, &task->settings, task->now, &task->run_id, &task->failure);
    store_close(s);
}

static void on_retained(void *context)
{
    maintenance_task *task = context;
    maintenance *m = task->maintenance;
    if (!task->ok)
        log_printf(m->shared->log, "retention: %s", task->failure.message);
    m->retaining = task->run_id && !m->stopped;
    if (m->retaining)
        work_queue_push(service_work_queue(m->shared->service), retain, on_retained, task);
    else
        free_task(task);
}

static double digest_time_after(const maintenance *m, double moment)
{
    calendar daily = { .start_minute = m->config->process.maintenance.digest_minute,
                       .until_minute = NO_TIME_OF_DAY };
    return daily.start_minute == NO_TIME_OF_DAY ? INFINITY
                                                : calendar_window(&daily, moment).closes_at;
}

maintenance *maintenance_open(daemon_context *shared, const daemon_config *current, store *history,
                              double now)
{
    maintenance *m = PL_NEW(maintenance);
    *m = (maintenance){ .shared = shared, .config = current };
    store_load_digest_time(history, &m->digested_at, &(pl_error){ 0 });
    /* One that was missed while no daemon ran is due at once. */
    m->digest_due_at = digest_time_after(m, m->digested_at ? fmin(m->digested_at, now) : now);
    return m;
}

void maintenance_note_reload(maintenance *m, double now)
{
    if (m->digest_due_at > now)
        m->digest_due_at = digest_time_after(m, now);
    m->retention_at = 0;
}

void maintenance_tick(maintenance *m, bool runs_are_ending, double now)
{
    if (m->stopped)
        return;
    if (m->digest_due_at > now + 2 * PL_DAY_S) /* the clock may have been set back */
        m->digest_due_at = digest_time_after(m, now);
    if (now >= m->digest_due_at + (runs_are_ending ? DIGEST_GRACE_S : 0)) {
        maintenance_task *task = new_task(m, now);
        bool follows_one = m->digested_at && m->digested_at < now;
        task->since = follows_one ? fmax(m->digested_at, now - DIGEST_REACH_S) : now - PL_DAY_S;
        m->digest_due_at = digest_time_after(m, now);
        work_queue_push(service_work_queue(m->shared->service), make_digest, send_digest, task);
    }
    if (!m->retaining && fabs(now - m->retention_at) >= RETENTION_PERIOD_S) {
        m->retaining = true;
        m->retention_at = now;
        work_queue_push(service_work_queue(m->shared->service), retain, on_retained,
                        new_task(m, now));
    }
}

void maintenance_stop(maintenance *m)
{
    m->stopped = true;
}

void maintenance_free(maintenance *m)
{
    free(m);
}
