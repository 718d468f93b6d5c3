#include "report/trend/doubling.h"

#include <math.h>

#define DOUBLINGS 4

typedef struct {
    size_t at;
    double x, size;
} jump;

/* A block's mean can straddle a jump, so each is measured over two steps of the climb. */
static jump largest_jump(track t, const double *climb, size_t first, size_t end)
{
    size_t at = first;
    for (size_t i = first; i < end; i++)
        if (climb[i] - climb[i - 2] > climb[at] - climb[at - 2])
            at = i;
    double size = climb[at + 1 < t.count ? at + 1 : at] - climb[at - 2];
    if (climb[at - 1] - climb[at - 2] > climb[at] - climb[at - 1])
        at--;
    return (jump){ at, t.points[at].x, size };
}

/* Latest first. Each is sought after a third of the next one's time, which leaves start-up out. */
static bool find_jumps(track t, const double *climb, jump *jumps)
{
    size_t end = t.count;
    for (size_t i = 0; i < DOUBLINGS; i++) {
        size_t first = end / 3;
        if (first < 2)
            return false;
        jumps[i] = largest_jump(t, climb, first, end);
        end = jumps[i].at - 1;
    }
    return true;
}

double doubling_rate(track t, double least_rise)
{
    double climb[TRACK_CLIMB_POINTS], jumped = 0;
    jump jumps[DOUBLINGS];
    track_climb(t, climb);
    if (!find_jumps(t, climb, jumps))
        return 0;
    for (size_t i = 0; i < DOUBLINGS; i++)
        jumped += jumps[i].size;
    const jump *earliest = &jumps[DOUBLINGS - 1];
    double rise = climb[t.count - 1] - climb[earliest->at - 1];
    if (jumped < fmax(least_rise, 0.6 * rise) ||
        earliest->size <= track_give_back(track_from(t, earliest->at)) / 2)
        return 0;
    double least = INFINITY, most = 0, waits[DOUBLINGS - 1];
    for (size_t i = 0; i + 1 < DOUBLINGS; i++) {
        waits[i] = jumps[i].x - jumps[i + 1].x;
        double by_size = jumps[i].size / jumps[i + 1].size;
        double by_wait = i ? waits[i - 1] / waits[i] : by_size;
        least = fmin(least, fmin(by_size, by_wait));
        most = fmax(most, fmax(by_size, by_wait));
    }
    bool overdue = track_end(t)->x - jumps[0].x >= 1.1 * most * waits[0];
    return least > 1.3 && most < 1.6 * least && !overdue ? jumps[1].size / waits[0] : 0;
}
