#include "report/render/digest_render.h"

#include <string.h>

#include "report/history/leak_story.h"
#include "report/render/formats/json_values.h"
#include "report/render/formats/junit_cases.h"
#include "report/render/page/frame.h"
#include "report/render/sections/sections.h"
#include "report/text/wording.h"

typedef PL_LIST(const run_summary *) run_order;

static bool new_leak(const digest *d, const run_summary *summary)
{
    return d->sessions.count && d->has_new_leak.items[summary - d->runs.items];
}

static double leak_rate(const run_summary *summary)
{
    const summary_finding *lead = summary_lead(summary);
    bool in_bytes = lead && lead->verdict == PL_LEAK && lead->unit == PL_UNIT_BYTES;
    return in_bytes && lead->rate_per_hour > 0 ? lead->rate_per_hour : 0;
}

static int worst_first(const void *left, const void *right)
{
    const run_summary *a = *(const run_summary *const *)left;
    const run_summary *b = *(const run_summary *const *)right;
    if (a->exit_status != b->exit_status)
        return PL_ORDER(ranking_of_status(a->exit_status), ranking_of_status(b->exit_status));
    return leak_rate(a) != leak_rate(b) ? PL_ORDER(leak_rate(b), leak_rate(a)) : PL_ORDER(b, a);
}

static run_order by_age(const digest *d, bool newest_first)
{
    run_order order = { 0 };
    for (size_t i = 0; i < d->runs.count; i++)
        PL_PUSH(order, &d->runs.items[newest_first ? d->runs.count - 1 - i : i]);
    return order;
}

static size_t count_alike(const digest *d, const char *word)
{
    size_t count = 0;
    PL_EACH (summary, d->runs)
        count += !strcmp(summary_outcome(summary), word);
    return count;
}

/* As the leaks stand now, whatever the runs on the way have said. */
static void add_leak_counts(pl_buffer *out, const digest *d)
{
    size_t counts[LEAK_FIXED + 1] = { 0 };
    PL_EACH (session, d->sessions) {
        PL_AUTO leak_list leaks = session_leaks(session);
        PL_EACH (life, leaks)
            counts[session_leak_state(session, *life)]++;
    }
    size_t open = counts[LEAK_NEW] + counts[LEAK_RETURNED] + counts[LEAK_OPEN];
    if (!open && !counts[LEAK_FIXED])
        return;
    pl_buffer_add_text(out, open ? phrase_count(open, "open leak").text : "No open leak");
    for (leak_state state = LEAK_NEW; state <= LEAK_RETURNED; state++)
        if (counts[state])
            pl_buffer_printf(out, " (%zu %s)", counts[state], leak_state_name(state));
    if (counts[LEAK_FIXED])
        pl_buffer_printf(out, ", %zu fixed", counts[LEAK_FIXED]);
    pl_buffer_add_text(out, "; ");
}

char *digest_subject(const digest *d)
{
    if (!d->runs.count)
        return pl_strdup("No runs");
    PL_AUTO run_order order = by_age(d, false);
    PL_SORT(order, worst_first);
    pl_buffer out = { 0 };
    pl_index named = { 0 };
    add_leak_counts(&out, d);
    pl_buffer_add_text(&out, phrase_count(order.count, "run").text);
    PL_EACH (summary, order) {
        const char *word = summary_outcome(*summary);
        size_t before = named.entries.count;
        if (pl_index_add(&named, word, strlen(word)) < before)
            continue;
        pl_buffer_printf(&out, "%s %zu %s", before ? "," : ":", count_alike(d, word), word);
    }
    pl_index_clear(&named);
    return pl_buffer_take(&out);
}

static json_t *json_of_session(const session_history *session)
{
    json_t *o = json_object(), *leaks_json = json_array();
    leak_list leaks = session_leaks(session);
    PL_EACH (life, leaks)
        json_array_append_new(leaks_json, json_of_leak(*life, session->runs.items[0]->run.id));
    PL_CLEAR(leaks);
    int64_t broken = 0;
    PL_EACH (run, session->runs)
        broken += !(*run)->valid;
    json_put(o, "name", json_of_text(session->name));
    json_put(o, "latest_run", json_integer(PL_LAST(session->runs)->run.id));
    json_put(o, "broken_runs", json_integer(broken));
    json_put(o, "leaks", leaks_json);
    return o;
}

