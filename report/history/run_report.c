#include "report/history/run_report.h"

#include <string.h>

#define SHOWN_NIGHTS 30

static bool add_history(store *s, run_report *r, pl_error *err)
{
    bool ok = !s || summary_load_earlier(s, &r->summary, &r->earlier, err);
    PL_EACH (run, r->earlier)
        leak_lives_add(&r->leaks, run);
    leak_lives_add(&r->leaks, &r->summary);
    return ok;
}

bool report_build(const pl_recording *recording, store *s, run_report *out, pl_error *err)
{
    *out = (run_report){ 0 };
    if (!findings_build(recording, &(findings_options){ 0 }, &out->found, err))
        return false;
    out->summary = summary_of(&out->found);
    return add_history(s, out, err);
}

bool report_build_stored(pl_recording *recording, store *s, run_report *out, pl_error *err)
{
    *out = (run_report){ 0 };
    if (!recording->series.count && !store_load_summary(s, recording->run.id, &out->summary, err))
        return false;
    if (!out->summary.findings.count) {
        run_summary_clear(&out->summary);
        return report_build(recording, s, out, err);
    }
    report_from_summary(recording, out);
    return add_history(s, out, err);
}

void report_clear(run_report *r)
{
    leak_lives_clear(&r->leaks);
    run_summaries_clear(&r->earlier);
    run_summary_clear(&r->summary);
    findings_clear(&r->found);
}

run_report report_of_role(const run_report *r, size_t position)
{
    run_report view = *r;
    PL_EACH (role, r->found.roles)
        if (role->recording != r->found.recording && position && !--position)
            view.found = *role;
    return view;
}

const summary_finding *report_summary_of_suspect(const run_report *r, const suspect *s)
{
    PL_EACH (finding, r->summary.findings)
        if (finding->function && !strcmp(finding->id, s->id) &&
            (!r->found.role || !strcmp(finding->role, r->found.role)))
            return finding;
    return NULL;
}

size_t report_first_shown_night(const run_report *r)
{
    return r->earlier.count > SHOWN_NIGHTS ? r->earlier.count - SHOWN_NIGHTS : 0;
}
