#include "daemon/bisect/search.h"

#include <string.h>

enum { MOST_STEPS = 200 };
enum { BAD_END, GOOD_END }; /* the first two steps */

const char *commit_mark_name(commit_mark mark)
{
    static const char *const names[] = { "skipped", "good", "bad" };
    return names[mark];
}

/* By name, if it has one: far apart in history, two leaks that look alike may well be two. */
static const summary_finding *match_in(const trial *t, sighting leak)
{
    return (leak_is_unnamed(leak.finding) ? leak_follow : leak_find)(&t->summary, leak);
}

static commit_mark mark_for(const trial *t, sighting leak)
{
    const summary_finding *match = match_in(t, leak);
    if (t->failure)
        return COMMIT_SKIPPED;
    if (match && match->verdict == PL_LEAK)
        return COMMIT_BAD;
    return leak_is_cleared(&t->summary, match, leak) ? COMMIT_GOOD : COMMIT_SKIPPED;
}

static bool is_wanted(const bisect_plan *plan, const summary_finding *f)
{
    if (!plan->leak)
        return summary_is_culprit(f);
    return !strcmp(f->id, plan->leak) || !strcmp(summary_finding_name(f), plan->leak);
}

/* Each of these marks a step, or leaves it skipped if its run cannot tell. */
typedef commit_mark marker(const bisect_plan *plan, bisect_result *result, const trial *t);

static commit_mark mark_the_bad_end(const bisect_plan *plan, bisect_result *result, const trial *t)
{
    (void)result;
    bool in_doubt = t->summary.verdict == PL_UNDECIDED;
    PL_EACH (f, t->summary.findings) {
        if (!t->failure && is_wanted(plan, f) && f->verdict == PL_LEAK)
            return COMMIT_BAD;
        in_doubt |= is_wanted(plan, f) && f->verdict == PL_UNDECIDED;
    }
    return t->failure || in_doubt ? COMMIT_SKIPPED : COMMIT_GOOD;
}

/* This chooses the leak: the worst that the good end does not have, and a stack before a series. */
static commit_mark mark_the_good_end(const bisect_plan *plan, bisect_result *result, const trial *t)
{
    commit_mark mark = COMMIT_BAD;
    PL_EACH (f, result->bad->summary.findings) {
        const sighting leak = { &result->bad->summary, f };
        commit_mark own =
            is_wanted(plan, f) && f->verdict == PL_LEAK ? mark_for(t, leak) : COMMIT_BAD;
        if (own == COMMIT_GOOD &&
            (!result->leak.run || (f->function && !result->leak.finding->function)))
            result->leak = leak;
        mark = own == COMMIT_SKIPPED ? own : mark;
    }
    return result->leak.run ? COMMIT_GOOD : mark;
}

static commit_mark mark_between(const bisect_plan *plan, bisect_result *result, const trial *t)
{
    (void)plan;
    return mark_for(t, result->leak);
}

static bisect_step *take_step(const bisect_plan *plan, bisect_result *result, const char *commit,
                              const trial *like, marker *mark, pl_error *err)
{
    bisect_step *step = PL_NEW(bisect_step);
    trial *t = &step->tried;
    PL_PUSH(result->steps, step);
    bool ok = trial_begin(&plan->trials, commit, like, t, err);
    while (ok && (step->mark = mark(plan, result, t)) == COMMIT_SKIPPED && !t->failure) {
        if (t->stretch < TRIAL_MOST_STRETCH)
            ok = trial_extend(&plan->trials, t, err);
        else
            t->failure = pl_format("it could not tell, even in %d times as long", t->stretch);
    }
    if (!ok)
        return NULL;
    if (step->mark == COMMIT_BAD && !result->bad)
        result->bad = t;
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
    if (expected == COMMIT_GOOD && step->mark == COMMIT_SKIPPED)
        return pl_fail(err, "the good commit could not tell; give a longer soak");
    if (expected == COMMIT_GOOD)
        return pl_fail(err, "the good commit has the same leak; give an earlier --good, and see "
                            "that the target is what --build makes");
    return pl_fail(err, "the bad commit has no leak%s%s: %s", plan->leak ? " in " : "",
                   plan->leak ? plan->leak : "", step->tried.summary.headline);
}

static bisect_step *step_of(const bisect_result *result, const char *commit)
{
    PL_EACH (step, result->steps)
        if (!strcmp((*step)->tried.commit, commit))
            return *step;
    return NULL;
}

static const char *first_untried(const bisect_result *result)
{
    PL_EACH (commit, result->candidates)
        if (!step_of(result, *commit))
            return *commit;
    return NULL;
}

static bool find_candidates(const bisect_plan *plan, bisect_result *result, pl_error *err)
{
    PL_AUTO_OF(pl_strings) good = { 0 };
    PL_EACH (step, result->steps)
        if ((*step)->mark == COMMIT_GOOD)
            pl_strings_add(&good, (*step)->tried.commit);
    pl_strings_clear(&result->candidates);
    return work_tree_candidates(plan->trials.tree, result->bad->commit, &good, &result->candidates,
                                err);
}

