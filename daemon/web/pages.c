#include "daemon/web/pages.h"

#include <string.h>

#include "daemon/web/metrics.h"
#include "daemon/web/overview.h"
#include "report/render/report.h"
#include "store/base/json.h"
#include "store/base/text.h"

#define HTML "text/html; charset=utf-8"
#define JSON "application/json"
#define RUNS_PATH "/runs/"

enum { OK = 200, NOT_FOUND = 404, FAILED = 500 };

page error_page(unsigned status, const char *cause)
{
    char *clean = pl_text_line(cause);
    page made = { status, "text/plain; charset=utf-8", pl_format("%s\n", clean), NULL };
    free(clean);
    return made;
}

static page run_page(store *s, const char *name)
{
    size_t digits = strspn(name, "0123456789");
    bool as_json = !strcmp(name + digits, ".json");
    if (!digits || (name[digits] && !as_json))
        return error_page(NOT_FOUND, "there is no such run");
    pl_error err;
    pl_run run = { 0 };
    if (!store_load_run(s, strtoll(name, NULL, 10), &run, &err))
        return error_page(NOT_FOUND, "there is no such run");
    char *text = report_of_stored_run(
        s, run.id, (report_style){ .format = as_json ? FORMAT_JSON : FORMAT_HTML }, &err);
    const char *refresh_s = run.end == PL_END_RUNNING && !as_json ? "60" : NULL;
    pl_run_clear(&run);
    return text ? (page){ OK, as_json ? JSON : HTML, text, refresh_s }
                : error_page(FAILED, err.message);
}

static page overview_page(store *s, const service_status *status)
{
    pl_error err;
    char *text = overview_render(s, status, &err);
    return text ? (page){ OK, HTML, text, "10" } : error_page(FAILED, err.message);
}

bool page_reads_store(const char *path)
{
    return !strcmp(path, "/") || pl_starts_with(path, RUNS_PATH);
}

page page_at(const char *path, const service_status *status, const char *db_path)
{
    if (!strcmp(path, "/metrics"))
        return (page){ OK, METRICS_CONTENT_TYPE, metrics_render(status), NULL };
    if (!strcmp(path, "/status.json"))
        return (page){ OK, JSON, json_finish(service_status_json(status)), NULL };
    if (!page_reads_store(path))
        return error_page(NOT_FOUND, "there is no such page");
    pl_error err;
    store *s = store_open(db_path, STORE_READ, &err);
    if (!s)
        return error_page(FAILED, err.message);
    page made = path[1] ? run_page(s, path + strlen(RUNS_PATH)) : overview_page(s, status);
    store_close(s);
    return made;
}
