/* Tables and logs: a series for each column of memory and each process. */
#include "probes/import/table/table.h"

#define COARSE_TIMES 12
#define COARSE_ROWS_EACH 10
/* Without a clock, up to so many processes that take turns are noticed. */
#define MOST_UNTIMED_SUBJECTS 64
#define RESIDENT_BEND 0.25 /* one process's RSS does not turn by this share at most readings */
#define LEAST_BEND 0.05    /* of the level; among five or more, less may be noise that repeats */
/* How much more neighbours must differ than the rows that start each turn. */
#define MIXED_RATIO 8
#define LEAST_TURNS 5
#define LEAST_TREND_ROWS 8

/* What each row says, beside its readings. */
typedef struct {
    double *times_s, *cycles;
    clock_kind clock;
    bool row_per_cycle;
} row_facts;

static int by_number(const void *a, const void *b)
{
    return PL_ORDER(((const pl_cycle *)a)->number, ((const pl_cycle *)b)->number);
}

/* Lists the cycles with their levels. raw_series_finish times them. */
static bool read_cycles(const table *t, row_facts *facts)
{
    const column *c = t->cycle;
    if (!table_read_numbers(t, c, facts->cycles))
        return false;
    pl_recording *recording = t->imp->recording;
    PL_AUTO_OF(pl_index) seen = { 0 }, levels = { 0 };
    bool first_table = !recording->cycles.count;
    for (size_t i = 0; i < t->rows.count; i++) {
        double value = facts->cycles[i];
        if (isnan(value))
            continue;
        if (value < PL_NO_CYCLE || value >= INT32_MAX)
            return cell_expected(t, c, i, "a cycle's number", "");
        pl_cycle cycle = { .number = (int32_t)value, .level = PL_NONE };
        size_t before = seen.entries.count;
        if (pl_index_add(&seen, &cycle.number, sizeof cycle.number) < before || !first_table ||
            cycle.number == PL_NO_CYCLE)
            continue;
        const char *level = t->level ? cell_at(t->level, i) : "";
        if (*level &&
            (cycle.level = pl_index_add(&levels, level, strlen(level))) == recording->levels.count)
            pl_strings_add(&recording->levels, level);
        PL_PUSH(recording->cycles, cycle);
    }
    PL_SORT(recording->cycles, by_number);
    facts->row_per_cycle = seen.entries.count * t->subjects.count >= t->rows.count;
    return true;
}

static bool read_times(table *t, row_facts *facts)
{
    double interval_s = t->options->interval_s, *times_s = facts->times_s;
    if (t->time && !table_read_times(t, times_s, &facts->clock))
        return false;
    /* With dates and no times of day, say, many rows of a process share each of a few times. */
    size_t times = 0;
    for (size_t i = 0; t->time && i < t->rows.count; i++)
        times += t->rows.items[i].previous == PL_NONE ||
                 times_s[t->rows.items[i].previous] != times_s[i];
    if (t->time &&
        (times >= COARSE_TIMES * t->subjects.count || t->rows.count <= COARSE_ROWS_EACH * times)) {
        if (interval_s)
            importer_note(t->imp, "--interval was not used, since the rows have times; "
                                  "--time-column none overrides that.");
        return true;
    }
    if (t->time && !interval_s)
        return TABLE_FAIL(t, t->rows.items[0].line,
                          "the times in column '%s' hardly change; give --interval, or pick "
                          "another column with --time-column",
                          t->time->name);
    t->time = NULL;
    facts->clock = TIME_ELAPSED;
    for (size_t i = 0; i < t->rows.count; i++) {
        uint32_t previous = t->rows.items[i].previous;
        /* A tool lists all the processes of one moment together, and may miss one. */
        bool in_rounds = t->tool ? t->tool != &general_log : t->separator == SEPARATOR_BLANKS;
        double now_s = i && in_rounds ? times_s[i - 1] : 0;
        double next_s = previous == PL_NONE ? 0 : times_s[previous] + interval_s;
        times_s[i] = interval_s ? fmax(now_s, next_s) : facts->cycles[i];
        if (isnan(times_s[i]))
            return cell_expected(t, t->cycle, i, "a cycle's number", "");
    }
    if (!interval_s)
        pl_replace(&t->imp->recording->run.step_name, "cycle");
    return true;
}

