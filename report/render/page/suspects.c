/* A card for each suspect: the stack, its curve, and when its surviving blocks were born. */
#include <math.h>
#include <string.h>

#include "report/render/page/chart.h"
#include "report/render/page/parts.h"
#include "report/text/suppression_lines.h"
#include "store/base/text.h"
#include "store/model/frames.h"

enum {
    CARDS = 20,
    SETTLED_CARDS = 10,
    OPEN_CARDS = 2,
    FRAMES = 64,
    OPEN_FRAMES = 6,
    SHARES = 5,
    BARS = 48
};
enum { NAME_BYTES = 400 };

static void add_name(document *d, const char *name)
{
    size_t fit = pl_text_fit(name, NAME_BYTES);
    document_markup(d, "%.*s%s", (int)fit, name, name[fit] ? "…" : "");
}

/* Only the blamed frame is spelled out, or a stack of templates would fill the page. */
static void add_frame(document *d, const pl_shown_frame *frame, bool blamed)
{
    PL_AUTO char *name = pl_frame_name(frame), *outline = wording_place(name, NULL);
    PL_AUTO char *source = wording_source(&frame->source);
    document_markup(d, blamed ? "<li class=\"blamed\" title=\"" : "<li>");
    if (blamed) {
        add_name(d, frame->source.file ? frame->source.file : "");
        document_markup(d, "\">");
    }
    add_name(d, blamed ? name : outline);
    bool has_module = frame->module && frame->source.function;
    document_markup(d, "<span>%s%s%s%s</span></li>\n", frame->source.inlined ? "inlined · " : "",
                    source, has_module && *source ? " · " : "", has_module ? frame->module : "");
}

static size_t end_of_plumbing(const suspect *s, size_t from, size_t to)
{
    while (from < to && from != s->headline_frame &&
           suspect_frame_is_plumbing(&s->frames.items[from]))
        from++;
    return from;
}

static void add_frames(document *d, const suspect *s, size_t from, size_t to)
{
    document_markup(d, "<ol class=\"stack\">");
    for (size_t i = from; i < to;) {
        size_t end = PL_MAX(end_of_plumbing(s, i, to), i + 1);
        bool folded = end > i + 1;
        if (folded)
            document_markup(d,
                            "<li class=\"library\"><details "
                            "class=\"fold\"><summary>%s</summary><ol class=\"stack\">",
                            phrase_count(end - i, "library frame").text);
        for (; i < end; i++)
            add_frame(d, &s->frames.items[i], i == s->headline_frame);
        if (folded)
            document_markup(d, "</ol></details></li>");
    }
    document_markup(d, "</ol>");
}

static void add_stack(document *d, const pl_profile *profile, const suspect *s)
{
    size_t count = PL_MIN(section_frame_count(s), FRAMES);
    size_t open = PL_MIN(count, s->headline_frame + OPEN_FRAMES);
    if (!count)
        return;
    document_markup(d, "<h4>Call stack, innermost first</h4>");
    add_frames(d, s, 0, open);
    if (open < count) {
        document_markup(d, "<details class=\"fold\"><summary>%s</summary>",
                        phrase_count(count - open, "more caller").text);
        add_frames(d, s, open, count);
        document_markup(d, "</details>");
    }
    if (wording_symbol_hint(profile, s))
        document_line(d, TONE_UNSURE, "%s", wording_symbol_hint(profile, s));
}

static void add_curve(document *d, const pl_run *run, const suspect *s)
{
    if (s->curve.count < 2)
        return;
    document_markup(d, "<div><h4>What it holds</h4>");
    chart_add(d, &(chart){ .run = run,
                           .name = "what this stack holds",
                           .kind = axis_kind_of(s->unit),
                           .size = "small",
                           .readings = &s->curve,
                           .tone = tone_of_suspect(s) });
    document_markup(d, "</div>\n");
}

static survivor_list merge_births(const survivor_list *births)
{
    size_t stride = (births->count + BARS - 1) / BARS;
    survivor_list bars = { 0 };
    for (size_t i = 0; i < births->count; i++) {
        if (i % stride == 0)
            PL_PUSH(bars, (survivors){ .from_s = births->items[i].from_s });
        PL_LAST(bars).to_s = births->items[i].to_s;
        PL_LAST(bars).bytes += births->items[i].bytes;
        PL_LAST(bars).blocks += births->items[i].blocks;
    }
    return bars;
}

/* What was born before a log's first snapshot has a stretch of no length, and gets a usual one. */
static double bar_width_s(const survivors *bar, double usual_s)
{
    return bar->to_s > bar->from_s ? fmax(bar->to_s - bar->from_s, usual_s / 3) : usual_s;
}

