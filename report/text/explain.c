#include "report/text/explain.h"

#include <math.h>
#include <stdio.h>

#include "report/stats/thresholds.h"
#include "report/text/wording.h"

/* $r the rate; $a the amount risen; $s the time in which it did; $c the ceiling; $w how long it
 * took to get there; $o the onset; $n the readings; $N how many are needed;
 * $l the system's limit; $h the heap or part in question. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma): each has its index
static const char *const sentences[RULE_COUNT] = {
    [RULE_NONE] = "",
    [RULE_FEW_READINGS] = "A trend takes at least $N readings, spread over time, and it has $n.",
    [RULE_FEW_CYCLES] = "It takes at least $N cycles to show that memory levels off.",
    [RULE_LATECOMER] = "It is rising, but appeared only at the end and may still be filling.",
    [RULE_STEADY] = "It has risen a steady $r since $o, with no sign of levelling off.",
    [RULE_STAIRCASE] = "It has climbed in steps all through the run, $r on average, and kept them.",
    [RULE_DOUBLING] =
        "It jumps ever higher after ever longer waits, like a container that gains $r.",
    [RULE_RISING_SAWTOOTH] = "Each of its swings runs higher than the one before, by $r.",
    [RULE_LATE_RISE] = "It rose $a in the last $s, too late to tell whether it would stop.",
    [RULE_PAUSED] =
        "It rose $a in the last $s, in steps; it has paused like this before and gone on.",
    [RULE_FADING] = "It rose ever more slowly towards $c, as a cache does.",
    [RULE_MAY_GROW] =
        "It rose $a in the last $s, which could be a leak or something still filling.",
    [RULE_STILL_RISING] = "It rose $a in the last $s, and has not been level for long, if at all.",
    [RULE_FEW_FALLS] = "It rises steadily between its few falls; it takes two falls to the same "
                       "level to show a bound.",
    [RULE_NOISY] = "It swings so widely, and ever higher, that a large leak could hide in it.",
    [RULE_BELOW_FLOOR] = "It stays under $c, and crept up only $a, which is too little to count.",
    [RULE_LEVEL] = "It levelled off under $c after $w.",
    [RULE_MET_LIMIT] = "It grew $r until it met $l.",
    [RULE_AT_LIMIT] = "It is pressed against $l, which would hide any growth.",
    [RULE_FEW_SNAPSHOTS] =
        "It grew by $a, but $n snapshots cannot tell a leak from a cache or a busy path.",
    [RULE_SURVIVORS] =
        "It has grown $r since $o without slowing, and its old blocks are still there.",
    [RULE_RISING_FLOOR] = "It has grown $r since $o without slowing.",
    [RULE_UNEVEN] = "It grew by $a, neither steadily enough for a leak nor to a clear stop.",
    [RULE_STOPPED] = "It grew by $a, and stays under $c.",
    [RULE_UNPROVEN] =
        "It has grown $r in the last $s, but among so many call stacks that could be luck.",
    [RULE_HANDED_OVER] =
        "It grew by $a, but only took over the blocks that other call stacks gave up.",
    [RULE_DISPLACES] = "It grew by $a while other memory shrank by as much. It may be replacing "
                       "that, or leaking as it shrinks.",
    [RULE_CACHE_TABLE] =
        "It kept doubling while a cache was filling, and its next step is not yet overdue.",
    [RULE_UNCOUNTED] = "It grew, and then the probe could no longer count its heap.",
    [RULE_STACKS_LEAK] = "Some of its call stacks kept growing, by $r in all.",
    [RULE_STACKS_IN_DOUBT] =
        "It fluctuates, but some of its call stacks rose $a and have not levelled off.",
    [RULE_STACKS_LEVEL] =
        "Neither it nor any of its call stacks kept growing over $n snapshots; it stayed under $c.",
    [RULE_TURNOVER] =
        "It fluctuates below $c, by no more than blocks that come and go account for.",
    [RULE_WITHIN_CHANCE] = "It rose $a in the last $s, but blocks of unequal size that come and go "
                           "can do that by chance.",
    [RULE_HEAP_LEVEL] = "It only moves with $h, which is bounded.",
    [RULE_FOLLOWS_HEAP] = "It only moves with $h, which is undecided.",
    [RULE_PART_LEAKS] = "It keeps growing by $r, in $h.",
    [RULE_PART_IN_DOUBT] = "It rose $a in the last $s, in $h, and that has not levelled off.",
    [RULE_PARTS_LEVEL] = "It rose $a in the last $s, though none of its parts is a leak.",
    [RULE_EXCEEDS_RESIDENT] = "It counts $a more, but the process has not grown by as much: blocks "
                              "may be freed past the probe.",
    [RULE_MANAGED_LEVEL] = "What rose is memory that a runtime manages, and $h is bounded.",
    [RULE_WARM_UP] = "It stays under $c, and rose only $a, as a runtime does while it warms up.",
    [RULE_RUNTIME_MAPPINGS] = "It rose by $a, no more than a runtime has mapped for itself.",
    [RULE_MANAGED] = "A runtime manages much of it, so $h decides.",
    [RULE_CONTAINED] = "It grows steadily in each worker, by $a, until the worker is replaced.",
    [RULE_RECYCLED] = "It is rising $r, but has fallen too, and workers that leak were replaced "
                      "too seldom to show a bound.",
    [RULE_PROGRAM_LEFT] = "It was rising $r until one of its programs ended, and a leak may have "
                          "gone with that. Keep them running.",
    [RULE_PROGRAMS_JOINED] = "It rose by $a, but so did the number of its programs. Keep that "
                             "constant, or start them all in setup.",
    [RULE_LOSING] = "Blocks of $a were lost in the last $s: nothing points to them.",
    [RULE_OUTLIVING] = "Most are soon given back, but $a from all through the run never were.",
    [RULE_UNCOLLECTED] =
        "It is rising $r, but in a scripting runtime whose garbage collector has not run yet.",
    [RULE_COLLECTOR_SIZING] =
        "It rose $a, but a garbage collector that is still sizing its heap does that too.",
    [RULE_HEAP_UNSEEN] = "It is level, but $a of it belongs to a garbage-collected runtime whose "
                         "live heap was not seen, and a leak could hide there.",
    [RULE_HELD] = "It is rising $r, but what the program still holds could be a cache that has not "
                  "filled, and $a is less than --min-growth.",
    [RULE_LOST] = "It keeps growing by $r, and the blocks are lost.",
    [RULE_BENEATH_CEILING] = "It is rising $r, but is still beneath the declared ceiling.",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

/* What a sentence is about. `series` is NULL for a call stack. */
typedef struct {
    const pl_run *run;
    const trend_result *trend;
    const pl_readings *readings;
    size_t samples;
    const series_finding *series;
    pl_unit unit;
    double scale; /* from the trend's amounts to that unit */
} subject;

