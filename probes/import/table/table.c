/* CSV and its relatives: a raw_series for each column of memory and each process. */
#include "probes/import/recording/formats.h"
#include "probes/import/table/subjects.h"

#define COARSE_TIMES 12
#define COARSE_ROWS_EACH 10

/* What each row says, beside its readings. */
typedef struct {
    double *times_s, *cycles;
    table_subjects subjects;
    clock_kind clock;
    bool row_per_cycle;
} row_facts;

static int by_number(const void *a, const void *b)
{
    return PL_ORDER(((const pl_cycle *)a)->number, ((const pl_cycle *)b)->number);
}

/* Lists the cycles with their levels. raw_series_finish times them. */
static bool read_cycles(const table *t, row_facts *facts, pl_error *err)
{
    const column *c = t->columns.cycle;
    if (!cells_to_numbers(t, c, facts->cycles, err))
        return false;
    pl_recording *recording = t->imp->recording;
    pl_index seen = { 0 }, levels = { 0 };
    bool first_table = !recording->cycles.count, ok = true;
    const char *level = t->columns.level ? t->columns.level->cells.bytes : NULL;
    for (size_t i = 0; ok && i < t->lines.count; i++, level = level ? next_cell(level) : NULL) {
        double value = facts->cycles[i];
        if (isnan(value))
            continue;
        ok = value >= PL_NO_CYCLE && value < INT32_MAX;
        pl_cycle cycle = { .number = ok ? (int32_t)value : 0, .level = PL_NONE };
        size_t before = seen.entries.count;
        if (!ok)
            cell_expected(t, c, i, "a cycle's number", err);
        else if (pl_index_add(&seen, &cycle.number, sizeof cycle.number) < before || !first_table ||
                 cycle.number == PL_NO_CYCLE)
            continue;
        if (level && *level &&
            (cycle.level = pl_index_add(&levels, level, strlen(level))) == recording->levels.count)
            pl_strings_add(&recording->levels, level);
        PL_PUSH(recording->cycles, cycle);
    }
    PL_SORT(recording->cycles, by_number);
    facts->row_per_cycle = seen.entries.count * facts->subjects.list.count >= t->lines.count;
    pl_index_clear(&seen);
    pl_index_clear(&levels);
    return ok;
}

/* Dates without times of day, say: many rows of a process share each of a few times. */
static bool is_too_coarse(const table *t, const row_facts *facts)
{
    size_t subjects = facts->subjects.list.count, times = 0;
    const double **latest_s = pl_alloc(subjects, sizeof *latest_s);
    for (size_t i = 0; i < t->lines.count; i++) {
        const double **before_s = &latest_s[facts->subjects.of_row[i]];
        times += !*before_s || **before_s != facts->times_s[i];
        *before_s = &facts->times_s[i];
    }
    free(latest_s);
    return times < COARSE_TIMES * subjects && t->lines.count > COARSE_ROWS_EACH * times;
}

/* Forgets a column of times that --interval must stand in for. */
static bool read_time_column(table *t, row_facts *facts, pl_error *err)
{
    if (!cells_to_times(t, facts->times_s, &facts->clock, err))
        return false;
    bool has_interval = t->imp->options->interval_s;
    if (!is_too_coarse(t, facts)) {
        if (has_interval)
            importer_note(t->imp, "--interval was not used, since the rows have times.");
        return true;
    }
    if (!has_interval)
        return pl_input_fail_at(t->in, t->lines.items[0], err,
                                "the times in column '%s' hardly change; give --interval, or pick "
                                "another column with --time-column",
                                t->columns.time->name);
    t->columns.time = NULL;
    facts->clock = TIME_ELAPSED;
    return true;
}

static bool read_times(table *t, row_facts *facts, pl_error *err)
{
    if (t->columns.time && !read_time_column(t, facts, err))
        return false;
    if (t->columns.time)
        return true;
    double interval_s = t->imp->options->interval_s;
    size_t *rows_so_far = pl_alloc(facts->subjects.list.count, sizeof *rows_so_far);
    bool ok = true;
    for (size_t i = 0; ok && i < t->lines.count; i++) {
        facts->times_s[i] = interval_s
                                ? interval_s * (double)rows_so_far[facts->subjects.of_row[i]]++
                                : facts->cycles[i];
        if (isnan(facts->times_s[i]))
            ok = cell_expected(t, t->columns.cycle, i, "a cycle's number", err);
    }
    free(rows_so_far);
    if (!interval_s)
        pl_replace(&t->imp->recording->run.step_name, "cycle");
    return ok;
}

