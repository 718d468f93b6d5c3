#include "report/stacks/workers.h"

#include <math.h>

#include "report/stats/thresholds.h"

enum { MOST_CONTAINED = 10 };

typedef struct {
    const member *m;
    const pl_worker_growth *growth;
} candidate;

static bool is_steady(const pl_worker_growth *g)
{
    return g->growing >= 2 && (double)g->growing >= MOST_SHARE * (double)g->workers &&
           g->late_bytes > 0 && g->late_bytes >= LEAST_LEAK_POWER * g->early_bytes;
}

static int fastest_first(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    int order = PL_ORDER(y->growth->late_bytes, x->growth->late_bytes);
    return order ? order : PL_ORDER(x->m->stack, y->m->stack);
}

static suspect *suspect_with(suspect_list *suspects, uint32_t stack)
{
    PL_EACH (s, *suspects)
        PL_EACH (own, s->stacks)
            if (*own == stack)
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
    r->rise = fmax(r->rise, 0) + g->late_bytes / (double)g->workers;
    r->rate_per_hour = fmax(r->rate_per_hour, 0) + g->late_bytes * per_hour;
    r->rate_low = fmax(r->rate_low, 0) + fmin(g->early_bytes, g->late_bytes) * per_hour;
    r->rate_high = fmax(r->rate_high, 0) + fmax(g->early_bytes, g->late_bytes) * per_hour;
    r->rate_per_cycle = fmax(r->rate_per_cycle, 0) + g->late_bytes / cycles;
}

void workers_add_contained(const members *all, double warm_up_s, suspect_list *suspects)
{
    const timeline *line = all->line;
    PL_AUTO PL_LIST(candidate) steady = { 0 };
    PL_EACH (m, all->changed) {
        const pl_worker_growth *g = &line->recording->profile.stacks.items[m->stack].in_workers;
        if (is_steady(g) && g->until_s > line->moments.items->time_s)
            PL_PUSH(steady, (candidate){ m, g });
    }
    PL_SORT(steady, fastest_first);
    for (const candidate *c = steady.items;
         c && c < steady.items + PL_MIN(steady.count, MOST_CONTAINED); c++) {
        suspect *s = suspect_with(suspects, c->m->stack);
        if (s && !s->contained && s->accounted.verdict == PL_LEAK)
            continue;
        if (!s) {
            stack_group alone = { { &(uint32_t){ c->m->stack }, 1, 1 },
                                  .suppressed = c->m->suppressed,
                                  .site = c->m->site };
            PL_PUSH(*suspects, suspect_of(&alone, line, warm_up_s));
            s = &PL_LAST(*suspects);
            s->own = s->accounted = trend_of_rule(RULE_LEVEL);
        }
        if (!s->contained)
            s->weighed = trend_of_rule(RULE_CONTAINED);
        s->contained = true;
        add_loss(&s->weighed, c->growth, line);
    }
}
