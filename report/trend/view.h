/* The readings, reduced to the few points in which a trend shows most clearly. */
#pragma once

#include "report/trend/track.h"
#include "report/trend/trend.h"

#define VIEW_POINTS 64
#define VIEW_FEWEST_POINTS 8

typedef struct {
    track_point points[VIEW_POINTS];
    size_t count;
    bool by_cycle; /* x counts cycles; else seconds */
    bool troughs;  /* each point is the lowest of its block; else the mean */
    double grain;  /* the smallest change that the readings can show */
} view;

static inline track view_track(const view *v)
{
    return (track){ (track_point *)v->points, v->count };
}

typedef struct {
    view quietest;  /* empty if there are too few readings */
    view coarse[2]; /* troughs of long blocks, which see past slow and irregular swings */
    track_point fine_points[3 * VIEW_POINTS];
    size_t fine_count;
} views;

void views_take(const trend_input *input, views *out);
