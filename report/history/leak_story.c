#include "report/history/leak_story.h"

#include <math.h>
#include <string.h>

#include "report/text/wording.h"
#include "store/base/text.h"

char *leak_name(const summary_finding *f)
{
    PL_AUTO char *place =
        f->function ? wording_place(f->function, f->module) : wording_series(f->id);
    return pl_format("%s%s%s", place, f->role ? " in " : "", f->role ? f->role : "");
}

phrase leak_pace(const run_summary *summary, const summary_finding *f)
{
    const pl_run *run = &summary->run;
    bool in_cycles = run->cycles && !run->step_name && f->rate_per_cycle > 0;
    phrase rate = phrase_change(
        in_cycles ? f->rate_per_cycle : wording_per_period(run, f->rate_per_hour), f->unit);
    const char *counted = f->function && f->unit == PL_UNIT_COUNT ? f->heap : NULL;
    return phrase_of("%s%s%s/%s", rate.text, counted ? " " : "", counted ? counted : "",
                     in_cycles ? "cycle" : wording_period(run));
}

phrase phrase_run(const pl_run *run)
{
    phrase date = phrase_date(run);
    return phrase_of("run %lld%s%s%s%s", (long long)run->id, *date.text ? ", on " : "", date.text,
                     run->revision ? ", at revision " : "", phrase_revision(run).text);
}

static char *dates_of(const leak_life *life, int64_t run_id)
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

char *leak_story(const leak_life *life, int64_t run_id)
{
    PL_AUTO char *dates = dates_of(life, run_id);
    if (!dates || !life->earlier_name)
        return pl_strdup(dates);
    PL_AUTO char *name = wording_place(life->earlier_name, NULL);
    return pl_format("%s; it was in %s before", dates, name);
}

/* Of a word as pl_add_shell_word quotes it, with the space after it. */
static size_t word_length(const char *word)
{
    const char *at = word;
    for (bool quoted = false; *at && (quoted || *at != ' '); at++)
        if (*at == '\'')
            quoted = !quoted;
        else if (*at == '\\' && !quoted && at[1])
            at++;
    return (size_t)(at - word) + (*at == ' ');
}

/* How much of the line is taken by an option of the night that a search must not repeat. */
static size_t unwanted_at(const char *line)
{
    static const char *const options[] = { "--until",  "--duration", "--cycles",  "--db",
                                           "--report", "--format",   "--revision" };
    size_t length = word_length(line);
    for (size_t i = 0; i < PL_COUNT(options); i++) {
        const char *word = line + (*line == '\'');
        if (!pl_starts_with(word, options[i]))
            continue;
        if (word[strlen(options[i])] == '=')
            return length;
        if (word[strlen(options[i])] == ' ')
            return length + word_length(line + length);
    }
    return 0;
}

char *leak_bisect_command(const leak_life *life)
{
    static const char run_command[] = "plateau run ";
    const pl_run *good = life->clear ? &life->clear->run : NULL, *bad = &life->since->run;
    if (life->fixed || !good || !good->revision || !bad->revision ||
        !strcmp(good->revision, bad->revision) || !bad->command ||
        !pl_starts_with(bad->command, run_command))
        return NULL;
    const summary_finding *leak =
        leak_follow(life->since, (sighting){ life->latest, life->finding });
    const char *const words[] = { "plateau", "bisect",
                                  "--good",  good->revision,
                                  "--bad",   bad->revision,
                                  "--build", "YOUR BUILD COMMAND",
                                  "--leak",  summary_finding_name(leak ? leak : life->finding) };
    pl_buffer out = { 0 };
    for (size_t i = 0; i < PL_COUNT(words); i++) {
        pl_add_shell_word(&out, words[i]);
        pl_buffer_add_text(&out, " ");
    }
    if (bad->cycles)
        pl_buffer_printf(&out, "--cycles %lld ", (long long)bad->cycles);
    else
        pl_buffer_printf(&out, "--duration %.0fs ", ceil(bad->duration_s));
    const char *rest = bad->command + strlen(run_command);
    while (*rest && !pl_starts_with(rest, "-- ")) {
        size_t skipped = unwanted_at(rest), length = skipped ? skipped : word_length(rest);
        pl_buffer_add(&out, rest, skipped ? 0 : length);
        rest += length;
    }
    pl_buffer_add_text(&out, rest);
    return pl_buffer_take(&out);
}