const char *explain_part(const series_finding *part)
{
    switch (part->kind) {
    case PL_SERIES_RESIDENT_SLACK:
        return "the allocator (free space, or blocks that bypass the probe)";
    case PL_SERIES_RESIDENT_STATIC:
        return "static data, or private copies of mapped files";
    case PL_SERIES_RESIDENT_STACKS:
        return "thread stacks";
    case PL_SERIES_RESIDENT_UNEXPLAINED:
        return "memory that the probe does not see";
    default:
        return "pages newly touched inside a pool";
    }
}

static phrase field(const subject *about, char letter)
{
    const trend_result *t = about->trend;
    const series_finding *series = about->series;
    pl_unit unit = about->unit;
    double first_s = about->readings->count ? about->readings->items->time_s : 0;
    double last_s = about->readings->count ? PL_LAST(*about->readings).time_s : 0;
    switch (letter) {
    case 'r':
        return phrase_pace(about->run, last_s - first_s, about->scale * t->rate_per_hour,
                           about->scale * t->rate_per_cycle, unit);
    case 'a':
        return phrase_amount(about->scale * t->rise, unit);
    case 'c':
        return phrase_amount(about->scale * t->ceiling, unit);
    case 's':
        return phrase_span(about->run, last_s - t->rise_from_s);
    case 'w':
        return phrase_span(about->run, t->ceiling_at_s - first_s);
    case 'o':
        return t->onset_s > first_s ? phrase_moment(about->run, t->onset_s)
                                    : phrase_of("the start");
    case 'n':
        return phrase_amount((double)about->samples, PL_UNIT_COUNT);
    case 'N':
        return phrase_amount(FEWEST_READINGS, PL_UNIT_COUNT);
    case 'l':
        return phrase_of("%s (%s)",
                         series->series->limit_name ? series->series->limit_name : "its limit",
                         pl_amount(series->series->limit, unit).text);
    default:
        return phrase_of("%s", series->follows ? series->follows->series->name
                                               : explain_part(series->growing_part));
    }
}

static const char *template_for(const subject *about)
{
    const trend_result *t = about->trend;
    const pl_readings *readings = about->readings;
    if (t->rule == RULE_STEADY && t->shape == SHAPE_ACCELERATING)
        return "It has risen ever faster, of late by $r.";
    if (t->rule == RULE_LEVEL && readings->count) {
        double span_s = PL_LAST(*readings).time_s - readings->items->time_s;
        double share = (t->ceiling_at_s - readings->items->time_s) / span_s;
        if (!(share > 0 && share < 1 - LATE_SHARE))
            return "It has no lasting rise, and stays under $c.";
    }
    if (t->rule == RULE_FEW_SNAPSHOTS && about->samples == 1)
        return "It holds $a, but one snapshot cannot show growth.";
    return sentences[t->rule];
}

static sentence fill_in(const subject *about, const char *ending)
{
    PL_AUTO pl_buffer text = { 0 };
    pl_buffer_add_text(&text, "");
    for (const char *at = template_for(about); *at; at++) {
        if (*at == '$')
            pl_buffer_add_text(&text, field(about, *++at).text);
        else
            pl_buffer_add(&text, at, 1);
    }
    sentence out;
    snprintf(out.text, sizeof out.text, "%s%s", text.bytes, ending);
    return out;
}

sentence explain_series(const findings *found, const series_finding *series)
{
    const subject about = { &found->recording->run,
                            series->trend.rule == RULE_PART_LEAKS ? &series->of_part
                                                                  : &series->trend,
                            &series->chart,
                            series->samples,
                            series,
                            series->series->unit,
                            1 };
    return fill_in(&about, series->without_suppressed ? " Suppressed stacks are left out."
                           : series->without_managed && series->trend.verdict == PL_BOUNDED
                               ? " Growth in what the runtime manages is judged by its live heap."
                               : "");
}

sentence explain_suspect(const findings *found, const suspect *s)
{
    subject about = {
        &found->recording->run, &s->trend, &s->curve, s->curve.count, NULL, s->unit, 1
    };
    if (wording_suspect_noun(s) && s->bytes > 0) {
        about.unit = PL_UNIT_COUNT;
        about.scale = (double)s->blocks / (double)s->bytes;
    }
    return fill_in(&about, "");
}
