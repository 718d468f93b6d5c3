#include "daemon/web/overview.h"

#include <inttypes.h>

#include "report/render/page/frame.h"
#include "report/text/wording.h"
#include "store/base/os/system.h"
#include "store/sqlite/history.h"

enum { RUNS_SHOWN = 200 };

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

static void add_live_runs(document *d, const service_status *status)
{
    if (!status->runs.count)
        return;
    document_heading(d, "Live");
    document_add_columns(d, ">Run|Name|Progress|Alert");
    PL_EACH (live, status->runs) {
        if (!live->run.id)
            continue;
        char *line = run_status_line(live);
        add_run_cells(d, live->run.id, live->run.name);
        document_add_cell(d, TONE_PLAIN, line);
        document_add_cell(d, TONE_BAD, live->firing.count ? live->firing.items->message : "");
        free(line);
    }
    document_end_table(d);
}

static void add_waiting_sessions(document *d, const service_status *status)
{
    bool begun = false;
    PL_EACH (job, status->jobs) {
        if (job->state == JOB_RUNNING)
            continue;
        if (!begun) {
            document_heading(d, "Not running");
            document_add_columns(d, "Name|Why");
        }
        begun = true;
        document_add_cell(d, TONE_PLAIN, job->name);
        document_add_cell(d, job->state == JOB_BLOCKED ? TONE_BAD : TONE_PLAIN, job->detail);
    }
    if (begun)
        document_end_table(d);
}

/* Nothing is judged here, so the page costs little however many runs are live. */
static void add_finished_runs(document *d, const run_summaries *summaries)
{
    bool begun = false;
    for (size_t i = summaries->count; i--;) {
        const run_summary *summary = &summaries->items[i];
        const pl_run *run = &summary->run;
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
        if (summary->headline)
            document_add_cell(d, tone_of_status(summary->exit_status),
                              wording_outcome(run, summary->verdict, summary->exit_status));
        else
            document_add_cell(d, TONE_UNSURE, pl_end_name(run->end));
        document_add_cell(d, TONE_PLAIN, summary->headline ? summary->headline : "");
    }
    if (begun)
        document_end_table(d);
}

char *overview_render(store *s, const service_status *status, pl_error *err)
{
    summary_filter filter = { .latest = RUNS_SHOWN + status->runs.count, .series = "" };
    run_summaries summaries = { 0 };
    if (!store_list_summaries(s, &filter, &summaries, err)) {
        run_summaries_clear(&summaries);
        return NULL;
    }
    char *title = pl_format("Soak tests on %s", os_host_name().text);
    document d = { .style.format = FORMAT_HTML };
    frame_open(&d, title);
    frame_title(&d, title);
    if (status->undelivered)
        document_line(&d, TONE_BAD, "Undelivered alerts: %zu", status->undelivered);
    if (status->reload_failure)
        document_line(&d, TONE_BAD, "The last reload was refused: %s", status->reload_failure);
    add_live_runs(&d, status);
    add_waiting_sessions(&d, status);
    add_finished_runs(&d, &summaries);
    run_summaries_clear(&summaries);
    free(title);
    return frame_close(&d, false);
}
