#include "report/render/digest.h"

#include <string.h>

#include "report/render/document/html.h"
#include "report/render/formats/json_values.h"
#include "report/render/formats/junit_cases.h"
#include "report/render/page/frame.h"
#include "report/render/sections/sections.h"
#include "report/text/wording.h"

typedef PL_LIST(const run_summary *) run_order;

static bool find_novelty(store *s, const run_summary *summary, const summary_finding **fresh,
                         pl_error *err)
{
    run_summaries earlier = { 0 };
    bool ok = !summary_worst_leak(summary) || summary_load_earlier(s, summary, &earlier, err);
    *fresh = summary_new_leak(&earlier, summary);
    run_summaries_clear(&earlier);
    return ok;
}

bool digest_load(store *s, const summary_filter *filter, digest *out, pl_error *err)
{
    out->since = filter->active_since;
    if (!store_list_summaries(s, filter, &out->runs, err))
        return false;
    PL_EACH (summary, out->runs) {
        const summary_finding *fresh = NULL;
        if (!summary_complete(s, summary, err) ||
            (out->since && !find_novelty(s, summary, &fresh, err)))
            return false;
        PL_PUSH(out->new_leaks, fresh);
    }
    return true;
}

void digest_clear(digest *d)
{
    run_summaries_clear(&d->runs);
    PL_CLEAR(d->new_leaks);
}