static char *as_json(const digest *d, const run_order *order, bool is_digest)
{
    json_t *o = json_object(), *runs = json_array();
    json_put(o, "schema", json_integer(JSON_SCHEMA_VERSION));
    if (is_digest) {
        PL_AUTO char *subject = digest_subject(d);
        json_put(o, "since", json_of_text(pl_utc_timestamp(d->since).text));
        json_put(o, "headline", json_of_text(subject));
        json_t *sessions = json_array();
        PL_EACH (session, d->sessions)
            json_array_append_new(sessions, json_of_session(session));
        json_put(o, "sessions", sessions);
    }
    PL_EACH (summary, *order) {
        json_t *run = json_of_summary(*summary, summary_lead(*summary));
        if (is_digest)
            json_put(run, "new_leak", json_boolean(new_leak(d, *summary)));
        json_array_append_new(runs, run);
    }
    json_put(o, "runs", runs);
    return json_finish(o);
}

/* Of tests with one name, only the first counts; in a digest that is the worst. */
static char *as_junit(const run_order *order)
{
    junit_suite suite = { .name = "plateau" };
    PL_EACH (entry, *order) {
        const run_summary *summary = *entry;
        PL_AUTO char *validity = wording_validity(&summary->run, summary->valid);
        double time_s = summary->run.step_name ? 0 : summary->run.duration_s;
        junit_add(&suite, (junit_case){ .name = summary->run.name,
                                        .outcome = junit_outcome_of(summary->exit_status),
                                        .message = summary->headline,
                                        .details = validity,
                                        .time_s = time_s });
        suite.time_s += time_s;
    }
    return junit_finish(&suite);
}

static phrase key_figure(const run_summary *summary)
{
    const summary_finding *lead = summary_lead(summary);
    if (!lead || (lead->verdict == PL_UNDECIDED))
        return (phrase){ "" };
    if (lead->verdict == PL_BOUNDED)
        return phrase_of("under %s", pl_amount(lead->ceiling, lead->unit).text);
    return leak_pace(summary, lead);
}

static void add_list(document *doc, run_linker linker, const run_order *order)
{
    document_add_columns(doc, ">Run|Name|~Started|>Length|~>Cycles|End|Verdict|~Figure");
    PL_EACH (entry, *order) {
        const run_summary *summary = *entry;
        const pl_run *run = &summary->run;
        document_add_cell(doc, TONE_PLAIN, phrase_of("%lld", (long long)run->id).text);
        section_run_cell(doc, linker, run->id, run->name);
        document_add_cell(doc, TONE_PLAIN, phrase_date(run).text);
        document_add_cell(doc, TONE_PLAIN, phrase_length(run).text);
        document_add_cell(doc, TONE_PLAIN, run->cycles ? pl_count(run->cycles).text : "");
        document_add_cell(doc, summary->valid ? TONE_PLAIN : TONE_BAD, pl_end_name(run->end));
        document_add_cell(doc, tone_of_verdict(summary->verdict),
                          pl_verdict_name(summary->verdict));
        document_add_cell(doc, TONE_PLAIN, key_figure(summary).text);
    }
    document_end_table(doc);
}

static char *as_document(const digest_view *view, const run_order *order, report_style style,
                         bool is_digest)
{
    const digest *d = view->runs;
    document doc = { .style = style };
    PL_AUTO char *subject = digest_subject(d);
    frame_open(&doc, subject);
    if (is_digest || style.format == FORMAT_HTML || !order->count)
        frame_title(&doc, subject);
    if (d->since)
        document_line(&doc, TONE_QUIET, "Since %s", pl_local_time(d->since).text);
    if (is_digest)
        PL_EACH (session, d->sessions)
            section_session(&doc, session, view->linker);
    else
        add_list(&doc, view->linker, order);
    return frame_close(&doc, false);
}

static char *render(const digest_view *view, report_style style, bool is_digest)
{
    const digest *d = view->runs;
    /* The latest run goes where the eye is: at the end of a terminal, at the top of a page. */
    PL_AUTO run_order order = by_age(d, style.format == FORMAT_HTML);
    if (is_digest)
        PL_SORT(order, worst_first);
    char *text = style.format == FORMAT_JSON    ? as_json(d, &order, is_digest)
                 : style.format == FORMAT_JUNIT ? as_junit(&order)
                                                : as_document(view, &order, style, is_digest);
    return text;
}

char *digest_render(const digest_view *view, report_style style)
{
    return render(view, style, true);
}

char *digest_render_list(const digest_view *view, report_style style)
{
    return render(view, style, false);
}
