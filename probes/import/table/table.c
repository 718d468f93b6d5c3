/* CSV and its relatives: collects the wanted cells, and makes a track for each memory column and
 * each process. */
#include "probes/import/formats.h"
#include "probes/import/scan.h"
#include "probes/import/table/cells.h"
#include "store/model/text.h"

#define MAX_KEPT_CELLS 50000000

static bool repeats_header(const table *t, const row *r)
{
    const pl_buffer *header = &t->layout.header.text;
    return r->text.size == header->size && !memcmp(r->text.bytes, header->bytes, header->size);
}

/* Rules, remarks and rows without a time or a reading. */
static bool holds_nothing(const table *t, const row *r)
{
    const char *first = row_cell(r, 0);
    if ((*first == '#' && !number_is_missing(first)) || pl_starts_with(first, "//"))
        return true;
    if (t->columns.time && is_digit(*row_cell(r, t->columns.time->position)))
        return false;
    PL_EACH (c, t->columns.memory) {
        const char *cell = row_cell(r, (*c)->position);
        if (cell[strspn(cell, "-=: ")])
            return false;
    }
    return t->columns.time && !is_letter(*first) && *first != '`';
}

/* "Total", "Average:" or "The command completed successfully.", which may close a table. */
static bool is_prose(const table *t, const row *r)
{
    const column *lead = t->columns.time ? t->columns.time : t->columns.memory.items[0];
    const char *cell = row_cell(r, lead->position);
    if (!*cell || !t->columns.time)
        cell = row_cell(r, 0);
    return !is_digit(*cell) && !number_is_missing(cell) && !strpbrk(cell, "0123456789") &&
           (t->columns.time || !lead->position || lead->position >= row_width(r));
}

static bool check_width(const table *t, const row *r, size_t needed, pl_error *err)
{
    size_t width = row_width(r), expected = t->columns.all.count;
    while (width > expected && !*row_cell(r, width - 1))
        width--;
    /* Between blanks, a command line at the end may have any number of words. */
    bool open_ended = t->layout.separator == SEPARATOR_BLANKS && PL_LAST(t->columns.all).texts;
    if (width >= needed && (width <= expected || open_ended))
        return true;
    return source_fail_at(t->in, r->line, err, "expected %zu cells between %s, but found %zu",
                          expected, separator_name(t->layout.separator), width);
}

static bool collect_cells(table *t, row_reader *reader, const column_refs *kept, pl_error *err)
{
    size_t prose_line = 0;
    for (const row *r; row_reader_next(reader, &r, err);) {
        if (!r)
            return t->lines.count ||
                   source_fail_at(t->in, t->layout.data_line, err, "expected rows of readings");
        if (r->line < t->layout.data_line || repeats_header(t, r) || holds_nothing(t, r))
            continue;
        if (is_prose(t, r) ||
            (row_width(r) < t->columns.all.count && is_letter(*row_cell(r, 0)) &&
             !t->columns.all.items[0].texts && !t->columns.all.items[0].dates) ||
            (t->layout.separator == SEPARATOR_BLANKS && t->columns.all.items[0].numbers &&
             is_letter(*row_cell(r, 0)))) {
            prose_line = prose_line ? prose_line : r->line;
            continue;
        }
        if (prose_line)
            return source_fail_at(t->in, prose_line, err,
                                  "expected a row of readings, but found text between the rows");
        if (!check_width(t, r, PL_LAST(*kept)->position + 1, err))
            return false;
        if ((t->lines.count + 1) * kept->count > MAX_KEPT_CELLS)
            return source_fail(t->in, err,
                               "more than %s cells, the limit; pick fewer with --column",
                               pl_count(MAX_KEPT_CELLS).text);
        PL_PUSH(t->lines, (uint32_t)r->line);
        PL_EACH (c, *kept) {
            const char *cell = row_cell(r, (*c)->position);
            pl_buffer_add(&(*c)->cells, cell, strlen(cell) + 1);
        }
    }
    return false;
}

