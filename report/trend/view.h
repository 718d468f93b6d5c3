/* Ways to reduce the readings to a few points, one of which will show the trend most clearly. */
#pragma once

#include "report/stats/ar1.h"
#include "report/trend/input.h"

#define VIEW_POINTS AR1_MOST_POINTS
#define VIEW_FINE_POINTS 192

typedef struct {
    curve_point points[VIEW_POINTS];
    size_t count;
    double length;    /* x at the end of the run */
    bool by_cycle;    /* x counts cycles; else seconds */
    bool doubts_only; /* it may stay level while memory leaks, as peaks do at a heap's limit */
    bool minima;      /* the points are single readings, such as low points; else means */
} view;

static inline curve view_curve(const view *v)
{
    return (curve){ (curve_point *)v->points, v->count };
}

typedef struct {
    PL_LIST(view) all;
    double resolution; /* the smallest change that the readings can show */
    double span_s;     /* that the views cover */
    double unevenness; /* how far the cycles ever ran ahead of the clock or behind, in runs */
    bool few_cycles;   /* the work comes in cycles, and they are too few to judge */
    curve_point fine[VIEW_FINE_POINTS]; /* means, close enough together to time jumps by */
    size_t fine_count;
    bool fine_by_cycle;
} views;

static inline curve views_fine(const views *v)
{
    return (curve){ (curve_point *)v->fine, v->fine_count };
}

/* The caller clears `all` of either result. */
views views_take(const trend_input *input);
/* The same series with a steady leak that comes to this amount over the run. */
views views_with_leak(const views *from, double amount);
