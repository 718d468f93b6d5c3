#include "report/stacks/workers.h"

#include <math.h>

#include "report/stats/thresholds.h"

enum { MOST_CONTAINED = 10 };

static bool is_steady(const pl_worker_growth *g)
{
    return g->growing >= 2 && (double)g->growing >= MOST_SHARE * (double)g->workers &&
           g->late_bytes > 0 && g->late_bytes >= LEAST_LEAK_POWER * g->early_bytes;
}

static int fastest_first(const void *a, const void *b)
{
    const member *x = *(member *const *)a, *y = *(member *const *)b;
    int order = PL_ORDER(y->record->in_workers.late_bytes, x->record->in_workers.late_bytes);
    return order ? order : PL_ORDER(x->stack, y->stack);
}

static suspect *suspect_with(suspect_list *suspects, uint32_t stack)
{
    PL_EACH (s, *suspects)
        if (stacks_have(s->stacks, stack))
            return s;
    return NULL;
}

/* What all the workers lost together. A suspect of several stacks adds them up. */
static void add_loss(trend_result *r, const pl_worker_growth *g, const timeline *line)
{
    double from_s = line->moments.items->time_s, per_hour = PL_HOUR_S / (g->until_s - from_s);
    double later = timeline_cycles_since(line, timeline_position(line, g->until_s));
    double cycles = timeline_cycles_since(line, 0) - (isnan(later) ? 0 : later);
    r->onset_s = r->rise_from_s = from_s;
    trend_add(r, &(trend_result){ .rise = g->late_bytes / (double)g->workers,
                                  .rate_per_hour = g->late_bytes * per_hour,
                                  .rate_low = g->early_bytes * per_hour,
                                  .rate_high = g->early_bytes * per_hour,
                                  .rate_per_cycle = g->late_bytes / cycles });
}

void workers_add_contained(const members *all, double warm_up_s, suspect_list *suspects)
{
    const timeline *line = all->line;
    PL_AUTO member_list steady = { 0 };
    PL_EACH (m, all->changed)
        if (is_steady(&m->record->in_workers) &&
            m->record->in_workers.until_s > line->moments.items->time_s)
            PL_PUSH(steady, m);
    PL_SORT(steady, fastest_first);
    for (size_t i = 0; i < PL_MIN(steady.count, MOST_CONTAINED); i++) {
        const member *m = steady.items[i];
        suspect *s = suspect_with(suspects, m->stack);
        if (s && !s->contained && s->accounted.verdict == PL_LEAK)
            continue;
        if (!s) {
            stack_group alone = { { &(uint32_t){ m->stack }, 1, 1 },
                                  .suppressed = m->suppressed,
                                  .site = m->site };
            PL_PUSH(*suspects, suspect_of(&alone, line, warm_up_s));
            s = &PL_LAST(*suspects);
            s->own = s->accounted = trend_of_rule(RULE_LEVEL);
        }
        if (!s->contained)
            s->weighed = trend_of_rule(RULE_CONTAINED);
        s->contained = true;
        add_loss(&s->weighed, &m->record->in_workers, line);
    }
}
