/* Earlier runs of the same name: rate and ceiling, night by night. */
#include <math.h>

#include "report/render/page/parts.h"
#include "report/text/wording.h"

typedef enum { RATE, CEILING } measure;

static const run_summary *night_at(const run_report *r, size_t position)
{
    return position < r->earlier.count ? &r->earlier.items[position] : &r->summary;
}

static bool in_cycles(const run_report *r)
{
    return r->summary.run.cycles && !r->summary.run.step_name;
}

static double value_of(const run_report *r, const run_summary *night, measure m)
{
    const summary_finding *f =
        leak_find(night, (sighting){ &r->summary, summary_lead(&r->summary) });
    if (!f || m == CEILING)
        return f ? f->ceiling : NAN;
    if (f->verdict == PL_BOUNDED)
        return 0;
    return in_cycles(r) ? f->rate_per_cycle : wording_per_period(&r->summary.run, f->rate_per_hour);
}

static void add_bars(document *d, const run_report *r, measure m, const char *title)
{
    size_t first = report_first_shown_night(r), last = r->earlier.count;
    pl_unit unit = summary_lead(&r->summary)->unit;
    double most = 0;
    for (size_t i = first; i <= last; i++)
        most = fmax(most, value_of(r, night_at(r, i), m));
    if (most <= 0)
        return;
    document_markup(d, "<div><h4>%s, up to %s</h4><div class=\"bars\">", title,
                    pl_amount(most, unit).text);
    for (size_t i = first; i <= last; i++) {
        const run_summary *night = night_at(r, i);
        double value = value_of(r, night, m);
        page_bar(
            d, m == RATE ? tone_of_verdict(night->verdict) : TONE_GOOD, 1, value / most,
            phrase_of("Run %lld: %s", (long long)night->run.id, pl_amount(value, unit).text).text);
    }
    document_markup(d,
                    "</div><div class=\"ends\"><span>run %lld</span><span>this run</span></div>"
                    "</div>\n",
                    (long long)night_at(r, first)->run.id);
}

void page_add_nights(document *d, const run_report *r)
{
    const summary_finding *lead = summary_lead(&r->summary);
    if (!r->earlier.count || !lead)
        return;
    document_heading(d, "Night by night");
    document_markup(d, "<section class=\"card\" id=\"nights\">");
    page_series_title(d, lead->id);
    document_markup(d, "<div class=\"columns\">");
    add_bars(
        d, r, RATE,
        phrase_of("Growth per %s", in_cycles(r) ? "cycle" : wording_period(&r->summary.run)).text);
    add_bars(d, r, CEILING, "Ceiling");
    document_markup(d, "</div>");
    section_nights(d, r, r->earlier.count - report_first_shown_night(r));
    document_markup(d, "</section>\n");
}