static void add_raw_series(const table *t, const column *c, const row_facts *facts,
                           const double *amounts, pl_unit unit, raw_series_list *raw)
{
    size_t first = raw->count, missing = 0;
    const subject *subjects = facts->subjects.list.items;
    PL_EACH (s, facts->subjects.list)
        PL_PUSH(*raw, (raw_series){ .name = *s->name ? pl_format("%s (%s)", c->name, s->name)
                                                     : pl_strdup(c->name),
                                    .file = pl_input_name(t->in),
                                    .unit = unit,
                                    .decides = c->decides && s->decides,
                                    .exact = unit == PL_UNIT_COUNT,
                                    .clock = facts->clock });
    const char *pid = c->pid ? c->pid->cells.bytes : NULL, *latest_pid = NULL;
    for (size_t i = 0; i < t->lines.count; i++, pid = pid ? next_cell(pid) : NULL) {
        raw_series *to = &raw->items[first + facts->subjects.of_row[i]];
        if (isnan(amounts[i]) || !subjects[facts->subjects.of_row[i]].wanted) {
            missing += isnan(amounts[i]);
            continue;
        }
        if (pid && *pid && amounts[i] > 0) {
            if (latest_pid && strcmp(pid, latest_pid) != 0)
                raw_series_add(to, facts->times_s[i], READING_RESTART);
            latest_pid = pid;
        }
        raw_series_add(to, facts->times_s[i], amounts[i]);
        if (t->columns.cycle && facts->cycles[i] >= 0) {
            PL_LAST(to->readings).cycle = (int32_t)facts->cycles[i];
            PL_LAST(to->readings).ends_cycle = facts->row_per_cycle;
        }
    }
    if (missing && t->columns.memory.count <= 4)
        importer_note(t->imp, "'%s' has no value in %s of the rows.", c->name,
                      pl_count((double)missing).text);
}

static void note_what_was_read(const table *t, const row_facts *facts)
{
    pl_buffer note = { 0 };
    const table_columns *columns = &t->columns;
    pl_buffer_printf(&note, "Read %s rows from %s. ", pl_count((double)t->lines.count).text,
                     pl_input_name(t->in));
    if (columns->time)
        pl_buffer_printf(&note, "Time: '%s'.", columns->time->name);
    else if (t->imp->options->interval_s)
        pl_buffer_printf(&note, "Time: a row every %s.",
                         pl_duration(t->imp->options->interval_s).text);
    else
        pl_buffer_add_text(&note, "There is no clock, so rates are per cycle.");
    for (size_t i = 0; i < columns->memory.count && i < 4; i++)
        pl_buffer_printf(&note, "%s '%s'%s", i ? "," : " Memory:", columns->memory.items[i]->name,
                         columns->memory.items[i]->decides ? "" : " (does not decide)");
    if (columns->memory.count > 4)
        pl_buffer_printf(&note, " and %zu more", columns->memory.count - 4);
    if (facts->subjects.list.count > 1)
        pl_buffer_printf(&note, ", for each of %zu processes or series",
                         facts->subjects.list.count);
    importer_note(t->imp, "%s.", note.bytes);
    pl_buffer_clear(&note);
}

static void note_what_was_left(const table *t)
{
    pl_buffer names = { 0 };
    size_t left = 0;
    PL_EACH (c, t->columns.all)
        if (!c->kept && c->numbers && ++left <= 8)
            pl_buffer_printf(&names, "%s'%s'", left > 1 ? ", " : "",
                             c->name + name_counter_start(c->name));
    if (left > 8)
        pl_buffer_printf(&names, " and %zu more", left - 8);
    if (left && !t->imp->options->columns.count)
        importer_note(t->imp, "Left alone, unless --column asks: %s.", names.bytes);
    pl_buffer_clear(&names);
}

static bool make_raw_series(table *t, raw_series_list *raw, pl_error *err)
{
    size_t rows = t->lines.count;
    row_facts facts = { .times_s = pl_alloc(rows, sizeof(double)),
                        .cycles = pl_alloc(rows, sizeof(double)) };
    double *amounts = pl_alloc(rows, sizeof *amounts);
    bool ok = subjects_find(t, &facts.subjects, err) &&
              (!t->columns.cycle || read_cycles(t, &facts, err)) && read_times(t, &facts, err);
    note_what_was_read(t, &facts);
    note_what_was_left(t);
    PL_EACH (c, t->columns.memory) {
        pl_unit unit;
        ok = ok && cells_to_memory(t, *c, &facts.subjects, amounts, &unit, err);
        if (ok)
            add_raw_series(t, *c, &facts, amounts, unit, raw);
    }
    free(amounts);
    free(facts.times_s);
    free(facts.cycles);
    subjects_clear(&facts.subjects);
    return ok;
}

bool table_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    table t = { .imp = imp, .in = in };
    bool ok = layout_find(in, imp->options, &t.layout, err) &&
              columns_choose(&t.layout, in, imp->options, &t.columns, err) &&
              cells_collect(&t, err) && make_raw_series(&t, raw, err);
    columns_clear(&t.columns);
    layout_clear(&t.layout);
    free(t.lines.items);
    return ok;
}
