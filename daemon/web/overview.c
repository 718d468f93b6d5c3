#include "daemon/web/overview.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "daemon/members.h"
#include "report/render/page/frame.h"
#include "report/text/wording.h"
#include "store/sqlite/history.h"

enum { NIGHTS_SHOWN = 200 };

/* The link is relative, so that a proxy may serve the dashboard under any path. */
static void add_run_cells(document *d, int64_t id, const char *name)
{
    pl_buffer link = { 0 };
    pl_buffer_printf(&link, "<a href=\"runs/%" PRId64 "\">", id);
    document_escape(d, &link, name);
    pl_buffer_add_text(&link, "</a>");
    document_add_cell(d, TONE_QUIET, phrase_of("%" PRId64, id).text);
    document_add_markup_cell(d, &link);
}

static void add_live_runs(document *d, const json_t *runs)
{
    if (!json_array_size(runs))
        return;
    document_heading(d, "Live");
    document_add_columns(d, ">Run|Name|Progress|Alert");
    size_t i;
    json_t *run;
    json_array_foreach (runs, i, run) {
        if (!member_integer(run, "id"))
            continue;
        add_run_cells(d, member_integer(run, "id"), member_text(run, "name"));
        document_add_cell(d, TONE_PLAIN, member_text(run, "progress"));
        document_add_cell(
            d, TONE_BAD, member_text(json_array_get(json_object_get(run, "firing"), 0), "message"));
    }
    document_end_table(d);
}

static void add_waiting_sessions(document *d, const json_t *sessions)
{
    bool begun = false;
    size_t i;
    json_t *item;
    json_array_foreach (sessions, i, item) {
        if (member_is(item, "state", "running"))
            continue;
        if (!begun) {
            document_heading(d, "Not running");
            document_add_columns(d, "Name|Why");
        }
        begun = true;
        document_add_cell(d, TONE_PLAIN, member_text(item, "name"));
        document_add_cell(d, member_is(item, "state", "blocked") ? TONE_BAD : TONE_PLAIN,
                          member_text(item, "detail"));
    }
    if (begun)
        document_end_table(d);
}

/* Nothing is judged here, so the page costs little however many runs are live. */
static void add_nights(document *d, const run_summaries *nights)
{
    bool begun = false;
    for (size_t i = nights->count; i--;) {
        const run_summary *night = &nights->items[i];
        const pl_run *run = &night->run;
        if (run->end == PL_END_RUNNING)
            continue;
        if (!begun) {
            document_heading(d, "Nights");
            document_add_columns(d, ">Run|Name|Started|~>Length|Outcome|~Finding");
        }
        begun = true;
        add_run_cells(d, run->id, run->name);
        document_add_cell(d, TONE_PLAIN, phrase_date(run).text);
        document_add_cell(d, TONE_PLAIN, phrase_length(run).text);
        if (night->headline)
            document_add_cell(d, tone_of_status(night->exit_status),
                              wording_outcome(run, night->verdict, night->exit_status));
        else
            document_add_cell(d, TONE_UNSURE, pl_end_name(run->end));
        document_add_cell(d, TONE_PLAIN, night->headline ? night->headline : "");
    }
    if (begun)
        document_end_table(d);
}

char *overview_render(store *s, const json_t *status, pl_error *err)
{
    const json_t *runs = json_object_get(status, "runs");
    summary_filter filter = { .latest = NIGHTS_SHOWN + json_array_size(runs), .series = "" };
    run_summaries nights = { 0 };
    if (!store_list_summaries(s, &filter, &nights, err)) {
        run_summaries_clear(&nights);
        return NULL;
    }
    char host[UV_MAXHOSTNAMESIZE] = "";
    gethostname(host, sizeof host - 1);
    char *title = pl_format("Soak tests on %s", host);
    document d = { .style.format = FORMAT_HTML };
    frame_open(&d, title);
    frame_title(&d, title);
    if (member_integer(status, "undelivered"))
        document_line(&d, TONE_BAD, "Undelivered alerts: %" PRId64,
                      member_integer(status, "undelivered"));
    if (*member_text(status, "reload_failure"))
        document_line(&d, TONE_BAD, "The last reload was refused: %s",
                      member_text(status, "reload_failure"));
    add_live_runs(&d, runs);
    add_waiting_sessions(&d, json_object_get(status, "sessions"));
    add_nights(&d, &nights);
    run_summaries_clear(&nights);
    free(title);
    return frame_close(&d, false);
}
