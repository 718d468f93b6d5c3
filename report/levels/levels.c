#include "report/levels/levels.h"

#include <math.h>

#include "report/levels/births.h"
#include "report/levels/fit.h"
#include "report/stats/sample.h"
#include "report/stats/thresholds.h"

static const char assumed_equal[] =
    "The order of the levels was fixed, so these figures take the levels to be of equal size. If "
    "they are not, the largest may get the blame for another's leak; a random order settles it.";
static const char inseparable[] =
    "In a fixed order, what a level leaves behind cannot be told from its size. Pick the levels at "
    "random, unload each before its reading, or have --probe stacks name the leaking stack.";
static const char unconfirmed[] =
    "This growth is not a confirmed leak: a cache that is still filling looks the same.";

static bool exceeds(estimate e, double z, size_t dof)
{
    return e.value - student_quantile(z, dof) * e.error >= 0.5;
}

static bool is_positive(estimate e, size_t dof)
{
    return exceeds(e, BLAME_Z, dof);
}

static double total_error(const steps_fit *fit, size_t kinds)
{
    double sum = 0;
    for (size_t kind = 0; kind < kinds; kind++)
        sum += fit->left_behind[kind].error;
    return sum;
}

/* A cache that was still filling at first shows as a much closer fit to the later steps alone. */
static steps_fit fit_settled_steps(const level_steps *all, size_t *first)
{
    size_t kinds = all->levels.count;
    steps_fit best = steps_regress(all, *first = 0, false);
    for (size_t quarters = 1; quarters <= 2 && best.fitted; quarters++) {
        size_t start = all->steps.count * quarters / 4;
        steps_fit later = steps_regress(all, start, false);
        if (later.dof >= FEWEST_POINTS_IF_SHORT && later.separable == best.separable &&
            total_error(&later, kinds) + 0.01 < total_error(&best, kinds) / 2) {
            best = later;
            *first = start;
        }
    }
    return best;
}

static bool disagree(const steps_fit *a, const steps_fit *b, size_t kinds)
{
    for (size_t kind = 0; kind < kinds; kind++) {
        estimate x = a->left_behind[kind], y = b->left_behind[kind];
        if (exceeds((estimate){ fabs(x.value - y.value), hypot(x.error, y.error) }, DISAGREE_Z,
                    b->dof))
            return true;
    }
    return false;
}

/* An allocator keeps the room that the largest level needed. What a smaller one loses fits into
 * that room, and shows only when the largest is loaded again, which then seems to be the one that
 * leaks. From one load of the largest level to its next, nothing is delayed. */
static steps_fit allow_for_high_water(const level_steps *all, size_t first, const steps_fit *direct)
{
    size_t kinds = all->levels.count;
    steps_fit best = { 0 };
    double least_error = INFINITY;
    for (uint32_t anchor = 0; anchor < kinds; anchor++) {
        steps_fit fit = steps_regress_between(all, first, anchor);
        if (fit.fitted && fit.dof >= FEWEST_POINTS_IF_SHORT &&
            total_error(&fit, kinds) < least_error) {
            best = fit;
            least_error = total_error(&fit, kinds);
        }
    }
    bool better = best.fitted &&
                  (least_error < total_error(direct, kinds) / 2 || disagree(direct, &best, kinds));
    return better ? best : *direct;
}

static double largest(const steps_fit *fit, size_t kinds)
{
    double most = 0;
    for (size_t kind = 0; kind < kinds; kind++)
        most = fmax(most, fit->left_behind[kind].value);
    return most;
}

/* A level that gives memory back took the place of a larger one. */
static bool sizes_differ(const steps_fit *fit, size_t kinds)
{
    for (size_t kind = 0; kind < kinds; kind++) {
        estimate step = fit->left_behind[kind];
        if (is_positive((estimate){ -step.value, step.error }, fit->dof) &&
            -step.value > TRACE_SHARE * largest(fit, kinds))
            return true;
    }
    return false;
}

static void mean_seconds(const level_steps *all, size_t first, double *by_kind, double *overall)
{
    double counts[STEPS_MAX_KINDS] = { 0 };
    for (size_t i = first; i < all->steps.count; i++) {
        const level_step *step = &all->steps.items[i];
        by_kind[step->kind] += (step->seconds - by_kind[step->kind]) / ++counts[step->kind];
        *overall += step->seconds / (double)(all->steps.count - first);
    }
}

/* For levels that each take their own, steady time: do they leave the same for each second, or
 * does one of them rule that out? */
