/* Account: private memory is the heaps, plus parts that are in no heap. The heaps may explain its
 * growth as far as their amounts add up to it, and each other part must level off by itself. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stacks/turnover.h"
#include "report/stats/ar1.h"
#include "report/stats/thresholds.h"

/* With the heaps, these add up to private memory. */
static const struct {
    pl_series_kind line, heap; /* the heap is PL_SERIES_OTHER where there is none */
    bool contains_heap;        /* so that the part is the pages touched within older blocks */
} parts[] = {
    { PL_SERIES_RESIDENT_STATIC, PL_SERIES_OTHER, false },
    { PL_SERIES_RESIDENT_UNEXPLAINED, PL_SERIES_OTHER, false },
    { PL_SERIES_RESIDENT_SLACK, PL_SERIES_MALLOC, false },
    { PL_SERIES_RESIDENT_MALLOC, PL_SERIES_MALLOC, true },
    { PL_SERIES_RESIDENT_MMAP, PL_SERIES_MMAP, true },
    { PL_SERIES_RESIDENT_STACKS, PL_SERIES_THREAD_STACKS, true },
};

static bool leaks(const series_finding *heap)
{
    return heap && heap->accounted.verdict == PL_LEAK;
}

/* What lost blocks of malloc take beyond their own size: headers, rounding and pinned holes, of
 * which each block makes a page at most. */
static double overhead_of(const analysis *a, const series_finding *heap)
{
    if (!leaks(heap) || heap->kind != PL_SERIES_MALLOC)
        return 0;
    double blocks = 0, holes = PINNED_SHARE * fmax(heap->last - heap->first, 0);
    PL_EACH (s, a->found->suspects)
        if (findings_holds(heap, s) && s->accounted.verdict == PL_LEAK)
            blocks += (double)s->blocks;
    return BLOCK_OVERHEAD * blocks + (blocks ? fmin(holes, PINNED_BYTES * blocks) : holes);
}

/* A container takes its room in jumps, and touches it in between. */
static double suppressed_capacity(const analysis *a, const series_finding *heap)
{
    double bytes = 0;
    PL_EACH (s, a->found->suspects)
        if (heap && suspect_is_suppressed(s) && s->blocks < FEW_BLOCKS &&
            analysis_heap_of(a, s) == heap)
            bytes += (double)s->grown_bytes;
    return bytes;
}

/* What the heap has gained since then: by the line that fits it best, and by its new highs. */
typedef struct {
    double net, rise, jitter;
} heap_gain;

static heap_gain gain_since(const series_finding *heap, double since_s)
{
    curve_point points[PL_CHART_POINTS], means[AR1_MOST_POINTS];
    curve c = { points, 0 };
    PL_EACH (reading, heap->chart)
        if (reading->time_s >= since_s)
            points[c.count++] = (curve_point){ reading->time_s, reading->value, reading->time_s };
    if (c.count < 2)
        return (heap_gain){ 0 };
    curve smooth = curve_block_means(c, PL_COUNT(means), means);
    return (heap_gain){ curve_slope(c) * curve_span(c), curve_ascent(smooth, true).rise,
                        curve_roughness(smooth) };
}

/* Pages that were freed lazily are resident in their part, but no longer private. The parts then
 * exceed the total, by what shows as negative unexplained memory. */
static void subtract_lazily_freed(analysis *a, pl_readings *rest)
{
    const series_finding *unexplained = findings_of_kind(a->found, PL_SERIES_RESIDENT_UNEXPLAINED);
    if (!unexplained)
        return;
    PL_AUTO pl_readings excess = remainder_of(a, unexplained);
    PL_EACH (reading, excess)
        reading->value = fmax(-reading->value, 0);
    remainder_subtract(rest, excess);
}

/* Slack that the heap gave up is no growth, if the two are level together. */
static bool is_level_with_heap(analysis *a, const series_finding *slack, const series_finding *heap)
{
    PL_AUTO pl_readings both = remainder_of(a, slack), negated = remainder_of(a, heap);
    PL_EACH (reading, negated)
        reading->value = -reading->value;
    remainder_subtract(&both, negated);
    trend_input input = analysis_input(a, slack, both);
    return trend_judge(&input).rule == RULE_LEVEL;
}

