#include "report/alerting/alerting.h"

#include <math.h>
#include <string.h>

#include "report/alerting/alert_rule.h"
#include "report/stacks/holding.h"
#include "report/stacks/suppressions.h"
#include "report/text/wording.h"
#include "store/base/buffer.h"

#define GRACE_SHARE (2.0 / 3)
/* A limit is near when it is no further ahead than this share of the time that growth has been
 * seen for. Extrapolating further would sound an alarm at every start-up. */
#define LIMIT_HORIZON 0.5
#define EVALUATION_SPACING (1.0 / 32) /* of the time so far */
#define SHORTEST_PAUSE_S 0.25
#define LONGEST_PAUSE_S 600.0
#define REPLAY_EVALUATIONS 48

struct alerting {
    alert_rule rule;
    double evaluated_s;
    pl_alerts firing; /* to be withdrawn */
    bool ends_in_mark;
};

/* One evaluation. Live, `known` is `found`; in a replay it is the whole recording's findings,
 * because only they have the stacks. */
typedef struct {
    const findings *found, *known;
    double time_s;
    bool grace_over, last;
} evaluation;

alerting *alerting_new(bool ends_in_mark)
{
    return pl_copy(&(alerting){ .ends_in_mark = ends_in_mark }, sizeof(alerting));
}

void alerting_free(alerting *state)
{
    if (state)
        pl_alerts_clear(&state->firing);
    free(state);
}

static bool is_growing(const evaluation *now, const series_finding *series)
{
    const series_finding *known = findings_series(now->known, series->series->name);
    return series->fails_run && !(known && known->tolerated);
}

static const series_finding *series_near_limit(const evaluation *now)
{
    const series_finding *nearest = NULL;
    PL_EACH (series, now->found->series) {
        double left_s = series->trend.time_to_limit_s;
        if (is_growing(now, series) && !series->over_budget &&
            left_s <= LIMIT_HORIZON * (now->time_s - series->trend.onset_s) &&
            (!nearest || left_s < nearest->trend.time_to_limit_s))
            nearest = series;
    }
    return nearest;
}

static const series_finding *growing_series(const evaluation *now)
{
    if (now->found->lead && is_growing(now, now->found->lead))
        return now->found->lead;
    PL_EACH (series, now->found->series)
        if (is_growing(now, series))
            return series;
    return NULL;
}

/* The first suspect, from this one on, that leaks and is not let pass. */
static const suspect *blamed_from(const findings *found, const suspect *first)
{
    PL_EACH (s, found->suspects)
        if (s >= first && suspect_is_blamed(s))
            return s;
    return NULL;
}

static char *short_name_of(const suspect *s)
{
    PL_AUTO char *function = wording_function(s);
    return wording_place(function, NULL);
}

static phrase pace_of(const trend_result *trend, pl_unit unit, const evaluation *now)
{
    return phrase_pace(&now->found->recording->run, now->time_s, trend->rate_per_hour,
                       trend->rate_per_cycle, unit);
}

/* The fastest may yet prove to be a cache, so the next in line is named too. */
static void describe_suspects(pl_buffer *message, const suspect *top, const evaluation *now)
{
    const suspect *next = blamed_from(now->known, top + 1);
    PL_AUTO char *name = short_name_of(top), *next_name = next ? short_name_of(next) : NULL;
    pl_buffer_printf(message, " Top suspect: %s", name);
    if (next && strcmp(name, next_name) != 0)
        pl_buffer_printf(message, " (%s), then %s (%s)", pace_of(&top->trend, top->unit, now).text,
                         next_name, pace_of(&next->trend, next->unit, now).text);
    pl_buffer_add_text(message, ".");
}

static void describe_growth(pl_buffer *message, const trend_result *trend, pl_unit unit,
                            const evaluation *now)
{
    const pl_run *run = &now->found->recording->run;
    pl_buffer_printf(message, " has grown %s", pace_of(trend, unit, now).text);
    if (trend->rate_per_cycle > 0 && now->time_s >= PHRASE_BRIEF_S)
        pl_buffer_printf(message, " (%s a cycle)", pl_amount(trend->rate_per_cycle, unit).text);
    if (now->time_s > trend->onset_s)
        pl_buffer_printf(message, " for %s", phrase_span(run, now->time_s - trend->onset_s).text);
    pl_buffer_add_text(message, " without levelling off.");
}

