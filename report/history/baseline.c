#include "report/history/baseline.h"

uint32_t growth_baseline(const pl_profile *profile, double warm_up_s)
{
    if (profile->snapshots.count < 2)
        return PL_NONE;
    uint32_t baseline = 0;
    while (baseline + 2 < profile->snapshots.count &&
           profile->snapshots.items[baseline].time_s < warm_up_s)
        baseline++;
    return baseline;
}

pl_usage growth_of(const pl_stack *stack, uint32_t baseline)
{
    pl_usage held = stack->usage.count ? PL_LAST(stack->usage) : (pl_usage){ 0 };
    if (baseline != PL_NONE) {
        pl_usage before = pl_stack_usage_at(stack, baseline);
        held.bytes -= before.bytes;
        held.blocks -= before.blocks;
    }
    return held;
}
