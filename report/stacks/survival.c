#include "report/stacks/survival.h"

#include <math.h>
#include <string.h>

#include "report/stacks/survival_gains.h"

/* The later parts of a run that are searched for steady growth, longest first. */
typedef struct {
    double from;
    size_t slices;
} window;

static const window WINDOWS[] = { { 0.1, 18 }, { 0.3, 16 }, { 0.5, 12 }, { 0.7, 8 } };
enum { WINDOW_COUNT = sizeof WINDOWS / sizeof *WINDOWS, LEAST_SLICES = 4, FLOOR_SLICES = 16 };
enum { HANDFUL = 10 };
enum { FEWEST_COUNTED = 30 }; /* blocks, for their count to be about normal */

static const double YOUNG = 0.05;       /* blocks born this shortly before a census may be in use */
static const double OLD = 0.1;          /* and these should have died by then, if ever */
static const double MOST_DEATHS = 0.15; /* of old blocks, for each new one that stays */
static const double LEAST_PAUSE = 0.04; /* a shorter one does not show that growth has stopped */
static const double LEAST_OVER_GIVE_BACK = 4; /* or it may be one more tooth of a saw */
static const double RESTING_SHARE =
    0.02;                              /* of its growth in the last fifth; a logarithm has 0.05 */
static const double LEAST_POWER = 0.7; /* growth slower than this power of time is slowing */

static size_t point_from(const survival_input *input, double at)
{
    size_t i = 0;
    while (i + 1 < input->count && input->points[i].at < at)
        i++;
    return i;
}

/* The least bytes in one of several equal shares of the points from first on. */
static survival_point floor_of(const survival_input *input, size_t first, size_t share,
                               size_t shares)
{
    size_t count = input->count - first, end = first + count * (share + 1) / shares;
    size_t i = first + count * share / shares;
    survival_point least = input->points[i];
    while (++i < end)
        if (input->points[i].bytes < least.bytes)
            least.bytes = input->points[i].bytes;
    return least;
}

static size_t floor_slices(const survival_input *input)
{
    return input->count < SURVIVAL_MANY_SNAPSHOTS ? input->count : FLOOR_SLICES;
}

/* The most that the floor ever fell. */
static double give_back(const survival_input *input)
{
    double peak = 0, fall = 0;
    for (size_t i = 0, slices = floor_slices(input); i < slices; i++) {
        double bytes = floor_of(input, 0, i, slices).bytes;
        peak = fmax(peak, bytes);
        fall = fmax(fall, peak - bytes);
    }
    return fall;
}

/* Follows the moments at which something grew, to tell a stop from one more pause. */
typedef struct {
    double latest, longest_pause;
    size_t count;
} rises;

static void note_rise(rises *r, double from, double to)
{
    r->longest_pause = fmax(r->longest_pause, from - r->latest);
    r->latest = fmax(r->latest, to);
    r->count++;
}

static bool has_stopped(const rises *r, double now)
{
    return now - r->latest > fmax(3 * r->longest_pause, LEAST_PAUSE);
}

static rises new_highs(const survival_input *input, size_t first)
{
    rises r = { .latest = input->points[first].at };
    double high = input->points[first].bytes;
    for (const survival_point *p = input->points + first + 1; p < input->points + input->count; p++)
        if (p->bytes > high) {
            high = p->bytes;
            note_rise(&r, p[-1].at, p->at);
        }
    return r;
}

/* One kind of evidence over one window. */
typedef struct {
    double from, to;
    gains tested;          /* bytes or blocks */
    double bytes_per_unit; /* of those */
    double gained_before;  /* from the start of the longest window, in the same unit */
    bool counts_survivors, stopped;
} evidence;

static bool floor_evidence(const survival_input *input, window w, evidence *e)
{
    size_t first = point_from(input, w.from), shares = w.slices + 1;
    while (shares > LEAST_SLICES + 1 && input->count - first < 2 * shares)
        shares -= 2;
    if (input->count - first < shares)
        return false;
    *e = (evidence){ .from = w.from, .to = 1, .bytes_per_unit = 1 };
    survival_point previous = floor_of(input, first, 0, shares);
    e->gained_before =
        previous.bytes - floor_of(input, point_from(input, WINDOWS[0].from), 0, shares).bytes;
    for (size_t i = 1; i < shares; i++) {
        survival_point next = floor_of(input, first, i, shares);
        if (next.at <= previous.at)
            return false;
        e->tested.rates[e->tested.count++] =
            (next.bytes - previous.bytes) / (next.at - previous.at);
        previous = next;
    }
    e->tested.grain = gains_grain(input, first) * (double)shares / (1 - w.from);
    rises highs = new_highs(input, first);
    e->stopped = has_stopped(&highs, 1);
    return true;
}