static void describe_limit(pl_buffer *message, const series_finding *series, const pl_run *run)
{
    double left_s = series->trend.time_to_limit_s;
    pl_label limit = pl_amount(series->limit, series->series->unit);
    if (left_s > 0)
        pl_buffer_printf(message, " It will reach %s (%s) in about %s.", series->limit_name,
                         limit.text, phrase_span(run, left_s).text);
    else if (left_s == 0)
        pl_buffer_printf(message, " It has reached %s (%s).", series->limit_name, limit.text);
}

/* The worst stack whose memory is part of the series. */
static const suspect *culprit_of(const findings *found, const series_finding *series)
{
    const suspect *s = blamed_from(found, found->suspects.items);
    while (s && !findings_holds(series, s))
        s = blamed_from(found, s + 1);
    return s;
}

static pl_alert growth_alert(const evaluation *now, pl_alert_kind kind,
                             const series_finding *series)
{
    const suspect *culprit = culprit_of(now->known, series);
    pl_buffer message = { 0 };
    pl_buffer_add_text(&message, series->series->name);
    describe_growth(&message, &series->trend, series->series->unit, now);
    describe_limit(&message, series, &now->found->recording->run);
    if (culprit)
        describe_suspects(&message, culprit, now);
    return (pl_alert){
        .time_s = now->time_s,
        .kind = kind,
        .firing = true,
        .series = pl_strdup(series->series->name),
        .message = pl_buffer_take(&message),
        .suspect = culprit ? wording_function(culprit) : NULL,
        .rate_per_hour = series->trend.rate_per_hour,
        .time_to_limit_s = series->trend.time_to_limit_s,
    };
}

static pl_alert withdrawal(const evaluation *now, const pl_alert *fired)
{
    const series_finding *series = findings_series(now->found, fired->series);
    pl_alert alert = {
        .time_s = now->time_s,
        .kind = fired->kind,
        .series = pl_strdup(fired->series),
        .rate_per_hour = NAN,
        .time_to_limit_s = NAN,
    };
    if (series && series->trend.verdict == PL_BOUNDED)
        alert.message = pl_format("%s has levelled off at %s.", fired->series,
                                  pl_amount(series->trend.ceiling, series->series->unit).text);
    else
        alert.message = pl_format("The growth of %s no longer fails the run.", fired->series);
    return alert;
}

/* The episode is over when nothing leaks and the series that it was about is cleared. */
static alert_condition condition_of(const alerting *state, const evaluation *now)
{
    if (growing_series(now))
        return CONDITION_GROWTH;
    PL_EACH (fired, state->firing) {
        const series_finding *series = findings_series(now->found, fired->series);
        if (series && series->trend.verdict == PL_UNDECIDED && !series->tolerated)
            return CONDITION_DOUBT;
    }
    return CONDITION_LEVEL;
}

static void evaluate(alerting *state, const evaluation *now, pl_alerts *alerts)
{
    const series_finding *near_limit = series_near_limit(now);
    double window_s = now->found->recording->criteria.window_s;
    alert_input input = {
        .time_s = now->time_s,
        .elapsed_s = window_s > 0 ? fmin(window_s, now->time_s) : now->time_s,
        .condition = condition_of(state, now),
        .grace_over = now->grace_over,
        .limit_near = near_limit != NULL,
        .last = now->last,
    };
    state->evaluated_s = now->time_s;
    alert_step step = alert_rule_evaluate(&state->rule, &input);
    if (step == ALERT_WITHDRAW) {
        PL_EACH (fired, state->firing)
            PL_PUSH(*alerts, withdrawal(now, fired));
        pl_alerts_clear(&state->firing);
    } else if (step != ALERT_NOTHING) {
        pl_alert alert = step == ALERT_FIRE_LIMIT
                             ? growth_alert(now, PL_ALERT_LIMIT, near_limit)
                             : growth_alert(now, PL_ALERT_GROWTH, growing_series(now));
        PL_PUSH(state->firing, pl_alert_copy(&alert));
        PL_PUSH(*alerts, alert);
    }
}

static bool is_grace_over(const pl_run *run, const pl_criteria *criteria)
{
    if (!isnan(criteria->alert_after_s))
        return run->duration_s >= criteria->alert_after_s;
    if (run->planned_s <= 0 && run->planned_cycles <= 0)
        return run->end != PL_END_RUNNING || run->duration_s >= ALERTING_OPEN_ENDED_AFTER_S;
    return (run->planned_s > 0 && run->duration_s >= GRACE_SHARE * run->planned_s) ||
           (run->planned_cycles > 0 && run->cycles >= GRACE_SHARE * run->planned_cycles);
}

