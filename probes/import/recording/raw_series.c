#include "probes/import/recording/raw_series.h"

#include <time.h>

#include "probes/import/parse/regex.h"

/* After a zero, a level this close to the one before is the same process: a failed reading. */
#define SAME_LEVEL 0.1
/* A series with fewer readings, or a smaller share of the longest, cannot hold back the verdict. */
#define BRIEF_READINGS 20
#define BRIEF_SHARE 0.1
#define START_SHARE 0.02
#define START_UP_READINGS 8 /* any program may grow for so many */
#define LEAST_RISE 0.002    /* of the level, in a quarter of the readings */
#define RISE_IN_ERRORS 5
#define ROUGHER_AFTER_SORTING 1.25
#define DEEP_FALL 0.15
#define DEEP_FALL_IN_STEPS 10
/* A file that starts within this many steps of another's end continues it. */
#define CONTINUES_WITHIN_STEPS 10

int reading_order(const void *a, const void *b)
{
    const pl_reading *x = a, *y = b;
    if (x->time_s != y->time_s)
        return PL_ORDER(x->time_s, y->time_s);
    return isnan(y->value) - isnan(x->value);
}

double readings_late_rise(const pl_readings *readings)
{
    size_t quarter = (readings->count + 1) / 4;
    double means[3] = { 0 }, variance = 0, n = (double)quarter; /* the last quarter first */
    for (size_t i = 0; i < 3 * quarter; i++)
        means[i / quarter] += readings->items[readings->count - 1 - i].value / n;
    for (size_t i = 0; i < quarter; i++)
        variance += pow(readings->items[readings->count - 1 - i].value - *means, 2) / n;
    double rise = means[0] - means[2];
    bool goes_on = means[0] - means[1] > fmax(LEAST_RISE * means[1], rise / 4);
    return goes_on && rise > RISE_IN_ERRORS * sqrt(variance / n) ? rise : 0;
}

static void reverse_if_newest_first(raw_series *t, importer *imp)
{
    pl_reading *r = t->readings.items;
    size_t count = t->readings.count;
    ptrdiff_t forward = 0;
    for (size_t i = 1; i < count; i++)
        forward += PL_ORDER(r[i].time_s, r[i - 1].time_s);
    if (forward >= 0)
        return;
    for (size_t i = 0; i < count / 2; i++)
        PL_SWAP(r[i], r[count - 1 - i]);
    importer_note(imp, "%s has the newest rows first.", t->file);
}

/* Clocks change in the small hours, and go forward on a Sunday of spring in either hemisphere. */
static bool clocks_may_change(const raw_series *t, double from_s, bool forward)
{
    struct tm day = *gmtime(&(time_t){ (time_t)fmax(from_s, 0) });
    bool local = t->clock == TIME_LOCAL;
    bool sunday = day.tm_wday == 0 || (!local && day.tm_wday == 6);
    bool spring = day.tm_mon == 2 || (day.tm_mon == 8 && day.tm_mday > 22) ||
                  (day.tm_mon == 9 && day.tm_mday < 8);
    return (local ? day.tm_hour < 4 : t->clock == TIME_FIXED_OFFSET) &&
           (!forward || (sunday && spring));
}

/* At a change of clocks an ordinary step skips an hour of the day, or begins one again. */
static void undo_clock_changes(raw_series *t, importer *imp)
{
    pl_reading *r = t->readings.items;
    double shift_s = 0, step_s = INFINITY;
    for (size_t i = 1; i < t->readings.count; i++) {
        double from_s = r[i - 1].time_s - shift_s, across_s = r[i].time_s - from_s;
        double jump_s = across_s < 0 ? -PL_HOUR_S : PL_HOUR_S, rest_s = across_s - jump_s;
        double hours = floor((r[i].time_s - jump_s) / PL_HOUR_S) - floor(from_s / PL_HOUR_S);
        if (hours == 1 && step_s <= PL_HOUR_S / 2 && rest_s <= 1.5 * step_s + 1 &&
            clocks_may_change(t, from_s, jump_s > 0)) {
            shift_s -= jump_s;
            importer_note(imp, "The clock in %s goes %s of summer time.", t->file,
                          jump_s > 0 ? "forward an hour: taken as the start"
                                     : "back an hour: taken as the end");
        } else if (across_s) {
            step_s = across_s > 0 ? across_s : INFINITY;
        }
        r[i].time_s += shift_s;
    }
}