static double share_within(const survival_cohort *cohort, double from, double to)
{
    if (cohort->to <= cohort->from)
        return cohort->from >= from && cohort->from < to;
    return fmax(fmin(cohort->to, to) - fmax(cohort->from, from), 0) / (cohort->to - cohort->from);
}

static double old_deaths(const survival_input *input)
{
    double deaths = 0;
    for (const survival_cohort *c = input->cohorts; c < input->cohorts + input->cohort_count; c++)
        if (c->to <= input->earlier_census_at - OLD)
            deaths += c->earlier_blocks - c->blocks;
    return deaths;
}

/* Blocks that only took the place of others are no growth, though the censuses missed the deaths.
 */
static bool adds_to_holdings(const survival_input *input, window w, double surviving_bytes)
{
    double least = floor_of(input, point_from(input, w.from), 0, 1).bytes;
    return input->points[input->count - 1].bytes - least + give_back(input) >= surviving_bytes / 2;
}

static bool age_evidence(const survival_input *input, window w, evidence *e)
{
    double to = input->census_at - fmax(YOUNG, 1 / (double)(input->count - 1));
    size_t intervals = (size_t)fmax((to - w.from) * (double)(input->count - 1), 0);
    size_t slices = intervals < w.slices ? intervals / 2 * 2 : w.slices;
    /* The earlier census must have seen a good part of the window's blocks grow old. */
    if (!input->cohort_count || input->earlier_census_at - OLD < fmax(w.from + OLD, 0.4) ||
        slices < LEAST_SLICES)
        return false;
    double width = (to - w.from) / (double)slices, bytes = 0, blocks = 0;
    *e = (evidence){ .from = w.from, .to = to, .tested = { .count = slices, .grain = 1 / width } };
    rises births = { .latest = w.from };
    for (const survival_cohort *c = input->cohorts; c < input->cohorts + input->cohort_count; c++) {
        if (!c->blocks)
            continue;
        e->gained_before += c->blocks * share_within(c, WINDOWS[0].from, w.from);
        double share = share_within(c, w.from, to);
        if (!share)
            continue;
        bytes += c->bytes * share;
        blocks += c->blocks * share;
        note_rise(&births, c->from, c->to);
        for (size_t i = (size_t)fmax((c->from - w.from) / width, 0); i < slices; i++) {
            double from = w.from + width * (double)i;
            if (from > c->to)
                break;
            e->tested.rates[i] += c->blocks * share_within(c, from, from + width) / width;
        }
    }
    if (bytes <= 0 || !adds_to_holdings(input, w, bytes))
        return false;
    e->counts_survivors = true;
    e->bytes_per_unit = bytes / blocks;
    rises highs = new_highs(input, point_from(input, w.from));
    e->stopped = has_stopped(&births, to) || (!give_back(input) && has_stopped(&highs, 1));
    double stayers = blocks / (to - w.from) * (input->census_at - input->earlier_census_at);
    return old_deaths(input) <= MOST_DEATHS * stayers;
}

static bool starts_late(const evidence *e, double rate)
{
    return e->gained_before < rate * (e->from - WINDOWS[0].from) / 2;
}

/* Student's t allows for a scatter that is only estimated. Blocks that arrive one by one and stay
 * scatter by a known amount, and a handful of them can look even by luck. */
static double chance_of_lead(const evidence *e, const gains_summary *sum, double lead)
{
    double known = sqrt(fmax(sum->mean, sum->late) * e->tested.grain);
    size_t degrees = e->tested.count - 2;
    if (sum->mean * (double)e->tested.count < FEWEST_COUNTED * e->tested.grain)
        return gains_chance(lead / fmax(known, sum->scatter), degrees);
    double chance = gains_chance(lead / sum->scatter, degrees);
    if (e->counts_survivors && sum->scatter < 1.4 * known)
        chance = fmin(chance, erfc(lead / fmax(known, sum->scatter) / M_SQRT2) / 2);
    return chance;
}