static growth_driver driver_across_levels(const steps_fit *fit, size_t kinds, const double *seconds,
                                          double overall_s)
{
    double shortest = INFINITY, longest = 0, least_rate = INFINITY, least_high_rate = INFINITY;
    double least_left = INFINITY, t = student_quantile(INTERVAL_Z, fit->dof);
    for (size_t kind = 0; kind < kinds; kind++) {
        estimate left = fit->left_behind[kind];
        shortest = fmin(shortest, seconds[kind]);
        longest = fmax(longest, seconds[kind]);
        least_left = fmin(least_left, left.value - t * left.error);
        least_rate = fmin(least_rate, (left.value - t * left.error) / seconds[kind]);
        least_high_rate = fmin(least_high_rate, (left.value + t * left.error) / seconds[kind]);
    }
    if (longest < CLEAR_FACTOR * shortest)
        return GROWTH_FOLLOWS_UNKNOWN;
    /* The most that a steady rate, or an equal amount for each cycle, can explain. */
    double by_time = least_rate * overall_s / fit->per_cycle.value;
    double by_cycles = least_left / fit->per_cycle.value;
    if (least_high_rate * overall_s < (1 - MAJORITY) * fit->per_cycle.value)
        return GROWTH_FOLLOWS_CYCLES;
    if (fmax(by_time, by_cycles) < SURE_PACE || fabs(by_time - by_cycles) < 2 * SMALL_SHARE)
        return GROWTH_FOLLOWS_UNKNOWN;
    return by_time > by_cycles ? GROWTH_FOLLOWS_TIME : GROWTH_FOLLOWS_CYCLES;
}

static growth_driver find_driver(const level_steps *all, size_t first, const steps_fit *fit,
                                 bool levels_known)
{
    if (!is_positive(fit->per_cycle, fit->dof))
        return GROWTH_FOLLOWS_UNKNOWN;
    double seconds[STEPS_MAX_KINDS] = { 0 }, overall_s = 0;
    mean_seconds(all, first, seconds, &overall_s);
    steps_fit timed = steps_regress(all, first, true);
    if (timed.fitted && timed.seconds_spread > LEAST_DURATION_SPREAD * overall_s) {
        double to_share = overall_s / fit->per_cycle.value;
        double share = timed.per_second.value * to_share;
        double margin = student_quantile(INTERVAL_Z, timed.dof) * timed.per_second.error * to_share;
        if (share - margin > MAJORITY)
            return GROWTH_FOLLOWS_TIME;
        if (share + margin < 1 - MAJORITY)
            return GROWTH_FOLLOWS_CYCLES;
        return GROWTH_FOLLOWS_UNKNOWN;
    }
    return levels_known ? driver_across_levels(fit, all->levels.count, seconds, overall_s)
                        : GROWTH_FOLLOWS_UNKNOWN;
}

/* To a thousandth, which drops the rounding errors of an exact fit. */
static double rounded(double bytes)
{
    return round(bytes * 1000) / 1000 + 0.0;
}

/* Surely more than some other level leaves, and by a factor that is worth a name. */
static bool stands_out(const steps_fit *fit, size_t kind, size_t kinds, double z)
{
    for (size_t other = 0; other < kinds; other++) {
        estimate own = fit->left_behind[kind], less = fit->left_behind[other];
        if (own.value > 2 * less.value &&
            exceeds((estimate){ own.value - less.value, hypot(own.error, less.error) }, z,
                    fit->dof))
            return true;
    }
    return false;
}

/* With a z_blame of 0, no level is blamed. */
static void report_estimates(const level_steps *all, const steps_fit *fit, double z_blame,
                             level_findings *found)
{
    double t = student_quantile(INTERVAL_Z, fit->dof);
    double trifle = TRACE_SHARE * largest(fit, all->levels.count);
    for (size_t kind = 0; kind < all->levels.count; kind++) {
        if (all->levels.items[kind] == PL_NONE)
            continue;
        level_finding *level = &found->levels.items[all->levels.items[kind]];
        estimate left = fit->left_behind[kind];
        level->bytes_per_cycle = rounded(left.value);
        level->low = rounded(left.value - t * left.error);
        level->high = rounded(left.value + t * left.error);
        level->leaks = z_blame > 0 && found->follows != GROWTH_FOLLOWS_TIME &&
                       left.value > trifle && exceeds(left, z_blame, fit->dof);
        level->stands_out = level->leaks && stands_out(fit, kind, all->levels.count, z_blame);
    }
}

