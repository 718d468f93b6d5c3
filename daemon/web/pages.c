#include "daemon/web/pages.h"

#include <string.h>

#include "daemon/web/metrics.h"
#include "daemon/web/overview.h"
#include "report/render/page/frame.h"
#include "report/render/report.h"
#include "store/base/json.h"
#include "store/base/text.h"

#define HTML "text/html; charset=utf-8"
#define JSON "application/json"
#define RUNS_PATH "/runs/"

enum { OK = 200, NOT_FOUND = 404, FAILED = 500 };
enum { RUN_REFRESH_S = 60 }; /* each judges the run afresh */

page error_page(unsigned status, const char *cause)
{
    PL_AUTO char *clean = pl_text_line(cause);
    page made = { status, "text/plain; charset=utf-8", pl_format("%s\n", clean) };
    return made;
}

/* Links are relative, so that a proxy may serve the dashboard under any path. */
static page missing_page(const char *path, const char *cause)
{
    PL_AUTO pl_buffer home = { 0 };
    pl_buffer_add_text(&home, "./");
    for (const char *slash = strchr(path + (*path == '/'), '/'); slash;
         slash = strchr(slash + 1, '/'))
        pl_buffer_add_text(&home, "../");
    document d = { .style = { FORMAT_HTML, .home = home.bytes } };
    frame_open(&d, cause);
    frame_title(&d, cause);
    document_line(&d, TONE_QUIET, "The dashboard lists the sessions and runs that there are.");
    page made = { NOT_FOUND, HTML, frame_close(&d, false) };
    return made;
}

static page run_page(store *s, const char *path)
{
    const char *name = path + strlen(RUNS_PATH);
    size_t digits = strspn(name, "0123456789");
    bool as_json = !strcmp(name + digits, ".json");
    pl_error err;
    pl_run run = { 0 };
    if (!digits || (name[digits] && !as_json) ||
        !store_load_run(s, strtoll(name, NULL, 10), &run, &err))
        return as_json ? error_page(NOT_FOUND, "there is no such run")
                       : missing_page(path, "There is no such run");
    report_style style = { as_json ? FORMAT_JSON : FORMAT_HTML, .home = "../",
                           .refresh_s = run.end == PL_END_RUNNING ? RUN_REFRESH_S : 0 };
    char *text = report_of_stored_run(s, run.id, style, &err);
    pl_run_clear(&run);
    return text ? (page){ OK, as_json ? JSON : HTML, text } : error_page(FAILED, err.message);
}

static page overview_page(store *s, const service_status *status)
{
    pl_error err;
    char *text = overview_render(s, status, &err);
    return text ? (page){ OK, HTML, text } : error_page(FAILED, err.message);
}

bool page_reads_store(const char *path)
{
    return !strcmp(path, "/") || pl_starts_with(path, RUNS_PATH);
}

page page_at(const char *path, const service_status *status, const char *db_path)
{
    if (!strcmp(path, "/metrics"))
        return (page){ OK, METRICS_CONTENT_TYPE, metrics_render(status) };
    if (!strcmp(path, "/status.json"))
        return (page){ OK, JSON, json_finish(service_status_json(status)) };
    if (!page_reads_store(path))
        return missing_page(path, "There is no such page");
    pl_error err;
    store *s = store_open(db_path, STORE_READ, &err);
    if (!s)
        return error_page(FAILED, err.message);
    page made = path[1] ? run_page(s, path) : overview_page(s, status);
    store_close(s);
    return made;
}