/* Whether the readings jump about within the rows of one moment. */
static bool takes_turns(const pl_readings *readings)
{
    double within = 0, between = 0, turns = 0, others = 0;
    const pl_reading *start = NULL, *previous = NULL;
    PL_EACH (r, *readings) {
        if (!(r->value > 0))
            continue;
        double span_s = fabs(PL_LAST(*readings).time_s - readings->items->time_s);
        if (previous && fabs(r->time_s - previous->time_s) < span_s / (double)readings->count / 2) {
            within += fabs(r->value - previous->value);
            others++;
        } else {
            between += start ? fabs(r->value - start->value) : 0;
            turns++;
            start = r;
        }
        previous = r;
    }
    return turns >= LEAST_TURNS && 2 * others >= turns &&
           within / others > MIXED_RATIO * between / turns;
}

/* Whether every nth reading is alike, and those between are no ramp or plateau of a sawtooth. */
static bool takes_turns_of(const pl_readings *readings, size_t n, double surely_bend)
{
    const pl_reading *r = readings->items;
    double drift = 0;
    size_t count = readings->count, bends = 0, spikes = 0;
    for (size_t i = n; i < count; i++)
        drift += fabs(r[i].value - r[i - n].value) / (double)(count - n);
    for (size_t i = 1; i + 1 < count; i++) {
        double in = r[i].value - r[i - 1].value, out = r[i + 1].value - r[i].value;
        double least = fmax(fmin(MIXED_RATIO * drift, surely_bend * r[i].value),
                            n > 4 ? LEAST_BEND * r[i].value : 0);
        bends += fabs(out - in) > fmax(least, fmax(fabs(in), fabs(out)) / 2);
        spikes += i >= n && fabs(in) > fmax(least, 2 * fmax(fabs(in + out),
                                                            fabs(r[i].value - r[i - n].value)));
    }
    return count >= LEAST_TURNS * n && (2 * bends + 4 >= count || 2 * n * spikes >= count);
}

/* Refuses rows that jump between several processes which no column tells apart. */
static bool check_unmixed(const table *t, const raw_series *series)
{
    bool mixed = t->time && takes_turns(&series->readings);
    double surely_bend = name_interpret(series->name).from_ps ? RESIDENT_BEND : INFINITY;
    for (size_t n = 2; !t->time && n <= MOST_UNTIMED_SUBJECTS; n++)
        mixed |= takes_turns_of(&series->readings, n, surely_bend);
    return !mixed || t->options->subject_column || t->cycle ||
           (t->layout == LAYOUT_TOOL ? t->keys.count : t->tool && t->tool->is_of_one_process) ||
           TABLE_FAIL(t, t->rows.items->line,
                      "the rows alternate between several processes. %s; if there is only "
                      "one, give --subject-column none",
                      t->layout == LAYOUT_LOG
                          ? "Log their names, or give a --pattern with (?<subject>...)"
                          : "Name the column that tells them apart with --subject-column");
}

static raw_series empty_series(const table *t, const column *c, const subject *s, clock_kind clock)
{
    const name_meaning *meaning = t->labels_decide ? &s->meaning : &c->meaning;
    const char *name = t->layout == LAYOUT_LOG ? s->label : c->name;
    /* What the user picks, and a file's only column, is memory of the first rank. */
    bool ranked = name_is_memory(meaning->kind) && !s->picked && (!c->picked || t->labels_decide);
    return (raw_series){ .name = *s->name ? pl_format("%s (%s)", name, s->name) : pl_strdup(name),
                         .file = pl_input_name(t->in),
                         .kind = ranked ? meaning->kind : NAME_MEMORY,
                         .unit = s->unit,
                         .exact = s->unit == PL_UNIT_COUNT,
                         .is_free = meaning->is_free,
                         .clock = clock };
}

static bool restarts_between(const table *t, const column *c, size_t earlier, size_t later)
{
    return t->rows.items[earlier].run != t->rows.items[later].run ||
           (c->pid && strcmp(cell_at(c->pid, earlier), cell_at(c->pid, later)) != 0);
}

