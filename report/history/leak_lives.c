#include "report/history/leak_lives.h"

enum { MOST_LIVES = 256, MOST_LOOKED_BACK = 400 };

static void begin_life(leak_lives *lives, const run_summary *run, const summary_finding *finding)
{
    leak_life life = { finding, run, run, run, .runs_with = 1 };
    for (size_t i = lives->runs.count; i-- > 0 && lives->runs.count - i <= MOST_LOOKED_BACK;) {
        const run_summary *earlier = lives->runs.items[i];
        if (summary_clears(earlier, summary_match(earlier, run, finding), run, finding)) {
            life.clear = life.clear ? life.clear : earlier;
            life.runs_without++;
        }
    }
    if (lives->all.count < MOST_LIVES) {
        PL_PUSH(lives->all, life);
        return;
    }
    leak_life *stalest = lives->all.items;
    PL_EACH (other, lives->all)
        stalest = other->latest->run.id < stalest->latest->run.id ? other : stalest;
    if (stalest->latest != run)
        *stalest = life;
}

static void continue_life(leak_life *life, const run_summary *run, const summary_finding *finding)
{
    if (life->fixed)
        *life = (leak_life){ .first = life->first,
                             .since = run,
                             .clear = life->clear_again,
                             .previous = life->latest,
                             .runs_without = life->runs_without };
    life->finding = finding;
    life->latest = run;
    life->runs_with++;
}

void leak_lives_add(leak_lives *lives, const run_summary *run)
{
    if (!run->headline)
        return;
    for (size_t i = 0; i < lives->all.count; i++) {
        leak_life *life = &lives->all.items[i];
        const summary_finding *match = summary_match(run, life->latest, life->finding);
        if (match && match->verdict == PL_LEAK) {
            if (leak_life_of(lives, match)) /* two have become one */
                lives->all.items[i--] = lives->all.items[--lives->all.count];
            else
                continue_life(life, run, match);
        } else if (summary_clears(run, match, life->latest, life->finding)) {
            life->fixed = life->fixed ? life->fixed : run;
            life->clear_again = run;
        }
    }
    PL_EACH (finding, run->findings)
        if (finding->verdict == PL_LEAK && !leak_life_of(lives, finding))
            begin_life(lives, run, finding);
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
    return summary_is_culprit(life->latest, life->finding);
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
