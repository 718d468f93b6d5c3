/* Tells the rows of readings from whatever else a table holds, and keeps their wanted cells. */
#include "probes/import/parse/scan.h"
#include "probes/import/parse/timestamp.h"
#include "probes/import/table/cells.h"
#include "store/base/text.h"

#define MAX_KEPT_CELLS 50000000
#define SAMPLE_ROWS 300
#define SAMPLE_BYTES ((size_t)8 << 20)

static bool is_rule(const char *cell)
{
    return !cell[strspn(cell, "-=: ")];
}

/* Rules, and rows with nothing in any wanted cell. */
static bool holds_nothing(const row *r, const column_refs *kept)
{
    PL_EACH (c, *kept)
        if ((*c)->position != ROW_TIME && !is_rule(row_cell(r, (*c)->position)))
            return false;
    return row_width(r) > PL_LAST(*kept)->position || is_rule(row_cell(r, 0));
}

/* A row that starts with a word where the others have a number or a time, or that has no time. */
static bool is_prose(const table *t, const row *r)
{
    size_t place = 0;
    while (!*row_cell(r, place))
        place++;
    const char *cell = row_cell(r, place);
    if (is_digit(*cell) || place >= t->columns.all.count)
        return false;
    const column *c = &t->columns.all.items[place];
    if (c->texts >= c->numbers + c->dates + c->clocks)
        return row_width(r) == 1 ||
               (t->columns.time && !strpbrk(row_cell(r, t->columns.time->position), "0123456789"));
    return !number_is_missing(cell) && !cell_is_value(cell);
}

/* A spreadsheet's totals, a tool's last words, or a footer set apart by an empty line. */
static bool closes_table(const table *t, const row *r)
{
    static const char *const openings[] = { "total",  "grand total", "sum",     "average",
                                            "avg",    "mean",        "min",     "max",
                                            "gesamt", "mittelwert",  "moyenne", "somme",
                                            "Итог",   "^c",          "process" };
    const char *cell = r->text.bytes;
    while (!*cell)
        cell++;
    for (size_t i = 0; i < PL_COUNT(openings); i++)
        if (starts_in_any_case(cell, openings[i]))
            return true;
    return t->lines.count && (r->line > PL_LAST(t->lines) + 1 || layout_is_perfmon(&t->layout));
}

static const char *separator_name(char separator)
{
    static const char marks[] = ",;\t|";
    static const char *const names[] = { "commas", "semicolons", "tabs", "bars" };
    const char *known = strchr(marks, separator);
    return known && *known ? names[known - marks] : "blanks";
}

static bool check_width(const table *t, const row *r, size_t needed, pl_error *err)
{
    size_t width = row_width(r), expected = t->columns.all.count;
    while (width > expected && !*row_cell(r, width - 1))
        width--;
    /* Between blanks, a command line at the end may have any number of words. */
    bool open_ended =
        t->layout.tool ? t->layout.tool->rows_may_widen || t->layout.separator == SEPARATOR_BLANKS
                       : t->layout.separator == SEPARATOR_BLANKS && PL_LAST(t->columns.all).texts;
    if (t->layout.kind == LAYOUT_JSON || (width >= needed && (width <= expected || open_ended)))
        return true;
    return pl_input_fail_at(t->in, r->line, err, "expected %zu cells between %s, but found %zu",
                            expected, separator_name(t->layout.separator), width);
}

/* A file that is still being written may end within a row, or in the first digits of a number. */
static bool is_cut_short(const table *t, const row *r, const column *last)
{
    if (!pl_input_line_is_unterminated(t->in) || r->line != pl_input_line_number(t->in) ||
        !t->lines.count)
        return false;
    if (row_width(r) < t->columns.all.count)
        return t->layout.kind != LAYOUT_JSON;
    if (last->position + 1 != t->columns.all.count || last == t->columns.time ||
        t->columns.keys.count)
        return false;
    number now, before;
    const char *cell = row_cell(r, last->position), *above = cell_at(last, t->lines.count - 1);
    return strlen(cell) < strlen(above) && number_parse(cell, &now) && !now.unit.known &&
           number_parse(above, &before) && now.value > 0 && now.value < before.value / 5;
}

