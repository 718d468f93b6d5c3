#include "report/text/wording.h"

#include <math.h>
#include <string.h>

#include "store/base/text.h"

bool wording_counts_cycles(const findings *found)
{
    return !found->recording->run.step_name && found->levels.follows != GROWTH_FOLLOWS_TIME;
}

const char *wording_suspect_noun(const suspect *s)
{
    if (s->unit == PL_UNIT_COUNT)
        return strcmp(s->heap, "fds") ? "handle" : "file descriptor";
    return s->heap && !strcmp(s->heap, "stacks") && s->bytes > 0 ? "thread" : NULL;
}

phrase phrase_suspect_amount(const suspect *s, double amount)
{
    const char *noun = wording_suspect_noun(s);
    if (!noun)
        return phrase_amount(amount, PL_UNIT_BYTES);
    pl_label count = pl_count(s->bytes ? amount * (double)s->blocks / (double)s->bytes : amount);
    return phrase_of("%s %s%s", count.text, noun, strcmp(count.text, "1") ? "s" : "");
}

phrase phrase_suspect_figure(const findings *found, const suspect *s)
{
    const pl_run *run = &found->recording->run;
    if (s->trend.verdict == PL_BOUNDED || !isfinite(s->trend.rate_per_hour))
        return phrase_of("at %s", phrase_suspect_amount(s, (double)s->bytes).text);
    if (isfinite(s->trend.rate_per_cycle) && wording_counts_cycles(found))
        return phrase_of("%s per cycle", phrase_suspect_amount(s, s->trend.rate_per_cycle).text);
    return phrase_of("%s per %s",
                     phrase_suspect_amount(s, wording_per_period(run, s->trend.rate_per_hour)).text,
                     wording_period(run));
}

static const char *how_it_ended(const pl_run *run)
{
    static const char *const endings[] = {
        [PL_END_RUNNING] = "still running after",
        [PL_END_COMPLETED] = "completed",
        [PL_END_TARGET_EXITED] = "the target exited after",
        [PL_END_STOPPED] = "stopped after",
        [PL_END_INTERRUPTED] = "plateau was interrupted after",
        [PL_END_CRASHED] = "the target crashed after",
        [PL_END_HUNG] = "the target hung after",
        [PL_END_OUT_OF_MEMORY] = "the target was killed for memory after",
        [PL_END_BUDGET] = "ended by a budget after",
        [PL_END_ERROR] = "the test broke after",
    };

    if (run->end == PL_END_TARGET_EXITED && run->target_failed)
        return "the target exited early, after";
    return endings[run->end];
}

static void add_end_detail(pl_buffer *out, const pl_run *run)
{
    static const char subject[] = "the target ";
    bool repeated = pl_starts_with(run->end_detail, subject) && strstr(out->bytes, subject);
    pl_buffer_printf(out, " (%s%s)", repeated ? "it " : "",
                     run->end_detail + (repeated ? strlen(subject) : 0));
}

char *wording_validity(const pl_run *run, bool valid)
{
    pl_buffer out = { 0 };
    const char *standing = !valid                              ? "Not a valid test"
                           : run->awaits_cycle && !run->cycles ? "Not under way"
                           : run->end == PL_END_RUNNING        ? "Valid so far"
                                                               : "Valid test";
    if (run->kind == PL_KIND_JUDGE)
        pl_buffer_add_text(&out, "A recording of ");
    else
        pl_buffer_printf(&out, "%s: %s ", standing, how_it_ended(run));
    if (run->cycles && !run->step_name) {
        if (run->planned_cycles > run->cycles)
            pl_buffer_printf(&out, "%s of ", pl_count(run->cycles).text);
        pl_buffer_printf(&out, "%s in ",
                         phrase_count(fmax(run->cycles, run->planned_cycles), "cycle").text);
    }
    pl_buffer_add_text(&out, phrase_length(run).text);
    /* The headline tells of a budget. */
    if (run->end_detail && *run->end_detail && run->end != PL_END_BUDGET)
        add_end_detail(&out, run);
    return pl_buffer_take(&out);
}

phrase phrase_unseen(const findings *found)
{
    const run_sensitivity *s = &found->sensitivity;
    if (!(s->unseen_bytes > 0))
        return (phrase){ "" };
    return phrase_of(s->lacks_stacks ? "without call stacks, the %s that it holds was not seen into"
                                     : "%s is in large blocks that were not seen into",
                     pl_bytes(s->unseen_bytes).text);
}

