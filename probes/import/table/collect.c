/* Tells the rows of readings from whatever else a table holds, and keeps their wanted cells. */
#include <strings.h>

#include "probes/import/parse/scan.h"
#include "probes/import/parse/timestamp.h"
#include "probes/import/table/cells.h"
#include "store/base/text.h"

#define MAX_KEPT_CELLS 50000000

static bool repeats_header(const table *t, const row *r)
{
    const pl_buffer *header = &t->layout.header.text;
    return r->text.size == header->size && !memcmp(r->text.bytes, header->bytes, header->size);
}

static bool is_rule(const char *cell)
{
    return !cell[strspn(cell, "-=: ")];
}

/* Remarks, rules, and rows with nothing in any wanted cell. */
static bool holds_nothing(const row *r, const column_refs *kept)
{
    if (row_is_remark(r))
        return true;
    PL_EACH (c, *kept)
        if (!is_rule(row_cell(r, (*c)->position)))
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
    return !number_is_missing(cell) && !number_parse(cell, &(number){ 0 }) &&
           !timestamp_parse(cell, &(timestamp){ 0 });
}

/* A spreadsheet's totals, a tool's last words, or a footer set apart by an empty line. */
static bool closes_table(const table *t, const row *r)
{
    static const char *const openings[] = { "total",  "grand total", "sum",     "average",
                                            "avg",    "mean",        "min",     "max",
                                            "gesamt", "mittelwert",  "moyenne", "somme",
                                            "Итог",   "^C",          "process" };
    const char *cell = r->text.bytes;
    while (!*cell)
        cell++;
    for (size_t i = 0; i < PL_COUNT(openings); i++)
        if (!strncasecmp(cell, openings[i], strlen(openings[i])))
            return true;
    return t->lines.count && (r->line > PL_LAST(t->lines) + 1 || layout_is_perfmon(&t->layout));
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
    return pl_input_fail_at(t->in, r->line, err, "expected %zu cells between %s, but found %zu",
                            expected, separator_name(t->layout.separator), width);
}

/* A file that is still being written may end in the first digits of a number. */
static bool is_cut_short(const table *t, const row *r)
{
    const column *last = &PL_LAST(t->columns.all);
    if (!pl_input_line_is_unterminated(t->in) || !last->decides || t->columns.keys.count ||
        !t->lines.count)
        return false;
    number now, before;
    const char *cell = row_cell(r, last->position), *above = cell_at(last, t->lines.count - 1);
    return strlen(cell) < strlen(above) && number_parse(cell, &now) && !now.unit.known &&
           number_parse(above, &before) && now.value > 0 && now.value < before.value / 5;
}

static bool keep_row(table *t, const row *r, const column_refs *kept, pl_error *err)
{
    if (!check_width(t, r, PL_LAST(*kept)->position + 1, err))
        return false;
    if ((t->lines.count + 1) * kept->count > MAX_KEPT_CELLS)
        return pl_input_fail(t->in, err, "more than %s cells, the limit; pick fewer with --column",
                             pl_count(MAX_KEPT_CELLS).text);
    if (is_cut_short(t, r)) {
        importer_note(t->imp, "The last line of %s seems cut short, and was left out.",
                      pl_input_name(t->in));
        return true;
    }
    PL_PUSH(t->lines, (uint32_t)r->line);
    PL_EACH (c, *kept) {
        const char *cell = row_cell(r, (*c)->position);
        pl_buffer_add(&(*c)->cells, cell, strlen(cell) + 1);
    }
    return true;
}

static bool read_rows(table *t, row_reader *reader, const column_refs *kept, pl_error *err)
{
    size_t closed_at = 0;
    const row *r;
    while (row_reader_next(reader, &r, err)) {
        if (!r && closed_at)
            importer_note(t->imp, "From line %zu on, %s holds no readings.", closed_at,
                          pl_input_name(t->in));
        if (!r)
            return t->lines.count ||
                   pl_input_fail_at(t->in, t->layout.data_line, err, "expected rows of readings");
        if (r->line < t->layout.data_line || repeats_header(t, r) || holds_nothing(r, kept))
            continue;
        bool prose = is_prose(t, r);
        if (prose && (closed_at || closes_table(t, r)))
            closed_at = closed_at ? closed_at : r->line;
        else if (prose || closed_at)
            return pl_input_fail_at(t->in, closed_at ? closed_at : r->line, err,
                                    "expected a row of readings, but found text");
        else if (!keep_row(t, r, kept, err))
            return false;
    }
    return false;
}

bool cells_collect(table *t, pl_error *err)
{
    column_refs kept = { 0 };
    PL_EACH (c, t->columns.all)
        if (c->kept)
            PL_PUSH(kept, c);
    row_reader reader;
    row_reader_start(&reader, t->in, t->layout.separator);
    bool ok = read_rows(t, &reader, &kept, err);
    row_reader_clear(&reader);
    free(kept.items);
    return ok;
}
