/* A curve as a list of points, and the plain statistics that the verdict takes of one. */
#pragma once

#include "store/base/memory.h"

#define TRACK_CLIMB_POINTS 256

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

/* The points from x on. */
track track_since(track t, double x);
/* The least-squares slope; 0 if there is none. */
double track_slope(track t);
/* Where the closest line of this slope meets x = 0, and the points' deviation from that line. */
double track_height(track t, double slope);
double track_scatter(track t, double slope);
/* How fast x advances, per second; 0 if no time passes. */
double track_pace(track t);
/* The deepest fall from an earlier peak. */
double track_give_back(track t);
/* How far points typically lie from the line through their two neighbours. */
double track_roughness(track t);
/* The closest curve that never falls (isotonic regression), one value for each point, of which
 * there are at most TRACK_CLIMB_POINTS. */
void track_climb(track t, double *climb);
/* In how many equal steps, in effect, the climb is made: (sum of steps)^2 / sum of their squares.
 * `averaged` says that the points are means of blocks. */
double track_rises(track t, bool averaged);

/* Each cuts the run into equal blocks and writes one point for each block that has any. */
track track_block_means(track t, size_t blocks, track_point *out);
/* The point that lies lowest against a line of slope `tilt`. */
track track_block_floors(track t, size_t blocks, double tilt, track_point *out);
/* The lowest point between each fall of at least `depth` and the next rise of as much. */
track track_troughs(track t, double depth, track_point *out);

/* Each reorders the values, of which there is at least one. Rank 0 is the lowest. */
double track_ranked(double *values, size_t count, size_t rank);
double track_median(double *values, size_t count);
