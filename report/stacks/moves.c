#include "report/stacks/moves.h"

#include "report/stats/thresholds.h"

void moves_note_releases(releases *all, curve bytes, uint32_t stack, uint32_t family)
{
    for (size_t i = 1; i < bytes.count; i++)
        if (!bytes.points[i].y && bytes.points[i - 1].y > 0)
            PL_PUSH(*all, (release){ stack, family, i, bytes.points[i - 1].y });
}

static const release *nearest_below(const releases *all, uint32_t family, size_t moment,
                                    double bytes)
{
    const release *nearest = NULL;
    PL_EACH (r, *all)
        if (r->moment == moment && r->family == family && r->bytes <= bytes &&
            DWARFING_FACTOR * r->bytes >= bytes && (!nearest || r->bytes > nearest->bytes))
            nearest = r;
    return nearest;
}

stack_list moves_trace(const releases *all, const timeline *line, uint32_t stack, uint32_t family)
{
    stack_list chain = { 0 };
    PL_PUSH(chain, stack);
    for (size_t moment = line->moments.count - 1; moment > 0; moment--) {
        if (timeline_bytes_at(line, stack, moment - 1) > 0)
            continue;
        const release *before =
            nearest_below(all, family, moment, (double)timeline_bytes_at(line, stack, moment));
        if (!before)
            break;
        if (!stacks_have(chain, stack = before->stack))
            PL_PUSH(chain, stack);
    }
    PL_AUTO_OF(stack_tally) sum = { 0 };
    curve bytes = tally_stacks(&sum, line, chain).bytes;
    double grown = curve_end(bytes)->y - bytes.points->y;
    if (chain.count < 2 || grown <= 0 || curve_drawdown(bytes).depth > EARLY_SHARE * grown)
        PL_CLEAR(chain);
    return chain;
}
