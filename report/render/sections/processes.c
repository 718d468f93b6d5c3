/* The roles of a run, its crashes, and what its windows showed. */
#include "report/render/sections/sections.h"
#include "report/text/wording.h"
#include "store/base/text.h"

void section_roles(document *d, const findings *found)
{
    if (!found->roles.count)
        return;
    document_heading(d, "Roles");
    document_add_columns(d, "Role|Verdict|~>Private memory|~Worst suspect");
    PL_EACH (role, found->roles) {
        const series_finding *private = findings_of_kind(role, PL_SERIES_PRIVATE);
        PL_AUTO char *place = role->culprit ? wording_suspect_place(role->culprit) : NULL;
        document_add_cell(d, TONE_PLAIN, role->role);
        document_add_cell(d, tone_of_verdict(role->verdict), pl_verdict_name(role->verdict));
        document_add_cell(d, TONE_PLAIN,
                          private ? phrase_amount(private->last, PL_UNIT_BYTES).text : "");
        document_add_cell(d, TONE_PLAIN, place ? place : "");
    }
    document_end_table(d);
}

void section_role_heading(document *d, const findings *found)
{
    if (!found->role)
        return;
    PL_AUTO char *headline = wording_role_headline(found);
    document_heading(d, "Role %s", found->role);
    document_line(d, tone_of_verdict(found->verdict), "%s.", headline);
}

/* The same stack is shown once. */
void section_crashes(document *d, const pl_recording *recording, size_t most)
{
    size_t count = 0;
    pl_strings shown = { 0 };
    PL_EACH (event, recording->events) {
        if (event->kind != PL_EVENT_CRASH || count++ >= most)
            continue;
        if (count == 1)
            document_heading(d, "Crashes");
        document_line(d, TONE_PLAIN, "At %s: %s",
                      phrase_moment(&recording->run, event->time_s).text, event->text);
        if (event->detail && !pl_strings_has(&shown, event->detail)) {
            pl_strings_add(&shown, event->detail);
            document_code(d, event->detail);
            document_break(d);
        }
    }
    section_remainder(d, count, most, "more event");
    pl_strings_clear(&shown);
}

void section_screenshots(document *d, const pl_recording *recording)
{
    size_t count = 0;
    PL_EACH (event, recording->events) {
        if (event->kind != PL_EVENT_SCREENSHOT || !event->detail ||
            !pl_starts_with(event->detail, "data:image/png;base64,"))
            continue;
        if (!count++)
            document_heading(d, "Screenshots");
        if (d->style.format != FORMAT_HTML)
            continue;
        document_line(d, TONE_QUIET, "At %s: %s",
                      phrase_moment(&recording->run, event->time_s).text, event->text);
        document_markup(d, "<img class=\"screenshot\" alt=\"The target's window\" src=\"%s\">\n",
                        event->detail);
    }
    if (count && d->style.format != FORMAT_HTML)
        document_line(d, TONE_QUIET, "The HTML report has %s.",
                      phrase_count(count, "screenshot").text);
}
