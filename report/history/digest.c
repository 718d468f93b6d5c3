#include "report/history/digest.h"

#include <string.h>

#include "report/text/ranking.h"

leak_state session_leak_state(const session_history *session, const leak_life *life)
{
    return leak_state_since(life, session->runs.items[0]->run.id);
}

static int fastest_first(const void *a, const void *b)
{
    const summary_finding *x = (*(const leak_life *const *)a)->finding,
                          *y = (*(const leak_life *const *)b)->finding;
    if (x->unit != y->unit)
        return PL_ORDER(x->unit, y->unit);
    return x->rate_per_hour != y->rate_per_hour ? PL_ORDER(y->rate_per_hour, x->rate_per_hour)
                                                : strcmp(x->id, y->id);
}

leak_list session_leaks(const session_history *session)
{
    leak_list by_rate = { 0 }, leaks = { 0 };
    PL_EACH (life, session->leaks.all)
        if (leak_life_is_culprit(life) &&
            (!life->fixed || life->fixed->run.id >= session->runs.items[0]->run.id))
            PL_PUSH(by_rate, life);
    PL_SORT(by_rate, fastest_first);
    for (leak_state state = LEAK_NEW; state <= LEAK_FIXED; state++)
        PL_EACH (life, by_rate)
            if (session_leak_state(session, *life) == state)
                PL_PUSH(leaks, *life);
    PL_CLEAR(by_rate);
    return leaks;
}

/* Leaks that are news, then those that are open; then by the latest run's exit status. */
static int urgency(const session_history *session)
{
    int least = LEAK_FIXED;
    PL_EACH (life, session->leaks.all)
        if (leak_life_is_culprit(life))
            least = PL_MIN(least, (int)session_leak_state(session, life));
    return least < LEAK_FIXED ? least
                              : LEAK_FIXED + ranking_of_status(PL_LAST(session->runs)->exit_status);
}

static int most_urgent_first(const void *a, const void *b)
{
    const session_history *x = a, *y = b;
    return urgency(x) != urgency(y) ? PL_ORDER(urgency(x), urgency(y)) : strcmp(x->name, y->name);
}

static bool begin_session(store *s, const run_summary *first, digest_depth depth, digest *out,
                          pl_error *err)
{
    PL_PUSH(out->sessions, (session_history){ .name = first->run.name });
    session_history *session = &PL_LAST(out->sessions);
    if (depth == DIGEST_SESSIONS && !summary_load_earlier(s, first, &session->earlier, err))
        return false;
    PL_EACH (run, session->earlier)
        leak_lives_add(&session->leaks, run);
    return true;
}

static bool gather_sessions(store *s, digest_depth depth, digest *out, pl_error *err)
{
    pl_index names = { 0 };
    PL_EACH (run, out->runs) {
        uint32_t number = pl_index_add(&names, run->run.name, strlen(run->run.name));
        if (number == out->sessions.count && !begin_session(s, run, depth, out, err))
            break;
        session_history *session = &out->sessions.items[number];
        PL_PUSH(session->runs, run);
        leak_lives_add(&session->leaks, run);
        PL_PUSH(out->has_new_leak, run->headline && leak_lives_newest(&session->leaks));
    }
    pl_index_clear(&names);
    if (out->has_new_leak.count < out->runs.count)
        return false;
    PL_SORT(out->sessions, most_urgent_first);
    return true;
}

bool digest_load(store *s, const summary_filter *filter, digest_depth depth, digest *out,
                 pl_error *err)
{
    out->since = filter->active_since;
    if (!store_list_summaries(s, filter, &out->runs, err))
        return false;
    PL_EACH (summary, out->runs)
        if (depth != DIGEST_STORED && !summary_complete(s, summary, err))
            return false;
    return depth == DIGEST_LIST || gather_sessions(s, depth, out, err);
}

void digest_clear(digest *d)
{
    PL_EACH (session, d->sessions) {
        leak_lives_clear(&session->leaks);
        run_summaries_clear(&session->earlier);
        PL_CLEAR(session->runs);
    }
    PL_CLEAR(d->sessions);
    PL_CLEAR(d->has_new_leak);
    run_summaries_clear(&d->runs);
}
