/* Tables and logs: a series for each column of memory and each process. */
#include "probes/import/recording/formats.h"
#include "probes/import/table/choice.h"
#include "probes/import/table/subjects.h"

#define COARSE_TIMES 12
#define COARSE_ROWS_EACH 10
#define MAX_LISTED 8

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
            importer_note(t->imp, "--interval was not used, since the rows have times; "
                                  "--time-column none overrides that.");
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

static raw_series empty_series(const table *t, const column *c, const row_facts *facts,
                               const subject *s)
{
    const name_meaning *meaning = subject_meaning(&facts->subjects, s, c);
    const char *name = t->layout.kind == LAYOUT_LOG ? s->label : c->name;
    /* What the user picks, and a file's only column, is memory of the first rank. */
    bool ranked = name_is_memory(meaning->kind) && !s->picked &&
                  (!c->picked || facts->subjects.labels_decide);
    return (raw_series){ .name = *s->name ? pl_format("%s (%s)", name, s->name) : pl_strdup(name),
                         .file = pl_input_name(t->in),
                         .kind = ranked ? meaning->kind : NAME_MEMORY,
                         .unit = s->unit,
                         .exact = s->unit == PL_UNIT_COUNT,
                         .is_free = meaning->is_free,
                         .clock = facts->clock };
}

static void add_series(const table *t, const column *c, const row_facts *facts,
                       const double *amounts, raw_series_list *raw)
{
    size_t first = raw->count, missing = 0;
    PL_EACH (s, facts->subjects.list)
        PL_PUSH(*raw, empty_series(t, c, facts, s));
    const char *run = c->run ? c->run->cells.bytes : NULL;
    const char **latest_runs = pl_alloc(facts->subjects.list.count, sizeof *latest_runs);
    for (size_t i = 0; i < t->lines.count; i++, run = run ? next_cell(run) : NULL) {
        uint32_t place = facts->subjects.of_row[i];
        raw_series *to = &raw->items[first + place];
        if (isnan(amounts[i]) || !facts->subjects.list.items[place].wanted) {
            missing += isnan(amounts[i]);
            continue;
        }
        if (run && *run && amounts[i] > 0) {
            if (latest_runs[place] && strcmp(run, latest_runs[place]) != 0)
                raw_series_add(to, facts->times_s[i], READING_RESTART);
            latest_runs[place] = run;
        }
        raw_series_add(to, facts->times_s[i], amounts[i]);
        if (t->columns.cycle && facts->cycles[i] >= 0) {
            PL_LAST(to->readings).cycle = (int32_t)facts->cycles[i];
            PL_LAST(to->readings).ends_cycle = facts->row_per_cycle;
        }
    }
    free(latest_runs);
    if (missing && t->columns.memory.count <= 4 && t->layout.kind != LAYOUT_JSON)
        importer_note(t->imp, "'%s' has no value in %s of the rows.", c->name,
                      pl_count((double)missing).text);
}

/* Memory that is free and memory that only caches hold are one amount, since each feeds the other.
 */
static bool add_memory(const table *t, row_facts *facts, raw_series_list *raw, pl_error *err)
{
    size_t rows = t->lines.count;
    double *amounts = pl_alloc(rows, sizeof *amounts), *unused = pl_alloc(rows, sizeof *unused);
    pl_buffer unused_name = { 0 };
    bool ok = true;
    PL_EACH (c, t->columns.memory) {
        ok = ok && cells_to_memory(t, *c, &facts->subjects, amounts, err);
        if ((*c)->meaning.is_free && !(*c)->picked) {
            pl_buffer_printf(&unused_name, "%s%s", unused_name.size ? " + " : "", (*c)->name);
            for (size_t i = 0; i < rows; i++)
                unused[i] += amounts[i];
        } else if ((ok = ok && subjects_check_unmixed(t, &facts->subjects, facts->times_s, amounts,
                                                      err))) {
            add_series(t, *c, facts, amounts, raw);
        }
    }
    column sum = { unused_name.bytes, .meaning = { NAME_MACHINE, .is_free = true } };
    size_t same = 0;
    while (same < rows && unused[same] == *unused)
        same++;
    if (ok && unused_name.size && same == rows && rows > 1)
        ok =
            pl_input_fail_at(t->in, t->lines.items[0], err,
                             "the free memory never changes, so it was not measured: the vmstat "
                             "of procps 4.0.2 repeats its first figures. Record free -s or sar -r");
    if (ok && unused_name.size)
        add_series(t, &sum, facts, unused, raw);
    pl_buffer_clear(&unused_name);
    free(amounts);
    free(unused);
    return ok;
}

