#include "report/render/report.h"

#include "report/render/formats/formats.h"
#include "report/render/page/page.h"

char *report_render(const run_report *r, report_style style)
{
    switch (style.format) {
    case FORMAT_JSON:
        return render_json(r);
    case FORMAT_JUNIT:
        return render_junit(r);
    case FORMAT_HTML:
        return render_page(r, style);
    default:
        return render_brief(r, style);
    }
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
