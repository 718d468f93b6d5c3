#include "daemon/schedule/maintenance.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/output.h"
#include "daemon/schedule/calendar.h"
#include "daemon/schedule/retention.h"
#include "report/render/digest.h"
#include "store/sqlite/housekeeping.h"

#define DIGEST_PATIENCE_S 600.0
#define DIGEST_REACH_S (7 * PL_DAY_S) /* after a long pause, it goes back no further */
#define RETENTION_PERIOD_S PL_HOUR_S

struct chores {
    workplace *place;
    const agenda *agenda;
    double digested_at; /* 0: never */
    double digest_due_at, retention_at;
    bool retaining, stopped;
};

/* With its own copy of the settings, which a reload may replace meanwhile. */
typedef struct {
    errand errand;
    chores *chores;
    const char *db_path;
    chore_settings settings;
    double now;
    pl_error failure;
    bool ok;

    double since; /* of a digest, as are these */
    char *subject, *text, *path;
    int64_t run_id; /* how far retention has come */
} chore;

static chore *new_chore(chores *c, errand how, double now)
{
    chore *made = PL_NEW(chore);
    *made = (chore){ .errand = how,
                     .chores = c,
                     .db_path = c->place->db_path,
                     .settings = c->agenda->process.chores,
                     .now = now };
    const char *folder = made->settings.digest_folder;
    made->settings.digest_folder =
        folder ? pl_strdup(folder) : pl_format("%s-digests", made->db_path);
    return made;
}

static void free_chore(chore *job)
{
    chore_settings_clear(&job->settings);
    free(job->subject);
    free(job->text);
    free(job->path);
    free(job);
}

static void remove_old_digests(const char *path, double before)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct stat file;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!fnmatch("digest-[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9].html", entry->d_name, 0) &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && (double)file.st_mtime < before)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static bool write_digest_page(chore *job, const digest *runs)
{
    const char *folder = job->settings.digest_folder;
    if (mkdir(folder, 0700) != 0 && errno != EEXIST)
        return pl_fail_errno(&job->failure, errno, "create %s", folder);
    if (job->settings.drop_after_s)
        remove_old_digests(folder, job->now - job->settings.drop_after_s);
    job->path = pl_format("%s/digest-%.10s.html", folder, pl_local_time(job->now).text);
    char *page = digest_render(runs, (report_style){ .format = FORMAT_HTML });
    /* The folder decides who may read it. */
    bool ok = output_write_file(job->path, page, strlen(page), OUTPUT_SHARED, &job->failure);
    free(page);
    return ok;
}

static void make_digest(errand *e)
{
    chore *job = (chore *)e;
    digest runs = { 0 };
    store *s = store_open(job->db_path, STORE_UPDATE, &job->failure);
    if (s && digest_load(s, &(summary_filter){ .active_since = job->since, .series = "" }, &runs,
                         &job->failure)) {
        job->subject = digest_subject(&runs);
        job->text = digest_render(&runs, (report_style){ .format = FORMAT_TEXT });
        job->ok = write_digest_page(job, &runs);
        job->ok &= store_note_digest(s, job->now, &job->failure);
    }
    digest_clear(&runs);
    store_close(s);
}

/* A morning without a word would pass for a quiet night, so a failure is sent too. */
static void send_digest(errand *e)
{
    chore *job = (chore *)e;
    chores *c = job->chores;
    if (job->ok)
        log_say(c->place->log, "digest: %s. Written to %s", job->subject, job->path);
    else
        log_say(c->place->log, "digest: %s", job->failure.message);
    if (job->text)
        c->digested_at = job->now;
    courier_send(host_courier(c->place->host), &c->agenda->defaults.alerts,
                 job->text ? message_of_digest(job->subject, job->text, job->now)
                           : message_of_digest("it failed", job->failure.message, job->now));
    free_chore(job);
}

static void retain(errand *e)
{
    chore *job = (chore *)e;
    store *s = store_open(job->db_path, STORE_UPDATE, &job->failure);
    if (!s)
        job->run_id = 0;
    job->ok = s && retention_step(s, &job->settings, job->now, &job->run_id, &job->failure);
    store_close(s);
}

static void on_retained(errand *e)
{
    chore *job = (chore *)e;
    chores *c = job->chores;
    if (!job->ok)
        log_say(c->place->log, "retention: %s", job->failure.message);
    c->retaining = job->run_id && !c->stopped;
    if (c->retaining)
        errands_add(&c->place->errands, e);
    else
        free_chore(job);
}

static double digest_time_after(const chores *c, double moment)
{
    calendar daily = { .start_minute = c->agenda->process.chores.digest_minute,
                       .until_minute = NO_TIME_OF_DAY };
    return daily.start_minute == NO_TIME_OF_DAY ? INFINITY
                                                : calendar_window(&daily, moment).closes_at;
}

chores *chores_open(workplace *place, const agenda *current, store *history, double now)
{
    chores *c = PL_NEW(chores);
    *c = (chores){ .place = place, .agenda = current };
    store_load_digest_time(history, &c->digested_at, &(pl_error){ 0 });
    /* One that was missed while no daemon ran is due at once. */
    c->digest_due_at = digest_time_after(c, c->digested_at ? fmin(c->digested_at, now) : now);
    return c;
}

void chores_note_reload(chores *c, double now)
{
    if (c->digest_due_at > now)
        c->digest_due_at = digest_time_after(c, now);
    c->retention_at = 0;
}

void chores_tick(chores *c, bool runs_are_ending, double now)
{
    if (c->stopped)
        return;
    if (c->digest_due_at > now + 2 * PL_DAY_S) /* the clock may have been set back */
        c->digest_due_at = digest_time_after(c, now);
    if (now >= c->digest_due_at + (runs_are_ending ? DIGEST_PATIENCE_S : 0)) {
        chore *job = new_chore(c, (errand){ .work = make_digest, .done = send_digest }, now);
        bool follows_one = c->digested_at && c->digested_at < now;
        job->since = follows_one ? fmax(c->digested_at, now - DIGEST_REACH_S) : now - PL_DAY_S;
        c->digest_due_at = digest_time_after(c, now);
        errands_add(&c->place->errands, &job->errand);
    }
    if (!c->retaining && fabs(now - c->retention_at) >= RETENTION_PERIOD_S) {
        c->retaining = true;
        c->retention_at = now;
        errands_add(&c->place->errands,
                    &new_chore(c, (errand){ .work = retain, .done = on_retained }, now)->errand);
    }
}

void chores_stop(chores *c)
{
    c->stopped = true;
}

void chores_free(chores *c)
{
    free(c);
}