static bool add_series(const table *t, const column *c, const row_facts *facts,
                       const double *amounts, raw_series_list *raw)
{
    size_t first = raw->count, missing = 0;
    PL_EACH (s, t->subjects)
        PL_PUSH(*raw, empty_series(t, c, s, facts->clock));
    PL_AUTO size_t *after_latest = pl_alloc(t->subjects.count, sizeof *after_latest);
    for (size_t i = 0; i < t->rows.count; i++) {
        uint32_t place = t->rows.items[i].subject;
        const subject *s = subject_at(t, i);
        raw_series *to = &raw->items[first + place];
        missing += isnan(amounts[i]);
        if (isnan(amounts[i]) || !s->wanted || (s->coarse_from && i >= s->coarse_from))
            continue;
        if (amounts[i] > 0 && (!c->pid || *cell_at(c->pid, i))) {
            if (after_latest[place] && restarts_between(t, c, after_latest[place] - 1, i))
                readings_add(&to->readings, facts->times_s[i], READING_RESTART);
            after_latest[place] = i + 1;
        }
        readings_add(&to->readings, facts->times_s[i], amounts[i]);
        if (t->cycle && facts->cycles[i] >= 0) {
            PL_LAST(to->readings).cycle = (int32_t)facts->cycles[i];
            PL_LAST(to->readings).ends_cycle = facts->row_per_cycle;
        }
    }
    if (missing && t->memory.count <= 4 && t->layout != LAYOUT_JSON)
        importer_note(t->imp, "'%s' has no value in %s of the rows.", c->name,
                      pl_count((double)missing).text);
    bool ok = true;
    for (size_t i = first; ok && i < raw->count; i++)
        ok = raw->items[i].is_free || check_unmixed(t, &raw->items[i]);
    return ok;
}

/* Free memory and the caches are one amount, since each feeds the other. */
static bool add_memory(table *t, row_facts *facts, raw_series_list *raw)
{
    size_t rows = t->rows.count;
    PL_AUTO double *amounts = pl_alloc(rows, sizeof *amounts),
                   *unused = pl_alloc(rows, sizeof *unused);
    PL_AUTO pl_buffer unused_name = { 0 };
    bool ok = true, changes = false;
    PL_EACH (c, t->memory) {
        ok = ok && table_read_memory(t, *c, amounts);
        if ((*c)->meaning.is_free && !(*c)->picked) {
            pl_buffer_printf(&unused_name, "%s%s", unused_name.size ? " + " : "", (*c)->name);
            for (size_t i = 0; i < rows; i++) {
                unused[i] += amounts[i];
                changes |= amounts[i] != *amounts;
            }
        } else {
            ok = ok && add_series(t, *c, facts, amounts, raw);
        }
    }
    column sum = { unused_name.bytes, .meaning = { NAME_MACHINE, .is_free = true } };
    if (ok && unused_name.size && !changes && rows > 1)
        ok = TABLE_FAIL(t, t->rows.items[0].line,
                        "the free memory never changes, so it was not measured: the vmstat "
                        "of procps 4.0.2 repeats its first figures. Record free -s or sar -r");
    return ok && (!unused_name.size || add_series(t, &sum, facts, unused, raw));
}

static bool grows(const table *t, const column *c, const subject *s, const double *times_s)
{
    PL_AUTO pl_readings all = { 0 };
    number n;
    for (uint32_t i = s->last_row; i != PL_NONE; i = t->rows.items[i].previous)
        if (number_parse(cell_at(c, i), &n) && n.value > 0 && !n.unit.percent) {
            n.value *= n.ambiguous_mark && n.ambiguous_mark != t->decimal_mark ? 1000 : 1;
            readings_add(&all, times_s[i], n.value * size_unit_bytes(n.unit, 1024));
        }
    PL_SORT(all, reading_order);
    return all.count >= LEAST_TREND_ROWS && readings_late_rise(&all) > 0;
}

/* No pass is given beside a growing size that may be memory in use. */
static void check_unjudged(const table *t, const double *times_s)
{
    PL_AUTO pl_buffer growing = { 0 };
    PL_EACH (s, t->subjects) {
        PL_EACH (c, t->doubtful)
            if (s->wanted && grows(t, *c, s, times_s))
                list_add(&growing, 0, (*c)->name);
        if (!s->wanted && !t->options->columns.count &&
            name_is_in_doubt(&s->meaning, s->has_unit) && grows(t, *t->memory.items, s, times_s))
            list_add(&growing, 0, s->label);
    }
    if (growing.size && !TABLE_REFUSE(t, IMPORT_UNJUDGED_GROWTH, growing.bytes))
        *t->imp->no_pass = *t->err;
}

