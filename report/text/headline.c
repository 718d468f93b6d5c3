/* The verdict in a sentence. */
#include <math.h>
#include <string.h>

#include "report/findings/largest_stacks.h"
#include "report/text/ranking.h"
#include "report/text/wording.h"
#include "store/base/text.h"

#define FAR_OFF_S (365 * PL_DAY_S) /* a projection beyond this is not worth a mention */

static const char *counted_noun(const char *series)
{
    static const struct {
        const char *series, *noun;
    } nouns[] = { { "process/fds", "file descriptor" },
                  { "process/threads", "thread" },
                  { "process/mappings", "mapping" },
                  { "process/children", "child" } };
    for (size_t i = 0; i < PL_COUNT(nouns); i++)
        if (!strcmp(series, nouns[i].series))
            return nouns[i].noun;
    return NULL;
}

/* An imported column is best known by its own name. */
static const char *name_of(const series_finding *finding)
{
    const char *name = finding->series->name;
    return name + (pl_starts_with(name, "import/") ? strlen("import/") : 0);
}

static phrase quantity(double amount, pl_unit unit, const char *noun)
{
    if (!noun)
        return phrase_amount(amount, unit);
    bool one = !strcmp(pl_count(amount).text, "1");
    const char *plural = strcmp(noun, "child") ? "s" : "ren";
    return phrase_of("%s %s%s", pl_count(amount).text, noun, one ? "" : plural);
}

/* The levels that the evidence singles out, unless that is all of them. */
static size_t count_blamed_levels(const findings *found)
{
    size_t blamed = 0;
    PL_EACH (level, found->levels.levels)
        blamed += level->leaks;
    return blamed < found->levels.levels.count ? blamed : 0;
}

static void add_rate(pl_buffer *out, const findings *found, const trend_result *trend, pl_unit unit,
                     const char *noun)
{
    const pl_recording *recording = found->recording;
    const pl_run *run = &recording->run;
    size_t blamed = unit == PL_UNIT_BYTES ? count_blamed_levels(found) : 0;
    if (blamed) {
        const level_finding *worst = found->levels.levels.items;
        pl_buffer_printf(out, "%s per load of %s", pl_bytes(worst->bytes_per_cycle).text,
                         recording->levels.items[worst->level]);
        if (blamed > 1)
            pl_buffer_printf(out, " (and on %s)", phrase_count(blamed - 1, "other level").text);
    } else if (isfinite(trend->rate_per_cycle) && wording_counts_cycles(found)) {
        pl_buffer_printf(out, "%s per cycle", quantity(trend->rate_per_cycle, unit, noun).text);
    } else if (isfinite(trend->rate_per_hour)) {
        pl_buffer_printf(out, "%s per %s",
                         quantity(wording_per_period(run, trend->rate_per_hour), unit, noun).text,
                         wording_period(run));
    } else {
        pl_buffer_add_text(out, "memory");
    }
}

static const series_finding *nearest_to_its_limit(const findings *found)
{
    const series_finding *nearest = NULL;
    PL_EACH (finding, found->series) {
        double time_s = finding->trend.time_to_limit_s;
        if (finding->fails_run && !finding->over_budget && finding->limit_name && time_s > 0 &&
            time_s < (nearest ? nearest->trend.time_to_limit_s : FAR_OFF_S))
            nearest = finding;
    }
    return nearest;
}

static void add_nearest_limit(pl_buffer *out, const findings *found)
{
    const series_finding *nearest = nearest_to_its_limit(found);
    if (!nearest)
        return;
    pl_label limit = pl_amount(nearest->limit, nearest->series->unit);
    bool named = found->lead != nearest && nearest->limit == nearest->budget;
    pl_buffer_printf(out, "; %s%sreaches ", named ? nearest->series->name : "", named ? " " : "");
    if (nearest->limit == nearest->budget)
        pl_buffer_printf(out, "its %s budget", limit.text);
    else
        pl_buffer_printf(out, "%s (%s)", nearest->limit_name, limit.text);
    pl_buffer_printf(out, " in %s",
                     phrase_span(&found->recording->run, nearest->trend.time_to_limit_s).text);
}

static void add_place(pl_buffer *out, const char *before, const suspect *s)
{
    char *place = wording_suspect_place(s);
    pl_buffer_printf(out, "%s%s", before, place);
    free(place);
}

/* Whether a series only shows, once more, a leak that a stack or another series has named. */
static bool is_echo(const findings *found, const series_finding *finding)
{
    const char *name = finding->series->name;
    if (!strcmp(name, "process/private") || !strcmp(name, "process/mappings"))
        return true;
    PL_EACH (s, found->suspects)
        if (suspect_is_blamed(s) && ranking_swells(s, finding))
            return true;
    return wording_heap_of(finding->series) &&
           !strcmp(found->lead->series->name, "process/private");
}

/* Whether the rate that is quoted for the culprit includes this stack's. */
static bool is_accounted_for(const suspect *s, const series_finding *lead, const suspect *culprit)
{
    return s == culprit || (lead && culprit && suspect_is_blamed(s) && ranking_swells(s, lead));
}

static void add_other_leaks(pl_buffer *out, const findings *found, const series_finding *lead,
                            const suspect *culprit)
{
    size_t count = 0;
    PL_EACH (s, found->suspects)
        if (suspect_is_blamed(s) && !is_accounted_for(s, lead, culprit) && !count++)
            add_place(out, "; ", s);
    series_ranking ranking = ranking_of_series(found);
    PL_EACH (row, ranking)
        if (*row != lead && (*row)->fails_run && !is_echo(found, *row) && !count++)
            pl_buffer_printf(out, "; %s", name_of(*row));
    PL_CLEAR(ranking);
    if (count > 1)
        pl_buffer_printf(out, " and %s more leak too", pl_count(count - 1).text);
    else if (count)
        pl_buffer_add_text(out, " leaks too");
}