/* Stretches differ in length, so a bar's area, not its height, stands for its bytes. */
static void add_births(document *d, const pl_run *run, const suspect *s)
{
    const survivor_list *births = &s->by_birth;
    if (births->count < 2 || !(PL_LAST(*births).to_s > births->items->from_s))
        return;
    PL_AUTO survivor_list bars = merge_births(births);
    /* The last stretch runs on through the target's shutdown. */
    double to_s = PL_LAST(bars).to_s =
        fmin(PL_LAST(bars).to_s, fmax(run->duration_s, PL_LAST(bars).from_s));
    double from_s = births->items->from_s;
    double usual_s = (to_s - from_s) / bars.count, densest = 0;
    PL_EACH (bar, bars)
        densest = fmax(densest, bar->bytes / bar_width_s(bar, usual_s));
    document_markup(d, "<div><h4>Still alive, by time of birth</h4><div class=\"bars\">");
    PL_EACH (bar, bars) {
        double width_s = bar_width_s(bar, usual_s);
        phrase held =
            phrase_of("%s in %s, born by %s", pl_amount(bar->bytes, s->unit).text,
                      phrase_count(bar->blocks, "block").text, phrase_moment(run, bar->to_s).text);
        page_bar(d, tone_of_suspect(s), width_s / usual_s, bar->bytes / width_s / densest,
                 held.text);
    }
    document_markup(d, "</div><div class=\"ends\"><span>%s</span><span>%s</span></div></div>\n",
                    phrase_moment(run, from_s).text, phrase_moment(run, to_s).text);
}

static void add_shares(document *d, const survivor_list *groups, const char *by, const suspect *s)
{
    if (!groups->count || groups->items->bytes <= 0)
        return;
    document_markup(d, "<div><h4>Still alive, by %s of birth</h4>", by);
    for (size_t i = 0; i < groups->count && i < SHARES; i++) {
        const survivors *group = &groups->items[i];
        document_markup(d, "<div class=\"share %s\">", tone_class(tone_of_suspect(s)));
        document_markup(d, "<span>%s</span>", group->name ? group->name : "none");
        document_markup(d, "<i style=\"width:%.1f%%\"></i><span class=\"num\">%s</span></div>",
                        100.0 * group->bytes / groups->items->bytes,
                        pl_amount(group->bytes, s->unit).text);
    }
    document_markup(d, "</div>\n");
}

static void add_title(document *d, const findings *found, const suspect *s)
{
    PL_AUTO char *function = wording_function(s);
    document_markup(d, "<summary><span class=\"badge %s\">%s</span><code>",
                    tone_class(tone_of_suspect(s)), wording_suspect_verdict(s));
    PL_AUTO char *outline = wording_place(function, NULL);
    document_markup(d, "%s</code>", outline);
    if (wording_module(s) && !strstr(function, "+0x"))
        document_markup(d, "<span class=\"quiet\">%s</span>", wording_module(s));
    if (pl_starts_with(s->id, "BackTrace"))
        document_markup(d, "<span class=\"quiet\">%s</span>", s->id);
    document_markup(d, "<span class=\"rate\">%s</span>", phrase_suspect_figure(found, s).text);
    document_markup(d, "</summary>\n");
}

static void add_card(document *d, const run_report *r, const suspect *s, bool open)
{
    const pl_run *run = &r->summary.run;
    PL_AUTO char *holding = section_holding(r, s);
    document_markup(d, "<details class=\"card suspect\" data-key=\"%s\"%s>", s->id,
                    open ? " open" : "");
    add_title(d, &r->found, s);
    document_line(d, TONE_PLAIN, "%s", holding);
    section_holders(d, s);
    document_line(d, TONE_QUIET, "%s Id %s.", explain_suspect(&r->found, s).text, s->id);
    if (s->frames.count && s->trend.verdict != PL_BOUNDED)
        page_add_source(d, run, &s->frames.items[s->headline_frame].source);
    add_stack(d, &r->found.recording->profile, s);
    document_markup(d, "<div class=\"columns\">");
    add_curve(d, run, s);
    add_births(d, run, s);
    if (s->by_level.count || s->by_phase.count) {
        document_markup(d, "<div>");
        add_shares(d, &s->by_level, "level", s);
        add_shares(d, &s->by_phase, "phase", s);
        document_markup(d, "</div>");
    }
    document_markup(d, "</div>");
    if (s->trend.verdict != PL_BOUNDED && !s->suppressed) {
        PL_AUTO char *suppression = suppression_lines(s, &r->found.suspects);
        document_markup(d, "<h4>To accept it, add this line to a file for --suppress</h4>");
        document_copyable(d, suppression);
    }
    document_markup(d, "</details>\n");
}

static void add_cards(document *d, const run_report *r, bool settled)
{
    size_t count = 0, most = settled ? SETTLED_CARDS : CARDS;
    PL_EACH (s, r->found.suspects) {
        if ((s->trend.verdict == PL_BOUNDED) != settled)
            continue;
        if (!count)
            document_heading(d, settled ? "Grew, but levelled off" : "Suspects");
        if (count++ < most)
            add_card(d, r, s, count <= OPEN_CARDS && ranking_explains_verdict(&r->found, s));
    }
    if (count > most)
        document_line(d, TONE_QUIET, "And %s, in the JSON report.",
                      phrase_count(count - most, "more stack").text);
}

void page_add_suspects(document *d, const run_report *r)
{
    document_markup(d, "<div id=\"%s\">", page_id(&r->found, "suspects").text);
    add_cards(d, r, false);
    document_markup(d, "</div>\n");
    add_cards(d, r, true);
}