static void move_bad_end(bisect_result *result, bisect_step *step)
{
    const run_summary *run = &step->tried.summary;
    step->mark = COMMIT_BAD;
    result->bad = &step->tried;
    result->leak = (sighting){ run, leak_follow(run, result->leak) };
}

/* The parent, which past a merge may not have been run yet; else the latest that was good. */
static bisect_step *step_before_bad(const bisect_plan *plan, bisect_result *result, pl_error *err)
{
    bisect_step *good = NULL;
    PL_EACH (step, result->steps)
        if ((*step)->mark == COMMIT_GOOD &&
            work_tree_descends(plan->trials.tree, result->bad->commit, (*step)->tried.commit) &&
            (!good ||
             !work_tree_descends(plan->trials.tree, good->tried.commit, (*step)->tried.commit)))
            good = *step;
    good = good ? good : result->steps.items[GOOD_END];
    PL_AUTO char *name = pl_format("%s^", result->bad->commit);
    PL_AUTO char *commit = work_tree_resolve(plan->trials.tree, name, &(pl_error){ 0 });
    bisect_step *parent =
        commit && result->steps.count < MOST_STEPS ? step_of(result, commit) : good;
    if (!parent && !(parent = take_step(plan, result, commit, &result->steps.items[BAD_END]->tried,
                                        mark_between, err)))
        return NULL;
    return parent->mark == COMMIT_SKIPPED ? good : parent;
}

/* The commit that was found only renamed the leak, so those that seemed good may have it too. */
static bool follow_rename(const bisect_plan *plan, bisect_result *result, bisect_step *before,
                          pl_error *err)
{
    move_bad_end(result, before);
    PL_EACH (each, result->steps) {
        bisect_step *step = *each;
        if (step->mark == COMMIT_GOOD)
            step->mark = mark_for(&step->tried, result->leak);
        if (step->mark == COMMIT_BAD &&
            work_tree_descends(plan->trials.tree, result->bad->commit, step->tried.commit))
            result->bad = &step->tried;
    }
    result->leak =
        (sighting){ &result->bad->summary, leak_follow(&result->bad->summary, result->leak) };
    return check_end(result->steps.items[GOOD_END], COMMIT_GOOD, plan, err);
}

/* Takes one step, or sets result->good if none is left to take. */
static bool narrow(const bisect_plan *plan, bisect_result *result, pl_error *err)
{
    if (!find_candidates(plan, result, err))
        return false;
    if (!result->candidates.count)
        return pl_fail(err,
                       "the leak comes and goes: %.10s has it, and a later commit has not; give an "
                       "earlier --good, and that commit as --bad",
                       result->bad->commit);
    const char *next = result->steps.count < MOST_STEPS ? first_untried(result) : NULL;
    bisect_step *step = next ? take_step(plan, result, next, &result->steps.items[BAD_END]->tried,
                                         mark_between, err)
                             : step_before_bad(plan, result, err);
    if (!step)
        return false;
    const summary_finding *renamed = leak_follow(&step->tried.summary, result->leak);
    if (step->mark == COMMIT_BAD)
        move_bad_end(result, step);
    else if (!next && renamed && renamed->verdict == PL_LEAK)
        return follow_rename(plan, result, step, err);
    else if (!next)
        result->good = &step->tried;
    return true;
}

static bool has_undecided_stack(const run_summary *summary)
{
    PL_EACH (f, summary->findings)
        if (f->function && f->verdict == PL_UNDECIDED)
            return true;
    return false;
}

/* An older leak decides the bad end's run, perhaps before a new one has shown. */
static bool try_both_ends(const bisect_plan *plan, bisect_result *result, const trial *like,
                          pl_error *err)
{
    if (!check_end(take_step(plan, result, plan->bad, like, mark_the_bad_end, err), COMMIT_BAD,
                   plan, err))
        return false;
    const trial *bad = result->bad;
    const bisect_step *good = take_step(plan, result, plan->good, bad, mark_the_good_end, err);
    if (!good || good->mark != COMMIT_BAD || bad->stretch == TRIAL_MOST_STRETCH ||
        !has_undecided_stack(&bad->summary))
        return check_end(good, COMMIT_GOOD, plan, err);
    bisect_result_clear(result);
    *result = (bisect_result){ 0 };
    return try_both_ends(plan, result, &(trial){ .stretch = TRIAL_MOST_STRETCH }, err);
}

bool bisect_search(const bisect_plan *plan, bisect_result *result, pl_error *err)
{
    *result = (bisect_result){ 0 };
    if (!strcmp(plan->good, plan->bad) ||
        !work_tree_descends(plan->trials.tree, plan->bad, plan->good))
        return pl_fail(err, "the good commit must be an ancestor of the bad one");
    if (!try_both_ends(plan, result, NULL, err))
        return false;
    while (!result->good)
        if (!narrow(plan, result, err))
            return false;
    return true;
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
