/* What is written on a chart: warm-up, onset, the limit, alerts and events. */
#include <math.h>

#include "report/render/page/chart.h"
#include "store/base/text.h"

enum { MOST_MARKS = 100, LABEL_BYTES = 22 };

#define LABEL_ROOM (0.14 * CHART_SIDE) /* a nearer label is left to the hover text */

typedef struct {
    document *d;
    const chart_frame *frame;
    size_t marks;
    PL_LIST(double) labelled[2]; /* the places taken, in the low row and the high one */
} annotator;

static bool claim_room(annotator *a, bool high, double x)
{
    PL_EACH (taken, a->labelled[high])
        if (fabs(*taken - x) < LABEL_ROOM)
            return false;
    PL_PUSH(a->labelled[high], x);
    return true;
}

static void add_mark(annotator *a, double time_s, tone t, bool high, const char *label,
                     const char *detail)
{
    double x = chart_x(a->frame, time_s);
    if (!isfinite(time_s) || x < 0 || x > CHART_SIDE || a->marks++ >= MOST_MARKS)
        return;
    document_markup(
        a->d, "<i class=\"mark %s%s%s\" style=\"left:%.2f%%\" data-x=\"%.0f\" data-text=\"%s\">",
        tone_class(t), high ? " high" : "", x > 0.8 * CHART_SIDE ? " late" : "",
        100 * x / CHART_SIDE, x, detail ? detail : label);
    if (label && claim_room(a, high, x)) {
        size_t fit = pl_text_fit(label, LABEL_BYTES);
        document_markup(a->d, "<b>%.*s%s</b>", (int)fit, label, label[fit] ? "…" : "");
    }
    document_markup(a->d, "</i>\n");
}

static void add_warm_up(annotator *a, double warm_up_s)
{
    double x = fmin(chart_x(a->frame, warm_up_s), CHART_SIDE);
    if (!(warm_up_s > 0) || x < 0.005 * CHART_SIDE)
        return;
    document_markup(a->d,
                    "<i class=\"span quiet\" style=\"left:0;width:%.2f%%\" data-x=\"0\""
                    " data-end=\"%.0f\"><b>warm-up</b></i>\n",
                    100 * x / CHART_SIDE, x);
    claim_room(a, true, 0);
}

static void add_limit(annotator *a, const chart *c)
{
    double y = chart_y(a->frame, c->limit);
    bool far = y < 0;
    pl_unit unit = c->kind == AXIS_BYTES ? PL_UNIT_BYTES : PL_UNIT_COUNT;
    if (far && !(c->trend && c->trend->verdict == PL_LEAK))
        return;
    if (far) {
        document_markup(a->d, "<i class=\"far quiet\">↑ %s, %s</i>\n", c->limit_name,
                        pl_amount(c->limit, unit).text);
        claim_room(a, true, CHART_SIDE);
        claim_room(a, true, CHART_SIDE - LABEL_ROOM);
    } else {
        document_markup(
            a->d,
            "<i class=\"rule unsure\" style=\"top:%.2f%%\" data-y=\"%.0f\"><b>%s, %s</b></i>\n",
            100 * y / CHART_SIDE, y, c->limit_name, pl_amount(c->limit, unit).text);
    }
}

static void add_events(annotator *a, const pl_recording *recording)
{
    const pl_run *run = &recording->run;
    if (run->target_failed)
        add_mark(a, a->frame->last_s, TONE_BAD, false,
                 wording_outcome(run, PL_UNDECIDED, PL_EXIT_TARGET_FAILED), run->end_detail);
    PL_EACH (alert, recording->alerts)
        if (alert->kind != PL_ALERT_TARGET)
            add_mark(a, fmin(alert->time_s, a->frame->last_s), alert->firing ? TONE_BAD : TONE_GOOD,
                     false,
                     alert->firing ? phrase_of("%s alert", pl_alert_kind_name(alert->kind)).text
                                   : "alert withdrawn",
                     alert->message);
    PL_EACH (event, recording->events)
        if (event->kind == PL_EVENT_MARK)
            add_mark(a, event->time_s, TONE_QUIET, true, event->text, NULL);
    /* Notes at the very start or end are about the run, not about a moment of it. */
    PL_EACH (event, recording->events)
        if (event->kind == PL_EVENT_NOTE && event->time_s > 0.01 * a->frame->last_s &&
            event->time_s < a->frame->last_s)
            add_mark(a, event->time_s, TONE_QUIET, true, NULL, event->text);
}

void chart_add_notes(document *d, const chart *c, const chart_frame *frame)
{
    annotator a = { .d = d, .frame = frame };
    add_warm_up(&a, c->warm_up_s);
    if (c->limit_name && isfinite(c->limit))
        add_limit(&a, c);
    if (c->trend && !c->size && c->trend->verdict == PL_LEAK &&
        c->trend->onset_s > fmax(c->warm_up_s, 0) + 0.02 * frame->last_s)
        add_mark(&a, c->trend->onset_s, c->tone, false, "onset", "The leak begins");
    if (c->trend && !c->size && c->trend->verdict == PL_BOUNDED &&
        c->trend->ceiling_at_s > 0.02 * frame->last_s)
        add_mark(&a, c->trend->ceiling_at_s, c->tone, false, "levels off", NULL);
    if (c->marks_from)
        add_events(&a, c->marks_from);
    PL_CLEAR(a.labelled[0]);
    PL_CLEAR(a.labelled[1]);
}