static void note_what_was_read(const table *t)
{
    pl_buffer note = { 0 };
    const table_columns *columns = &t->columns;
    pl_buffer_printf(&note, "Read %s rows from %s%s%s. ", pl_count((double)t->lines.count).text,
                     pl_input_name(t->in), t->layout.tool ? ", as " : "",
                     t->layout.tool ? t->layout.tool->name : "");
    if (columns->time == &columns->line_time)
        pl_buffer_add_text(&note, "Time: the lines' own.");
    else if (columns->time)
        pl_buffer_printf(&note, "Time: '%s'.", columns->time->name);
    else if (t->imp->options->interval_s)
        pl_buffer_printf(&note, "Time: a row every %s.",
                         pl_duration(t->imp->options->interval_s).text);
    else
        pl_buffer_add_text(&note, "There is no clock, so rates are per cycle.");
    for (size_t i = 0; i < columns->memory.count && i < 4 && t->layout.kind != LAYOUT_LOG; i++)
        pl_buffer_printf(&note, "%s '%s'", i ? "," : " Memory:", columns->memory.items[i]->name);
    if (columns->memory.count > 4)
        pl_buffer_printf(&note, " and %zu more", columns->memory.count - 4);
    if (t->layout.unit && !t->imp->options->unit_bytes)
        pl_buffer_printf(&note, "%s in %s", t->layout.kind == LAYOUT_LOG ? " Sizes are" : ",",
                         t->layout.unit);
    importer_note(t->imp, "%s%s", note.bytes, note.bytes[note.size - 1] == '.' ? "" : ".");
    pl_buffer_clear(&note);
}

static void note_what_was_left(const table *t, const table_subjects *subjects)
{
    pl_strings left = { 0 };
    PL_EACH (c, t->columns.all)
        if (!c->kept && c->numbers && t->layout.kind != LAYOUT_LOG)
            pl_strings_add(&left, c->name + name_counter_start(c->name));
    PL_EACH (s, subjects->list)
        if (!s->wanted && left.count <= MAX_LISTED && !pl_strings_has(&left, s->label))
            pl_strings_add(&left, s->label);
    pl_buffer names = { 0 };
    for (size_t i = 0; i < left.count && i < MAX_LISTED; i++)
        pl_buffer_printf(&names, "%s'%s'", i ? ", " : "", left.items[i]);
    if (left.count && !t->imp->options->columns.count)
        importer_note(t->imp, "Not judged, unless --column asks: %s%s.", names.bytes,
                      left.count > MAX_LISTED ? " and more" : "");
    pl_buffer_clear(&names);
    pl_strings_clear(&left);
}

static bool make_series(table *t, raw_series_list *raw, pl_error *err)
{
    size_t rows = t->lines.count;
    row_facts facts = { .times_s = pl_alloc(rows, sizeof(double)),
                        .cycles = pl_alloc(rows, sizeof(double)) };
    bool ok = subjects_find(t, &facts.subjects, err) &&
              (!t->columns.cycle || read_cycles(t, &facts, err)) && read_times(t, &facts, err);
    note_what_was_read(t);
    note_what_was_left(t, &facts.subjects);
    ok = ok && add_memory(t, &facts, raw, err);
    free(facts.times_s);
    free(facts.cycles);
    subjects_clear(&facts.subjects);
    return ok;
}

static bool open_reader(table *t, pl_error *err)
{
    layout_kind kind = t->layout.kind;
    t->reader = kind == LAYOUT_TEXT   ? text_reader_open()
                : kind == LAYOUT_TOOL ? tool_reader_open(t->layout.tool)
                : kind == LAYOUT_JSON ? json_reader_open()
                                      : log_reader_open(t->imp->options, &t->layout, err);
    if (!t->reader)
        return false;
    t->reader->in = t->in;
    t->reader->layout = &t->layout;
    return true;
}

static void close_reader(row_reader *reader)
{
    if (!reader)
        return;
    if (reader->clear)
        reader->clear(reader);
    PL_EACH (r, reader->rows)
        row_clear(r);
    free(reader->rows.items);
    pl_buffer_clear(&reader->pending);
    free(reader);
}

bool table_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    table t = { .imp = imp, .in = in };
    const import_options *options = imp->options;
    bool ok = layout_find(in, options, &t.layout, err) && open_reader(&t, err) &&
              cells_sample(&t, err) &&
              columns_find_roles(&t.layout, in, options, &t.columns, err) &&
              choose_memory(&t.layout, in, options, &t.columns, err) &&
              columns_finish(&t.layout, in, options, &t.columns, err) && cells_collect(&t, err) &&
              make_series(&t, raw, err);
    close_reader(t.reader);
    columns_clear(&t.columns);
    layout_clear(&t.layout);
    free(t.lines.items);
    return ok;
}