/* The chance that growth which fades like the logarithm of time would keep this much of its pace,
 * or 1 if it is plainly not steady. */
static double chance_of_fading(const survival_input *input, const evidence *e)
{
    gains_summary sum = gains_summarise(&e->tested);
    double growth = sum.mean * (1 - e->from) * e->bytes_per_unit;
    bool all_along = e->from == WINDOWS[0].from && sum.early > sum.late / 3;
    if (e->stopped || sum.late <= 0 ||
        (!(all_along && e->counts_survivors) && growth < LEAST_OVER_GIVE_BACK * give_back(input)))
        return 1;
    /* Growth that starts late fades from its own start. */
    double from = starts_late(e, sum.mean) ? WINDOWS[0].from : e->from / e->to;
    double middle = (from + 1) / 2, power = LEAST_POWER;
    double least_pace = (1 - pow(middle, power)) / (pow(middle, power) - pow(from, power));
    double fading_pace = log(1 / middle) / log(middle / from);
    if (sum.late < least_pace * sum.early)
        return 1;
    double lead = sum.late - fading_pace * fmax(sum.early, 0);
    double spread = sqrt((1 + fading_pace * fading_pace) * 2 / (double)e->tested.count);
    return chance_of_lead(e, &sum, lead / spread);
}

static bool halves_agree(const evidence *e)
{
    gains_summary sum = gains_summarise(&e->tested);
    double error = sum.late_scatter * 2 / sqrt((double)e->tested.count);
    return fabs(sum.late - sum.early) <= fmax(2.5 * error, 0.04 * sum.late);
}

/* Takes off the slices before a late start, and the one in which it lies. */
static void trim_to_onset(evidence *e)
{
    double late = gains_summarise(&e->tested).late;
    double width = (e->to - e->from) / (double)e->tested.count;
    size_t idle = 0;
    while (idle < e->tested.count / 2 - 1 && e->tested.rates[idle] < late / 2)
        idle++;
    if (!starts_late(e, late) || e->gained_before > late * width)
        return;
    for (size_t i = 0; i <= idle; i++)
        e->gained_before += e->tested.rates[i] * width;
    e->from += width * (double)(idle + 1);
    e->tested.count -= idle + 1;
    memmove(e->tested.rates, e->tested.rates + idle + 1, e->tested.count * sizeof(double));
}

/* From the longest window in which the pace is even. */
static void quote_rate(evidence *windows, size_t count, survival_result *result)
{
    evidence *e = windows;
    while (e < windows + count - 1 && !halves_agree(e))
        e++;
    trim_to_onset(e);
    double rate = gains_summarise(&e->tested).mean;
    result->rate = rate * e->bytes_per_unit;
    result->rate_margin = gains_margin(&e->tested) * e->bytes_per_unit;
    result->rate_from = e->from;
    result->onset = starts_late(e, rate) ? e->from - fmax(e->gained_before, 0) / rate : 0;
}

typedef bool evidence_gatherer(const survival_input *input, window w, evidence *e);

static survival_result weigh(const survival_input *input, evidence_gatherer *gather)
{
    evidence windows[WINDOW_COUNT];
    size_t count = 0;
    survival_result result = { .chance = 1, .blocks_stay = gather == age_evidence };
    for (size_t i = 0; i < WINDOW_COUNT; i++)
        if (gather(input, WINDOWS[i], &windows[count])) {
            /* The longest window gets half of the allowance, and the others share the rest. */
            double looks = i ? 2 * (WINDOW_COUNT - 1) : 2;
            result.chance = fmin(result.chance, looks * chance_of_fading(input, &windows[count++]));
        }
    if (result.chance < 0.5)
        quote_rate(windows, count, &result);
    if (result.rate <= 0)
        result.chance = 1;
    return result;
}

static double block_bytes(const survival_point *point)
{
    return point->blocks > 0 ? point->bytes / point->blocks : 0;
}

/* The bytes of the blocks that died between the two censuses. */
static double turnover(const survival_input *input)
{
    double died = 0;
    for (const survival_cohort *c = input->cohorts; c < input->cohorts + input->cohort_count; c++)
        died += fmax(c->earlier_blocks - c->blocks, 0);
    return died * block_bytes(&input->points[input->count - 1]);
}

