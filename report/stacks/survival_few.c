/* With a handful of snapshots, a leak is a stack that gains in every interval up to the last, at a
 * pace that neither fades, as a cache's does, nor leaps, as a busy path's does. */
#include <math.h>

#include "report/stacks/survival_gains.h"

enum { LEAST_SNAPSHOTS = 4, LEAST_SURVIVORS = 5 };

/* The later pace as a share of the earlier. The square root of time stays just under each. */
static const double LEAST_PACE = 0.7, LEAST_PACE_AFTER_WARM_UP = 0.87;
static const double LARGEST_LEAP = 4;
static const double MOST_DEATHS = 0.02; /* of old blocks, for each survivor */
/* Below this share it may be a leak under a varying load, but nothing is proven. */
static const double SURE_PACE = 0.8, DOUBT = 0.015;

static bool blocks_stay(const survival_input *input)
{
    double before = 0, still = 0;
    for (size_t i = 0; i < input->cohort_count; i++) {
        before += input->cohorts[i].earlier_blocks;
        still += fmin(input->cohorts[i].blocks, input->cohorts[i].earlier_blocks);
    }
    return before > 0 && still >= 0.9 * before;
}

static bool gains_from(const survival_input *input, size_t first, gains *g)
{
    const survival_point *points = input->points;
    *g = (gains){ 0 };
    for (size_t i = first + 1; i < input->count; i++) {
        double span = points[i].at - points[i - 1].at;
        if (points[i].bytes < points[i - 1].bytes || span <= 0)
            return false;
        g->rates[g->count++] = (points[i].bytes - points[i - 1].bytes) / span;
    }
    g->grain = gains_grain(input, first) * (double)g->count / (1 - points[first].at);
    return g->rates[0] > 0;
}

/* The later pace as a share of the earlier, or 0 if the last interval is out of line. */
static double pace_kept(const gains *g, double luck)
{
    gains_summary sum = gains_summarise(g);
    double last = g->rates[g->count - 1], n = (double)g->count;
    double others = (sum.mean * n - last) / (n - 1);
    bool in_line = last >= (0.55 - luck) * others && last <= LARGEST_LEAP * others;
    return in_line ? sum.late / sum.early : 0;
}

/* How far luck moves that share: counts of rare events scatter by their square root. */
static double luck_of(const gains *g)
{
    return fmin(sqrt(g->grain / gains_summarise(g).mean * 2 / (double)g->count), 0.2);
}

typedef enum { BEFORE_NOTHING, BEFORE_WARM_UP, BEFORE_SWINGS } history;

static history history_before(const survival_input *input, size_t first)
{
    const survival_point *points = input->points;
    double growth = points[input->count - 1].bytes - points[first].bytes, rises = 0, falls = 0;
    for (size_t i = 0; i < first; i++) {
        rises += fmax(points[i + 1].bytes - points[i].bytes, 0);
        falls += fmax(points[i].bytes - points[i + 1].bytes, 0);
    }
    return falls > growth / 10   ? BEFORE_SWINGS
           : rises > growth / 10 ? BEFORE_WARM_UP
                                 : BEFORE_NOTHING;
}

/* A fluctuating stack would have to rise this evenly, or at least this many times in a row. After a
 * warm-up only evenness counts, since a cache that is still filling rises every time too. */
static double chance_of(const gains *g, bool stay, bool warmed, bool sampled)
{
    gains_summary sum = gains_summarise(g);
    double evenly = gains_chance(sum.mean / sum.error, g->count - 1);
    double in_a_row = 1 / tgamma((double)g->count + 2);
    if (warmed)
        return 4 * evenly;
    for (size_t i = 0; i < g->count && !sampled; i++)
        if (g->rates[i] == 0)
            return evenly; /* as a pool does, which keeps the most that it ever needed */
    /* A busy path keeps all its addresses only where the allocator hands the same ones back. */
    return stay ? fmin(evenly, in_a_row) / 10 : fmin(evenly, 2 * in_a_row);
}

/* A buffer that doubles gains unevenly, but by an even factor. */
static double chance_of_ratios(const survival_input *input, size_t first)
{
    gains ratios = { 0 };
    for (const survival_point *p = input->points + first; p + 1 < input->points + input->count;
         p++) {
        if (p->bytes <= 0 || p[1].blocks != p->blocks || p->blocks > SURVIVAL_CONTAINER_BLOCKS)
            return 1;
        ratios.rates[ratios.count++] = log(p[1].bytes / p->bytes);
    }
    gains_summary sum = gains_summarise(&ratios);
    return ratios.count < 3 ? 1 : 2 * gains_chance(sum.mean / sum.error, ratios.count - 1);
}

