/* What is said about earlier runs of the same name. */
#include <math.h>

#include "report/render/sections/sections.h"
#include "report/text/wording.h"

char *section_novelty(const run_report *r, const summary_finding *finding)
{
    if (!finding || finding->verdict != PL_LEAK)
        return NULL;
    leak_history past = summary_leak_history(&r->earlier, &r->summary, finding);
    if (!past.first)
        return past.is_new ? pl_format("New: not seen in %s",
                                       phrase_count(past.nights_without, "earlier run").text)
                           : NULL;
    const pl_run *run = past.is_new ? &past.latest->run : &past.first->run;
    phrase date = phrase_date(run);
    return pl_format("%s seen in run %lld%s%s", past.is_new ? "Back again: last" : "First",
                     (long long)run->id, *date.text ? ", on " : "", date.text);
}

char *section_news(const run_report *r)
{
    const summary_finding *worst = summary_worst_leak(&r->summary);
    const summary_finding *fresh = summary_new_leak(&r->earlier, &r->summary);
    char *novelty = section_novelty(r, worst);
    if (!fresh || fresh == worst)
        return novelty;
    char *place = wording_place(summary_finding_name(fresh), fresh->module);
    char *news =
        pl_format("%s%sThe leak in %s is new", novelty ? novelty : "", novelty ? ". " : "", place);
    free(place);
    free(novelty);
    return news;
}

static char *new_leaks(const run_report *r, const run_summary *night)
{
    enum { MOST_NAMED = 3 };
    size_t position = night == &r->summary ? r->earlier.count : (size_t)(night - r->earlier.items);
    run_summaries before = { r->earlier.items, position, position };

    pl_buffer out = { 0 };
    size_t count = 0;
    PL_EACH (finding, night->findings) {
        if (!summary_is_culprit(night, finding) ||
            summary_leak_history(&before, night, finding).first)
            continue;
        if (count++ == MOST_NAMED) {
            pl_buffer_add_text(&out, " and more");
            break;
        }
        char *name = wording_place(summary_finding_name(finding), NULL);
        pl_buffer_printf(&out, "%s%s", out.size ? ", " : "", name);
        free(name);
    }
    return pl_buffer_take(&out);
}

static void add_night(document *d, const run_report *r, const run_summary *night)
{
    const pl_run *run = &night->run;
    const summary_finding *lead = summary_lead(&r->summary);
    const summary_finding *f = lead ? summary_match(night, &r->summary, lead) : NULL;
    bool rising = f && f->verdict != PL_BOUNDED;
    pl_unit unit = f ? f->unit : PL_UNIT_BYTES;
    char *leaks = new_leaks(r, night);
    document_add_cell(d, night == &r->summary ? TONE_STRONG : TONE_PLAIN,
                      phrase_of("%lld", (long long)run->id).text);
    document_add_cell(d, TONE_PLAIN, phrase_date(run).text);
    if (night->headline)
        document_add_cell(d, tone_of_status(night->exit_status),
                          wording_outcome(run, night->verdict, night->exit_status));
    else
        document_add_cell(d, TONE_QUIET, pl_end_name(run->end));
    document_add_cell(d, TONE_PLAIN, phrase_change(rising ? f->rate_per_cycle : NAN, unit).text);
    document_add_cell(
        d, TONE_PLAIN,
        phrase_change(rising ? wording_per_period(&r->summary.run, f->rate_per_hour) : NAN, unit)
            .text);
    document_add_cell(d, TONE_PLAIN, phrase_amount(f ? f->ceiling : NAN, unit).text);
    document_add_cell(d, TONE_PLAIN, leaks);
    free(leaks);
}

void section_nights(document *d, const run_report *r, size_t most)
{
    size_t count = r->earlier.count;
    if (!count)
        return;
    document_add_columns(d, ">Run|~Started|Verdict|>Per cycle");
    document_add_column(d, "%s>Per %s", r->summary.run.cycles ? "~" : "",
                        wording_period(&r->summary.run));
    document_add_columns(d, ">Ceiling|~First leaked");
    add_night(d, r, &r->summary);
    for (size_t i = 0; i < count && i < most; i++)
        add_night(d, r, &r->earlier.items[count - 1 - i]);
    document_end_table(d);
}
