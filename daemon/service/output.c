#include "daemon/service/output.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>

#include "store/base/os/system.h"
#include "store/base/text.h"

static bool is_same_file(const os_file_info *file, const char *path)
{
    os_file_info other;
    return os_describe(path, &other) && other.volume == file->volume &&
           other.number == file->number;
}

bool output_check_file(const output_settings *settings, const char *path, pl_error *err)
{
    os_file_info file;
    bool exists = os_describe(path, &file);
    int failure = errno;
    const char *db = settings_db_path(settings);
    if (exists ? is_same_file(&file, db) : !strcmp(path, db))
        return pl_fail(err, "cannot write %s: it is the database", path);
    if (exists && file.is_folder)
        return pl_fail_errno(err, EISDIR, "write %s", path);
    if (!exists && failure != ENOENT)
        return pl_fail_errno(err, failure, "write %s", path);
    PL_AUTO char *folder = os_parent_folder(path);
    bool ok = os_can_write(exists ? path : folder) || pl_fail_errno(err, errno, "write %s", path);
    return ok;
}

bool output_check(const output_settings *settings, pl_error *err)
{
    report_style style;
    if (!report_style_named(settings->format, &style, err))
        return false;
    PL_EACH (path, settings->reports)
        if (!report_style_of_file(*path, &style, err) || !output_check_file(settings, *path, err))
            return false;
    return true;
}

store *output_open_store(const output_settings *settings, pl_error *err)
{
    return store_open(settings_db_path(settings), STORE_READ, err);
}

bool output_write_file(const char *path, const void *bytes, size_t size, os_privacy privacy,
                       pl_error *err)
{
    FILE *file = os_open_for_writing(path, privacy, false);
    if (!file)
        return pl_fail_errno(err, errno, "write %s", path);
    int failure = fwrite(bytes, 1, size, file) == size ? 0 : errno;
    if (fclose(file) != 0 && !failure)
        failure = errno;
    return !failure || pl_fail_errno(err, failure, "write %s", path);
}

bool output_print(const void *bytes, size_t size, pl_error *err)
{
    if (fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0)
        return true;
    /* A reader that has gone must not replace the verdict in the exit status. */
    return os_reader_is_gone(errno) || pl_fail_errno(err, errno, "write to standard output");
}

static bool deliver(output_renderer *render, const void *subject, report_style style,
                    const char *path, os_privacy privacy, pl_error *err)
{
    PL_AUTO char *text = render(subject, style);
    bool ok = path ? output_write_file(path, text, strlen(text), privacy, err)
                   : output_print(text, strlen(text), err);
    return ok;
}

/* One destination's failure does not keep the findings from the others. */
static bool write_reports(const pl_strings *paths, output_renderer *render, const void *subject,
                          pl_error *err)
{
    bool ok = true;
    report_style style;
    PL_EACH (path, *paths)
        ok &= report_style_of_file(*path, &style, err) &&
              deliver(render, subject, style, *path, OS_SHARED, err);
    return ok;
}

bool output_deliver(const output_settings *settings, output_renderer *render, const void *subject,
                    pl_error *err)
{
    report_style style;
    bool written = write_reports(&settings->reports, render, subject, err);
    return report_style_named(settings->format, &style, err) &&
           deliver(render, subject, style, NULL, OS_SHARED, err) && written;
}

char *output_render_report(const void *subject, report_style style)
{
    return report_render(subject, style);
}

/* A run without a summary is judged on demand, so a locked or full database loses nothing here
 * and must not change the exit status. */
void output_keep_summaries(store *s, run_report *r)
{
    pl_error ignored;
    if (!s || r->summary.run.end == PL_END_RUNNING || !store_save_summary(s, &r->summary, &ignored))
        return;
    PL_EACH (earlier, r->earlier)
        if (!earlier->headline && earlier->run.end != PL_END_RUNNING &&
            summary_complete(s, earlier, &ignored))
            store_save_summary(s, earlier, &ignored);
}

bool output_recording(const output_settings *settings, const pl_recording *recording, store *s,
                      pl_exit_status *status, pl_error *err)
{
    run_report r;
    bool ok = report_build(recording, s, &r, err);
    if (ok) {
        *status = r.found.exit_status;
        output_keep_summaries(s, &r);
        ok = output_deliver(settings, output_render_report, &r, err);
    }
    report_clear(&r);
    return ok;
}