static bool read_rows(table *t, pl_error *err)
{
    column_refs kept = { 0 };
    PL_EACH (c, t->columns.all)
        if (c->kept)
            PL_PUSH(kept, c);
    row_reader reader;
    row_reader_start(&reader, t->in, t->layout.separator);
    bool ok = collect_cells(t, &reader, &kept, err);
    row_reader_clear(&reader);
    free(kept.items);
    return ok;
}

/* What each row says, beside its readings. */
typedef struct {
    double *times_s, *cycles;
    uint32_t *subjects; /* into names */
    pl_strings names;
    track_clock clock;
    bool row_per_cycle;
} row_facts;

static bool varies(const table *t, const column *c, size_t *distinct)
{
    pl_index seen = { 0 };
    const char *cell = c->cells.bytes;
    for (size_t i = 0; i < t->lines.count; i++, cell = next_cell(cell))
        pl_index_add(&seen, cell, strlen(cell));
    *distinct = seen.entries.count;
    pl_index_clear(&seen);
    return *distinct > 1;
}

static void find_subjects(const table *t, row_facts *facts)
{
    /* Names come before PIDs. An "id" that is new in every row just numbers them. */
    PL_LIST(const char *) cells = { 0 };
    for (int pids = 0; pids <= 1; pids++)
        PL_EACH (key, t->columns.keys) {
            size_t distinct;
            if (((*key)->meaning.kind == NAME_PID) == pids && varies(t, *key, &distinct) &&
                distinct < t->lines.count)
                PL_PUSH(cells, (*key)->cells.bytes);
        }
    pl_index known = { 0 };
    pl_buffer name = { 0 };
    for (size_t i = 0; i < t->lines.count; i++) {
        name.size = 0;
        pl_buffer_add_text(&name, "");
        PL_EACH (cell, cells) {
            pl_buffer_add_text(&name, name.size ? " " : "");
            pl_buffer_add_text(&name, *cell);
            *cell = next_cell(*cell);
        }
        facts->subjects[i] = pl_index_add(&known, name.bytes, name.size);
        if (facts->subjects[i] == facts->names.count)
            pl_strings_add(&facts->names, name.bytes);
    }
    pl_buffer_clear(&name);
    pl_index_clear(&known);
    free(cells.items);
}

static int by_number(const void *a, const void *b)
{
    return PL_ORDER(((const pl_cycle *)a)->number, ((const pl_cycle *)b)->number);
}

/* Lists the cycles with their levels. tracks_finish times them. */
static bool read_cycles(const table *t, row_facts *facts, pl_error *err)
{
    const column *c = t->columns.cycle;
    if (!cells_to_numbers(t, c, facts->cycles, err))
        return false;
    pl_recording *recording = t->job->recording;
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
    facts->row_per_cycle = seen.entries.count * facts->names.count >= t->lines.count;
    pl_index_clear(&seen);
    pl_index_clear(&levels);
    return ok;
}

static bool read_times(const table *t, row_facts *facts, pl_error *err)
{
    if (t->columns.time)
        return cells_to_times(t, facts->times_s, &facts->clock, err);
    double interval_s = t->job->options->interval_s;
    size_t *rows_so_far = pl_alloc(facts->names.count, sizeof *rows_so_far);
    bool ok = true;
    for (size_t i = 0; ok && i < t->lines.count; i++) {
        facts->times_s[i] =
            interval_s ? interval_s * (double)rows_so_far[facts->subjects[i]]++ : facts->cycles[i];
        if (isnan(facts->times_s[i]))
            ok = cell_expected(t, t->columns.cycle, i, "a cycle's number", err);
    }
    free(rows_so_far);
    if (!interval_s)
        pl_replace(&t->job->recording->run.step_name, "cycle");
    return ok;
}

