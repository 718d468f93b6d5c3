#include "store/model/run.h"

#include <math.h>
#include <string.h>

#include "store/base/text.h"

/* Defines TYPE_name and TYPE_named from the words of an enum, in its order. */
#define WORDS(type, ...)                                                             \
    static const char *const type##_words[] = { __VA_ARGS__ };                       \
    const char *type##_name(type value)                                              \
    {                                                                                \
        return type##_words[value];                                                  \
    }                                                                                \
    type type##_named(const char *name)                                              \
    {                                                                                \
        int position = pl_name_position(name, type##_words, PL_COUNT(type##_words)); \
        return (type)(position < 0 ? 0 : position);                                  \
    }

WORDS(pl_verdict, "undecided", "bounded", "leak")
WORDS(pl_run_kind, "run", "watch", "judge")
WORDS(pl_end, "running", "completed", "target-exited", "stopped", "interrupted", "crashed", "hung",
      "out-of-memory", "budget", "error")
WORDS(pl_event_kind, "mark", "note", "blind-spot", "crash", "screenshot")
WORDS(pl_alert_kind, "growth", "limit", "budget", "target")

const char *pl_alert_state_name(bool firing)
{
    return firing ? "firing" : "resolved";
}

pl_criteria pl_criteria_default(void)
{
    return (pl_criteria){ .min_growth_bytes = PL_MIB, .alert_after_s = NAN };
}

static pl_bound *find_bound(const pl_bounds *bounds, const char *series)
{
    PL_EACH (bound, *bounds)
        if (!strcmp(bound->series, series))
            return bound;
    return NULL;
}

double pl_bound_on(const pl_bounds *bounds, const char *series)
{
    const pl_bound *bound = find_bound(bounds, series);
    return bound ? bound->value : NAN;
}

void pl_bound_set(pl_bounds *bounds, const char *series, double value)
{
    pl_bound *bound = find_bound(bounds, series);
    if (bound)
        bound->value = value;
    else
        PL_PUSH(*bounds, (pl_bound){ pl_strdup(series), value });
}

static pl_bounds copy_bounds(const pl_bounds *bounds)
{
    pl_bounds copy = { 0 };
    PL_EACH (bound, *bounds)
        PL_PUSH(copy, (pl_bound){ pl_strdup(bound->series), bound->value });
    return copy;
}

static void clear_bounds(pl_bounds *bounds)
{
    PL_EACH (bound, *bounds)
        free(bound->series);
    PL_CLEAR(*bounds);
}

pl_criteria pl_criteria_copy(const pl_criteria *criteria)
{
    pl_criteria copy = *criteria;
    copy.budgets = copy_bounds(&criteria->budgets);
    copy.ceilings = copy_bounds(&criteria->ceilings);
    copy.suppressions = pl_strdup(criteria->suppressions);
    return copy;
}

const char *pl_series_without_role(const char *name)
{
    size_t length = strcspn(name, ":/");
    return name[length] == ':' ? name + length + 1 : name;
}

static pl_bounds bounds_for_role(const pl_bounds *bounds, const char *role)
{
    pl_bounds own = { 0 };
    PL_EACH (bound, *bounds) {
        const char *series = pl_series_without_role(bound->series);
        bool names_it = (size_t)(series - bound->series) == strlen(role) + 1 &&
                        pl_starts_with(bound->series, role);
        if (names_it || (series == bound->series && !find_bound(&own, series)))
            pl_bound_set(&own, series, bound->value);
    }
    return own;
}

pl_criteria pl_criteria_for_role(const pl_criteria *criteria, const char *role)
{
    pl_criteria copy = *criteria;
    copy.budgets = bounds_for_role(&criteria->budgets, role);
    copy.ceilings = bounds_for_role(&criteria->ceilings, role);
    copy.suppressions = pl_strdup(criteria->suppressions);
    return copy;
}

static bool check_series(const pl_bounds *bounds, const char *flag, const pl_strings *names,
                         pl_error *err)
{
    PL_EACH (bound, *bounds) {
        if (!names->count || pl_strings_has(names, bound->series))
            continue;
        const char *nearest = names->items[0];
        PL_EACH (name, *names)
            if (pl_edit_distance(*name, bound->series) < pl_edit_distance(nearest, bound->series))
                nearest = *name;
        return pl_fail(err, "%s: there is no series %s; the nearest is %s", flag, bound->series,
                       nearest);
    }
    return true;
}

bool pl_criteria_check_series(const pl_criteria *criteria, const pl_strings *names, pl_error *err)
{
    return check_series(&criteria->budgets, "--budget", names, err) &&
           check_series(&criteria->ceilings, "--ceiling", names, err);
}

void pl_criteria_clear(pl_criteria *criteria)
{
    clear_bounds(&criteria->budgets);
    clear_bounds(&criteria->ceilings);
    pl_replace(&criteria->suppressions, NULL);
}

#define RUN_STRINGS(run)                                                                         \
    {                                                                                            \
        &(run)->name, &(run)->end_detail, &(run)->step_name, &(run)->command, &(run)->directory, \
            &(run)->revision, &(run)->host, &(run)->executable, &(run)->probe, &(run)->log_path, \
            &(run)->last_output, &(run)->role                                                    \
    }

pl_run pl_run_copy(const pl_run *run)
{
    pl_run copy = *run;
    char **strings[] = RUN_STRINGS(&copy);
    for (size_t i = 0; i < PL_COUNT(strings); i++)
        *strings[i] = pl_strdup(*strings[i]);
    return copy;
}

void pl_run_clear(pl_run *run)
{
    char **strings[] = RUN_STRINGS(run);
    for (size_t i = 0; i < PL_COUNT(strings); i++)
        free(*strings[i]);
    *run = (pl_run){ 0 };
}

void pl_events_clear(pl_events *events)
{
    PL_EACH (event, *events) {
        free(event->text);
        free(event->detail);
    }
    PL_CLEAR(*events);
}

pl_alert pl_alert_copy(const pl_alert *alert)
{
    pl_alert copy = *alert;
    copy.series = pl_strdup(alert->series);
    copy.message = pl_strdup(alert->message);
    copy.suspect = pl_strdup(alert->suspect);
    return copy;
}

void pl_alert_clear(pl_alert *alert)
{
    free(alert->series);
    free(alert->message);
    free(alert->suspect);
    *alert = (pl_alert){ 0 };
}

void pl_alerts_clear(pl_alerts *alerts)
{
    PL_EACH (alert, *alerts)
        pl_alert_clear(alert);
    PL_CLEAR(*alerts);
}
