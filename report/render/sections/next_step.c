/* What to do about a run: every report ends with it. */
#include "report/history/leak_story.h"
#include "report/render/sections/sections.h"
#include "report/text/holding.h"
#include "report/text/wording.h"

static const char *for_a_broken_test(const pl_run *run)
{
    if (run->end == PL_END_ERROR)
        return "Mend the test and run it again; --dry-run shows each step.";
    if (run->end == PL_END_HUNG)
        return "See from its last output where the target stopped, and run again. If it was only "
               "slow, raise --timeout.";
    return "Find out from its last output why the target failed, and run again: a broken test "
           "clears nothing.";
}

static const char *for_an_import(const findings *found)
{
    if (found->verdict == PL_UNDECIDED)
        return "Record for longer, and judge that.";
    if (found->verdict == PL_BOUNDED)
        return "Nothing to fix. To follow it from night to night, judge each recording with the "
               "same --name and --db.";
    return "To name the code, soak the program with plateau run, or record heap dumps or UMDH logs "
           "and judge those.";
}

static const char *without_a_culprit(const findings *found)
{
    const pl_run *run = &found->recording->run;
    if (!found->valid)
        return for_a_broken_test(run);
    if (found->over_budget && found->verdict != PL_LEAK)
        return "Shrink what held most at that moment, or raise the budget.";
    if (run->kind == PL_KIND_JUDGE)
        return for_an_import(found);
    if (run->end == PL_END_RUNNING)
        return "Let it run: the verdict may still change.";
    if (found->verdict == PL_UNDECIDED)
        return "Run it again for longer.";
    if (found->verdict == PL_BOUNDED)
        return "Nothing to fix. A longer run would see a smaller leak.";
    return pl_profile_has_memory_stacks(&found->recording->profile)
               ? "No call stack explains it. Follow the clue under the verdict, and compare two "
                 "snapshots with plateau diff."
               : "Run it with plateau run --probe stacks to name the code.";
}

static void add_for_culprit(document *d, const suspect *s)
{
    PL_AUTO char *place = wording_suspect_place(s);
    PL_AUTO char *source =
        s->frames.count ? wording_source(&s->frames.items[s->headline_frame].source) : NULL;
    PL_AUTO char *holder = wording_holder(s);
    document_line(d, TONE_PLAIN,
                  "Open %s%s%s, and see what should release what it makes%s%s. After the fix, run "
                  "again under the same name: the report will say whether the leak is gone.",
                  place, source && *source ? " at " : "", source ? source : "",
                  holder ? ", which is " : "", holder ? holder : "");
}

void section_next_step(document *d, const run_report *r)
{
    const findings *found = &r->found;
    const leak_life *untested = leak_lives_untested(&r->leaks);
    document_heading(d, "Next step");
    if (found->valid && found->culprit)
        add_for_culprit(d, found->culprit);
    else if (untested && found->exit_status == PL_EXIT_BOUNDED)
        document_line(d, TONE_PLAIN,
                      "To see whether the open leak is gone, repeat run %lld, with its length, "
                      "levels and probe.",
                      (long long)untested->latest->run.id);
    else
        document_line(d, TONE_PLAIN, "%s", without_a_culprit(found));
    const leak_life *life = leak_lives_newest(&r->leaks);
    life = life ? life : leak_life_of(&r->leaks, summary_worst_leak(&r->summary));
    PL_AUTO char *command = life ? leak_bisect_command(life) : NULL;
    if (command) {
        document_line(
            d, TONE_PLAIN,
            "To find the commit that began it (a shorter soak will do if it shows the leak):");
        document_copyable(d, command);
    }
}
