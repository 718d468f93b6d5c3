/* The report as JUnit XML: validity, the verdict, each series that decides, each leaking stack. */
#include "report/render/formats/formats.h"
#include "report/render/formats/junit_cases.h"
#include "report/render/sections/sections.h"
#include "report/text/wording.h"

enum { FRAMES = 32, SUSPECTS = 50 };

/* Nothing passes on the strength of a broken test. */
static junit_outcome outcome(const findings *found, bool fails, pl_verdict verdict)
{
    if (fails)
        return JUNIT_FAILURE;
    return verdict == PL_UNDECIDED || !found->valid ? JUNIT_SKIPPED : JUNIT_PASS;
}

static void add_run(junit_suite *suite, const run_report *r)
{
    const findings *found = &r->found;
    const pl_run *run = &r->summary.run;
    PL_AUTO char *validity = wording_validity(run, found->valid);
    PL_AUTO char *brief = render_brief(r, (report_style){ .format = FORMAT_TEXT });
    junit_add(suite, (junit_case){ .name = "the test is valid",
                                   .outcome = found->valid ? JUNIT_PASS : JUNIT_ERROR,
                                   .message = validity,
                                   .details = found->valid ? NULL : run->last_output });
    bool fails = found->verdict == PL_LEAK || found->exit_status == PL_EXIT_LEAK;
    junit_add(suite, (junit_case){ .name = "memory is bounded",
                                   .outcome = outcome(found, fails, found->verdict),
                                   .message = r->summary.headline,
                                   .details = brief,
                                   .time_s = suite->time_s });
}

static char *named_by_role(const findings *found, const char *name)
{
    return found->role ? pl_format("%s:%s", found->role, name) : pl_strdup(name);
}

static void add_series(junit_suite *suite, const findings *found, const series_finding *f)
{
    bool broke_budget = f->over_budget && !found->recording->criteria.budgets_only_warn;
    pl_unit unit = f->series->unit;
    PL_AUTO char *message =
        f->over_budget
            ? pl_format("over budget: It reached %s, past its budget of %s.",
                        pl_amount(f->peak, unit).text, pl_amount(f->budget, unit).text)
            : pl_format("%s: %s", wording_series_verdict(f), explain_series(found, f).text);
    PL_AUTO char *name = named_by_role(found, f->series->name);
    junit_add(suite, (junit_case){
                         .name = name,
                         .outcome = outcome(found, f->fails_run || broke_budget, f->trend.verdict),
                         .message = message,
                     });
}

static void add_suspect(junit_suite *suite, const run_report *r, const suspect *s)
{
    PL_AUTO char *function = wording_function(s), *holding = section_holding(r, s);
    PL_AUTO char *id = named_by_role(&r->found, s->id);
    PL_AUTO char *name = pl_format("stack %s: %s", id, function), *stack = section_stack(s, FRAMES);
    PL_AUTO char *message = pl_format("%s: %s. %s", wording_suspect_verdict(s),
                                      phrase_suspect_figure(&r->found, s).text, holding);
    bool fails = suspect_is_blamed(s) && r->found.verdict == PL_LEAK;
    junit_add(suite, (junit_case){ .name = name,
                                   .outcome = fails ? JUNIT_FAILURE : JUNIT_SKIPPED,
                                   .message = message,
                                   .details = stack });
}

static void add_role(junit_suite *suite, const run_report *r)
{
    const findings *found = &r->found;
    PL_EACH (f, found->series)
        if (f->series->decides || f->over_budget)
            add_series(suite, found, f);
    for (size_t i = 0; i < found->suspects.count && i < SUSPECTS; i++)
        if (found->suspects.items[i].trend.verdict == PL_LEAK)
            add_suspect(suite, r, &found->suspects.items[i]);
}

char *render_junit(const run_report *r)
{
    const pl_run *run = &r->summary.run;
    junit_suite suite = { .name = run->name, .time_s = run->step_name ? 0 : run->duration_s };
    add_run(&suite, r);
    for (size_t i = 0; i < findings_role_count(&r->found); i++) {
        run_report role = report_of_role(r, i);
        add_role(&suite, &role);
    }
    return junit_finish(&suite);
}
