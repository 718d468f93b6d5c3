/* Tells the rows of readings from whatever else a table holds, and keeps their wanted cells. */
#include "probes/import/parse/scan.h"
#include "probes/import/table/table.h"

#define MAX_KEPT_CELLS 50000000
#define MAX_SEARCHED_LINE_BYTES ((size_t)128 << 10)
#define SAMPLE_ROWS 300
#define SAMPLE_BYTES ((size_t)8 << 20)

/* Rules, and rows with nothing in any wanted cell. */
static bool holds_nothing(const row *r, const column_refs *kept)
{
    PL_EACH (c, *kept)
        if ((*c)->position != ROW_TIME && !cell_is_rule(row_cell(r, (*c)->position)))
            return false;
    return row_width(r) > PL_LAST(*kept)->position || cell_is_rule(row_cell(r, 0));
}

/* A row that starts with a word where the others have a number or a time, or that has no time. */
static bool is_prose(const table *t, const row *r, size_t place)
{
    const char *cell = row_cell(r, place);
    if (is_digit(*cell) || place >= t->columns.count)
        return false;
    const column *c = &t->columns.items[place];
    if (c->texts >= c->numbers + c->dates + c->clocks)
        return row_width(r) == 1 ||
               (t->time && !strpbrk(row_cell(r, t->time->position), "0123456789"));
    return !number_is_missing(cell) && !cell_is_value(cell);
}

/* A spreadsheet's totals, a tool's last words, or a footer set apart by an empty line. */
static bool closes_table(const table *t, const row *r, const char *first_cell)
{
    static const char openings[] = "(?i)^(total|grand total|sum|average|avg|mean|min|max|gesamt|"
                                   "mittelwert|moyenne|somme|итог|\\^c|process)";
    return regex_search(openings, first_cell) ||
           (t->rows.count && (r->line > PL_LAST(t->rows).line + 1 || table_is_perfmon(t)));
}

static bool check_width(const table *t, const row *r, size_t needed)
{
    size_t width = row_width(r), expected = t->columns.count;
    while (width > expected && !*row_cell(r, width - 1))
        width--;
    /* Between blanks, a command line at the end may have any number of words. */
    bool open_ended = t->tool ? t->tool->rows_may_widen || t->separator == SEPARATOR_BLANKS
                              : t->separator == SEPARATOR_BLANKS && PL_LAST(t->columns).texts;
    /* Two cells that have run together would shift those after them. */
    needed = t->separator == SEPARATOR_WIDE_GAPS ? expected : needed;
    if (t->layout == LAYOUT_JSON || (width >= needed && (width <= expected || open_ended)))
        return true;
    return TABLE_FAIL(t, r->line, "expected %zu cells, but found %zu", expected, width);
}

/* A file that is still being written may end within a row, or in the first digits of a number. */
static bool is_cut_short(const table *t, const row *r, const column *last)
{
    if (!pl_input_line_is_unterminated(t->in) || r->line != pl_input_line_number(t->in) ||
        !t->rows.count)
        return false;
    if (row_width(r) < t->columns.count)
        return t->layout != LAYOUT_JSON;
    if (last->position + 1 != t->columns.count || last == t->time)
        return false;
    number now, before;
    const char *cell = row_cell(r, last->position), *above = cell_at(last, t->rows.count - 1);
    return strlen(cell) < strlen(above) && number_parse(cell, &now) && !now.unit.known &&
           number_parse(above, &before) && now.value > 0 && now.value < before.value / 5;
}

static bool keep_row(table *t, const row *r, const column_refs *kept)
{
    if (is_cut_short(t, r, PL_LAST(*kept))) {
        importer_note(t->imp, "The last line of %s seems cut short, and was left out.",
                      pl_input_name(t->in));
        return true;
    }
    if (!check_width(t, r, PL_LAST(*kept)->position + 1))
        return false;
    if ((t->rows.count + 1) * (kept->count + t->doubtful.count) > MAX_KEPT_CELLS)
        return pl_input_fail(t->in, t->err,
                             "more than %s cells, the limit; pick fewer with --column",
                             pl_count(MAX_KEPT_CELLS).text);
    PL_PUSH(t->rows, (row_origin){ r->line, .run = r->run, .day = r->time.day });
    PL_EACH (c, *kept)
        row_push(&(*c)->cells, row_cell(r, (*c)->position), strlen(row_cell(r, (*c)->position)));
    PL_EACH (c, t->doubtful)
        row_push(&(*c)->cells, row_cell(r, (*c)->position), strlen(row_cell(r, (*c)->position)));
    return true;
}

