/* What is said about earlier runs of the same name. */
#include <math.h>

#include "report/history/leak_story.h"
#include "report/render/sections/sections.h"
#include "report/render/sections/session_entries.h"
#include "report/text/wording.h"

char *section_novelty(const run_report *r, const summary_finding *finding)
{
    const leak_life *life = leak_life_of(&r->leaks, finding);
    return life ? leak_story(life, r->summary.run.id) : NULL;
}

static void add_news(pl_buffer *out, const run_report *r, const leak_life *life)
{
    PL_AUTO char *name = leak_name(life->finding);
    if (life->fixed)
        pl_buffer_printf(out, "%sFixed: the leak in %s, first seen in %s", out->size ? ". " : "",
                         name, phrase_run(&life->first->run).text);
    else if (life->latest != &r->summary)
        pl_buffer_printf(
            out, "%sStill open, as this run could not tell: the leak in %s, first seen in %s",
            out->size ? ". " : "", name, phrase_run(&life->first->run).text);
    else
        pl_buffer_printf(out, "%sThe leak in %s is %s", out->size ? ". " : "", name,
                         leak_state_name(leak_state_since(life, r->summary.run.id)));
}

char *section_news(const run_report *r)
{
    enum { MOST_FIXED = 3 };
    const summary_finding *worst = summary_worst_leak(&r->summary);
    const leak_life *newest = leak_lives_newest(&r->leaks);
    PL_AUTO char *novelty = section_novelty(r, worst);
    pl_buffer out = { 0 };
    if (novelty)
        pl_buffer_add_text(&out, novelty);
    if (newest && newest->finding != worst)
        add_news(&out, r, newest);
    size_t fixed = 0;
    PL_EACH (life, r->leaks.all)
        if (life->fixed && life->fixed->run.id == r->summary.run.id && leak_life_is_culprit(life) &&
            fixed++ < MOST_FIXED)
            add_news(&out, r, life);
    const leak_life *untested = leak_lives_untested(&r->leaks);
    if (untested)
        add_news(&out, r, untested);
    return out.bytes;
}

static char *new_leaks(const run_report *r, const run_summary *night)
{
    enum { MOST_NAMED = 3 };
    pl_buffer out = { 0 };
    size_t count = 0;
    PL_EACH (life, r->leaks.all) {
        if (life->first->run.id != night->run.id || !leak_life_is_culprit(life))
            continue;
        if (count++ == MOST_NAMED) {
            pl_buffer_add_text(&out, " and more");
            break;
        }
        const summary_finding *f = life->finding;
        PL_AUTO char *name = f->function ? wording_place(f->function, NULL) : wording_series(f->id);
        pl_buffer_printf(&out, "%s%s", out.size ? ", " : "", name);
    }
    return pl_buffer_take(&out);
}

static void add_night(document *d, const run_report *r, const run_summary *night)
{
    const pl_run *run = &night->run;
    const summary_finding *lead = summary_lead(&r->summary);
    const summary_finding *f = lead ? leak_find(night, (sighting){ &r->summary, lead }) : NULL;
    bool rising = f && f->verdict != PL_BOUNDED;
    pl_unit unit = f ? f->unit : PL_UNIT_BYTES;
    PL_AUTO char *leaks = new_leaks(r, night);
    document_add_cell(d, night == &r->summary ? TONE_STRONG : TONE_PLAIN,
                      phrase_of("%lld", (long long)run->id).text);
    document_add_cell(d, TONE_PLAIN, phrase_date(run).text);
    document_add_cell(d, TONE_QUIET, phrase_revision(run).text);
    document_add_cell(d, tone_of_summary(night), summary_outcome(night));
    document_add_cell(d, TONE_PLAIN, phrase_change(rising ? f->rate_per_cycle : NAN, unit).text);
    document_add_cell(
        d, TONE_PLAIN,
        phrase_change(rising ? wording_per_period(&r->summary.run, f->rate_per_hour) : NAN, unit)
            .text);
    document_add_cell(d, TONE_PLAIN, phrase_amount(f ? f->ceiling : NAN, unit).text);
    document_add_cell(d, TONE_PLAIN, leaks);
}

void section_nights(document *d, const run_report *r, size_t most)
{
    size_t count = r->earlier.count;
    if (!count)
        return;
    document_add_columns(d, ">Run|~Started|~Revision|Verdict|>Per cycle");
    document_add_column(d, "%s>Per %s", r->summary.run.cycles ? "~" : "",
                        wording_period(&r->summary.run));
    document_add_columns(d, ">Ceiling|~First leaked");
    add_night(d, r, &r->summary);
    for (size_t i = 0; i < count && i < most; i++)
        add_night(d, r, &r->earlier.items[count - 1 - i]);
    document_end_table(d);
}
