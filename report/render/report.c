#include "report/render/report.h"

#include <string.h>

#include "report/render/formats/formats.h"

#define SHOWN_NIGHTS 30

bool report_build(const pl_recording *recording, store *s, run_report *out, pl_error *err)
{
    *out = (run_report){ 0 };
    if (!findings_build(recording, &(findings_options){ 0 }, &out->found, err))
        return false;
    out->summary = summary_of(&out->found);
    return !s || summary_load_earlier(s, &out->summary, &out->earlier, err);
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
    return summary_load_earlier(s, &out->summary, &out->earlier, err);
}

char *report_render(const run_report *r, report_style style)
{
    switch (style.format) {
    case FORMAT_JSON:
        return render_json(r);
    case FORMAT_JUNIT:
        return render_junit(r);
    case FORMAT_HTML:
        return render_page(r);
    default:
        return render_brief(r, style);
    }
}

void report_clear(run_report *r)
{
    run_summaries_clear(&r->earlier);
    run_summary_clear(&r->summary);
    findings_clear(&r->found);
}

char *report_of_stored_run(store *s, int64_t run_id, report_style style, pl_error *err)
{
    pl_recording recording = { 0 };
    run_report r = { 0 };
    char *text = NULL;
    if (store_load(s, run_id, NULL, &recording, err) && report_build_stored(&recording, s, &r, err))
        text = report_render(&r, style);
    report_clear(&r);
    pl_recording_clear(&recording);
    return text;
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
