#include "report/render/sections/session_entries.h"

#include <string.h>

#include "report/history/leak_story.h"
#include "report/render/document/html.h"
#include "report/render/sections/sections.h"
#include "report/text/wording.h"

enum { MOST_LEAKS = 10, STRIP_NIGHTS = 30 };

const char *summary_outcome(const run_summary *summary)
{
    if (!summary->headline)
        return pl_end_name(summary->run.end);
    if (summary->over_budget && summary->exit_status == PL_EXIT_BOUNDED)
        return "over budget";
    return wording_outcome(&summary->run, summary->verdict, summary->exit_status);
}

/* A budget that only warns leaves the exit status at 0, but is no cause for green. */
tone tone_of_summary(const run_summary *summary)
{
    bool clouded =
        !summary->headline || (summary->over_budget && summary->exit_status == PL_EXIT_BOUNDED);
    return clouded ? TONE_UNSURE : tone_of_status(summary->exit_status);
}

tone tone_of_leak_state(leak_state state)
{
    return state == LEAK_FIXED ? TONE_GOOD : TONE_BAD;
}

static char *locate(run_linker linker, int64_t run_id, bool as_url)
{
    return linker.locate ? linker.locate(linker.context, run_id, as_url) : NULL;
}

void html_add_run_link(pl_buffer *out, run_linker linker, int64_t run_id, const char *text)
{
    PL_AUTO char *url = locate(linker, run_id, true);
    if (url)
        html_add(out, "<a href=\"%s\">%s</a>", url, text);
    else
        html_add(out, "%s", text);
}

void section_run_cell(document *d, run_linker linker, int64_t run_id, const char *text)
{
    if (d->style.format != FORMAT_HTML)
        return document_add_cell(d, TONE_PLAIN, text);
    pl_buffer link = { 0 };
    html_add_run_link(&link, linker, run_id, text);
    document_add_markup_cell(d, &link);
}

void section_night_strip(document *d, const session_history *session, run_linker linker)
{
    static const char *const signs[] = { [TONE_GOOD] = "✓", [TONE_UNSURE] = "?", [TONE_BAD] = "✗" };
    size_t count = session->leaks.runs.count;
    document_markup(d, "<div class=\"strip\">");
    for (size_t i = count - PL_MIN(count, STRIP_NIGHTS); i < count; i++) {
        const run_summary *night = session->leaks.runs.items[i];
        PL_AUTO char *url = locate(linker, night->run.id, true);
        phrase label = phrase_of("%s: %s", summary_outcome(night), phrase_run(&night->run).text);
        document_markup(d, "<a class=\"%s\" title=\"%s\" aria-label=\"%s\"",
                        tone_class(tone_of_summary(night)), label.text, label.text);
        if (url)
            document_markup(d, " href=\"%s\"", url);
        document_markup(d, ">%s</a>",
                        night->exit_status == PL_EXIT_LEAK ? "↑" : signs[tone_of_summary(night)]);
    }
    document_markup(d, "</div>\n");
}

/* "Label: subject. Detail.", and on a page a link to the run that it is about. */
static void add_point(document *d, run_linker linker, int64_t run_id, tone t, const char *label,
                      const char *subject, const char *detail)
{
    if (d->style.format != FORMAT_HTML)
        return document_item(d, "%s: %s. %s.", label, subject, detail);
    document_markup(d,
                    "<p class=\"point\"><b class=\"%s\">%s</b> <span class=\"%s\">%s</span> <span "
                    "class=\"quiet\">%s. ",
                    tone_class(t), label, t == TONE_QUIET ? "" : "strong", subject, detail);
    PL_AUTO char *url = locate(linker, run_id, true);
    if (url)
        document_markup(d, "<a href=\"%s\">Report of run %lld</a>", url, (long long)run_id);
    document_markup(d, "</span></p>\n");
}

static void add_leak(document *d, const session_history *session, const leak_life *life,
                     run_linker linker)
{
    static const char *const labels[] = { "New leak", "Leak is back", "Open leak", "Fixed" };
    leak_state state = session_leak_state(session, life);
    PL_AUTO char *name = leak_name(life->finding),
                 *story = leak_story(life, PL_LAST(session->runs)->run.id);
    PL_AUTO char *subject = pl_format("%s, %s%s", name, life->fixed ? "was " : "",
                                      leak_pace(life->latest, life->finding).text);
    add_point(d, linker, (life->fixed ? life->fixed : life->latest)->run.id,
              tone_of_leak_state(state), labels[state], subject,
              story ? story
                    : phrase_of("First seen in %s", phrase_run(&life->first->run).text).text);
}

/* However many there are, as in a crash loop, they are one entry. */
static void add_broken_runs(document *d, const session_history *session, run_linker linker)
{
    const run_summary *first = NULL, *last = NULL;
    size_t count = 0;
    PL_EACH (run, session->runs)
        if (!(*run)->valid) {
            first = count++ ? first : *run;
            last = *run;
        }
    if (!last)
        return;
    PL_AUTO char *validity = wording_validity(&last->run, false);
    PL_AUTO char *runs = count == 1
                             ? pl_strdup(phrase_run(&last->run).text)
                             : pl_format("%s, from %s to run %lld", phrase_count(count, "run").text,
                                         phrase_run(&first->run).text, (long long)last->run.id);
    add_point(d, linker, last->run.id, TONE_BAD, "Broken", runs, validity);
}

static void add_latest_run(document *d, const run_summary *latest, run_linker linker)
{
    if (latest->valid)
        add_point(d, linker, latest->run.id, TONE_QUIET, "Latest", phrase_run(&latest->run).text,
                  latest->headline);
    if (d->style.format == FORMAT_HTML)
        return;
    PL_AUTO char *path = locate(linker, latest->run.id, false);
    if (path)
        document_item(d, "Report: %s", path);
    else
        document_item(d, "Report: plateau report %lld", (long long)latest->run.id);
}

void section_session(document *d, const session_history *session, run_linker linker)
{
    const run_summary *latest = PL_LAST(session->runs);
    bool is_page = d->style.format == FORMAT_HTML;
    if (is_page) {
        document_markup(
            d,
            "<section class=\"card entry\"><header><h2><span class=\"badge %s\">%s</span> %s</h2>",
            tone_class(tone_of_summary(latest)), summary_outcome(latest), session->name);
        section_night_strip(d, session, linker);
        document_markup(d, "</header>");
    } else {
        document_heading(d, "%s: %s", session->name, summary_outcome(latest));
    }
    PL_AUTO leak_list leaks = session_leaks(session);
    for (size_t i = 0; i < PL_MIN(leaks.count, MOST_LEAKS); i++)
        add_leak(d, session, leaks.items[i], linker);
    section_remainder(d, leaks.count, MOST_LEAKS, "more leak");
    add_broken_runs(d, session, linker);
    add_latest_run(d, latest, linker);
    if (is_page)
        document_markup(d, "</section>\n");
}
