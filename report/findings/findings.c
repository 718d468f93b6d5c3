#include "report/findings/findings.h"

#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stacks/detect.h"

const series_finding *findings_series(const findings *found, const char *name)
{
    PL_EACH (series, found->series)
        if (!strcmp(series->series->name, name))
            return series;
    return NULL;
}

const series_finding *findings_of_kind(const findings *found, pl_series_kind kind)
{
    const series_finding *best = NULL;
    PL_EACH (series, found->series)
        if (series->kind == kind &&
            (!best || series->peak - series->first > best->peak - best->first))
            best = series;
    return best;
}

bool findings_holds(const series_finding *series, const suspect *s)
{
    const char *heap = pl_series_stacks(series->series->name);
    return heap ? s->heap && !strcmp(heap, s->heap)
                : series->kind == PL_SERIES_PRIVATE && s->unit == PL_UNIT_BYTES;
}

bool findings_is_slack(const series_finding *series)
{
    return series->growing_part && series->growing_part->kind == PL_SERIES_RESIDENT_SLACK;
}

const series_finding *analysis_heap_of(const analysis *a, const suspect *s)
{
    PL_EACH (series, a->found->series)
        if (series->kind != PL_SERIES_PRIVATE && findings_holds(series, s))
            return series;
    return NULL;
}

trend_result analysis_doubt(const analysis *a, const trend_result *trend, verdict_rule rule)
{
    trend_result result = trend_under_rule(trend, rule);
    result.wait_s = a->recording->run.duration_s;
    return result;
}

/* When the memory series were done starting up; never more than half of the run. */
static double find_warm_up_s(const findings *found)
{
    double warm_up_s = 0;
    PL_EACH (series, found->series)
        if (series->series->decides && series->series->unit != PL_UNIT_COUNT)
            warm_up_s = fmax(warm_up_s, series->own.warm_up_s);
    return fmin(warm_up_s, timeline_halfway_s(found->recording));
}

static void detect_stacks(analysis *a)
{
    if (a->options.until_s == 0 && a->recording->profile.stacks.count)
        a->line = timeline_of(a->recording);
    if (!a->line.moments.count)
        return;
    a->has_memory_stacks = pl_profile_has_memory_stacks(&a->recording->profile);
    a->stacks = members_gather(&a->line, a->managed.accounted);
    a->found->suspects = stacks_detect(&a->stacks, a->found->warm_up_s);
}

static bool build_for_role(const pl_recording *recording, const findings_options *options,
                           findings *out, pl_error *err)
{
    *out = (findings){ .recording = recording, .sensitivity = { NAN, NAN, NAN, false } };
    analysis a = { out, recording, options ? *options : (findings_options){ 0 }, .err = err };
    a.options.deciding_only |= a.options.until_s > 0;
    detect_series(&a);
    a.managed = managed_memory_of(out);
    out->warm_up_s = find_warm_up_s(out);
    detect_stacks(&a);

    account_for_stacks(&a);
    account_for_backing(&a);
    account_for_holders(&a);
    account_for_heaps(&a);
    account_for_private(&a);
    weigh(&a);
    apply_policy(&a);
    conclude(out);
    if (!a.options.deciding_only) {
        attribute_levels(&a);
        measure_sensitivity(&a);
    }
    members_clear(&a.stacks);
    managed_memory_clear(&a.managed);
    timeline_clear(&a.line);
    PL_CLEAR(a.scratch);
    if (a.failed)
        findings_clear(out);
    return !a.failed;
}

static int severity_of(const findings *role)
{
    bool over_budget = role->lead && role->lead->over_budget;
    return 2 * (role->verdict == PL_LEAK ? 2 : role->verdict == PL_UNDECIDED) + over_budget;
}

bool findings_build(const pl_recording *recording, const findings_options *options, findings *out,
                    pl_error *err)
{
    if (!recording->other_roles.count)
        return build_for_role(recording, options, out, err);
    findings all = { 0 };
    size_t worst = 0;
    for (size_t i = 0; i <= recording->other_roles.count; i++) {
        findings own;
        if (!build_for_role(i ? &recording->other_roles.items[i - 1] : recording, options, &own,
                            err)) {
            findings_clear(&all);
            *out = all;
            return false;
        }
        own.role = own.recording->run.role;
        PL_PUSH(all.roles, own);
        worst = severity_of(&own) > severity_of(&all.roles.items[worst]) ? i : worst;
    }
    *out = all.roles.items[worst];
    out->roles = all.roles;
    return true;
}

size_t findings_role_count(const findings *found)
{
    return PL_MAX(found->roles.count, 1);
}

const findings *findings_of_role(const findings *found, size_t number)
{
    return found->roles.count ? &found->roles.items[number] : found;
}

void findings_clear(findings *found)
{
    if (found->roles.count) {
        PL_EACH (role, found->roles)
            findings_clear(role);
        free(found->roles.items);
        *found = (findings){ 0 };
    }
    PL_EACH (series, found->series)
        PL_CLEAR(series->chart);
    PL_CLEAR(found->series);
    PL_CLEAR(found->levels.levels);
    PL_CLEAR(found->culprit_levels.levels);
    suspects_clear(&found->suspects);
    *found = (findings){ 0 };
}
