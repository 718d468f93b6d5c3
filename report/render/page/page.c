#include "report/render/page/page.h"

#include <math.h>

#include "report/render/page/frame.h"
#include "report/render/page/parts.h"
#include "report/render/sections/session_entries.h"
#include "store/base/text.h"

enum { LEVELS = 200, TRACES = 40, CRASHES = 10, NOTES = 100, OUTPUT_LINES = 60 };

void page_bar(document *d, tone t, double width, double height, const char *hover_text)
{
    document_markup(d, "<i class=\"%s\" style=\"flex-grow:%.4g;height:%.1f%%\" title=\"%s\"></i>",
                    tone_class(t), width, height > 0 ? fmax(100 * height, 2) : 0, hover_text);
}

phrase page_id(const findings *found, const char *name)
{
    bool is_worst = !found->role || found->roles.count;
    return is_worst ? phrase_of("%s", name) : phrase_of("%s-%s", name, found->role);
}

void page_series_title(document *d, const char *name)
{
    PL_AUTO char *plain = wording_series(name);
    document_markup(d, "<h3 class=\"series\">%s", plain);
    if (!pl_ends_with(name, plain))
        document_markup(d, " <code>%s</code>", name);
    document_markup(d, "</h3>");
}

static void add_repeat(document *d, const pl_run *run)
{
    if (!run->command)
        return;
    document_heading(d, "To repeat the run");
    if (run->directory)
        document_line(d, TONE_QUIET, "In %s:", run->directory);
    document_copyable(d, run->command);
}

static void add_role(document *d, const run_report *r)
{
    const findings *found = &r->found;
    section_role_heading(d, found);
    page_add_lead_chart(d, found);
    largest_stacks largest = largest_stacks_find(found);
    section_over_budget(d, &largest, LARGEST_STACKS_MOST);
    page_add_memory(d, found, &largest);
    page_add_suspects(d, r);
    section_shared_addresses(d, found, TRACES);
    page_add_flame_graphs(d, found);
    section_levels(d, found, LEVELS);
}

char *render_page(const run_report *r, report_style style)
{
    const findings *found = &r->found;
    const pl_run *run = &r->summary.run;
    document d = { .style = style };
    PL_AUTO char *name = section_title(run);
    PL_AUTO char *title = pl_format("%s: %s", name, summary_outcome(&r->summary));
    frame_open(&d, title);

    page_add_verdict(&d, r);
    section_crashes(&d, found->recording, CRASHES);
    if (!found->valid)
        section_screenshots(&d, found->recording);
    section_roles(&d, found);
    for (size_t i = 0; i < findings_role_count(found); i++) {
        run_report role = report_of_role(r, i);
        add_role(&d, &role);
    }
    if (found->valid)
        section_screenshots(&d, found->recording);
    page_add_cycle_time(&d, found->recording);
    page_add_nights(&d, r);
    section_alerts_and_marks(&d, found->recording, NOTES);
    section_sensitivity(&d, found);
    section_notes(&d, found, NOTES);
    document_markup(&d, "<div id=\"output\">");
    section_last_output(&d, found, OUTPUT_LINES);
    document_markup(&d, "</div>\n");
    add_repeat(&d, run);
    section_next_step(&d, r);
    return frame_close(&d, true);
}