static bool suppresses_holders(const pl_criteria *criteria)
{
    suppression_patterns patterns = suppressions_parse(criteria->suppressions);
    bool any = patterns.holders.count;
    suppressions_clear(&patterns);
    return any;
}

/* Whether the mark at the run's end may yet clear what leaks: as held and under the floor, or as
 * kept by a holder that is suppressed. */
static bool may_be_cleared_by_mark(const findings *found)
{
    const pl_run *run = &found->recording->run;
    const pl_criteria *criteria = &found->recording->criteria;
    PL_EACH (s, found->suspects)
        if (suspect_is_blamed(s) && holding_of(found->recording, s) == HOLDING_LOST)
            return false;
    bool in_malloc = false, is_small = true;
    PL_EACH (series, found->series) {
        if (!series->fails_run)
            continue;
        in_malloc |= series->kind == PL_SERIES_MALLOC;
        is_small &=
            series->kind == PL_SERIES_MALLOC && series->trend.rise < criteria->min_growth_bytes;
    }
    bool ends = run->planned_s > 0 || run->planned_cycles > 0;
    return in_malloc && (is_small || (ends && suppresses_holders(criteria)));
}

void alerting_evaluate(alerting *state, const findings *found, pl_alerts *alerts)
{
    const pl_run *run = &found->recording->run;
    bool waits = state->ends_in_mark && run->end == PL_END_RUNNING && may_be_cleared_by_mark(found);
    evaluation now = {
        .found = found,
        .known = found,
        .time_s = run->duration_s,
        .grace_over = !waits && is_grace_over(run, &found->recording->criteria),
        .last = run->end != PL_END_RUNNING,
    };
    evaluate(state, &now, alerts);
}

double alerting_next_evaluation_s(const alerting *state, const pl_run *run)
{
    double pause_s = EVALUATION_SPACING * fmax(state->evaluated_s, run->planned_s / 16);
    return state->evaluated_s + fmin(fmax(pause_s, SHORTEST_PAUSE_S), LONGEST_PAUSE_S);
}

static void add_budget_alerts(const findings *whole, double from_s, double to_s, pl_alerts *alerts)
{
    PL_EACH (series, whole->series) {
        if (!(series->over_budget_at_s > from_s && series->over_budget_at_s <= to_s))
            continue;
        const char *name = series->series->name;
        pl_label budget = pl_amount(series->budget, series->series->unit);
        PL_PUSH(*alerts,
                (pl_alert){
                    .time_s = series->over_budget_at_s,
                    .kind = PL_ALERT_BUDGET,
                    .firing = true,
                    .series = pl_strdup(name),
                    .message = pl_format("%s went over its budget of %s.", name, budget.text),
                    .rate_per_hour = NAN,
                    .time_to_limit_s = NAN,
                });
    }
}

static bool replay_evaluations(const findings *whole, pl_alerts *alerts, pl_error *err)
{
    const pl_recording *recording = whole->recording;
    double length_s = recording->run.duration_s, after_s = recording->criteria.alert_after_s;
    alerting state = { .evaluated_s = -INFINITY };
    bool judged = true;
    for (int number = 1; judged && number <= REPLAY_EVALUATIONS; number++) {
        findings then = { 0 };
        evaluation now = { .known = whole, .last = number == REPLAY_EVALUATIONS };
        now.found = now.last ? whole : &then;
        now.time_s = now.last ? length_s : length_s * number / REPLAY_EVALUATIONS;
        now.grace_over =
            isnan(after_s) ? number >= GRACE_SHARE * REPLAY_EVALUATIONS : now.time_s >= after_s;
        findings_options options = { .deciding_only = true, .until_s = now.time_s };
        judged = now.last || findings_build(recording, &options, &then, err);
        if (judged) {
            add_budget_alerts(whole, state.evaluated_s, now.time_s, alerts);
            evaluate(&state, &now, alerts);
        }
        findings_clear(&then);
    }
    pl_alerts_clear(&state.firing);
    return judged;
}

bool alerting_replay(pl_recording *recording, pl_error *err)
{
    findings whole;
    if (!findings_build(recording, &(findings_options){ .deciding_only = true }, &whole, err))
        return false;
    pl_alerts_clear(&recording->alerts);
    bool replayed = replay_evaluations(&whole, &recording->alerts, err);
    findings_clear(&whole);
    return replayed;
}
