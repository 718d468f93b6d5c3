#include "report/trend/track.h"

#include <math.h>

track track_since(track t, double x)
{
    size_t first = 0;
    while (first < t.count && t.points[first].x < x * (1 - 1e-9))
        first++;
    return track_from(t, first);
}

double track_slope(track t)
{
    double mean_x = 0, cross = 0, square = 0;
    for (size_t i = 0; i < t.count; i++)
        mean_x += t.points[i].x;
    mean_x /= fmax(1, t.count);
    for (size_t i = 0; i < t.count; i++) {
        double x = t.points[i].x - mean_x;
        cross += x * (t.points[i].y - t.points[0].y);
        square += x * x;
    }
    return square > 0 ? cross / square : 0;
}

double track_height(track t, double slope)
{
    double sum = 0;
    for (size_t i = 0; i < t.count; i++)
        sum += t.points[i].y - slope * t.points[i].x;
    return sum / t.count;
}

double track_scatter(track t, double slope)
{
    double height = track_height(t, slope), squares = 0;
    for (size_t i = 0; i < t.count; i++) {
        double off = t.points[i].y - slope * t.points[i].x - height;
        squares += off * off;
    }
    return sqrt(squares / t.count);
}

double track_pace(track t)
{
    double span_s = track_end(t)->time_s - t.points[0].time_s;
    return span_s > 0 ? (track_end(t)->x - t.points[0].x) / span_s : 0;
}

double track_give_back(track t)
{
    double peak = -INFINITY, deepest = 0;
    for (size_t i = 0; i < t.count; i++) {
        double y = t.points[i].y;
        peak = y > peak ? y : peak;
        deepest = peak - y > deepest ? peak - y : deepest;
    }
    return deepest;
}

double track_roughness(track t)
{
    double total = 0;
    for (size_t i = 2; i < t.count; i++) {
        const track_point *a = &t.points[i - 2], *b = a + 1, *c = a + 2;
        double along = c->x > a->x ? (b->x - a->x) / (c->x - a->x) : 0.5;
        total += fabs(b->y - a->y - along * (c->y - a->y));
    }
    return t.count > 2 ? total / (t.count - 2) : INFINITY;
}

/* Pools neighbours for as long as the earlier pool lies above the later one. */
void track_climb(track t, double *climb)
{
    size_t starts[TRACK_CLIMB_POINTS + 1], pools = 0;
    for (size_t i = 0; i < t.count; i++) {
        size_t start = i;
        double mean = t.points[i].y;
        while (pools > 0 && climb[starts[pools - 1]] > mean) {
            size_t earlier = starts[--pools];
            mean += (climb[earlier] - mean) * (start - earlier) / (i + 1 - earlier);
            start = earlier;
        }
        climb[starts[pools++] = start] = mean;
    }
    starts[pools] = t.count;
    for (size_t pool = 0; pool < pools; pool++)
        for (size_t i = starts[pool]; i < starts[pool + 1]; i++)
            climb[i] = climb[starts[pool]];
}

double track_rises(track t, bool averaged)
{
    double climb[TRACK_CLIMB_POINTS], squares = 0, before = 0;
    track_climb(t, climb);
    for (size_t i = 1; i < t.count; i++) {
        double step = climb[i] - climb[i - 1];
        /* A mean spreads one step over two blocks. */
        squares += step * step + (averaged ? 2 * step * before : 0);
        before = step;
    }
    double rise = climb[t.count - 1] - climb[0];
    return squares > 0 ? rise * rise / squares : 0;
}

/* Where block number `block` ends, searching from `first`. */
static size_t block_end(track t, size_t first, size_t block, size_t blocks)
{
    if (block + 1 == blocks)
        return t.count;
    /* The nudge keeps a point on a border in the same block whatever the unit of x. */
    double share = (block + 1.0) / blocks - 1e-9;
    double border = t.points[0].x + share * (track_end(t)->x - t.points[0].x);
    size_t end = t.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (t.points[middle].x < border)
            first = middle + 1;
        else
            end = middle;
    }
    return end;
}

track track_block_means(track t, size_t blocks, track_point *out)
{
    track means = { out, 0 };
    for (size_t block = 0, first = 0; block < blocks && first < t.count; block++) {
        size_t end = block_end(t, first, block, blocks);
        if (end == first)
            continue;
        /* Sums are taken above the first point, so that a still series stays exactly still. */
        track_point base = t.points[first], sum = { 0 };
        for (size_t i = first; i < end; i++) {
            sum.x += t.points[i].x - base.x;
            sum.y += t.points[i].y - base.y;
            sum.time_s += t.points[i].time_s - base.time_s;
        }
        double count = end - first;
        out[means.count++] = (track_point){ base.x + sum.x / count, base.y + sum.y / count,
                                            base.time_s + sum.time_s / count };
        first = end;
    }
    return means;
}

track track_block_floors(track t, size_t blocks, double tilt, track_point *out)
{
    track floors = { out, 0 };
    for (size_t block = 0, first = 0; block < blocks && first < t.count; block++) {
        size_t end = block_end(t, first, block, blocks), lowest = first;
        if (end == first)
            continue;
        double floor = INFINITY;
        for (size_t i = first; i < end; i++) {
            double height = t.points[i].y - tilt * t.points[i].x;
            if (height < floor) {
                floor = height;
                lowest = i;
            }
        }
        out[floors.count++] = t.points[lowest];
        first = end;
    }
    return floors;
}

track track_troughs(track t, double depth, track_point *out)
{
    track troughs = { out, 0 };
    const track_point *turn = t.points;
    bool falling = false;
    for (const track_point *point = t.points; point < t.points + t.count; point++) {
        double back = falling ? point->y - turn->y : turn->y - point->y;
        if (back > depth) {
            if (falling)
                out[troughs.count++] = *turn;
            falling = !falling;
        }
        if (back > depth || back < 0)
            turn = point;
    }
    return troughs;
}

/* Quickselect. */
double track_ranked(double *values, size_t count, size_t rank)
{
    ptrdiff_t low = 0, high = count - 1, middle = rank;
    while (low < high) {
        double pivot = values[middle];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        if (right < middle)
            low = left;
        if (left > middle)
            high = right;
    }
    return values[middle];
}

double track_median(double *values, size_t count)
{
    return track_ranked(values, count, (count - 1) / 2);
}
