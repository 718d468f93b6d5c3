/* The verdict in a sentence. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "report/stats/thresholds.h"
#include "report/text/explain.h"
#include "report/text/holding.h"
#include "report/text/largest_stacks.h"
#include "report/text/ranking.h"
#include "report/text/wording.h"

#define FAR_OFF_S (365 * PL_DAY_S) /* a projection beyond this is not worth a mention */

static const char *counted_noun(const series_finding *series)
{
    static const char *const nouns[] = { [PL_SERIES_DESCRIPTORS] = "file descriptor",
                                         [PL_SERIES_HANDLES] = "handle",
                                         [PL_SERIES_GDI_OBJECTS] = "GDI object",
                                         [PL_SERIES_USER_OBJECTS] = "USER object",
                                         [PL_SERIES_THREADS] = "thread",
                                         [PL_SERIES_MAPPINGS] = "mapping",
                                         [PL_SERIES_CHILDREN] = "child" };
    return series->kind < PL_COUNT(nouns) ? nouns[series->kind] : NULL;
}

static void add_series(pl_buffer *out, const char *before, const char *name)
{
    PL_AUTO char *plain = wording_series(name);
    pl_buffer_printf(out, "%s%s", before, plain);
}

static phrase quantity(double amount, pl_unit unit, const char *noun)
{
    if (!noun)
        return phrase_amount(amount, unit);
    bool one = !strcmp(pl_count(amount).text, "1");
    const char *plural = strcmp(noun, "child") ? "s" : "ren";
    return phrase_of("%s %s%s", pl_count(amount).text, noun, one ? "" : plural);
}

static phrase phrase_of_rate(const findings *found, const trend_result *trend, pl_unit unit,
                             const char *noun)
{
    const pl_run *run = &found->recording->run;
    if (isfinite(trend->rate_per_cycle) && wording_counts_cycles(found))
        return phrase_of("%s per cycle", quantity(trend->rate_per_cycle, unit, noun).text);
    if (!isfinite(trend->rate_per_hour))
        return phrase_of("memory");
    return phrase_of("%s per %s",
                     quantity(wording_per_period(run, trend->rate_per_hour), unit, noun).text,
                     wording_period(run));
}