char *output_default_report_path(const char *db_path, int64_t run_id)
{
    const char *name = pl_file_name(db_path), *dot = strrchr(name, '.');
    size_t stem = dot && dot > name ? (size_t)(dot - db_path) : strlen(db_path);
    return pl_format("%.*s-%lld.html", (int)stem, db_path, (long long)run_id);
}

static char *locate_report(const void *db_path, int64_t run_id, bool as_url)
{
    char *path = output_default_report_path(db_path, run_id), *found = NULL;
    if (os_can_read(path) && as_url) {
        /* A Windows path starts with its drive. */
        char *rooted = pl_format("%s%s", *path == '/' ? "" : "/", path), *text = NULL;
        CURLU *url = curl_url();
        curl_url_set(url, CURLUPART_SCHEME, "file", 0);
        curl_url_set(url, CURLUPART_PATH, rooted, CURLU_URLENCODE);
        curl_url_get(url, CURLUPART_URL, &text, 0);
        found = pl_strdup(text);
        curl_free(text);
        curl_url_cleanup(url);
        free(rooted);
    } else if (os_can_read(path)) {
        found = pl_strdup(path);
    }
    free(path);
    return found;
}

run_linker output_linker(const char *db_path)
{
    return (run_linker){ locate_report, db_path };
}

static bool finish(const output_request *request, const run_report *r, output_result *result,
                   pl_error *err)
{
    const output_settings *settings = request->settings;
    result->status = r->found.exit_status;
    result->verdict = r->found.verdict;
    result->headline = pl_strdup(r->summary.headline);
    bool ok = request->quiet ? write_reports(&settings->reports, output_render_report, r, err)
                             : output_deliver(settings, output_render_report, r, err);
    if (settings->reports.count || !r->summary.run.id)
        return ok;

    /* It quotes the target's output, so it is as private as the database beside it. */
    char *path = output_default_report_path(request->db_path, r->summary.run.id);
    if (!deliver(output_render_report, r, (report_style){ .format = FORMAT_HTML }, path, OS_PRIVATE,
                 err)) {
        free(path);
        return false;
    }
    result->report_path = path;
    return ok;
}

static void announce(const char *path)
{
    PL_AUTO char *line = pl_text_line(path);
    fprintf(stderr, "%sReport: %s\n", os_is_terminal(stderr) ? "\n" : "", line);
}

/* What could not be stored or read back must still replace an earlier night's report files. */
static store *load_ended_run(const output_request *request, pl_recording *recording)
{
    pl_error cause;
    pl_run run = pl_run_copy(request->run);
    store *s = store_open(request->db_path, STORE_UPDATE, &cause);
    bool loaded = s && store_load(s, run.id, NULL, recording, &cause) &&
                  (recording->run.started_at == run.started_at ||
                   pl_fail(&cause, "%s was replaced", request->db_path));
    if (!loaded) {
        pl_recording_clear(recording);
        store_close(s);
        if (run.end != PL_END_ERROR)
            pl_replace(&run.end_detail, cause.message);
        run.end = PL_END_ERROR;
        run.id = 0;
    }
    pl_run_clear(&recording->run);
    recording->run = run;
    PL_EACH (role, recording->other_roles) {
        role->run.end = run.end;
        role->run.target_failed = run.target_failed;
        pl_replace(&role->run.end_detail, run.end_detail);
    }
    return loaded ? s : NULL;
}

bool output_finish_run(const output_request *request, output_result *result, pl_error *err)
{
    *result = (output_result){ .status = PL_EXIT_ERROR };
    pl_recording recording = { 0 };
    run_report r = { 0 };
    store *s = load_ended_run(request, &recording);
    bool ok = report_build(&recording, s, &r, err);
    if (ok) {
        output_keep_summaries(s, &r);
        ok = finish(request, &r, result, err);
    }
    if (!request->quiet && result->report_path)
        announce(result->report_path);
    if (!request->quiet && ok)
        PL_EACH (path, request->settings->reports)
            announce(*path);
    report_clear(&r);
    pl_recording_clear(&recording);
    store_close(s);
    return ok;
}

void output_result_clear(output_result *result)
{
    free(result->headline);
    free(result->report_path);
    *result = (output_result){ 0 };
}