/* Bounded also where the part only took over from its heap. */
static trend_result judge_part(analysis *a, const series_finding *line, size_t part)
{
    const series_finding *heap =
        parts[part].heap ? findings_of_kind(a->found, parts[part].heap) : NULL;
    PL_AUTO pl_readings rest = remainder_of(a, line);
    if (heap && parts[part].contains_heap)
        remainder_subtract(&rest, analysis_readings(a, heap));
    if (line->kind != PL_SERIES_RESIDENT_SLACK && line->kind != PL_SERIES_RESIDENT_UNEXPLAINED)
        subtract_lazily_freed(a, &rest);
    trend_input input = analysis_input(a, line, rest);
    input.min_growth += parts[part].contains_heap ? 0 : overhead_of(a, heap);
    input.min_growth += suppressed_capacity(a, heap);
    double room = managed_room_in(a, line->kind);
    input.min_growth += isinf(room) ? 0 : room;
    input.comparisons += PL_COUNT(parts);
    trend_result result = trend_judge(&input);
    double gain = heap ? gain_since(heap, result.rise_from_s).net : 0,
           net = result.rise + fmin(gain, 0);
    if (result.verdict == PL_LEAK && line->kind == PL_SERIES_RESIDENT_SLACK && heap &&
        is_level_with_heap(a, line, heap))
        return trend_of_rule(RULE_LEVEL);
    /* Holes open up among the blocks of a heap that is filling. */
    if (result.verdict == PL_LEAK && line->kind == PL_SERIES_RESIDENT_SLACK && !leaks(heap) &&
        net - PINNED_SHARE * fmax(gain, 0) < CLEAR_FACTOR * input.min_growth)
        result = trend_under_rule(&result, RULE_MAY_GROW);
    bool counts = !isinf(room) && net >= fmax(input.min_growth, result.rise / 2);
    /* Freeing untouched blocks looks just like touching pages while others are freed. */
    if (!counts && !isinf(room) && result.verdict == PL_LEAK && parts[part].contains_heap)
        return trend_under_rule(&result, RULE_MAY_GROW);
    return counts || result.rule == RULE_FEW_READINGS ? result : trend_of_rule(RULE_LEVEL);
}

/* The worst of the parts that grow, which becomes private->growing_part; else bounded, if every
 * part was read often enough to say. */
static trend_result judge_parts(analysis *a, series_finding *memory)
{
    trend_result worst = trend_of_rule(RULE_LEVEL);
    bool all_read = true;
    for (size_t i = 0; i < PL_COUNT(parts); i++) {
        const series_finding *line = findings_of_kind(a->found, parts[i].line);
        trend_result part = line ? judge_part(a, line, i) : trend_of_rule(RULE_FEW_READINGS);
        if (part.rule == RULE_FEW_READINGS) {
            all_read = false;
            continue;
        }
        bool worse = part.verdict == worst.verdict
                         ? part.rise > worst.rise
                         : part.verdict == PL_LEAK || worst.verdict == PL_BOUNDED;
        if (part.verdict != PL_BOUNDED && worse) {
            worst = part;
            memory->growing_part = line;
        }
    }
    return all_read || memory->growing_part ? worst : trend_of_rule(RULE_FEW_READINGS);
}

static pl_verdict verdict_of_heaps(const findings *found)
{
    pl_verdict worst = PL_BOUNDED;
    PL_EACH (heap, found->series)
        if (heap->kind >= PL_SERIES_MALLOC && heap->kind <= PL_SERIES_THREAD_STACKS &&
            heap->accounted.verdict != PL_BOUNDED && worst != PL_LEAK)
            worst = heap->accounted.verdict;
    return worst;
}

/* A heap that levels off must have risen by what private memory did, and by not much more: pages
 * that it never touched would cancel growth elsewhere. */
static bool amounts_agree(const series_finding *memory, const series_finding *heap, double floor)
{
    heap_gain live = gain_since(heap, memory->own.rise_from_s);
    double sure = memory->own.verdict == PL_LEAK ? live.rise - SURE_Z * live.jitter : live.rise;
    return memory->own.rise - sure <= floor && live.rise <= 2 * memory->own.rise + floor;
}

static bool is_worse(const analysis *a, const series_finding *heap, const series_finding *other)
{
    if (heap->accounted.verdict != other->accounted.verdict)
        return leaks(heap) || other->accounted.verdict == PL_BOUNDED;
    return leaks(heap) ? timeline_gain(a->recording, &heap->accounted) >
                             timeline_gain(a->recording, &other->accounted)
                       : heap->last - heap->first > other->last - other->first;
}

