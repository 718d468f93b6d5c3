/* What the last stretch of a run says for and against growth. */
#pragma once

#include "report/trend/shapes.h"
#include "report/trend/steps.h"

typedef struct {
    size_t number;      /* for the caller */
    double share;       /* of the run */
    const view *source; /* the quietest in this stretch */
    view view;          /* the same, less the one-off steps that it took there */
    size_t first;       /* where in it the stretch begins */
    one_offs steps;     /* those steps */
    shape_contest shapes;
    double over_flat, over_settling;   /* deviance by which the best growing shape beats each */
    double line_over_settling;         /* the same for a straight line */
    double rise;                       /* of the closest curve that never falls */
    double rises;                      /* in how many equal steps, in effect, that came */
    double quarters[4];                /* the share of the rise in each quarter of the stretch */
    double pause, longest_ended_pause; /* in x: the present one, and the longest before it */
    double give_back;                  /* the deepest fall in the stretch */
    double growing_share;              /* of the run, in which the best growing shape grows */
    double earlier_give_back;          /* the deepest fall before that */
    bool narrowing;                    /* the troughs rise only because the swings die down */
    fit_slope line;
} evidence;

static inline track evidence_window(const evidence *e)
{
    return track_from(view_track(&e->view), e->first);
}

/* False if no view has enough points there. */
bool evidence_weigh(const views *from, double share, evidence *out);
