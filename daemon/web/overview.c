#include "daemon/web/overview.h"

#include "daemon/web/tiles.h"
#include "report/history/leak_story.h"
#include "report/render/page/frame.h"
#include "report/text/wording.h"
#include "store/base/os/system.h"

enum { RUNS_READ = 2000, RUNS_SHOWN = 200, LEAKS_SHOWN = 100, REFRESH_S = 10 };

/* The link is relative, so that a proxy may serve the dashboard under any path. */
static char *locate_run(const void *context, int64_t run_id, bool as_url)
{
    (void)context, (void)as_url;
    return pl_format("runs/%lld", (long long)run_id);
}

static const run_linker linker = { .locate = locate_run };

static void add_open_leak(document *d, const session_history *session, const leak_life *life)
{
    int64_t latest_id = PL_LAST(session->leaks.runs)->run.id;
    PL_AUTO char *name = leak_name(life->finding), *story = leak_story(life, latest_id);
    document_add_cell(d, TONE_BAD, leak_state_name(leak_state_since(life, latest_id)));
    section_run_cell(d, linker, life->latest->run.id, session->name);
    document_add_cell(d, TONE_STRONG, name);
    document_add_cell(d, TONE_PLAIN, leak_pace(life->latest, life->finding).text);
    document_add_cell(
        d, TONE_QUIET,
        story ? story : phrase_of("First seen in %s", phrase_run(&life->first->run).text).text);
}

static void add_open_leaks(document *d, const digest *stored)
{
    size_t count = 0;
    document_add_columns(d, "State|Session|Leak|>Rate|~History");
    PL_EACH (session, stored->sessions) {
        PL_AUTO leak_list leaks = session_leaks(session);
        PL_EACH (life, leaks)
            if (!(*life)->fixed && count++ < LEAKS_SHOWN)
                add_open_leak(d, session, *life);
    }
    if (count)
        document_heading(
            d, "Open leaks%s",
            count > LEAKS_SHOWN ? phrase_of(": the first %d of %zu", LEAKS_SHOWN, count).text : "");
    document_end_table(d);
}

static void add_finished_run(document *d, const run_summary *summary)
{
    const pl_run *run = &summary->run;
    PL_AUTO char *validity = wording_validity(run, false);
    document_add_cell(d, TONE_QUIET, phrase_of("%lld", (long long)run->id).text);
    section_run_cell(d, linker, run->id, run->name);
    document_add_cell(d, TONE_PLAIN, phrase_date(run).text);
    document_add_cell(d, TONE_PLAIN, phrase_length(run).text);
    document_add_cell(d, tone_of_summary(summary), summary_outcome(summary));
    document_add_cell(
        d, TONE_PLAIN,
        !summary->headline
            ? "Cut off before it was judged. Open it for a verdict on what was recorded"
        : summary->valid ? summary->headline
                         : validity);
}

static void add_finished_runs(document *d, const run_summaries *runs)
{
    size_t count = 0;
    document_add_columns(d, ">Run|Name|~>Started|~>Length|Outcome|~Finding");
    for (size_t i = runs->count; i-- && count < RUNS_SHOWN;)
        if (runs->items[i].run.end != PL_END_RUNNING) {
            add_finished_run(d, &runs->items[i]);
            count++;
        }
    if (count)
        document_heading(d, "Latest runs");
    document_end_table(d);
}

/* Nothing is judged here, so the page costs little however many runs are live. */
char *overview_render(store *s, const service_status *status, pl_error *err)
{
    digest stored = { 0 };
    if (!digest_load(s, &(summary_filter){ .latest = RUNS_READ, .few_broken = true }, DIGEST_STORED,
                     &stored, err)) {
        digest_clear(&stored);
        return NULL;
    }
    PL_AUTO char *title = pl_format("Soak tests on %s", os_host_name().text);
    document d = { .style = { FORMAT_HTML, .refresh_s = REFRESH_S } };
    frame_open(&d, title);
    document_markup(&d, "<header class=\"filtered\"><h1>%s</h1></header>\n", title);
    if (status->undelivered)
        document_line(&d, TONE_BAD, "Undelivered alerts: %zu", status->undelivered);
    if (status->reload_failure)
        document_line(&d, TONE_BAD, "The last reload was refused: %s", status->reload_failure);
    tiles_add(&d, s, status, &stored, linker);
    add_open_leaks(&d, &stored);
    add_finished_runs(&d, &stored.runs);
    digest_clear(&stored);
    return frame_close(&d, true);
}
