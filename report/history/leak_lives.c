#include "report/history/leak_lives.h"

enum { MOST_LIVES = 256, MOST_LOOKED_BACK = 400 };
#define UNNAMED_RATE_FACTOR 2 /* a series that outgrows its open leaks by this has another */

/* What each life comes to in the next run. */
typedef struct {
    const summary_finding *match;
    bool continues;
} fate;

static sighting last_seen(const leak_life *life)
{
    return (sighting){ life->latest, life->finding };
}

static bool has_own_leak(const summary_finding *finding)
{
    return finding && finding->verdict == PL_LEAK && !finding->explained;
}

static leak_life continued(leak_life life, sighting now)
{
    if (life.fixed)
        life = (leak_life){ .first = life.first,
                            .since = now.run,
                            .clear = life.clear_again,
                            .previous = life.latest,
                            .runs_without = life.runs_without };
    else if (life.finding->function && !leak_find(now.run, last_seen(&life)))
        life.earlier_name = life.finding->function;
    life.finding = now.finding;
    life.latest = now.run;
    life.runs_with++;
    return life;
}

static leak_life begun(const leak_lives *lives, sighting now)
{
    leak_life life = { now.finding, now.run, now.run, now.run, .runs_with = 1 };
    for (size_t i = lives->runs.count; i-- > 0 && lives->runs.count - i <= MOST_LOOKED_BACK;) {
        const run_summary *earlier = lives->runs.items[i];
        if (leak_is_cleared(earlier, leak_find(earlier, now), now)) {
            life.clear = life.clear ? life.clear : earlier;
            life.runs_without++;
        }
    }
    return life;
}

/* A run without stacks sees only a series rise, where others have named the leaks. */
static bool shows_open_leaks(const leak_lives *lives, const fate *fates, sighting series)
{
    double share = 0;
    PL_EACH (life, lives->all)
        if (!life->fixed && !has_own_leak(fates[life - lives->all.items].match) &&
            leak_contains(series, last_seen(life)))
            share += life->finding->unit == series.finding->unit
                         ? leak_rate_ratio(life->finding, series.finding)
                         : 1;
    return !(UNNAMED_RATE_FACTOR * share < 1);
}

/* The open leak was known only by its series, and this run names it, or a part of it. */
static bool is_named_by(const leak_life *life, sighting now)
{
    return !life->fixed && leak_contains(last_seen(life), now) &&
           !leak_is_cleared(life->latest, leak_find(life->latest, now), now);
}

/* Of the lives that lead to a leak, an open one counts before a fixed one, and then the oldest. */
static const leak_life *elder(const leak_life *a, const leak_life *b)
{
    if (!a || !a->fixed != !b->fixed)
        return a && b->fixed ? a : b;
    return b->since->run.id < a->since->run.id ? b : a;
}

static void add_life(leak_lives *lives, leak_life life)
{
    if (lives->all.count < MOST_LIVES) {
        PL_PUSH(lives->all, life);
        return;
    }
    leak_life *stalest = lives->all.items;
    PL_EACH (other, lives->all)
        stalest = other->latest->run.id < stalest->latest->run.id ? other : stalest;
    if (stalest->latest != life.latest)
        *stalest = life;
}

static leak_life life_of_leak(const leak_lives *lives, fate *fates, sighting now)
{
    const leak_life *origin = NULL;
    PL_EACH (life, lives->all) {
        fate *own = &fates[life - lives->all.items];
        if (own->match == now.finding || leak_is_same(last_seen(life), now) ||
            (!has_own_leak(own->match) && is_named_by(life, now))) {
            own->continues = true;
            origin = elder(origin, life);
        }
    }
    return origin ? continued(*origin, now) : begun(lives, now);
}

/* Lives may split and merge, as two runs can group the same stacks differently. */
void leak_lives_add(leak_lives *lives, const run_summary *run)
{
    if (!run->headline)
        return;
    PL_AUTO fate *fates = pl_alloc(lives->all.count, sizeof *fates);
    PL_EACH (life, lives->all) {
        const summary_finding *match =
            (life->fixed ? leak_find : leak_follow)(run, last_seen(life));
        fates[life - lives->all.items].match = match;
        if (leak_is_cleared(run, match, last_seen(life))) {
            life->fixed = life->fixed ? life->fixed : run;
            life->clear_again = run;
        }
    }
    PL_AUTO PL_LIST(leak_life) present = { 0 };
    PL_EACH (finding, run->findings) {
        const sighting now = { run, finding };
        if (has_own_leak(finding) && !shows_open_leaks(lives, fates, now))
            PL_PUSH(present, life_of_leak(lives, fates, now));
    }
    PL_KEEP_IF(life, lives->all, !fates[life - lives->all.items].continues);
    PL_EACH (life, present)
        add_life(lives, *life);
    PL_PUSH(lives->runs, run);
}

void leak_lives_clear(leak_lives *lives)
{
    PL_CLEAR(lives->all);
    PL_CLEAR(lives->runs);
}

leak_state leak_state_since(const leak_life *life, int64_t run_id)
{
    if (life->fixed)
        return LEAK_FIXED;
    if (!life->clear || life->since->run.id < run_id)
        return LEAK_OPEN;
    return life->previous ? LEAK_RETURNED : LEAK_NEW;
}

const char *leak_state_name(leak_state state)
{
    static const char *const names[] = { "new", "back again", "open", "fixed" };
    return names[state];
}

bool leak_life_is_culprit(const leak_life *life)
{
    return summary_is_culprit(life->finding);
}

const leak_life *leak_life_of(const leak_lives *lives, const summary_finding *finding)
{
    PL_EACH (life, lives->all)
        if (life->finding == finding)
            return life;
    return NULL;
}

const leak_life *leak_lives_newest(const leak_lives *lives)
{
    const leak_life *worst = NULL;
    PL_EACH (life, lives->all)
        if (life->since == PL_LAST(lives->runs) && life->clear && leak_life_is_culprit(life) &&
            (!worst || life->finding < worst->finding))
            worst = life;
    return worst;
}

const leak_life *leak_lives_untested(const leak_lives *lives)
{
    const leak_life *latest = NULL;
    PL_EACH (life, lives->all)
        if (!life->fixed && life->latest != PL_LAST(lives->runs) && leak_life_is_culprit(life) &&
            (!latest || life->latest->run.id > latest->latest->run.id))
            latest = life;
    return latest;
}
