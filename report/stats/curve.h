/* A curve as a list of points, and the statistics that the verdict takes of one. */
#pragma once

#include "store/base/memory.h"

#define CURVE_MOST_FITTED 256 /* points, for what says so below */

typedef struct {
    double x; /* how far the run had come, counted from 0 */
    double y;
    double time_s;
} curve_point;

/* Borrows its points, which are ordered by x. */
typedef struct {
    curve_point *points;
    size_t count;
} curve;

static inline const curve_point *curve_end(curve c)
{
    return &c.points[c.count - 1];
}

static inline curve curve_from(curve c, size_t first)
{
    return (curve){ c.points + first, c.count - first };
}

static inline double curve_span(curve c)
{
    return curve_end(c)->x - c.points[0].x;
}

/* The points from x on. */
curve curve_since(curve c, double x);
/* The least-squares slope; 0 if there is none. */
double curve_slope(curve c);
/* The same with most weight on the middle, so that a swing cut off at an end does not tilt it. */
double curve_tapered_slope(curve c);
/* Where the closest line of this slope meets x = 0, and the points' deviation from that line. */
double curve_intercept(curve c, double slope);
double curve_scatter(curve c, double slope);
/* How fast x advances, per second; 0 if no time passes. */
double curve_pace(curve c);
/* The first of the highest points. */
const curve_point *curve_peak(curve c);
/* From the lowest point to the highest. */
double curve_range(curve c);
/* How far points typically lie from the line through their two neighbours. */
double curve_roughness(curve c);

/* The deepest fall from an earlier peak. */
typedef struct {
    double depth;
    size_t peak, trough;
} drawdown;

drawdown curve_drawdown(curve c);

/* These take at most CURVE_MOST_FITTED points. `averaged` says that they are means of blocks, which
 * spread one step over two points. */

/* The closest curve that never falls (isotonic regression), as one value for each point. */
void curve_isotonic(curve c, double *fit);

/* How that curve rises. */
typedef struct {
    double rise;
    double steps;      /* how many equal ones, in effect: (sum of steps)^2 / sum of their squares */
    double largest[3]; /* steps, each of which may be spread over two points */
    double quarters[4];                /* each one's share of the rise */
    double pause, longest_ended_pause; /* in x: the present one, and the longest between rises */
} ascent;

ascent curve_ascent(curve c, bool averaged);
/* Where a steep start gives way: the point furthest above the chord of that curve, or the first
 * point if none stands out from the noise. */
const curve_point *curve_knee(curve c);

/* Each cuts the curve into equal blocks and writes one point for each block that has any. */
curve curve_block_means(curve c, size_t blocks, curve_point *out);
/* The point that lies lowest against a line of slope `tilt`. */
curve curve_block_minima(curve c, size_t blocks, double tilt, curve_point *out);
/* The median and the highest value, each at the block's middle. Returns how many of each. */
size_t curve_block_ranks(curve c, size_t blocks, curve_point *medians, curve_point *peaks);
/* The lowest point between each fall of at least `depth` and the next rise of as much. */
curve curve_troughs(curve c, double depth, curve_point *out);