/* The worst of the heaps, if private memory is level without them; else NULL. */
static const series_finding *heap_that_explains(analysis *a, const series_finding *memory,
                                                double *hidden_per_hour)
{
    const series_finding *worst = NULL;
    PL_AUTO pl_readings rest = remainder_of(a, memory);
    double overhead = 0;
    PL_EACH (heap, a->found->series) {
        /* Mappings and thread stacks are often far larger than what is resident of them, and a heap
         * that came late would cut the remainder short. */
        if (heap->kind < PL_SERIES_MALLOC || heap->kind > PL_SERIES_THREAD_STACKS ||
            heap->accounted.rule == RULE_EXCEEDS_RESIDENT ||
            ((heap->kind != PL_SERIES_MALLOC || 2 * heap->samples < memory->samples) &&
             !leaks(heap)))
            continue;
        remainder_subtract(&rest, analysis_readings(a, heap));
        overhead += overhead_of(a, heap) + suppressed_capacity(a, heap);
        if (!worst || is_worse(a, heap, worst))
            worst = heap;
    }
    trend_input input = analysis_input(a, memory, rest);
    input.min_growth += overhead;
    bool may_explain = worst && (leaks(worst) || amounts_agree(memory, worst, input.min_growth));
    trend_result level = may_explain ? trend_judge(&input) : memory->own;
    *hidden_per_hour = level.hidden_per_hour;
    return level.verdict == PL_BOUNDED ? worst : NULL;
}

trend_result private_following(const trend_result *memory, const trend_result *heap)
{
    if (heap->verdict == PL_LEAK)
        return *memory;
    trend_result result = trend_under_rule(memory, RULE_FOLLOWS_HEAP);
    result.wait_s = heap->wait_s;
    return result;
}

/* The allocator keeps the most that a wandering heap has held. */
static bool is_within_chance(const analysis *a, const series_finding *memory,
                             const trend_result *growth)
{
    const series_finding *heap = findings_of_kind(a->found, PL_SERIES_MALLOC);
    if (growth->verdict != PL_LEAK || !heap || leaks(heap) || !a->line.moments.count ||
        (memory->growing_part && !findings_is_slack(memory)))
        return false;
    PL_AUTO stack_list stacks =
        stacks_of_heap(&a->recording->profile, pl_series_heap(heap->series->name));
    PL_AUTO_OF(turnover) t = turnover_of(&a->line, stacks, growth->rise_from_s, TURNOVER_TO_DOUBT);
    return growth->rise <= t.chance;
}

static trend_result judge_private(analysis *a, series_finding *memory)
{
    const trend_result *own = &memory->own;
    if (own->rule == RULE_FEW_READINGS || own->rule == RULE_FEW_CYCLES ||
        own->shape == SHAPE_AT_LIMIT)
        return *own;
    trend_result part = judge_parts(a, memory);
    pl_verdict heaps = verdict_of_heaps(a->found);
    /* The allocator keeps the most that a heap ever held, which can look like a leak. */
    bool is_high_water =
        findings_is_slack(memory) &&
        (heaps == PL_BOUNDED || (heaps == PL_UNDECIDED && own->verdict == PL_LEAK));
    if (memory->growing_part && (own->verdict == PL_BOUNDED || part.verdict == PL_LEAK ||
                                 a->managed.any_live || is_high_water)) {
        const trend_result *figures = own->verdict == PL_LEAK && !a->managed.any_live ? own : &part;
        trend_result result = trend_under_rule(
            figures, part.verdict == PL_LEAK ? RULE_PART_LEAKS : RULE_PART_IN_DOUBT);
        memory->of_part = heaps == PL_BOUNDED ? result : trend_under_rule(&part, result.rule);
        return result;
    }
    if (a->managed.any_live)
        return private_of_runtime(a, memory);
    double hidden_per_hour = NAN;
    if (own->verdict != PL_BOUNDED && !memory->growing_part)
        memory->follows = heap_that_explains(a, memory, &hidden_per_hour);
    if (!memory->follows) {
        bool contradicted =
            own->verdict == PL_LEAK && part.verdict == PL_BOUNDED && heaps != PL_LEAK;
        return contradicted ? trend_under_rule(own, RULE_PARTS_LEVEL) : *own;
    }
    if (memory->follows->accounted.verdict != PL_BOUNDED)
        return private_following(own, &memory->follows->accounted);
    return trend_cleared(own, RULE_HEAP_LEVEL, memory->peak,
                         fmax(hidden_per_hour, memory->follows->accounted.hidden_per_hour));
}

void account_for_private(analysis *a)
{
    series_finding *memory = (series_finding *)findings_of_kind(a->found, PL_SERIES_PRIVATE);
    if (!memory)
        return;
    memory->accounted = judge_private(a, memory);
    if (!memory->follows && is_within_chance(a, memory, &memory->accounted))
        memory->accounted = analysis_doubt(a, &memory->accounted, RULE_WITHIN_CHANCE);
}