/* No level leaves less than nothing, so none leaves more than a whole round does. */
static void report_bounds(const level_steps *all, const steps_fit *fit, level_findings *found)
{
    double counts[STEPS_MAX_KINDS] = { 0 };
    PL_EACH (step, all->steps)
        counts[step->kind]++;
    estimate mean = fit->per_cycle;
    double high = fmax(0, mean.value + student_quantile(INTERVAL_Z, fit->dof) * mean.error);

    for (size_t kind = 0; kind < all->levels.count; kind++) {
        if (all->levels.items[kind] == PL_NONE || counts[kind] == 0)
            continue;
        level_finding *level = &found->levels.items[all->levels.items[kind]];
        level->low = 0;
        level->high = round(high * (double)all->steps.count / counts[kind]);
    }
}

/* In a fixed order, one level's growth beside none at all in the others is hardly a matter of size.
 * In resident memory it is: that is how the largest level looks, whichever leaks. */
static bool one_level_stands_out(const levels_input *input, const steps_fit *fit, size_t kinds)
{
    size_t growing = 0;
    for (size_t kind = 0; kind < kinds; kind++)
        growing += fit->left_behind[kind].value > TRACE_SHARE * largest(fit, kinds);
    return input->exact && growing == 1;
}

static void report_totals(const levels_input *input, const level_steps *all, size_t first,
                          steps_fit fit, level_findings *found)
{
    size_t kinds = all->levels.count;
    bool known = fit.separable || !sizes_differ(&fit, kinds);
    if (fit.separable && kinds > 1)
        fit = allow_for_high_water(all, first, &fit);
    bool grows = input->verdict != PL_BOUNDED && is_positive(fit.per_cycle, fit.dof);
    bool leaks = grows && input->verdict == PL_LEAK;
    if (leaks)
        found->follows = find_driver(all, first, &fit, known);
    if (grows && !leaks)
        found->caveat = unconfirmed;
    else if (grows && !fit.separable)
        found->caveat = known ? assumed_equal : inseparable;
    bool sure = leaks && (fit.separable || one_level_stands_out(input, &fit, kinds));
    if (known)
        report_estimates(all, &fit, !sure ? 0 : input->exact ? BLAME_Z : 2 * BLAME_Z, found);
    else
        PL_EACH (level, found->levels)
            level->bytes_per_cycle = grows ? NAN : 0;
    if (!known || (grows && !fit.separable && !sure))
        report_bounds(all, &fit, found);
}

static void attribute_by_totals(const levels_input *input, level_findings *found)
{
    level_steps all = steps_collect(input->recording, input->readings, input->from_s);
    size_t first;
    steps_fit fit = fit_settled_steps(&all, &first);
    if (fit.fitted)
        report_totals(input, &all, first, fit, found);
    steps_clear(&all);
}

/* Births must add up to the stacks' growth. They do not for a buffer that grows by realloc, which
 * is born anew each time. */
static void attribute_by_births(const levels_input *input, level_findings *found)
{
    level_steps all = steps_collect(input->recording, input->readings, input->stacks_from_s);
    steps_fit fit = births_fit(input, &all);
    double allowed = EARLY_SHARE * input->stacks_per_cycle + BLAME_Z * fit.per_cycle.error;
    if (fit.fitted && fabs(fit.per_cycle.value - input->stacks_per_cycle) <= allowed) {
        double seconds[STEPS_MAX_KINDS] = { 0 }, overall_s = 0;
        mean_seconds(&all, 0, seconds, &overall_s);
        if (found->follows == GROWTH_FOLLOWS_UNKNOWN)
            found->follows = driver_across_levels(&fit, all.levels.count, seconds, overall_s);
        found->caveat = NULL;
        report_estimates(&all, &fit, BLAME_Z, found);
    }
    steps_clear(&all);
}

static int worst_first(const void *a, const void *b)
{
    const level_finding *x = a, *y = b;
    int order = PL_ORDER(y->leaks, x->leaks);
    if (!order)
        order = PL_ORDER(!isnan(y->bytes_per_cycle), !isnan(x->bytes_per_cycle));
    if (!order)
        order = PL_ORDER(y->bytes_per_cycle, x->bytes_per_cycle);
    return order ? order : PL_ORDER(x->level, y->level);
}

level_findings levels_attribute(const levels_input *input)
{
    const pl_recording *recording = input->recording;
    level_findings found = { 0 };
    for (uint32_t level = 0; level < recording->levels.count; level++)
        PL_PUSH(found.levels, (level_finding){ level, 0, NAN, NAN, NAN, false, false });
    PL_EACH (cycle, recording->cycles)
        if (cycle->level < found.levels.count)
            found.levels.items[cycle->level].cycles++;

    attribute_by_totals(input, &found);
    if (input->stacks.count)
        attribute_by_births(input, &found);
    PL_SORT(found.levels, worst_first);
    return found;
}