static void add_leak(pl_buffer *out, const findings *found)
{
    const series_finding *lead = found->lead && found->lead->fails_run ? found->lead : NULL;
    const suspect *culprit = ranking_main_culprit(found);
    const char *noun = lead ? counted_noun(lead->series->name) : NULL;
    pl_buffer_add_text(out, "Leaks ");
    if (lead)
        add_rate(out, found, &lead->trend, lead->series->unit, noun);
    else if (culprit)
        add_rate(out, found, &culprit->trend, PL_UNIT_BYTES, NULL);
    if (culprit)
        add_place(out, ", in ", culprit);
    else if (lead && !noun)
        pl_buffer_printf(out, ", in %s", name_of(lead));

    size_t others = 0;
    PL_EACH (s, found->suspects)
        others += s != culprit && is_accounted_for(s, lead, culprit);
    if (others)
        pl_buffer_printf(out, " and %s", phrase_count(others, "other stack").text);
    add_nearest_limit(out, found);
    add_other_leaks(out, found, lead, culprit);
}

static void add_largest_holder(pl_buffer *out, const findings *found, const series_finding *over)
{
    holder_list holders = holders_find(found);
    if (found->verdict == PL_LEAK || holders.series != over || !holders.count)
        return;
    char *function = holder_function(holders.items);
    char *place = wording_place(function, holders.items->frame.module);
    pl_buffer_printf(out, "; its largest stack is %s, with %s", place,
                     pl_bytes(holders.items->held.bytes).text);
    free(place);
    free(function);
}

static void add_budget(pl_buffer *out, const findings *found)
{
    PL_EACH (finding, found->series) {
        if (!finding->over_budget)
            continue;
        pl_unit unit = finding->series->unit;
        pl_buffer_printf(out, "Over budget: %s reached %s, past its budget of %s",
                         finding->series->name, pl_amount(finding->peak, unit).text,
                         pl_amount(finding->budget, unit).text);
        add_largest_holder(out, found, finding);
        return;
    }
    const pl_run *run = &found->recording->run;
    pl_buffer_add_text(out, "Over budget");
    if (run->end == PL_END_BUDGET && run->end_detail) {
        pl_buffer_printf(out, ": %s", run->end_detail);
        return;
    }
    PL_EACH (alert, found->recording->alerts)
        if (alert->kind == PL_ALERT_BUDGET && alert->series) {
            pl_buffer_printf(out, ": %s went over its budget between two readings", alert->series);
            return;
        }
}

static bool has_excused_leak(const findings *found)
{
    PL_EACH (finding, found->series)
        if (finding->tolerated && finding->trend.verdict == PL_LEAK)
            return true;
    PL_EACH (s, found->suspects)
        if (s->verdict == PL_LEAK && !suspect_is_blamed(s))
            return true;
    return false;
}

static void add_bounded(pl_buffer *out, const findings *found)
{
    const series_finding *lead = found->lead;
    if (has_excused_leak(found)) {
        pl_buffer_add_text(out, "No leak beyond what is tolerated or suppressed");
        return;
    }
    pl_buffer_add_text(out, "No leak");
    if (lead && isfinite(lead->trend.ceiling))
        pl_buffer_printf(out, ": %s stays under %s", name_of(lead),
                         pl_amount(lead->trend.ceiling, lead->series->unit).text);
}

static const char *what_broke(const pl_run *run)
{
    switch (run->end) {
    case PL_END_CRASHED:
        return "the target crashed";
    case PL_END_HUNG:
        return "the target stopped answering";
    case PL_END_OUT_OF_MEMORY:
        return "the target was killed for memory";
    case PL_END_ERROR:
        return "the test broke";
    default:
        return "the target exited early";
    }
}

/* A run that was planned in cycles is lengthened in cycles. */
static void add_wait(pl_buffer *out, const findings *found, double wait_s)
{
    const pl_run *run = &found->recording->run;
    if (!(wait_s > 0))
        return;
    if (run->planned_cycles && run->cycles && run->duration_s > 0)
        pl_buffer_printf(out, "; about %s more cycles may settle it",
                         pl_count(ceil(fmax(wait_s / run->duration_s * (double)run->cycles,
                                            TREND_FEWEST_READINGS)))
                             .text);
    else
        pl_buffer_printf(out, "; about %s more may settle it", phrase_span(run, wait_s).text);
}

static void add_undecided(pl_buffer *out, const findings *found)
{
    const pl_run *run = &found->recording->run;
    const series_finding *lead = found->lead;
    if (!found->valid) {
        pl_buffer_printf(out, "Cannot tell whether it leaks: %s", what_broke(run));
    } else if (run->awaits_cycle && !run->cycles) {
        pl_buffer_add_text(out,
                           "Cannot tell whether it leaks: the target has not been put to work");
    } else if (!lead || !lead->samples) {
        pl_buffer_add_text(out, "Cannot tell whether it leaks: there are no readings");
    } else {
        pl_buffer_printf(out, "Too early to tell whether %s levels off", name_of(lead));
        add_wait(out, found, lead->trend.wait_s);
    }
}

char *wording_headline(const findings *found)
{
    pl_buffer out = { 0 };
    if (found->over_budget)
        add_budget(&out, found);
    if (found->verdict == PL_LEAK) {
        pl_buffer_add_text(&out, out.size ? ". " : "");
        add_leak(&out, found);
    } else if (!out.size) {
        (found->verdict == PL_BOUNDED ? add_bounded : add_undecided)(&out, found);
    }
    return pl_buffer_take(&out);
}
