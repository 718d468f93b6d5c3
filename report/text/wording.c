#include "report/text/wording.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "store/base/text.h"

#define LONG_NAME 64

phrase phrase_of(const char *format, ...)
{
    phrase out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

phrase phrase_count(double count, const char *noun)
{
    return phrase_of("%s %s%s", pl_count(count).text, noun,
                     count == 1 || pl_ends_with(noun, "s") ? "" : "s");
}

phrase phrase_amount(double amount, pl_unit unit)
{
    return isfinite(amount) ? phrase_of("%s", pl_amount(amount, unit).text) : (phrase){ "" };
}

phrase phrase_change(double amount, pl_unit unit)
{
    if (unit == PL_UNIT_BYTES && fabs(amount) < 0.05)
        amount = 0;
    return phrase_of("%s%s", amount >= 1e-3 ? "+" : "", phrase_amount(amount, unit).text);
}

phrase phrase_interval(double low, double high, pl_unit unit)
{
    pl_label from = pl_amount(low, unit), to = pl_amount(high, unit);
    bool telling = isfinite(low) && isfinite(high) && strcmp(from.text, to.text) != 0;
    return telling ? phrase_of("%s to %s", from.text, to.text) : (phrase){ "" };
}

phrase phrase_span(const pl_run *run, double span_s)
{
    return run->step_name ? phrase_count(ceil(span_s), run->step_name)
                          : phrase_of("%s", pl_duration(span_s).text);
}

phrase phrase_moment(const pl_run *run, double time_s)
{
    bool numbered = run->step_name && !pl_ends_with(run->step_name, "s");
    return numbered ? phrase_of("%s %s", run->step_name, pl_count(round(time_s) + 1).text)
                    : phrase_span(run, time_s);
}

phrase phrase_heap(const char *name)
{
    return phrase_of("%s%s", pl_starts_with(name, "heap") ? "" : "heap ", name);
}

phrase phrase_length(const pl_run *run)
{
    /* Steps count from zero. */
    return phrase_span(run, run->duration_s + (run->step_name ? 1 : 0));
}

phrase phrase_date(const pl_run *run)
{
    return phrase_of("%s", run->started_at ? pl_local_time(run->started_at).text : "");
}

/* A rate per hour, from a run of seconds, would only alarm. */
static bool is_brief(const pl_run *run)
{
    return !run->step_name && run->duration_s < TREND_BRIEF_S;
}

const char *wording_period(const pl_run *run)
{
    return run->step_name ? run->step_name : is_brief(run) ? "second" : "hour";
}

double wording_per_period(const pl_run *run, double rate_per_hour)
{
    return run->step_name || is_brief(run) ? rate_per_hour / PL_HOUR_S : rate_per_hour;
}

/* 20 KiB per cycle (2.3 MiB per hour) */
static phrase phrase_rate(const pl_run *run, const trend_result *trend, pl_unit unit)
{
    if (!isfinite(trend->rate_per_hour))
        return phrase_of("an unknown amount");
    phrase over_time =
        phrase_of("%s per %s", pl_amount(wording_per_period(run, trend->rate_per_hour), unit).text,
                  wording_period(run));
    if (!isfinite(trend->rate_per_cycle) || run->step_name)
        return over_time;
    return phrase_of("%s per cycle (%s)", pl_amount(trend->rate_per_cycle, unit).text,
                     over_time.text);
}

bool wording_counts_cycles(const findings *found)
{
    return !found->recording->run.step_name && found->levels.follows != GROWTH_FOLLOWS_TIME;
}

phrase phrase_suspect_figure(const findings *found, const suspect *s)
{
    const pl_run *run = &found->recording->run;
    if (s->verdict == PL_BOUNDED || !isfinite(s->trend.rate_per_hour))
        return phrase_of("at %s", pl_bytes(s->bytes).text);
    if (isfinite(s->trend.rate_per_cycle) && wording_counts_cycles(found))
        return phrase_of("%s per cycle", pl_bytes(s->trend.rate_per_cycle).text);
    return phrase_of("%s per %s", pl_bytes(wording_per_period(run, s->trend.rate_per_hour)).text,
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

/* Where memory is level, the largest leak that could still hide; where it grows, the doubt in its
 * rate. NAN if neither is known. */
static double smallest_visible_leak(const series_finding *finding)
{
    if (!finding || finding->trend.verdict == PL_UNDECIDED || !finding->series->decides ||
        finding->series->unit != PL_UNIT_BYTES)
        return NAN;
    const trend_result *trend = &finding->trend;
    return trend->verdict == PL_BOUNDED ? trend->hidden_per_hour
                                        : (trend->rate_high - trend->rate_low) / 2;
}

static void add_visible_leak(pl_buffer *out, const pl_run *run, const series_finding *finding,
                             double per_hour)
{
    trend_result leak = {
        .rate_per_hour = per_hour,
        .rate_per_cycle = run->cycles ? per_hour * run->duration_s / PL_HOUR_S / run->cycles : NAN,
    };
    const char *name = finding->series->name;
    bool tiny = wording_per_period(run, per_hour) < 1 || leak.rate_per_cycle < 0.01;
    phrase rate = phrase_rate(run, &leak, PL_UNIT_BYTES);
    if (finding->trend.verdict == PL_LEAK && tiny)
        pl_buffer_printf(out, "The growth of %s was measured almost exactly.", name);
    else if (finding->trend.verdict == PL_LEAK)
        pl_buffer_printf(out, "The growth of %s is known to within %s.", name, rate.text);
    else if (tiny)
        pl_buffer_printf(out, "Hardly any leak could hide in %s.", name);
    else
        pl_buffer_printf(out, "A leak of up to %s could hide in %s.", rate.text, name);
}

char *wording_sensitivity(const findings *found)
{
    const series_finding *heap = findings_series(found, "heap/malloc");
    const series_finding *resident = findings_series(found, "process/private");
    const series_finding *candidates[] = { heap, resident, heap || resident ? NULL : found->lead };
    pl_buffer out = { 0 };
    for (size_t i = 0; found->valid && i < PL_COUNT(candidates); i++) {
        double per_hour = smallest_visible_leak(candidates[i]);
        if (!candidates[i] || !isfinite(per_hour))
            continue;
        pl_buffer_add_text(&out, out.size ? " " : "");
        add_visible_leak(&out, &found->recording->run, candidates[i], per_hour);
        double least = found->recording->criteria.min_growth_bytes;
        if (candidates[i]->trend.verdict == PL_BOUNDED && !candidates[i]->series->exact &&
            least > 0)
            pl_buffer_printf(&out, " There, growth of under %s in all is never called a leak.",
                             pl_bytes(least).text);
    }
    return out.bytes;
}

const char *wording_outcome(const pl_run *run, pl_verdict verdict, pl_exit_status status)
{
    if (status == PL_EXIT_ERROR)
        return "error";
    if (status == PL_EXIT_TARGET_FAILED)
        return run->end == PL_END_CRASHED         ? "crashed"
               : run->end == PL_END_HUNG          ? "hung"
               : run->end == PL_END_OUT_OF_MEMORY ? "out of memory"
                                                  : "exited early";
    return status == PL_EXIT_LEAK && verdict != PL_LEAK ? "over budget" : pl_verdict_name(verdict);
}

const char *wording_series_verdict(const series_finding *finding)
{
    bool leaks = finding->trend.verdict == PL_LEAK;
    if (finding->over_budget)
        return leaks ? "leak, over budget" : "over budget";
    if (finding->slack)
        return "allocator slack";
    if (leaks && finding->tolerated)
        return "leak, tolerated";
    return leaks && !finding->fails_run ? "grows" : pl_verdict_name(finding->trend.verdict);
}

const char *wording_suspect_verdict(const suspect *s)
{
    if (s->verdict == PL_BOUNDED)
        return "levelled off";
    if (s->suppressed)
        return "suppressed";
    return s->tolerated ? "leak, tolerated" : pl_verdict_name(s->verdict);
}

const char *wording_heap_of(const pl_series *series)
{
    bool is_heap = pl_starts_with(series->name, "heap/") || pl_starts_with(series->name, "import/");
    return is_heap ? strchr(series->name, '/') + 1 : NULL;
}

static const pl_shown_frame *headline_frame(const suspect *s)
{
    return s->headline_frame < s->frames.count ? &s->frames.items[s->headline_frame] : NULL;
}

char *wording_function(const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    return frame ? pl_frame_name(frame) : pl_strdup(s->id);
}

const char *wording_module(const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    return frame ? frame->module : NULL;
}

/* Keeps the outline of a long C++ signature: what is inside brackets becomes "...". */
static char *abridged(const char *function)
{
    pl_buffer out = { 0 };
    int depth = 0;
    for (const char *at = function; *at && depth >= 0; at++) {
        bool opens = strchr("<(", *at), closes = strchr(">)", *at);
        depth -= closes;
        if (!depth)
            pl_buffer_add(&out, at, 1);
        if (opens && !depth++ && at[1] != ')')
            pl_buffer_add_text(&out, "...");
    }
    bool keep = depth || !out.bytes || strlen(function) <= LONG_NAME;
    const char *name = keep ? function : out.bytes;
    size_t fit = pl_text_fit(name, 2 * LONG_NAME);
    char *shown = pl_format("%.*s%s", (int)fit, name, name[fit] ? "..." : "");
    pl_buffer_clear(&out);
    return shown;
}

char *wording_place(const char *function, const char *module)
{
    char *name = abridged(function);
    if (!module || (pl_starts_with(function, module) && function[strlen(module)] == '+'))
        return name;
    char *place = pl_format("%s (%s)", name, module);
    free(name);
    return place;
}

char *wording_suspect_place(const suspect *s)
{
    const pl_shown_frame *frame = headline_frame(s);
    char *function = wording_function(s);
    /* Without symbols, users of UMDH know a trace by its id. */
    bool by_id = frame && !frame->source.function && pl_starts_with(s->id, "BackTrace");
    char *place = wording_place(function, by_id ? s->id : wording_module(s));
    free(function);
    return place;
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

bool suspect_is_blamed(const suspect *s)
{
    return s->verdict == PL_LEAK && !s->tolerated && !s->suppressed;
}