/* closed_at is the line of the first text after the rows, or 0. */
static bool take_row(table *t, const row *r, const column_refs *kept, size_t *closed_at)
{
    /* A loop may print the time after its first readings. */
    if (holds_nothing(r, kept) || (t->time == &t->line_time && !*r->time.text && !t->rows.count))
        return true;
    size_t first = 0;
    while (first < row_width(r) && !*row_cell(r, first))
        first++;
    bool prose = t->layout == LAYOUT_TEXT && is_prose(t, r, first);
    if (prose && (*closed_at || closes_table(t, r, row_cell(r, first))))
        *closed_at = *closed_at ? *closed_at : r->line;
    else if (prose || *closed_at)
        return TABLE_FAIL(t, *closed_at ? *closed_at : r->line,
                          "expected a row of readings, but found text");
    return prose || keep_row(t, r, kept);
}

void reader_add(table *t, row r, size_t line)
{
    r.line = (uint32_t)line;
    r.run = t->reader.run;
    r.time = t->reader.time;
    PL_PUSH(t->reader.rows, r);
}

static bool read_more(table *t)
{
    row_reader *reader = &t->reader;
    if (t->layout == LAYOUT_JSON)
        return json_reader_take(t);
    size_t give_ups = regex_give_ups();
    const char *line = pl_input_line(t->in);
    reader->at_end = !line;
    if (line && t->layout != LAYOUT_TEXT && strlen(line) > MAX_SEARCHED_LINE_BYTES)
        return pl_input_fail(t->in, t->err, "the line is longer than 128 KiB, the limit in a log");
    if (!(!line                      ? pl_input_finished(t->in, t->err)
          : t->layout == LAYOUT_TEXT ? text_reader_take(t, line)
          : t->layout == LAYOUT_TOOL ? tool_reader_take(t, line)
                                     : log_reader_take(t, line)))
        return false;
    if (reader->at_end && reader->text.size)
        return TABLE_FAIL(t, reader->text_line, "a quotation mark here is never closed");
    if (regex_give_ups() > give_ups)
        return pl_input_fail(t->in, t->err,
                             "the search of this line takes too long; give a simple --pattern");
    return PL_MAX(t->names.count, reader->rows.count ? row_width(&PL_LAST(reader->rows)) : 0) <=
               TABLE_MAX_COLUMNS ||
           pl_input_fail(t->in, t->err, "more than %d columns, the limit", TABLE_MAX_COLUMNS);
}

bool table_take_sample(table *t)
{
    const row_list *rows = &t->reader.rows;
    for (size_t bytes = 0, counted = 0;
         counted < SAMPLE_ROWS && bytes < SAMPLE_BYTES && !t->reader.at_end;) {
        if (!read_more(t))
            return false;
        for (; counted < rows->count; counted++)
            bytes += rows->items[counted].text.size;
    }
    PL_EACH (r, *rows)
        if (row_values(r))
            PL_PUSH(t->sample, *r);
    if (t->sample.count && t->names.count)
        return true;
    const char *advice = t->tool ? t->tool->advice : NULL;
    if (t->tool && t->tool != &general_log)
        return TABLE_FAIL(t, 1, "this looks like %s, but has no readings of memory%s%s",
                          t->tool->name, advice ? "; " : "", advice ? advice : "");
    return TABLE_FAIL(t, 1,
                      t->options->pattern ? "--pattern matches no line"
                                          : "no readings, or an unknown format. For a log, give "
                                            "--pattern; for a table, --input-format table");
}

bool table_collect_cells(table *t)
{
    PL_AUTO column_refs kept = { 0 };
    if (t->time == &t->line_time)
        PL_PUSH(kept, t->time);
    PL_EACH (c, t->columns)
        if (c->kept)
            PL_PUSH(kept, c);
    size_t closed_at = 0;
    bool ok = true;
    for (bool more = true; ok && more;) {
        PL_EACH (r, t->reader.rows) {
            ok = ok && take_row(t, r, &kept, &closed_at);
            row_clear(r);
        }
        t->reader.rows.count = 0;
        more = !t->reader.at_end;
        ok = ok && (!more || read_more(t));
    }
    if (closed_at)
        importer_note(t->imp, "From line %zu on, %s holds no readings.", closed_at,
                      pl_input_name(t->in));
    return ok && (t->rows.count || TABLE_FAIL(t, t->data_line, "expected rows of readings"));
}
