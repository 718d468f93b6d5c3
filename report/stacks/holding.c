#include "report/stacks/holding.h"

#include <math.h>
#include <string.h>

#include "report/stats/thresholds.h"

/* A class says more than the arrays, pointers and pairs that come with it, unless it is a trifle.
 */
static double type_weight(const pl_marks *marks)
{
    return (double)marks->bytes * (strpbrk(marks->type, "[*<") ? SMALL_SHARE : 1);
}

void holding_gather(suspect *s, const pl_profile *profile)
{
    pl_marks_clear(&s->marks);
    const pl_marks *typed = NULL;
    PL_EACH (stack, s->stacks) {
        const pl_marks *part = &profile->stacks.items[*stack].marks;
        pl_marks_add(&s->marks, part);
        if (part->type && (!typed || type_weight(part) > type_weight(typed)))
            typed = part;
    }
    pl_replace(&s->marks.type, typed ? typed->type : NULL);
    pl_marks_keep_largest(&s->marks);
    if (s->marks.bytes < s->bytes / 2)
        pl_marks_clear(&s->marks);
}

bool holding_is_still_losing(const pl_recording *recording, const pl_marks *marks)
{
    double halfway_s = marks->losses.count ? timeline_halfway_s(recording) : 0;
    int64_t blocks = 0;
    PL_EACH (loss, marks->losses)
        blocks += recording->profile.epochs.items[loss->epoch].to_s > halfway_s ? loss->blocks : 0;
    return blocks >= FEW_LOST;
}

bool holding_is_told_by_age(const char *heap)
{
    return pl_heap_unit(heap) == PL_UNIT_COUNT ||
           pl_series_kind_of_heap(heap) == PL_SERIES_THREAD_STACKS;
}

double holding_growth(const suspect *s)
{
    return fmax(s->accounted.rise, (double)s->grown_bytes);
}

/* A small loss can lie beside a large cache from the same stack, so its share alone does not say.
 */
holding holding_of(const pl_recording *recording, const suspect *s)
{
    if (!s->marks.bytes)
        return HOLDING_UNKNOWN;
    bool lost = holding_is_still_losing(recording, &s->marks) ||
                (s->marks.lost_bytes && (double)s->marks.lost_bytes >= holding_growth(s) / 2);
    return lost ? HOLDING_LOST : HOLDING_HELD;
}

const pl_holder *holding_lead(const suspect *s)
{
    bool lost = 2 * s->marks.lost_bytes >= PL_MIN(s->marks.bytes, PL_MAX(s->grown_bytes, 1));
    PL_EACH (holder, s->marks.holders)
        if (lost == (holder->kind >= PL_HOLDER_CYCLE))
            return holder;
    return NULL;
}
