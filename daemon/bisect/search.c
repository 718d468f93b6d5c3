#include "daemon/bisect/search.h"

#include <string.h>

#include "report/history/summary.h"

enum { MOST_STRETCH = 8, MOST_STEPS = 200 };

const char *commit_mark_name(commit_mark mark)
{
    static const char *const names[] = { "skipped", "good", "bad" };
    return names[mark];
}

static commit_mark mark_for(const trial *t, const run_summary *leaking, const summary_finding *leak)
{
    const summary_finding *match = summary_match(&t->summary, leaking, leak);
    if (t->failure)
        return COMMIT_SKIPPED;
    if (match && match->verdict == PL_LEAK)
        return COMMIT_BAD;
    return summary_clears(&t->summary, match, leaking, leak) ? COMMIT_GOOD : COMMIT_SKIPPED;
}

static bool is_wanted(const bisect_plan *plan, const run_summary *summary, const summary_finding *f)
{
    if (!plan->leak)
        return summary_is_culprit(summary, f);
    return f->verdict == PL_LEAK &&
           (!strcmp(f->id, plan->leak) || !strcmp(summary_finding_name(f), plan->leak));
}

/* Each of these marks a step, or leaves it skipped if its run cannot tell. */
typedef commit_mark marker(const bisect_plan *plan, bisect_result *result, const trial *t);

static commit_mark mark_the_bad_end(const bisect_plan *plan, bisect_result *result, const trial *t)
{
    result->leaking = &t->summary;
    PL_EACH (f, t->summary.findings)
        if (!t->failure && is_wanted(plan, &t->summary, f))
            return COMMIT_BAD;
    return !t->failure && t->summary.verdict != PL_UNDECIDED ? COMMIT_GOOD : COMMIT_SKIPPED;
}

/* This chooses the leak: the worst that the good end does not have. */
static commit_mark mark_the_good_end(const bisect_plan *plan, bisect_result *result, const trial *t)
{
    commit_mark mark = COMMIT_BAD;
    PL_EACH (f, result->leaking->findings) {
        commit_mark own =
            is_wanted(plan, result->leaking, f) ? mark_for(t, result->leaking, f) : COMMIT_BAD;
        if (own == COMMIT_GOOD) {
            result->leak = f;
            return own;
        }
        mark = own == COMMIT_SKIPPED ? own : mark;
    }
    return mark;
}

static commit_mark mark_between(const bisect_plan *plan, bisect_result *result, const trial *t)
{
    (void)plan;
    return mark_for(t, result->leaking, result->leak);
}

static bisect_step *take_step(const bisect_plan *plan, bisect_result *result, const char *commit,
                              marker *mark, pl_error *err)
{
    bisect_step *step = PL_NEW(bisect_step);
    trial *t = &step->tried;
    PL_PUSH(result->steps, step);
    bool ok = trial_begin(&plan->trials, commit, t, err);
    while (ok && (step->mark = mark(plan, result, t)) == COMMIT_SKIPPED && !t->failure) {
        if (t->stretch < MOST_STRETCH)
            ok = trial_extend(&plan->trials, t, err);
        else
            t->failure = pl_format("it could not tell, even in %d times as long", t->stretch);
    }
    if (!ok)
        return NULL;
    if (step->mark != COMMIT_SKIPPED)
        *(step->mark == COMMIT_BAD ? &result->bad : &result->good) = t;
    plan->progress(step);
    return step;
}

static bool check_end(const bisect_step *step, commit_mark expected, const bisect_plan *plan,
                      pl_error *err)
{
    if (!step || step->mark == expected)
        return step != NULL;
    const char *end = commit_mark_name(expected);
    if (step->tried.failure)
        return pl_fail(err, "the %s commit cannot be used: %s", end, step->tried.failure);
    if (expected == COMMIT_GOOD)
        return pl_fail(err, "the good commit has the same leak; give an earlier --good");
    return pl_fail(err, "the bad commit has no leak%s%s: %s", plan->leak ? " in " : "",
                   plan->leak ? plan->leak : "", step->tried.summary.headline);
}

static const char *first_untried(const bisect_result *result)
{
    PL_EACH (commit, result->candidates) {
        bool tried = false;
        PL_EACH (step, result->steps)
            tried |= !strcmp((*step)->tried.commit, *commit);
        if (!tried)
            return *commit;
    }
    return NULL;
}

static bool find_candidates(const bisect_plan *plan, bisect_result *result, pl_error *err)
{
    PL_AUTO_OF(pl_strings) good = { 0 };
    PL_EACH (step, result->steps)
        if ((*step)->mark == COMMIT_GOOD)
            pl_strings_add(&good, (*step)->tried.commit);
    pl_strings_clear(&result->candidates);
    bool ok = work_tree_candidates(plan->trials.tree, result->bad->commit, &good,
                                   &result->candidates, err);
    return ok;
}

bool bisect_search(const bisect_plan *plan, bisect_result *result, pl_error *err)
{
    *result = (bisect_result){ 0 };
    if (!strcmp(plan->good, plan->bad) ||
        !work_tree_descends(plan->trials.tree, plan->bad, plan->good))
        return pl_fail(err, "the good commit must be an ancestor of the bad one");
    if (!check_end(take_step(plan, result, plan->bad, mark_the_bad_end, err), COMMIT_BAD, plan,
                   err) ||
        !check_end(take_step(plan, result, plan->good, mark_the_good_end, err), COMMIT_GOOD, plan,
                   err))
        return false;
    while (find_candidates(plan, result, err)) {
        const char *next = first_untried(result);
        if (!next || result->steps.count >= MOST_STEPS)
            return true;
        if (!take_step(plan, result, next, mark_between, err))
            break;
    }
    return false;
}

void bisect_result_clear(bisect_result *result)
{
    PL_EACH (step, result->steps) {
        trial_clear(&(*step)->tried);
        free(*step);
    }
    PL_CLEAR(result->steps);
    pl_strings_clear(&result->candidates);
}