/* Elapsed time that starts again marks another run, appended to the same file. */
static void separate_runs(raw_series *t)
{
    PL_AUTO pl_readings runs = { 0 };
    double offset_s = 0;
    PL_EACH (r, t->readings) {
        if (r > t->readings.items && r->time_s < r[-1].time_s) {
            offset_s = PL_LAST(runs).time_s - r->time_s;
            PL_PUSH(runs, (pl_reading){ .time_s = r->time_s + offset_s, .value = READING_RESTART });
        }
        PL_PUSH(runs, *r);
        PL_LAST(runs).time_s += offset_s;
    }
    PL_SWAP(t->readings, runs);
}

/* The sum of the changes between neighbours, and whether their steps in time are about equal. */
static double total_change(const pl_readings *readings, bool *has_even_steps)
{
    double total = 0, least_s = INFINITY, most_s = 0;
    for (const pl_reading *r = readings->items + 1; r <= &PL_LAST(*readings); r++) {
        total += fmax(0, fabs(r->value - r[-1].value));
        least_s = fmin(least_s, r->time_s - r[-1].time_s);
        most_s = fmax(most_s, r->time_s - r[-1].time_s);
    }
    *has_even_steps = most_s < 2 * least_s;
    return total;
}

static bool put_in_order(raw_series *t, importer *imp, pl_error *err)
{
    reverse_if_newest_first(t, imp);
    undo_clock_changes(t, imp);
    const pl_reading *r = t->readings.items;
    size_t steps_back = 0, restarts = 0, latest = 0;
    for (size_t i = 1; i < t->readings.count; i++)
        if (r[i].time_s < r[i - 1].time_s) {
            steps_back++;
            restarts += isnan(r[i].value) || (r[i].time_s <= r[1].time_s && i - latest > 2);
            latest = i;
        }
    if (!steps_back)
        return true;
    if (t->clock == TIME_ELAPSED && restarts == steps_back) {
        separate_runs(t);
        return true;
    }
    /* Sorting shuffled rows makes their curve smoother. Sorting by a duration, or by a clock that
     * two runs share, scrambles it. */
    bool even;
    double change = total_change(&t->readings, &even);
    PL_SORT(t->readings, reading_order);
    importer_note(imp, "The rows of %s are out of order, and were sorted by time.", t->file);
    return (total_change(&t->readings, &even) <= ROUGHER_AFTER_SORTING * change &&
            (t->clock != TIME_ELAPSED || even)) ||
           pl_fail(err,
                   "%s: the times of '%s' go both forwards and backwards. Pick the clock with "
                   "--time-column, or give --time-column none and --interval; if the file holds "
                   "several recordings, judge them apart",
                   t->file, t->name);
}

static bool continues(const raw_series *earlier, const raw_series *later)
{
    double end_s = PL_LAST(earlier->readings).time_s;
    double gap_s = later->readings.items[0].time_s - end_s;
    double step_s = (end_s - earlier->readings.items[0].time_s) / (double)earlier->readings.count;
    return earlier->clock == later->clock && earlier->file != later->file && gap_s >= 0 &&
           gap_s <= CONTINUES_WITHIN_STEPS * step_s;
}

static int by_name_and_start(const void *a, const void *b)
{
    const raw_series *x = *(raw_series *const *)a, *y = *(raw_series *const *)b;
    int order = strcmp(x->name, y->name);
    return order ? order : PL_ORDER(x->readings.items[0].time_s, y->readings.items[0].time_s);
}

/* Joins the parts of a rotated log. Other series of one name are told apart by their file. */
static void join_or_rename(raw_series **same, size_t count)
{
    size_t kept = 0;
    for (size_t i = 1; i < count; i++) {
        if (!continues(same[kept], same[i])) {
            same[++kept] = same[i];
            continue;
        }
        PL_EACH (reading, same[i]->readings)
            PL_PUSH(same[kept]->readings, *reading);
        PL_CLEAR(same[i]->readings);
    }
    for (size_t i = 0; same[0]->file != same[kept]->file && i <= kept; i++) {
        PL_AUTO char *name = same[i]->name;
        same[i]->name = pl_format("%s (%s)", name, same[i]->file);
    }
}

static void make_names_unique(raw_series_list *raw)
{
    PL_AUTO PL_LIST(raw_series *) sorted = { 0 };
    PL_EACH (t, *raw)
        if (t->readings.count)
            PL_PUSH(sorted, t);
    PL_SORT(sorted, by_name_and_start);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        while (end < sorted.count && !strcmp(sorted.items[first]->name, sorted.items[end]->name))
            end++;
        join_or_rename(sorted.items + first, end - first);
    }
}