static const summary_finding *new_leak(const digest *d, const run_summary *summary)
{
    return d->new_leaks.items[summary - d->runs.items];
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

static const char *outcome(const run_summary *summary)
{
    return wording_outcome(&summary->run, summary->verdict, summary->exit_status);
}

static size_t count_alike(const digest *d, const char *word, size_t *new_ones)
{
    size_t count = *new_ones = 0;
    PL_EACH (summary, d->runs) {
        if (!strcmp(outcome(summary), word)) {
            count++;
            *new_ones += new_leak(d, summary) && summary->exit_status == PL_EXIT_LEAK;
        }
    }
    return count;
}

char *digest_subject(const digest *d)
{
    if (!d->runs.count)
        return pl_strdup("No runs");
    run_order order = by_age(d, false);
    PL_SORT(order, worst_first);
    pl_buffer out = { 0 };
    pl_index named = { 0 };
    pl_buffer_add_text(&out, phrase_count(order.count, "run").text);
    PL_EACH (summary, order) {
        const char *word = outcome(*summary);
        size_t before = named.entries.count, new_ones;
        if (pl_index_add(&named, word, strlen(word)) < before)
            continue;
        size_t count = count_alike(d, word, &new_ones);
        pl_buffer_printf(&out, "%s %zu %s", before ? "," : ":", count, word);
        if (new_ones)
            pl_buffer_printf(&out, " (%zu new)", new_ones);
    }
    pl_index_clear(&named);
    PL_CLEAR(order);
    return pl_buffer_take(&out);
}

static char *as_json(const digest *d, const run_order *order, bool is_digest)
{
    json_t *o = json_object(), *runs = json_array();
    json_put(o, "schema", json_integer(JSON_SCHEMA_VERSION));
    if (is_digest) {
        char *subject = digest_subject(d);
        json_put(o, "since", json_of_text(pl_utc_timestamp(d->since).text));
        json_put(o, "headline", json_of_text(subject));
        free(subject);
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
        char *validity = wording_validity(&summary->run, summary->valid);
        double time_s = summary->run.step_name ? 0 : summary->run.duration_s;
        junit_add(&suite, (junit_case){ .name = summary->run.name,
                                        .outcome = junit_outcome_of(summary->exit_status),
                                        .message = summary->headline,
                                        .details = validity,
                                        .time_s = time_s });
        suite.time_s += time_s;
        free(validity);
    }
    return junit_finish(&suite);
}

static void add_name(document *doc, const digest *d, const pl_run *run)
{
    if (!d->link || doc->style.format != FORMAT_HTML) {
        document_add_cell(doc, TONE_PLAIN, run->name);
        return;
    }
    pl_buffer link = { 0 };
    html_add(&link, "<a href=\"%s%lld\">%s</a>", d->link, (long long)run->id, run->name);
    document_add_markup_cell(doc, &link);
}

static phrase key_figure(const run_summary *summary)
{
    const summary_finding *lead = summary_lead(summary);
    const pl_run *run = &summary->run;
    if (!lead || (lead->verdict == PL_UNDECIDED))
        return (phrase){ "" };
    if (lead->verdict == PL_BOUNDED)
        return phrase_of("under %s", pl_amount(lead->ceiling, lead->unit).text);
    if (run->cycles && !run->step_name && lead->rate_per_cycle > 0)
        return phrase_of("%s/cycle", phrase_change(lead->rate_per_cycle, lead->unit).text);
    return phrase_of("%s/%s",
                     phrase_change(wording_per_period(run, lead->rate_per_hour), lead->unit).text,
                     wording_period(run));
}

static void add_list(document *doc, const digest *d, const run_order *order)
{
    document_add_columns(doc, ">Run|Name|~Started|>Length|~>Cycles|End|Verdict|~Figure");
    PL_EACH (entry, *order) {
        const run_summary *summary = *entry;
        const pl_run *run = &summary->run;
        document_add_cell(doc, TONE_PLAIN, phrase_of("%lld", (long long)run->id).text);
        add_name(doc, d, run);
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

static char *news_of(const run_summary *summary, const summary_finding *fresh)
{
    if (!fresh || fresh == summary_worst_leak(summary))
        return pl_strdup(fresh ? " This leak is new." : "");
    char *place = wording_place(summary_finding_name(fresh), fresh->module);
    char *news = pl_format(" The leak in %s is new.", place);
    free(place);
    return news;
}

static void add_entry(document *doc, const digest *d, const run_summary *summary)
{
    char *title = section_title(&summary->run);
    char *validity = wording_validity(&summary->run, summary->valid);
    char *news = news_of(summary, new_leak(d, summary));
    tone t = tone_of_status(summary->exit_status);
    if (doc->style.format == FORMAT_HTML) {
        document_markup(
            doc, "<section class=\"card entry\"><h3><span class=\"badge %s\">%s</span> %s</h3>",
            tone_class(t), outcome(summary), title);
    } else {
        document_break(doc);
        document_line(doc, t, "%s: %s", title, outcome(summary));
    }
    document_line(doc, summary->valid ? TONE_QUIET : TONE_PLAIN, "%s.", validity);
    document_line(doc, TONE_PLAIN, "%s.%s", summary->headline, news);
    if (doc->style.format == FORMAT_HTML) {
        if (d->link)
            document_markup(doc, "<p><a href=\"%s%lld\">The full report</a></p>", d->link,
                            (long long)summary->run.id);
        document_markup(doc, "</section>");
    }
    free(news);
    free(validity);
    free(title);
}

static char *as_document(const digest *d, const run_order *order, report_style style,
                         bool is_digest)
{
    document doc = { .style = style };
    char *subject = digest_subject(d);
    frame_open(&doc, subject);
    if (is_digest || style.format == FORMAT_HTML || !order->count)
        frame_title(&doc, subject);
    if (d->since)
        document_line(&doc, TONE_QUIET, "Since %s", pl_local_time(d->since).text);
    if (is_digest)
        PL_EACH (summary, *order)
            add_entry(&doc, d, *summary);
    else
        add_list(&doc, d, order);
    free(subject);
    return frame_close(&doc, false);
}

static char *render(const digest *d, report_style style, bool is_digest)
{
    /* The latest run goes where the eye is: at the end of a terminal, at the top of a page. */
    run_order order = by_age(d, style.format == FORMAT_HTML);
    if (is_digest)
        PL_SORT(order, worst_first);
    char *text = style.format == FORMAT_JSON    ? as_json(d, &order, is_digest)
                 : style.format == FORMAT_JUNIT ? as_junit(&order)
                                                : as_document(d, &order, style, is_digest);
    PL_CLEAR(order);
    return text;
}

char *digest_render(const digest *d, report_style style)
{
    return render(d, style, true);
}

char *digest_render_list(const digest *d, report_style style)
{
    return render(d, style, false);
}