/* Adds nothing unless a level stands out for the leak in the headline. */
static bool add_rate_of_level(pl_buffer *out, const findings *found)
{
    size_t others = 0;
    const level_finding *worst = NULL;
    PL_EACH (level, found->culprit_levels.levels) {
        others += worst && level->stands_out;
        worst = worst || !level->stands_out ? worst : level;
    }
    if (worst)
        pl_buffer_printf(out, "%s per load of %s",
                         found->culprit
                             ? phrase_suspect_amount(found->culprit, worst->bytes_per_cycle).text
                             : pl_bytes(worst->bytes_per_cycle).text,
                         found->recording->levels.items[worst->level]);
    if (others)
        pl_buffer_printf(out, " (and on %s)", phrase_count(others, "other level").text);
    return worst;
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

/* The time goes with the rate beside it, so a series of another rate gives its own. */
static void add_nearest_limit(pl_buffer *out, const findings *found, const trend_result *shown)
{
    const series_finding *nearest = nearest_to_its_limit(found);
    if (!nearest)
        return;
    pl_unit unit = nearest->series->unit;
    pl_label limit = pl_amount(nearest->limit, unit);
    double ratio = wording_counts_cycles(found) && isfinite(shown->rate_per_cycle)
                       ? nearest->trend.rate_per_cycle / shown->rate_per_cycle
                       : nearest->trend.rate_per_hour / shown->rate_per_hour;
    bool alike = fabs(ratio - 1) < SMALL_SHARE && unit == found->lead->series->unit;
    if (alike && (found->lead == nearest || nearest->limit != nearest->budget)) {
        pl_buffer_add_text(out, "; ");
    } else {
        add_series(out, "; ", nearest->series->name);
        if (!alike)
            pl_buffer_printf(out, ", at %s,",
                             phrase_of_rate(found, &nearest->trend, unit, NULL).text);
        pl_buffer_add_text(out, " ");
    }
    if (nearest->limit == nearest->budget)
        pl_buffer_printf(out, "reaches its %s budget", limit.text);
    else
        pl_buffer_printf(out, "reaches %s (%s)", nearest->limit_name, limit.text);
    pl_buffer_printf(out, " in %s",
                     phrase_span(&found->recording->run, nearest->trend.time_to_limit_s).text);
}

static void add_place(pl_buffer *out, const char *before, const suspect *s)
{
    PL_AUTO char *place = wording_suspect_place(s);
    pl_buffer_printf(out, "%s%s", before, place);
}

static void add_other_leaks(pl_buffer *out, const findings *found, const series_finding *lead)
{
    size_t count = 0;
    PL_AUTO char *named = found->culprit ? wording_suspect_place(found->culprit) : pl_strdup("");
    PL_EACH (s, found->suspects) {
        PL_AUTO char *place = wording_suspect_place(s);
        if (suspect_is_blamed(s) && strcmp(place, named) != 0 && !count++)
            pl_buffer_printf(out, "; %s", place);
    }
    PL_AUTO series_ranking ranking = ranking_of_series(found);
    PL_EACH (row, ranking)
        if (*row != lead && (*row)->fails_run && !ranking_is_repeat(found, *row) && !count++)
            add_series(out, "; ", (*row)->series->name);
    if (count > 1)
        pl_buffer_printf(out, " and %s more leak too", pl_count(count - 1).text);
    else if (count)
        pl_buffer_add_text(out, " leaks too");
}

/* The rate, the level and the function are those of one leak: the culprit's, or else the lead's. */
static void add_leak(pl_buffer *out, const findings *found)
{
    const series_finding *lead = found->lead && found->lead->fails_run ? found->lead : NULL;
    const suspect *culprit = found->culprit;
    if (!lead && !culprit)
        return pl_buffer_add_text(out, "Leaks memory");
    const trend_result *trend = culprit                               ? &culprit->trend
                                : lead->trend.rule == RULE_PART_LEAKS ? &lead->of_part
                                                                      : &lead->trend;
    const char *noun = culprit ? NULL : counted_noun(lead);
    pl_buffer_add_text(out, "Leaks ");
    bool by_level = add_rate_of_level(out, found);
    if (!by_level && culprit && isfinite(trend->rate_per_hour))
        pl_buffer_add_text(out, phrase_suspect_figure(found, culprit).text);
    else if (!by_level)
        pl_buffer_add_text(
            out,
            phrase_of_rate(found, trend, lead ? lead->series->unit : culprit->unit, noun).text);
    if (culprit && culprit->type)
        pl_buffer_printf(out, " (%s)", culprit->type);
    PL_AUTO char *holding = culprit ? wording_holding(culprit) : NULL;
    if (holding)
        pl_buffer_printf(out, ": %s", holding);
    else if (culprit && (culprit->frames.count || !culprit->type))
        add_place(out, ", in ", culprit);
    else if (!culprit && !noun && lead->trend.rule == RULE_PART_LEAKS)
        pl_buffer_printf(out, ", in %s", explain_part(lead->growing_part));
    else if (!culprit && !noun)
        add_series(out, ", in ", lead->series->name);
    add_nearest_limit(out, found, trend);
    add_other_leaks(out, found, lead);
}

static void add_largest_stack(pl_buffer *out, const findings *found, const series_finding *over)
{
    largest_stacks largest = largest_stacks_find(found);
    if (found->verdict == PL_LEAK || largest.series != over || !largest.count)
        return;
    PL_AUTO char *function = large_stack_function(largest.items);
    PL_AUTO char *place = wording_place(function, largest.items->frame.module);
    pl_buffer_printf(out, "; its largest stack is %s, with %s", place,
                     pl_bytes(largest.items->held.bytes).text);
}

static void add_budget(pl_buffer *out, const findings *found)
{
    PL_EACH (finding, found->series) {
        if (!finding->over_budget)
            continue;
        pl_unit unit = finding->series->unit;
        add_series(out, "Over budget: ", finding->series->name);
        pl_buffer_printf(out, " reached %s, past its budget of %s",
                         pl_amount(finding->peak, unit).text,
                         pl_amount(finding->budget, unit).text);
        add_largest_stack(out, found, finding);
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
            add_series(out, ": ", alert->series);
            pl_buffer_add_text(out, " went over its budget between two readings");
            return;
        }
}

static bool has_excused_leak(const findings *found)
{
    PL_EACH (finding, found->series)
        if (finding->tolerated && trend_grows_steadily(&finding->trend))
            return true;
    PL_EACH (s, found->suspects)
        if (trend_grows_steadily(&s->trend) && (s->tolerated || s->suppressed))
            return true;
    return false;
}

static const suspect *worst_contained(const findings *found)
{
    PL_EACH (s, found->suspects)
        if (s->contained && !s->tolerated && !s->suppressed)
            return s;
    return NULL;
}

static void add_bounded(pl_buffer *out, const findings *found)
{
    const series_finding *lead = found->lead;
    const suspect *contained = worst_contained(found);
    phrase unseen = phrase_unseen(found);
    if (has_excused_leak(found)) {
        pl_buffer_add_text(out, "No leak beyond what is tolerated or suppressed");
    } else {
        pl_buffer_add_text(out, contained ? "No leak that adds up" : "No leak");
        if (lead && isfinite(lead->trend.ceiling)) {
            add_series(out, ": ", lead->series->name);
            pl_buffer_printf(out, " stays under %s",
                             pl_amount(lead->trend.ceiling, lead->series->unit).text);
        }
    }
    pl_buffer_printf(out, "%s%s", *unseen.text ? "; " : "", unseen.text);
    if (contained) {
        add_place(out, "; ", contained);
        pl_buffer_printf(out, " leaks %s in workers that are replaced",
                         phrase_of_rate(found, &contained->trend, PL_UNIT_BYTES, NULL).text);
    }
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
    case PL_END_TARGET_EXITED:
        return "the target exited early";
    default:
        return NULL;
    }
}