/* How far a population wanders whose members come and go. */
static double wander(const survival_input *input)
{
    const survival_point *last = &input->points[input->count - 1];
    bool falls = false;
    for (const survival_point *p = input->points; p < last; p++)
        falls |= p[1].bytes < p->bytes;
    if (!falls || last->blocks <= SURVIVAL_CONTAINER_BLOCKS)
        return 0;
    bool renewed = turnover(input) > last->bytes / 4;
    return fmax(3 * sqrt(last->blocks) * block_bytes(last), renewed ? last->bytes / 10 : 0);
}

/* Only the last of a few snapshots is high, on a path that is known to free what it takes. */
static bool was_caught_high(const survival_input *input)
{
    const survival_point *last = &input->points[input->count - 1];
    if (input->count < 4 || input->count >= SURVIVAL_MANY_SNAPSHOTS)
        return false;
    bool leaps = last->bytes > 4 * last[-1].bytes && last->blocks > SURVIVAL_CONTAINER_BLOCKS;
    double freed = fmax(give_back(input), leaps ? turnover(input) : 0);
    return freed > 0 && fmin(last->bytes, last[-1].bytes) - input->points[0].bytes <= 2 * freed;
}

static bool is_at_rest(const survival_input *input, double grown)
{
    size_t slices = floor_slices(input), recent = slices > 8 ? slices / 5 : 1;
    double late_gain = floor_of(input, 0, slices - 1, slices).bytes -
                       floor_of(input, 0, slices - 1 - recent, slices).bytes;
    double noise = fmax(give_back(input), wander(input));
    if (input->count <= 2 || late_gain > RESTING_SHARE * grown + noise)
        return false;
    /* A container that doubles waits twice as long for each step as for the one before. */
    rises highs = new_highs(input, 0);
    bool doubles =
        highs.count > 1 && input->points[input->count - 1].blocks <= input->points->blocks;
    double due_in = input->count >= SURVIVAL_MANY_SNAPSHOTS ? 2 * highs.longest_pause
                    : doubles                               ? highs.latest
                                                            : highs.longest_pause;
    return noise > 0 || late_gain > 0 || 1 - highs.latest > due_in || highs.latest <= 0.5;
}

static survival_pattern unsteady_pattern(const survival_input *input, const survival_result *result)
{
    if (result->grown_bytes <= 2 * give_back(input))
        return SURVIVAL_LEVEL;
    if (was_caught_high(input))
        return SURVIVAL_SWINGS;
    if (is_at_rest(input, result->grown_bytes))
        return SURVIVAL_SETTLED;
    /* Every program sets a few things up late, when they are first used. */
    bool once_or_so =
        input->count < SURVIVAL_MANY_SNAPSHOTS ? input->count >= 4 : new_highs(input, 0).count <= 2;
    return result->slight && once_or_so ? SURVIVAL_LEVEL : SURVIVAL_UNCLEAR;
}

/* A buffer that grows is not slight, however few its blocks. */
static bool is_slight(const survival_input *input)
{
    const survival_point *first = input->points, *last = &input->points[input->count - 1];
    const survival_point *used = first;
    while (used < last && !used->blocks)
        used++;
    double blocks = last->blocks - first->blocks, bytes = last->bytes - first->bytes;
    return blocks > 0 && blocks < HANDFUL && bytes < input->min_growth &&
           block_bytes(last) <= 2 * block_bytes(used);
}

survival_result survival_judge(const survival_input *input)
{
    const double worth_a_look = 0.05;
    if (input->count < 2)
        return (survival_result){ .chance = 1 };
    survival_result result = weigh(input, age_evidence), by_floor = { .chance = 1 };
    if (input->count >= SURVIVAL_MANY_SNAPSHOTS)
        by_floor = weigh(input, floor_evidence);
    else
        survival_steady_in_few(input, &by_floor);
    double chance = fmin(result.chance, by_floor.chance);
    if (result.chance > worth_a_look ||
        (by_floor.chance <= worth_a_look && input->count < SURVIVAL_MANY_SNAPSHOTS))
        result = by_floor;
    result.chance = chance;

    size_t slices = floor_slices(input);
    result.grown_bytes = floor_of(input, 0, slices - 1, slices).bytes - input->points[0].bytes;
    result.last_rise_at = new_highs(input, 0).latest;
    result.slight = is_slight(input);
    result.pattern = chance <= worth_a_look ? SURVIVAL_STEADY : unsteady_pattern(input, &result);
    return result;
}
