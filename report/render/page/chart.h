/* A chart over the time of a run: SVG that stretches, with words laid over it that do not. The
 * script reads the values back from the paths, so nothing is written twice. */
#pragma once

#include "report/render/document/document.h"
#include "report/render/page/axis.h"

typedef struct {
    const char *name;
    const pl_readings *readings;
} chart_layer;

/* Borrows everything. Only run, name, and readings or layers are required. */
typedef struct {
    const pl_run *run;
    const char *name;
    const char *size; /* "small", "medium", or NULL for large */
    axis_kind kind;
    const pl_readings *readings;
    const chart_layer *layers; /* stacked, from the bottom up */
    size_t layer_count;
    const trend_result *trend; /* its curve, onset and projection */
    tone tone;                 /* of the trend */
    double warm_up_s;
    double limit;
    const char *limit_name;
    const pl_readings *earlier;        /* another run's curve, drawn beneath; or NULL */
    const char *label, *earlier_label; /* of the two curves */
    bool apart; /* its time is not that of the page's other charts, so it zooms alone */
    const pl_recording *marks_from; /* its alerts and events, and how it ended */
} chart;

void chart_add(document *d, const chart *c);

/* For the files that implement this header. */
#define CHART_SIDE 100000 /* of the drawing's square, in its own units */

typedef struct {
    axis time, value;
    double last_s;      /* of the readings */
    double projected_s; /* where the projection ends, or NAN */
} chart_frame;

double chart_x(const chart_frame *frame, double time_s);
double chart_y(const chart_frame *frame, double value);
void chart_add_notes(document *d, const chart *c, const chart_frame *frame);
