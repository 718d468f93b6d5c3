#include "report/history/leak_story.h"

#include <string.h>

#include "report/text/wording.h"
#include "store/base/text.h"

char *leak_name(const summary_finding *f)
{
    PL_AUTO char *place = f->function ? wording_place(f->function, f->module) : pl_strdup(f->id);
    char *name = pl_format("%s%s%s", place, f->role ? " in " : "", f->role ? f->role : "");
    return name;
}

phrase leak_pace(const run_summary *summary, const summary_finding *f)
{
    const pl_run *run = &summary->run;
    if (run->cycles && !run->step_name && f->rate_per_cycle > 0)
        return phrase_of("%s/cycle", phrase_change(f->rate_per_cycle, f->unit).text);
    return phrase_of("%s/%s",
                     phrase_change(wording_per_period(run, f->rate_per_hour), f->unit).text,
                     wording_period(run));
}

phrase phrase_run(const pl_run *run)
{
    phrase date = phrase_date(run);
    return phrase_of("run %lld%s%s%s%s", (long long)run->id, *date.text ? ", on " : "", date.text,
                     run->revision ? ", at revision " : "", phrase_revision(run).text);
}

char *leak_story(const leak_life *life, int64_t run_id)
{
    phrase first = phrase_run(&life->first->run), since = phrase_run(&life->since->run);
    bool is_fresh = life->since->run.id == run_id;
    if (life->fixed)
        return pl_format("Fixed in %s; first seen in %s", phrase_run(&life->fixed->run).text,
                         first.text);
    if (life->previous && is_fresh)
        return pl_format("Back again: last seen in %s; gone in run %lld",
                         phrase_run(&life->previous->run).text, (long long)life->clear->run.id);
    if (life->previous)
        return pl_format("Back again since %s; first seen in %s", since.text, first.text);
    if (is_fresh)
        return life->clear ? pl_format("New: not seen in %s, the last being %s",
                                       phrase_count(life->runs_without, "earlier run").text,
                                       phrase_run(&life->clear->run).text)
                           : NULL;
    if (life->runs_with > 1)
        return pl_format("First seen in %s; still open after %s", first.text,
                         phrase_count(life->runs_with, "run").text);
    return pl_format("First seen in %s", first.text);
}

char *leak_bisect_command(const leak_life *life)
{
    static const char run_command[] = "plateau run ";
    const pl_run *good = life->clear ? &life->clear->run : NULL, *bad = &life->since->run;
    if (life->fixed || !good || !good->revision || !bad->revision ||
        !strcmp(good->revision, bad->revision) || !bad->command ||
        !pl_starts_with(bad->command, run_command))
        return NULL;
    const char *const words[] = { "plateau", "bisect",
                                  "--good",  good->revision,
                                  "--bad",   bad->revision,
                                  "--build", "YOUR BUILD COMMAND",
                                  "--leak",  summary_finding_name(life->finding) };
    pl_buffer out = { 0 };
    for (size_t i = 0; i < PL_COUNT(words); i++) {
        pl_add_shell_word(&out, words[i]);
        pl_buffer_add_text(&out, " ");
    }
    if (!bad->planned_cycles && !strstr(bad->command, " --duration"))
        pl_buffer_printf(&out, "--duration %.0fs ", bad->duration_s + 0.5);
    pl_buffer_add_text(&out, bad->command + strlen(run_command));
    return pl_buffer_take(&out);
}