/* A container that has grown in three leaps or more, and whose next one is not overdue. */
static bool keeps_doubling(const survival_input *input, survival_result *result)
{
    const double least_factor = 1.4;
    const survival_point *last = &input->points[input->count - 1], *leapt = input->points;
    size_t leaps = 0;
    double pause = 0;
    for (const survival_point *p = input->points; p < last; p++) {
        if (p[1].bytes < p->bytes || p[1].blocks > SURVIVAL_CONTAINER_BLOCKS ||
            (p->blocks && p[1].blocks > p->blocks))
            return false;
        if (p->bytes > 0 && p[1].bytes >= least_factor * p->bytes) {
            leaps++;
            pause = p[1].at - leapt->at;
            leapt = p + 1;
        }
    }
    if (leaps < 3 || leapt->at <= 0.5 || 1 - leapt->at > 2 * pause)
        return false;
    double growth = last->bytes - input->points[0].bytes;
    *result = (survival_result){ .chance = DOUBT, .rate = growth, .rate_margin = growth / 2 };
    return true;
}

/* A leak beneath a busy path: live bytes go up and down, but of every interval some blocks are
 * left, and none of those dies later. The newest blocks may still be in use, and the oldest are
 * start-up's. */
static bool leaves_survivors(const survival_input *input, survival_result *result)
{
    gains g = { 0 };
    double kept = 0, deaths = 0;
    for (size_t i = 0; i + 1 < input->cohort_count; i++) {
        const survival_cohort *c = &input->cohorts[i];
        if (c->to < input->earlier_census_at)
            deaths += c->earlier_blocks - c->blocks;
        if (c->to <= 0)
            continue;
        if (c->blocks < LEAST_SURVIVORS || c->to <= c->from || g.count == GAINS_MAX)
            return false;
        kept += c->blocks;
        g.rates[g.count++] = c->bytes / (c->to - c->from);
    }
    if (g.count < 2 || deaths > MOST_DEATHS * kept || pace_kept(&g, 0) < LEAST_PACE)
        return false;
    gains_summary sum = gains_summarise(&g);
    double evenly = gains_chance(sum.mean / sum.error, g.count - 1);
    *result = (survival_result){ .chance = fmin(evenly, 2 * DOUBT),
                                 .blocks_stay = true,
                                 .rate = sum.mean,
                                 .rate_margin = gains_margin(&g) };
    return true;
}

/* Where nothing is ever freed, the survivors say no more than the live bytes did. */
static bool frees_some(const survival_input *input)
{
    for (size_t i = 1; i < input->count; i++)
        if (input->points[i].bytes < input->points[i - 1].bytes)
            return true;
    return !blocks_stay(input);
}

static bool gains_steadily(const survival_input *input, survival_result *result)
{
    const survival_point *points = input->points, *last = &points[input->count - 1];
    bool stay = blocks_stay(input);
    bool churns = input->cohort_count && !stay && last->blocks > SURVIVAL_CONTAINER_BLOCKS;
    for (size_t first = 0; first + 2 < input->count; first++) {
        gains g;
        history before = history_before(input, first);
        bool warmed = before == BEFORE_WARM_UP;
        if (before == BEFORE_SWINGS || !gains_from(input, first, &g) || (warmed && g.count < 3))
            continue;
        double luck = warmed ? 0 : luck_of(&g), pace = pace_kept(&g, luck);
        double by_ratios = chance_of_ratios(input, first);
        if (!pace && by_ratios < DOUBT)
            pace = gains_summarise(&g).late / gains_summarise(&g).early;
        if (pace + luck < (warmed ? LEAST_PACE_AFTER_WARM_UP : LEAST_PACE))
            continue;
        result->chance =
            fmin(chance_of(&g, stay, warmed, input->sampled) * (churns ? 20 : 1), by_ratios);
        if (pace + (input->sampled ? luck : 0) < SURE_PACE)
            result->chance = fmax(result->chance, DOUBT);
        result->blocks_stay = stay;
        bool late = first && before == BEFORE_NOTHING;
        size_t from = first + (late && g.count > 2); /* it began somewhere within that interval */
        gains_from(input, from, &g);
        result->rate_from = points[from].at;
        result->rate = (last->bytes - points[from].bytes) / (1 - points[from].at);
        result->rate_margin = g.count > 1 ? gains_margin(&g) : result->rate;
        result->onset = late ? points[first].at : 0;
        if (result->chance > DOUBT)
            keeps_doubling(input, result);
        return true;
    }
    return false;
}

bool survival_steady_in_few(const survival_input *input, survival_result *result)
{
    return input->count >= LEAST_SNAPSHOTS &&
           (gains_steadily(input, result) || keeps_doubling(input, result) ||
            (frees_some(input) && leaves_survivors(input, result)));
}