static bool keep_row(table *t, const row *r, const column_refs *kept, pl_error *err)
{
    if (is_cut_short(t, r, PL_LAST(*kept))) {
        importer_note(t->imp, "The last line of %s seems cut short, and was left out.",
                      pl_input_name(t->in));
        return true;
    }
    if (!check_width(t, r, PL_LAST(*kept)->position + 1, err))
        return false;
    if ((t->lines.count + 1) * kept->count > MAX_KEPT_CELLS)
        return pl_input_fail(t->in, err, "more than %s cells, the limit; pick fewer with --column",
                             pl_count(MAX_KEPT_CELLS).text);
    PL_PUSH(t->lines, (uint32_t)r->line);
    PL_EACH (c, *kept) {
        const char *cell = row_cell(r, (*c)->position);
        pl_buffer_add(&(*c)->cells, cell, strlen(cell) + 1);
    }
    return true;
}

/* closed_at is the line of the first text after the rows, or 0. */
static bool take_row(table *t, const row *r, const column_refs *kept, size_t *closed_at,
                     pl_error *err)
{
    /* A loop may print the time after its first readings. */
    if (holds_nothing(r, kept) ||
        (t->columns.time == &t->columns.line_time && !*r->time.text && !t->lines.count))
        return true;
    bool prose = t->layout.kind == LAYOUT_TEXT && is_prose(t, r);
    if (prose && (*closed_at || closes_table(t, r)))
        *closed_at = *closed_at ? *closed_at : r->line;
    else if (prose || *closed_at)
        return pl_input_fail_at(t->in, *closed_at ? *closed_at : r->line, err,
                                "expected a row of readings, but found text");
    return prose || keep_row(t, r, kept, err);
}

/* Gives the reader a line. At the end of the input it returns false, and *ok stays true. */
static bool read_line(table *t, bool *ok, pl_error *err)
{
    row_reader *reader = t->reader;
    char *line = pl_input_line(t->in);
    if (!line)
        *ok = pl_input_finished(t->in, err) &&
              (!reader->pending
                    .size || /* a file that is still being written may end within an object */
               (t->layout.kind == LAYOUT_JSON && reader->pending_line > 1 &&
                reader->pending_line == pl_input_line_number(t->in)) ||
               pl_input_fail_at(t->in, reader->pending_line, err, READER_NEVER_CLOSED));
    else
        *ok = reader->take_line(reader, line, err) &&
              ((t->layout.names.count <= TABLE_MAX_COLUMNS &&
                (!reader->rows.count || row_width(&PL_LAST(reader->rows)) <= TABLE_MAX_COLUMNS)) ||
               pl_input_fail(t->in, err, "more than %d columns, the limit", TABLE_MAX_COLUMNS));
    return line && *ok;
}

static bool has_value(const row *r)
{
    for (size_t i = 0; i < row_width(r); i++)
        if (cell_is_value(row_cell(r, i)))
            return true;
    return false;
}

bool cells_sample(table *t, pl_error *err)
{
    const row_list *rows = &t->reader->rows;
    bool ok = true;
    for (size_t bytes = 0, counted = 0;
         counted < SAMPLE_ROWS && bytes < SAMPLE_BYTES && read_line(t, &ok, err);)
        for (; counted < rows->count; counted++)
            bytes += rows->items[counted].text.size;
    PL_EACH (r, *rows)
        if (has_value(r))
            PL_PUSH(t->layout.sample, *r);
    if (!ok || t->layout.sample.count)
        return ok;
    const tool *known = t->layout.tool == &general_log ? NULL : t->layout.tool;
    if (known)
        return pl_input_fail_at(
            t->in, 1, err, "this looks like %s, but has no readings of memory%s%s", known->name,
            known->advice ? "; " : "", known->advice ? known->advice : "");
    return pl_input_fail_at(t->in, 1, err, "%s",
                            t->imp->options->pattern
                                ? "--pattern matches no line"
                                : "no readings, or an unknown format. For a log, give --pattern; "
                                  "for a table, --input-format table");
}

bool cells_collect(table *t, pl_error *err)
{
    column_refs kept = { 0 };
    if (t->columns.time == &t->columns.line_time)
        PL_PUSH(kept, t->columns.time);
    PL_EACH (c, t->columns.all)
        if (c->kept)
            PL_PUSH(kept, c);
    size_t closed_at = 0;
    bool ok = true;
    do {
        PL_EACH (r, t->reader->rows) {
            ok = ok && take_row(t, r, &kept, &closed_at, err);
            row_clear(r);
        }
        t->reader->rows.count = 0;
    } while (ok && read_line(t, &ok, err));
    free(kept.items);
    if (closed_at)
        importer_note(t->imp, "From line %zu on, %s holds no readings.", closed_at,
                      pl_input_name(t->in));
    return ok && (t->lines.count ||
                  pl_input_fail_at(t->in, t->layout.data_line, err, "expected rows of readings"));
}
