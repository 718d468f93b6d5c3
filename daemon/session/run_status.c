#include "daemon/session/run_status.h"

#include <math.h>
#include <string.h>

#include "report/text/explain.h"
#include "report/text/wording.h"
#include "store/base/text.h"

enum { MAX_SERIES = 512, MAX_TRAIL = 128 };

/* NULL if there are too many. Names come in much the same order each time, so the search starts
 * at *next. */
static series_status *series_named(run_status *status, size_t role, const char *name, size_t *next)
{
    for (size_t left = status->series.count; left--;) {
        series_status *series = &status->series.items[(*next)++ % status->series.count];
        if (series->role == role && !strcmp(series->name, name))
            return series;
    }
    if (status->series.count == MAX_SERIES * status->roles.count)
        return NULL;
    PL_PUSH(status->series, (series_status){ pl_strdup(name), role, .value = NAN,
                                             .rate_per_hour = NAN, .time_to_limit_s = NAN });
    return &PL_LAST(status->series);
}

/* The last point is always the latest, and stays once it is a step away from the one before. */
void run_status_note_private(run_status *status, double time_s, double bytes)
{
    pl_readings *trail = &status->trail;
    status->private_bytes = bytes;
    if (trail->count == MAX_TRAIL) {
        for (size_t i = 1; i < MAX_TRAIL / 2; i++)
            trail->items[i] = trail->items[2 * i];
        trail->count = MAX_TRAIL / 2;
    }
    if (trail->count > 1 &&
        PL_LAST(*trail).time_s - trail->items[trail->count - 2].time_s < time_s / MAX_TRAIL)
        trail->count--;
    PL_PUSH(*trail, (pl_reading){ .time_s = time_s, .value = bytes });
}

void run_status_note_sample(run_status *status, const sample *taken)
{
    size_t next = 0;
    for (size_t role = 0; role < taken->role_count; role++)
        PL_EACH (measure, taken->roles[role].measures) {
            series_status *series = series_named(status, role, measure->name, &next);
            if (series) {
                series->unit = measure->unit;
                series->value = measure->value;
            }
        }
}

void run_status_note_findings(run_status *status, const findings *found)
{
    status->verdict = found->verdict;
    free(status->suspect);
    status->suspect = found->culprit ? wording_suspect_place(found->culprit) : NULL;
    free(status->reason);
    status->reason =
        found->lead ? pl_format("%s%s%s", found->role ? found->role : "", found->role ? ": " : "",
                                explain_series(found, found->lead).text)
                    : NULL;
    size_t next = 0;
    for (size_t role = 0; role < findings_role_count(found); role++)
        PL_EACH (finding, findings_of_role(found, role)->series) {
            series_status *series = series_named(status, role, finding->series->name, &next);
            if (series) {
                series->verdict = finding->trend.verdict;
                series->rate_per_hour = finding->trend.rate_per_hour;
                series->time_to_limit_s = finding->trend.time_to_limit_s;
            }
        }
}

static bool is_same_condition(const pl_alert *a, const pl_alert *b)
{
    return a->kind == b->kind && !strcmp(a->series ? a->series : "", b->series ? b->series : "");
}

void run_status_note_alert(run_status *status, const pl_alert *alert)
{
    pl_alerts *firing = &status->firing;
    for (size_t i = firing->count; i--;)
        if (is_same_condition(&firing->items[i], alert)) {
            pl_alert_clear(&firing->items[i]);
            firing->items[i] = firing->items[--firing->count];
        }
    if (alert->firing)
        PL_PUSH(*firing, pl_alert_copy(alert));
}

run_status run_status_copy(const run_status *status)
{
    run_status copy = { pl_run_copy(&status->run),
                        status->pid,
                        pl_strdup(status->level),
                        status->private_bytes,
                        status->verdict,
                        .reason = pl_strdup(status->reason),
                        .suspect = pl_strdup(status->suspect),
                        .roles = pl_strings_copy(&status->roles) };
    PL_EACH (reading, status->trail)
        PL_PUSH(copy.trail, *reading);
    PL_EACH (series, status->series) {
        PL_PUSH(copy.series, *series);
        PL_LAST(copy.series).name = pl_strdup(series->name);
    }
    PL_EACH (alert, status->firing)
        PL_PUSH(copy.firing, pl_alert_copy(alert));
    return copy;
}

void run_status_clear(run_status *status)
{
    pl_run_clear(&status->run);
    free(status->level);
    free(status->suspect);
    PL_CLEAR(status->trail);
    free(status->reason);
    pl_strings_clear(&status->roles);
    PL_EACH (series, status->series)
        free(series->name);
    free(status->series.items);
    pl_alerts_clear(&status->firing);
}

static double time_left_s(const pl_run *run)
{
    double left_s = run->planned_s ? run->planned_s - run->duration_s : NAN;
    if (run->planned_cycles && run->cycles)
        left_s =
            fmin(left_s, run->duration_s * ((double)run->planned_cycles / (double)run->cycles - 1));
    return left_s;
}

char *run_status_line(const run_status *status)
{
    const pl_run *run = &status->run;
    PL_AUTO pl_buffer line = { 0 };
    pl_buffer_add_text(&line, pl_duration(floor(run->duration_s)).text);
    if (time_left_s(run) > 0)
        pl_buffer_printf(&line, ", %s left", pl_duration(ceil(time_left_s(run))).text);
    if (run->cycles)
        pl_buffer_printf(&line, ", cycle %s", pl_count((double)run->cycles).text);
    if (run->cycles && run->planned_cycles)
        pl_buffer_printf(&line, run->cycles > run->planned_cycles ? ", extended from %s" : " of %s",
                         pl_count((double)run->planned_cycles).text);
    if (status->level)
        pl_buffer_printf(&line, " (%s)", status->level);
    if (!isnan(status->private_bytes))
        pl_buffer_printf(&line, ", %s", pl_bytes(status->private_bytes).text);
    /* Until it bends, a cache that is filling looks the same as a leak. */
    pl_buffer_printf(&line, ", %s so far",
                     status->verdict == PL_LEAK ? "growing" : pl_verdict_name(status->verdict));
    char *clean = pl_text_line(line.bytes);
    return clean;
}
