/* A curve as a list of points, and the plain statistics that the verdict takes of one. */
#pragma once

#include "store/model/memory.h"

typedef struct {
    double x; /* how far the run had come, in seconds or in cycles, counted from 0 */
    double y;
    double time_s;
} track_point;

/* Borrows its points, which are ordered by x. */
typedef struct {
    track_point *points;
    size_t count;
} track;

static inline const track_point *track_end(track t)
{
    return &t.points[t.count - 1];
}

static inline track track_from(track t, size_t first)
{
    return (track){ t.points + first, t.count - first };
}

/* The points in the last `share` of the run. */
track track_tail(track t, double share);
/* The least-squares slope; 0 if there is none. */
double track_slope(track t);
/* The deepest fall from an earlier peak. */
double track_give_back(track t);
/* How far points typically lie from the line through their two neighbours. */
double track_roughness(track t);
/* The closest curve that never falls (isotonic regression), one value for each point. */
void track_climb(track t, double *climb);

/* Each cuts the run into equal blocks and writes one point for each block that has any. */
track track_block_means(track t, size_t blocks, track_point *out);
/* The point that lies lowest against a line of slope `tilt`. */
track track_block_floors(track t, size_t blocks, double tilt, track_point *out);

/* Reorders the values, of which there is at least one. */
double track_median(double *values, size_t count);
