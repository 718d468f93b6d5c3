/* Ways to reduce the readings to a few points, one of which will show the trend most clearly. */
#pragma once

#include "report/trend/track.h"
#include "report/trend/trend.h"

#define VIEW_POINTS 64
#define VIEW_FEWEST_POINTS 5
#define VIEW_FINE_POINTS 192

typedef struct {
    track_point points[VIEW_POINTS];
    size_t count;
    double length;   /* x at the end of the run */
    bool by_cycle;   /* x counts cycles; else seconds */
    bool troughs;    /* the points are low points; else means */
    double handicap; /* how much quieter than others it must be to be preferred */
} view;

static inline track view_track(const view *v)
{
    return (track){ (track_point *)v->points, v->count };
}

typedef struct {
    PL_LIST(view) all;
    double grain;                       /* the smallest change that the readings can show */
    track_point fine[VIEW_FINE_POINTS]; /* means, close enough together to time jumps by */
    size_t fine_count;
    bool fine_by_cycle;
} views;

static inline track views_fine(const views *v)
{
    return (track){ (track_point *)v->fine, v->fine_count };
}

/* The caller clears out->all. */
void views_take(const trend_input *input, views *out);