static void note_what_was_read(const table *t)
{
    PL_AUTO pl_buffer note = { 0 }, memory = { 0 }, left = { 0 };
    PL_EACH (c, t->memory)
        list_add(&memory, 0, (*c)->name);
    if (t->time == &t->line_time)
        pl_buffer_add_text(&note, "Time: the lines' own.");
    else if (t->time)
        pl_buffer_printf(&note, "Time: '%s'.", t->time->name);
    else if (t->options->interval_s)
        pl_buffer_printf(&note, "Time: a row every %s.", pl_duration(t->options->interval_s).text);
    else
        pl_buffer_add_text(&note, "There is no clock, so rates are per cycle.");
    if (t->layout != LAYOUT_LOG)
        pl_buffer_printf(&note, " Memory: %s.", memory.bytes);
    if (t->unit && !t->options->unit_bytes)
        pl_buffer_printf(&note, " Bare sizes are in %s.", t->unit);
    importer_note(t->imp, "Read %s rows from %s%s%s. %s", pl_count((double)t->rows.count).text,
                  pl_input_name(t->in), t->tool ? ", as " : "", t->tool ? t->tool->name : "",
                  note.bytes);
    size_t last_line = PL_LAST(t->rows).line;
    if (t->time == &t->line_time && pl_input_line_number(t->in) > last_line + last_line / 10 &&
        strcmp(t->reader.time.text, cell_at(t->time, t->rows.count - 1)) != 0)
        importer_note(t->imp, "The process may have gone: the file goes on to %s without readings.",
                      t->reader.time.text);
    PL_EACH (c, t->columns)
        if (!c->kept && c->numbers && t->layout != LAYOUT_LOG)
            list_add(&left, 0, c->name + name_counter_start(c->name));
    PL_EACH (s, t->subjects)
        if (!s->wanted)
            list_add(&left, 0, s->label);
    if (left.size && !t->options->columns.count)
        importer_note(t->imp, "Not judged, unless --column asks: %s.", left.bytes);
}

static bool make_series(table *t, raw_series_list *raw)
{
    size_t first = raw->count;
    PL_AUTO double *columns = pl_alloc(t->rows.count, 2 * sizeof *columns);
    row_facts facts = { .times_s = columns, .cycles = columns + t->rows.count };
    bool ok = (!t->cycle || read_cycles(t, &facts)) && read_times(t, &facts);
    note_what_was_read(t);
    ok = ok && add_memory(t, &facts, raw);
    if (ok)
        check_unjudged(t, facts.times_s);
    raw_series_rank(raw, first, t->imp);
    return ok;
}

static bool check_clock(const table *t)
{
    if (t->time || t->options->interval_s || (t->cycle && t->cycle->varies))
        return true;
    bool one_column = t->layout == LAYOUT_TEXT && t->names.count == 1;
    if (t->tool || t->layout == LAYOUT_LOG || one_column)
        return TABLE_FAIL(t, t->sample.items->line, "the readings have no times; give --interval%s",
                          one_column ? " and --unit, as in --interval 1s --unit KiB"
                          : t->tool  ? ", the time between one and the next"
                                     : ", or add (?<time>...) to --pattern");
    return TABLE_REFUSE(t, "no column has times; give --interval, or pick one with --time-column");
}

static void clear(table *t)
{
    PL_EACH (r, t->reader.rows)
        row_clear(r);
    PL_PUSH(t->columns, t->line_time);
    PL_EACH (c, t->columns) {
        row_clear(&c->cells);
        free(c->example);
    }
    PL_EACH (s, t->subjects) {
        free(s->name);
        free(s->label);
    }
    void *blocks[] = { t->reader.rows.items, t->reader.text.bytes, t->reader.groups.items,
                       t->reader.earlier[0], t->reader.earlier[1], t->sample.items,
                       t->columns.items,     t->keys.items,        t->memory.items,
                       t->wanted_rows.items, t->rows.items,        t->subjects.items,
                       t->doubtful.items };
    for (size_t i = 0; i < PL_COUNT(blocks); i++)
        free(blocks[i]);
    row_clear(&t->header);
    pl_strings_clear(&t->names);
}

bool table_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    table t = { imp, imp->options, in, .err = err };
    bool ok = table_find_layout(&t) && table_take_sample(&t) && table_find_roles(&t) &&
              table_choose_memory(&t) && check_clock(&t) && table_collect_cells(&t) &&
              table_find_subjects(&t) && make_series(&t, raw);
    clear(&t);
    return ok;
}
