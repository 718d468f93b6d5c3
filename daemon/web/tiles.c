#include "daemon/web/tiles.h"

#include <ctype.h>
#include <string.h>

#include "report/history/leak_story.h"
#include "report/render/document/html.h"
#include "report/render/page/chart.h"

enum { MOST_CHARTED = 100 };

/* Any of the three may be NULL. */
typedef struct {
    const char *name;
    const run_status *live;
    const job_status *job;
    const session_history *history;

    const run_summary *last; /* that has ended, or NULL */
    const leak_life *leak;   /* the most pressing that is open, or NULL */
    size_t open_leaks;
    const char *state;
    tone tone;
} tile;

typedef struct {
    PL_LIST(tile) all;
    pl_index names;
} tiles;

static tile *tile_named(tiles *t, const char *name)
{
    uint32_t number = pl_index_add(&t->names, name, strlen(name));
    if (number == t->all.count)
        PL_PUSH(t->all, (tile){ .name = name });
    return &t->all.items[number];
}

static void read_history(tile *t)
{
    PL_EACH (run, t->history->runs)
        t->last = (*run)->run.end == PL_END_RUNNING ? t->last : *run;
    PL_AUTO leak_list leaks = session_leaks(t->history);
    t->leak = leaks.count && !leaks.items[0]->fixed ? leaks.items[0] : NULL;
    PL_EACH (life, leaks)
        t->open_leaks += !(*life)->fixed;
}

/* Until it bends, a cache that is filling looks the same as a leak, so growth alone is amber. */
static void choose_state(tile *t)
{
    if (t->job && t->job->state == JOB_BLOCKED) {
        t->state = "blocked";
        t->tone = TONE_BAD;
    } else if (t->live) {
        pl_verdict verdict = t->live->verdict;
        t->state = t->live->firing.count   ? "alert"
                   : verdict == PL_LEAK    ? "growing"
                   : verdict == PL_BOUNDED ? "bounded"
                                           : "running";
        t->tone = t->live->firing.count   ? TONE_BAD
                  : verdict == PL_LEAK    ? TONE_UNSURE
                  : verdict == PL_BOUNDED ? TONE_GOOD
                                          : TONE_QUIET;
    } else {
        t->state = t->last ? summary_outcome(t->last) : "waiting";
        t->tone = t->last ? tone_of_summary(t->last) : TONE_QUIET;
    }
    /* An open leak or a crash loop is never green, whatever this run has seen so far. */
    bool troubled = t->leak || (t->live && t->last && t->last->headline && !t->last->valid);
    if (troubled && t->tone <= TONE_GOOD)
        t->tone = TONE_UNSURE;
}

static int urgency(const tile *t)
{
    return 4 * (t->tone > TONE_GOOD ? (int)t->tone : 0) + 2 * (t->live != NULL) + (t->leak != NULL);
}

static int most_urgent_first(const void *a, const void *b)
{
    const tile *x = a, *y = b;
    return urgency(x) != urgency(y) ? PL_ORDER(urgency(y), urgency(x)) : strcmp(x->name, y->name);
}

static void add_outline(document *d, store *s, const run_summary *run)
{
    const summary_finding *lead = summary_lead(run);
    PL_AUTO pl_readings outline = { 0 };
    if (!s || !lead || !store_load_outline(s, run->run.id, lead, &outline, &(pl_error){ 0 }) ||
        outline.count < 2)
        return;
    PL_AUTO char *name = wording_series(lead->id);
    chart_add(d, &(chart){ .run = &run->run,
                           .name = name,
                           .size = "small",
                           .kind = axis_kind_of(lead->unit),
                           .readings = &outline,
                           .apart = true });
}

/* A figure where one says it all, else the headline. */
static void add_last_run(document *d, store *s, const tile *t)
{
    const run_summary *last = t->last;
    bool is_plain = last->valid && !last->over_budget;
    if (is_plain && t->leak && t->leak->latest == last) {
        PL_AUTO char *name = leak_name(t->leak->finding);
        document_markup(d, "<p class=\"stat\">%s</p>", leak_pace(last, t->leak->finding).text);
        document_line(d, TONE_STRONG, "%s%s", name,
                      t->open_leaks > 1 ? phrase_of(", and %zu more", t->open_leaks - 1).text : "");
    } else if (last->headline) {
        document_line(d, TONE_PLAIN, "%s.", last->headline);
    }
    add_outline(d, s, last);
    document_line(d, TONE_QUIET, "Last: %s", phrase_run(&last->run).text);
}

static void add_live(document *d, const run_status *live)
{
    PL_AUTO char *line = run_status_line(live);
    document_line(d, TONE_QUIET, "%s", line);
    if (live->trail.count > 1)
        chart_add(d, &(chart){ .run = &live->run,
                               .name = "private memory",
                               .size = "small",
                               .readings = &live->trail,
                               .apart = true });
    if (live->firing.count)
        document_line(d, TONE_BAD, "%s", live->firing.items->message);
    else if (live->suspect)
        document_line(d, TONE_PLAIN, "Top suspect: %s", live->suspect);
}

/* Without a store, a run that has ended gets no chart. */
static void add_tile(document *d, store *s, const tile *t, run_linker linker)
{
    int64_t run_id = t->live ? t->live->run.id : t->last ? t->last->run.id : 0;
    document_markup(d, "<section class=\"card tile %s\" data-key=\"%s\"><header><h3>",
                    tone_class(t->tone), t->name);
    html_add_run_link(&d->out, run_id ? linker : (run_linker){ 0 }, run_id, t->name);
    document_markup(d, "</h3><span class=\"badge\">%s</span></header>", t->state);
    if (t->live)
        add_live(d, t->live);
    else if (t->last)
        add_last_run(d, s, t);
    if (t->leak && (t->live || t->leak->latest != t->last)) {
        PL_AUTO char *name = leak_name(t->leak->finding);
        document_line(d, TONE_BAD, "Open leak: %s, %s", name,
                      leak_pace(t->leak->latest, t->leak->finding).text);
    }
    if (t->job && t->job->state != JOB_RUNNING && t->job->detail && *t->job->detail)
        document_line(d, t->job->state == JOB_BLOCKED ? TONE_BAD : TONE_QUIET, "%c%s",
                      toupper((unsigned char)*t->job->detail), t->job->detail + 1);
    if (t->job && t->job->restarts)
        document_line(d, TONE_UNSURE, "%s", phrase_count((double)t->job->restarts, "restart").text);
    if (t->history)
        section_night_strip(d, t->history, linker);
    document_markup(d, "</section>\n");
}

void tiles_add(document *d, store *s, const service_status *status, const digest *stored,
               run_linker linker)
{
    tiles t = { 0 };
    PL_EACH (live, status->runs)
        tile_named(&t, live->run.name)->live = live;
    PL_EACH (job, status->jobs)
        tile_named(&t, job->name)->job = job;
    PL_EACH (session, stored->sessions)
        tile_named(&t, session->name)->history = session;
    PL_EACH (one, t.all) {
        if (one->history)
            read_history(one);
        choose_state(one);
    }
    PL_SORT(t.all, most_urgent_first);
    document_markup(d, "<div class=\"tiles\">");
    PL_EACH (one, t.all)
        add_tile(d, one - t.all.items < MOST_CHARTED ? s : NULL, one, linker);
    document_markup(d, "</div>\n");
    PL_CLEAR(t.all);
    pl_index_clear(&t.names);
}