/* A run can go on after one process has crashed or exited. Its ending tells of that one first. */
static void add_what_broke(pl_buffer *out, const pl_run *run)
{
    if (what_broke(run))
        pl_buffer_add_text(out, what_broke(run));
    else if (run->end_detail && *run->end_detail)
        pl_buffer_add(out, run->end_detail, strcspn(run->end_detail, ";"));
    else
        pl_buffer_add_text(out, "a process failed");
}

/* A run that was planned in cycles is lengthened in cycles. */
static void add_wait(pl_buffer *out, const findings *found, double wait_s)
{
    const pl_run *run = &found->recording->run;
    if (!(wait_s > 0))
        return;
    if (run->planned_cycles && run->cycles && run->duration_s > 0)
        pl_buffer_printf(
            out, "; about %s more cycles may settle it",
            pl_count(ceil(fmax(wait_s / run->duration_s * (double)run->cycles, FEWEST_READINGS)))
                .text);
    else
        pl_buffer_printf(out, "; about %s more may settle it", phrase_span(run, wait_s).text);
}

static void add_held(pl_buffer *out, const findings *found)
{
    const suspect *s = found->held;
    PL_AUTO char *holding = wording_holding(s);
    pl_buffer_printf(out, "A leak, or a cache that is still filling, grows %s",
                     phrase_suspect_figure(found, s).text);
    if (holding)
        pl_buffer_printf(out, ": %s", holding);
    else
        add_place(out, ", in ", s);
    add_wait(out, found, s->trend.wait_s);
}

static void add_undecided(pl_buffer *out, const findings *found)
{
    const pl_run *run = &found->recording->run;
    const series_finding *lead = found->lead;
    if (!found->valid) {
        pl_buffer_add_text(out, "Cannot tell whether it leaks: ");
        add_what_broke(out, run);
    } else if (run->awaits_cycle && !run->cycles) {
        pl_buffer_add_text(out,
                           "Cannot tell whether it leaks: the target has not been put to work");
    } else if (!lead || !lead->samples) {
        pl_buffer_add_text(out, "Cannot tell whether it leaks: there are no readings");
    } else if (found->held) {
        add_held(out, found);
    } else if (lead->trend.rule == RULE_HEAP_UNSEEN || lead->trend.rule == RULE_COLLECTOR_SIZING) {
        pl_buffer_add_text(out, "Cannot tell whether it leaks: a garbage collector manages its "
                                "memory, and what is live there was not seen");
    } else {
        add_series(out, "Too early to tell whether ", lead->series->name);
        pl_buffer_add_text(out, " levels off");
        add_wait(out, found, lead->trend.wait_s);
    }
}

char *wording_role_headline(const findings *found)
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

static void add_role(pl_buffer *out, const findings *role)
{
    PL_AUTO char *text = wording_role_headline(role);
    pl_buffer_printf(out, "%sIn %s: %c%s", out->size ? ". " : "", role->role, tolower(*text),
                     text + 1);
}

/* Other roles that leak are named too. What a bounded one has to add is in the table of roles. */
char *wording_headline(const findings *found)
{
    if (!found->roles.count || (!found->valid && found->verdict != PL_LEAK))
        return wording_role_headline(found);
    pl_buffer out = { 0 };
    bool all_clear = found->verdict == PL_BOUNDED && !found->over_budget;
    PL_EACH (role, found->roles)
        all_clear &=
            !has_excused_leak(role) && !worst_contained(role) && !*phrase_unseen(role).text;
    if (!all_clear)
        add_role(&out, found);
    PL_EACH (role, found->roles) {
        if (all_clear)
            pl_buffer_printf(&out, "%s%s",
                             !out.size                        ? "No leak in "
                             : role == &PL_LAST(found->roles) ? " or "
                                                              : ", ",
                             role->role);
        else if (role->recording != found->recording && role->verdict == found->verdict &&
                 role->verdict != PL_UNDECIDED && !found->over_budget)
            add_role(&out, role);
    }
    return pl_buffer_take(&out);
}