/* Moves the readings into a series for each process that they are of. */
static void split_at_restarts(raw_series *t, raw_series_list *lives, importer *imp)
{
    size_t first = lives->count;
    bool gone = false, restarted = true;
    PL_EACH (r, t->readings) {
        if (isnan(r->value)) {
            restarted = true;
        } else if (r->value <= READING_ABSENT && !t->exact) {
            gone = true;
            importer_note(imp,
                          "Readings of zero were left out: they mean that the process had gone.");
        } else {
            if (restarted || (gone && fabs(r->value / PL_LAST(PL_LAST(*lives).readings).value - 1) >
                                          SAME_LEVEL)) {
                PL_PUSH(*lives, *t);
                PL_LAST(*lives).readings = (pl_readings){ 0 };
            }
            PL_PUSH(PL_LAST(*lives).readings, *r);
            gone = restarted = false;
        }
    }
    size_t count = lives->count - first;
    for (size_t i = 0; i < count; i++)
        lives->items[first + i].name =
            count > 1 ? pl_format("%s, life %zu", t->name, i + 1) : pl_strdup(t->name);
    if (count > 1)
        importer_note(imp, "%s restarted: its %zu processes are judged apart.", t->name, count);
    PL_CLEAR(t->readings);
}

/* Nothing in the numbers tells a restart from a cache that is emptied, so the user must know. */
static void note_deep_falls(const char *name, const pl_readings *readings, importer *imp)
{
    const pl_reading *r = readings->items;
    double mean_change = total_change(readings, &(bool){ 0 }) / (double)readings->count;
    size_t falls = 0;
    for (size_t i = 1; i + BRIEF_READINGS < readings->count; i++) {
        double fall = r[i - 1].value - fmax(r[i].value, r[i + 3].value);
        falls += fall > fmax(DEEP_FALL * r[i - 1].value, DEEP_FALL_IN_STEPS * mean_change);
    }
    if (falls > 1)
        importer_note(
            imp,
            "%s fell sharply %zu times, which was taken for memory being freed. If those were "
            "restarts, judge one process, or record the process's id or start time too.",
            name, falls);
}

typedef struct {
    size_t lives;     /* the brief ones that are yet to be looked at */
    double growing_s; /* in brief lives that grew to their end, less the pauses between them */
    double end_s;     /* of the latest such life */
} program_history;

/* A program's lives have one name, up to a PID, an id, a pod's suffix or docker's random words. */
static uint32_t program_of(const raw_series *t, pl_index *programs)
{
    const regex_span *id =
        regex_search("[a-f]*\\d|-\\w{5}\\)|(?<=\\()[a-z]+_[a-z]+ [[:xdigit:]]{12}|\\z", t->name);
    return pl_index_add(programs, t->name, id ? id->start - t->name : 0);
}

/* For a life that grew to its end: whether a leak may be what cut it short. A service is then
 * started again at once, or is gone for good, whereas a job comes back after a pause. */
static bool may_have_died_of_leak(const raw_series *t, program_history *p, double duration_s)
{
    double count = (double)t->readings.count, start_s = t->readings.items->time_s;
    double end_s = start_s + (PL_LAST(t->readings).time_s - start_s) * count / (count - 1);
    p->growing_s = fmax(0, p->growing_s - fmax(0, start_s - p->end_s)) +
                   fmax(0, end_s - fmax(start_s, p->end_s));
    p->end_s = fmax(p->end_s, end_s);
    bool since_start = end_s - p->growing_s <= START_SHARE * duration_s;
    return p->growing_s >= BRIEF_SHARE * duration_s ||
           (!p->lives && since_start && count >= START_UP_READINGS);
}

static void add_series(raw_series_list *lives, importer *imp)
{
    size_t most = 0, excluded = 0, gone = 0;
    double duration_s = imp->recording->run.duration_s;
    PL_AUTO_OF(pl_index) programs = { 0 };
    PL_AUTO program_history *histories = pl_alloc(lives->count, sizeof *histories);
    PL_EACH (t, *lives) {
        most = t->decides ? PL_MAX(most, t->readings.count) : most;
        histories[program_of(t, &programs)].lives += t->readings.count < BRIEF_READINGS;
    }
    PL_EACH (t, *lives) {
        size_t count = t->readings.count;
        program_history *program = &histories[program_of(t, &programs)];
        program->lives -= count < BRIEF_READINGS;
        pl_readings alive = t->readings; /* the last may catch it on its way out */
        alive.count -= count > 3 && alive.items[count - 1].value < alive.items[count - 2].value;
        bool grew = readings_late_rise(&alive) > (t->unit == PL_UNIT_BYTES ? PL_MIB / 2 : 0);
        bool brief = t->decides && count < BRIEF_READINGS && count < BRIEF_SHARE * (double)most &&
                     !(grew && may_have_died_of_leak(t, program, duration_s));
        excluded += brief;
        double end_s = PL_LAST(t->readings).time_s;
        if (t->decides && (grew || !brief) && end_s < (1 - BRIEF_SHARE) * duration_s && gone++ < 3)
            importer_note(imp, "%s is gone after %s%s.", t->name, pl_duration(end_s).text,
                          grew ? ", and grew until then" : "");
        if (t->decides && !t->exact)
            note_deep_falls(t->name, &t->readings, imp);
        pl_series *series = importer_add_series(imp, t->name, &t->readings, t->exact);
        series->unit = t->unit;
        series->decides = t->decides && !brief;
    }
    if (excluded)
        importer_note(imp, "Too brief to judge, and so not deciding: %zu of the series.", excluded);
}