static void add_tracks(const table *t, const column *c, const row_facts *facts,
                       const double *amounts, pl_unit unit, track_list *tracks)
{
    size_t first = tracks->count, missing = 0;
    PL_EACH (subject, facts->names)
        PL_PUSH(*tracks, (track){ .name = **subject ? pl_format("%s (%s)", c->name, *subject)
                                                    : pl_strdup(c->name),
                                  .file = source_name(t->in),
                                  .unit = unit,
                                  .decides = c->decides,
                                  .clock = facts->clock });
    const char *pid = c->pid ? c->pid->cells.bytes : NULL, *latest_pid = NULL;
    for (size_t i = 0; i < t->lines.count; i++, pid = pid ? next_cell(pid) : NULL) {
        track *to = &tracks->items[first + facts->subjects[i]];
        if (isnan(amounts[i])) {
            missing++;
            continue;
        }
        if (pid && *pid && amounts[i] > 0) {
            if (latest_pid && strcmp(pid, latest_pid) != 0)
                track_add(to, facts->times_s[i], TRACK_RESTART);
            latest_pid = pid;
        }
        track_add(to, facts->times_s[i], amounts[i]);
        if (t->columns.cycle && facts->cycles[i] >= 0) {
            PL_LAST(to->readings).cycle = (int32_t)facts->cycles[i];
            PL_LAST(to->readings).ends_cycle = facts->row_per_cycle;
        }
    }
    if (missing && t->columns.memory.count <= 4)
        job_note(t->job, "'%s' has no value in %s of the rows.", c->name,
                 pl_count((double)missing).text);
}

static void note_what_was_read(const table *t, const row_facts *facts)
{
    pl_buffer note = { 0 };
    const table_columns *columns = &t->columns;
    pl_buffer_printf(&note, "Read %s rows from %s. ", pl_count((double)t->lines.count).text,
                     source_name(t->in));
    if (columns->time)
        pl_buffer_printf(&note, "Time: '%s'.", columns->time->name);
    else if (t->job->options->interval_s)
        pl_buffer_printf(&note, "Time: a row every %s.",
                         pl_duration(t->job->options->interval_s).text);
    else
        pl_buffer_add_text(&note, "There is no clock, so rates are per cycle.");
    for (size_t i = 0; i < columns->memory.count && i < 4; i++)
        pl_buffer_printf(&note, "%s '%s'%s", i ? "," : " Memory:", columns->memory.items[i]->name,
                         columns->memory.items[i]->decides ? "" : " (does not decide)");
    if (columns->memory.count > 4)
        pl_buffer_printf(&note, " and %zu more", columns->memory.count - 4);
    if (facts->names.count > 1)
        pl_buffer_printf(&note, ", for each of %zu processes or series", facts->names.count);
    job_note(t->job, "%s.", note.bytes);
    pl_buffer_clear(&note);
}

static bool make_tracks(const table *t, track_list *tracks, pl_error *err)
{
    size_t rows = t->lines.count;
    row_facts facts = { .times_s = pl_alloc(rows, sizeof(double)),
                        .cycles = pl_alloc(rows, sizeof(double)),
                        .subjects = pl_alloc(rows, sizeof(uint32_t)) };
    double *amounts = pl_alloc(rows, sizeof *amounts);
    find_subjects(t, &facts);
    note_what_was_read(t, &facts);
    bool ok =
        facts.names.count * t->columns.memory.count <= IMPORT_MAX_SERIES ||
        pl_fail(err, "%s: more than %d series, the limit", source_name(t->in), IMPORT_MAX_SERIES);
    ok = ok && (!t->columns.cycle || read_cycles(t, &facts, err)) && read_times(t, &facts, err);
    PL_EACH (c, t->columns.memory) {
        pl_unit unit;
        ok = ok && cells_to_memory(t, *c, amounts, &unit, err);
        if (ok)
            add_tracks(t, *c, &facts, amounts, unit, tracks);
    }
    free(amounts);
    free(facts.times_s);
    free(facts.cycles);
    free(facts.subjects);
    pl_strings_clear(&facts.names);
    return ok;
}

bool table_read(import_job *job, source *in, track_list *tracks, pl_error *err)
{
    table t = { .job = job, .in = in };
    bool ok = layout_find(in, job->options, &t.layout, err) &&
              columns_choose(&t.layout, in, job->options, &t.columns, err) && read_rows(&t, err) &&
              make_tracks(&t, tracks, err);
    columns_clear(&t.columns);
    layout_clear(&t.layout);
    free(t.lines.items);
    return ok;
}
