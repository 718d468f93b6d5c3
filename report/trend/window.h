/* What the last stretch of a run says for and against growth. */
#pragma once

#include "report/trend/one_offs.h"
#include "report/trend/shapes.h"
#include "report/trend/view.h"

typedef struct {
    double share;       /* of the run */
    const view *source; /* the quietest in this stretch */
    view view;          /* the same, less the one-off steps that it took there */
    size_t first;       /* where in it the stretch begins */
    one_offs one_offs;
    shape_contest shapes;
    double over_flat, over_settling; /* deviance by which the best growing shape beats each */
    ascent ascent;
    double drawdown;
    bool may_be_a_swing; /* a short spell like one that was given back */
    bool narrows;        /* only its troughs rise, as when swings die down */
    ar1_slope line;
} trend_window;

static inline curve window_curve(const trend_window *w)
{
    return curve_from(view_curve(&w->view), w->first);
}

/* False if no view has enough points there. */
bool window_measure(const views *from, double share, trend_window *w);
/* Whether the run climbs like buffers that keep their capacity. Takes the longest window. */
bool window_may_be_high_water(const trend_window *w, const views *from);