/* Dated series keep their places relative to each other, and so do the others. */
static void start_at_zero(raw_series_list *raw, pl_run *run)
{
    double origins_s[2] = { INFINITY, INFINITY };
    PL_EACH (t, *raw) {
        double *origin_s = &origins_s[t->clock == TIME_ELAPSED];
        if (!t->readings.count || t->readings.items[0].time_s >= *origin_s)
            continue;
        *origin_s = t->readings.items[0].time_s;
        if (t->clock != TIME_ELAPSED)
            run->started_at =
                t->clock == TIME_LOCAL ? timestamp_local_to_unix(*origin_s) : *origin_s;
    }
    PL_EACH (t, *raw)
        PL_EACH (reading, t->readings) {
            reading->time_s -= origins_s[t->clock == TIME_ELAPSED];
            run->duration_s = fmax(run->duration_s, reading->time_s);
        }
}

/* Until now a cycle's start and end are unknown: the readings of the first series give them. */
static void time_cycles(pl_recording *recording)
{
    pl_cycles timed = { 0 };
    const pl_cycle *cycle = recording->cycles.items, *end = cycle + recording->cycles.count;
    PL_EACH (reading, recording->series.items[0].readings) {
        while (cycle < end && cycle->number < reading->cycle)
            cycle++;
        if (cycle == end || cycle->number != reading->cycle)
            continue;
        if (!timed.count || PL_LAST(timed).number != cycle->number) {
            double start_s = timed.count ? PL_LAST(timed).end_s : reading->time_s;
            PL_PUSH(timed, (pl_cycle){ cycle->number, cycle->level, start_s, start_s });
        }
        PL_LAST(timed).end_s = reading->time_s;
    }
    free(recording->cycles.items);
    recording->cycles = timed;
    recording->run.cycles = (int64_t)timed.count;
}

/* The machine's size is not known, so its use is counted from the least that it had. */
static void turn_into_use(raw_series *t)
{
    double most = 0;
    PL_EACH (r, t->readings)
        most = fmax(most, r->value);
    PL_EACH (r, t->readings)
        r->value = most - r->value + 1; /* zero would mean that there was no reading */
    PL_AUTO char *name = t->name;
    t->name = pl_format("used (the fall in %s)", name);
}

void raw_series_rank(raw_series_list *raw, size_t first, importer *imp)
{
    name_kind best = NAME_UNKNOWN;
    for (size_t i = first; i < raw->count; i++) {
        raw_series *t = &raw->items[i];
        if (t->is_free)
            turn_into_use(t);
        bool any = false;
        PL_EACH (r, t->readings)
            any |= r->value > READING_ABSENT || t->exact;
        if (any)
            best = PL_MAX(best, t->kind);
        else
            PL_CLEAR(t->readings);
    }
    for (size_t i = first; i < raw->count; i++) {
        raw_series *t = &raw->items[i];
        t->decides = t->kind == best || t->kind == NAME_GPU;
        if (!t->decides && t->readings.count && t->kind == NAME_MACHINE)
            importer_note(imp, "'%s' is the whole machine's, and does not decide.", t->name);
    }
}

bool raw_series_finish(raw_series_list *raw, importer *imp, pl_error *err)
{
    PL_EACH (t, *raw)
        if (!put_in_order(t, imp, err))
            return false;
    make_names_unique(raw);
    start_at_zero(raw, &imp->recording->run);
    PL_AUTO_OF(raw_series_list) lives = { 0 };
    PL_EACH (t, *raw)
        split_at_restarts(t, &lives, imp);
    const char *file = raw->count ? raw->items[0].file : "the input";
    if (lives.count > IMPORT_MAX_SERIES)
        return pl_fail(err, "%s: more than %d series, the limit; pick some with --column", file,
                       IMPORT_MAX_SERIES);
    if (!lives.count)
        return pl_fail(err, "%s: expected readings of memory, but found none above zero", file);
    add_series(&lives, imp);
    if (imp->recording->cycles.count)
        time_cycles(imp->recording);
    return true;
}

void raw_series_list_clear(raw_series_list *raw)
{
    PL_EACH (t, *raw) {
        free(t->name);
        free(t->readings.items);
    }
    PL_CLEAR(*raw);
}
