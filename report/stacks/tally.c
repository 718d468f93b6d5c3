#include "report/stacks/tally.h"

#include <string.h>

/* Most stacks change at few moments, so their changes are summed first. */
static void add_changes(stack_tally *sum, const timeline *line, const pl_stack *stack)
{
    pl_usage held = { 0 };
    PL_EACH (next, stack->usage) {
        size_t moment = PL_PARTITION_POINT(m, line->moments, m->snapshot < next->snapshot);
        if (moment == line->moments.count)
            return;
        sum->bytes[moment].y += (double)next->bytes - (double)held.bytes;
        sum->blocks[moment].y += (double)next->blocks - (double)held.blocks;
        held = *next;
    }
}

static bool add_cohorts(stack_tally *sum, const timeline *line, const pl_stack *stack)
{
    bool any = false;
    PL_EACH (born, stack->cohorts) {
        cohort *slot = &sum->cohorts.items[line->stretch_of_epoch[born->epoch]];
        if (born->snapshot == line->census) {
            slot->bytes += (double)born->bytes;
            slot->blocks += (double)born->blocks;
            any = true;
        } else if (born->snapshot == line->earlier_census) {
            slot->earlier_blocks += (double)born->blocks;
        }
    }
    return any;
}

stack_history tally_stacks(stack_tally *sum, const timeline *line, stack_list stacks)
{
    const pl_profile *profile = &line->recording->profile;
    size_t count = line->moments.count, known = 0;
    for (size_t i = 0; i < count; i++)
        sum->bytes[i] = sum->blocks[i] =
            (curve_point){ line->moments.items[i].at, 0, line->moments.items[i].time_s };
    sum->cohorts.count = 0;
    PL_EACH (stretch, line->stretches)
        PL_PUSH(sum->cohorts, (cohort){ .from = stretch->from, .to = stretch->to });
    bool aged = false;
    PL_EACH (stack, stacks) {
        add_changes(sum, line, &profile->stacks.items[*stack]);
        aged |= add_cohorts(sum, line, &profile->stacks.items[*stack]);
    }
    for (size_t i = 1; i < count; i++) {
        sum->bytes[i].y += sum->bytes[i - 1].y;
        sum->blocks[i].y += sum->blocks[i - 1].y;
    }
    for (size_t i = 0; i < count; i++)
        if (!profile->partial || sum->bytes[i].y > 0 || i + 1 == count) {
            sum->blocks[known] = sum->blocks[i];
            sum->bytes[known++] = sum->bytes[i];
        }
    return (stack_history){
        .bytes = { sum->bytes, known },
        .blocks = { sum->blocks, known },
        .cohorts = sum->cohorts.items,
        .cohort_count = aged && line->earlier_census != PL_NONE ? sum->cohorts.count : 0,
        .census_at = line->census_at,
        .earlier_census_at = line->earlier_census_at,
        .sampled = profile->sampled,
    };
}

void stack_tally_clear(stack_tally *sum)
{
    PL_CLEAR(sum->cohorts);
}

pl_readings tally_readings(const timeline *line, stack_list stacks)
{
    stack_tally sum = { 0 };
    const curve_point *point = tally_stacks(&sum, line, stacks).bytes.points;
    pl_readings readings = { 0 };
    PL_EACH (moment, line->moments) {
        if (moment->at != point->x)
            continue;
        const pl_snapshot *snapshot = &line->recording->profile.snapshots.items[moment->snapshot];
        int32_t cycle = line->by_cycle ? snapshot->cycle : PL_NO_CYCLE;
        PL_PUSH(readings, (pl_reading){ moment->time_s, point++->y, cycle, cycle != PL_NO_CYCLE });
    }
    stack_tally_clear(&sum);
    return readings;
}

stack_list stacks_of_heap(const pl_profile *profile, const char *heap)
{
    stack_list stacks = { 0 };
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        if (!strcmp(profile->stacks.items[i].heap, heap))
            PL_PUSH(stacks, i);
    return stacks;
}

bool stacks_have(stack_list stacks, uint32_t stack)
{
    PL_EACH (own, stacks)
        if (*own == stack)
            return true;
    return false;
}

void stacks_append(stack_list *to, stack_list more)
{
    PL_EACH (stack, more)
        PL_PUSH(*to, *stack);
}