char *wording_sensitivity(const findings *found)
{
    const pl_run *run = &found->recording->run;
    const run_sensitivity *s = &found->sensitivity;
    if (!isfinite(s->rate_per_hour))
        return NULL;
    pl_buffer out = { 0 };
    bool in_cycles = isfinite(s->rate_per_cycle) && !run->step_name;
    pl_buffer_printf(
        &out, "A steady leak faster than %s per %s would have shown",
        pl_bytes(in_cycles ? s->rate_per_cycle : wording_per_period(run, s->rate_per_hour)).text,
        in_cycles ? "cycle" : wording_period(run));
    if (s->unseen_bytes > 0)
        pl_buffer_printf(
            &out,
            ", unless it stays within the %s that it already held and that was not seen into. %s",
            pl_bytes(s->unseen_bytes).text,
            s->lacks_stacks ? "The probe's call stacks would narrow that."
                            : "A pool can report its contents through plateau.h.");
    else
        pl_buffer_add_text(&out, ".");
    return pl_buffer_take(&out);
}

const char *wording_outcome(const pl_run *run, pl_verdict verdict, pl_exit_status status)
{
    if (status == PL_EXIT_ERROR)
        return "error";
    if (status == PL_EXIT_TARGET_FAILED)
        return run->end == PL_END_CRASHED         ? "crashed"
               : run->end == PL_END_HUNG          ? "hung"
               : run->end == PL_END_OUT_OF_MEMORY ? "out of memory"
               : run->end == PL_END_TARGET_EXITED ? "exited early"
                                                  : "process failed";
    return status == PL_EXIT_LEAK && verdict != PL_LEAK ? "over budget" : pl_verdict_name(verdict);
}

const char *wording_series_verdict(const series_finding *finding)
{
    bool leaks = finding->trend.verdict == PL_LEAK;
    if (finding->over_budget)
        return leaks ? "leak, over budget" : "over budget";
    if (leaks && finding->tolerated)
        return "leak, tolerated";
    return leaks && !finding->fails_run ? "grows" : pl_verdict_name(finding->trend.verdict);
}

const char *wording_suspect_verdict(const suspect *s)
{
    if (s->trend.verdict == PL_BOUNDED)
        return "levelled off";
    if (s->suppressed)
        return "suppressed";
    if (s->contained)
        return "leak, contained";
    if (s->trend.rule == RULE_HELD)
        return s->tolerated ? "held, tolerated" : "undecided";
    return s->tolerated ? "leak, tolerated" : pl_verdict_name(s->trend.verdict);
}

static const pl_shown_frame *headline_frame(const suspect *s)
{
    return s->headline_frame < s->frames.count ? &s->frames.items[s->headline_frame] : NULL;
}

char *wording_function(const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    return frame ? pl_frame_name(frame) : pl_strdup(s->type ? s->type : s->id);
}

const char *wording_module(const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    return frame ? frame->module : NULL;
}

char *wording_suspect_place(const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    PL_AUTO char *function = wording_function(s);
    /* Without symbols, users of UMDH know a trace by its id. */
    bool by_id = frame && !frame->source.function && pl_starts_with(s->id, "BackTrace");
    bool in_script = frame && !frame->module && frame->source.file;
    PL_AUTO char *line = in_script ? wording_source(&frame->source) : NULL;
    return wording_place(function, by_id ? s->id : in_script ? line : wording_module(s));
}

static bool is_in_libc(const pl_shown_frame *frame)
{
    return frame->module &&
           (pl_starts_with(frame->module, "libc.so") || pl_starts_with(frame->module, "libc-2."));
}

size_t wording_frames_within_main(const pl_shown_frames *frames)
{
    size_t count = frames->count;
    /* The main thread begins in the program's _start, which calls into libc at once. */
    if (count > 2 && !is_in_libc(&frames->items[count - 1]) &&
        is_in_libc(&frames->items[count - 2]) && is_in_libc(&frames->items[count - 3]))
        count--;
    while (count && is_in_libc(&frames->items[count - 1]))
        count--;
    return count ? count : frames->count;
}

char *wording_source(const pl_frame *frame)
{
    const char *file = frame->file ? pl_file_name(frame->file) : "";
    return *file && frame->line ? pl_format("%s:%u", file, frame->line) : pl_strdup(file);
}

const char *wording_symbol_hint(const pl_profile *profile, const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    if (frame && frame->module && !frame->source.line)
        PL_EACH (module, profile->modules)
            if (module->hint && !strcmp(pl_file_name(module->path), frame->module))
                return module->hint;
    return NULL;
}
