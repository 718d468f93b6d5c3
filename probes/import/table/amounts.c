/* Columns of numbers: their decimal mark and their unit. */
#include "probes/import/table/subjects.h"

#include "store/base/text.h"

#define PAGE_BYTES 4096
/* A column without a unit that reaches this is in bytes: as KiB it would be 16 GiB. */
#define SURELY_BYTES (16 * PL_MIB)
/* A reading of 1,234 that would make a process larger than this is not the one meant. */
#define IMPLAUSIBLE_BYTES (128 * PL_GIB)

const char *cell_at(const column *c, size_t row_number)
{
    const char *cell = c->cells.bytes;
    while (row_number--)
        cell = next_cell(cell);
    return cell;
}

bool cell_expected_or(const table *t, const column *c, size_t row_number, const char *what,
                      const char *remedy, pl_error *err)
{
    const char *cell = cell_at(c, row_number);
    return pl_input_fail_at(t->in, t->lines.items[row_number], err,
                            "expected %s in column '%s', but found '%.*s'%s%s", what, c->name,
                            (int)pl_text_fit(cell, 80), cell, *remedy ? "; " : "", remedy);
}

bool cell_expected(const table *t, const column *c, size_t row_number, const char *what,
                   pl_error *err)
{
    return cell_expected_or(t, c, row_number, what, "", err);
}

/* What the cells of a column have in common. */
typedef struct {
    number *cells; /* a missing one has the value NAN */
    char decimal_mark, ambiguous_mark;
    size_t ambiguous_row;
    double largest_ambiguous, smallest_whole;
    size_unit unit; /* the largest that a cell has */
} number_column;

static bool parse_cells(const table *t, const column *c, number_column *out, pl_error *err)
{
    *out = (number_column){ .cells = pl_alloc(t->lines.count, sizeof(number)),
                            .decimal_mark = t->imp->options->decimal_mark,
                            .smallest_whole = INFINITY };
    const char *cell = c->cells.bytes;
    for (size_t i = 0; i < t->lines.count; i++, cell = next_cell(cell)) {
        number *n = &out->cells[i];
        if (!number_parse(cell, n)) {
            *n = (number){ .value = NAN };
            if (!number_is_missing(cell))
                return cell_expected(t, c, i, "a number", err);
        } else if (n->decimal_mark) {
            if (out->decimal_mark && out->decimal_mark != n->decimal_mark)
                return cell_expected(t, c, i,
                                     out->decimal_mark == '.' ? "a number with a decimal point"
                                                              : "a number with a decimal comma",
                                     err);
            out->decimal_mark = n->decimal_mark;
        } else if (n->ambiguous_mark) {
            out->ambiguous_row = out->ambiguous_mark ? out->ambiguous_row : i;
            out->ambiguous_mark = n->ambiguous_mark;
            out->largest_ambiguous = fmax(out->largest_ambiguous, n->value);
        } else if (n->value > 0) {
            out->smallest_whole = fmin(out->smallest_whole, n->value);
        }
        if (n->unit.known && n->unit.power >= out->unit.power)
            out->unit = n->unit;
    }
    return true;
}

/* For a column with nothing but the likes of 1,234. Returns 0 if it could be either. */
static char likely_decimal_mark(const table *t, const column *c, const number_column *numbers)
{
    char mark = numbers->ambiguous_mark, other = mark == '.' ? ',' : '.';
    size_unit unit = numbers->unit.known ? numbers->unit : c->meaning.unit;
    double unit_bytes = t->imp->options->unit_bytes;
    if (!unit_bytes || c->meaning.kind == NAME_TIME)
        unit_bytes = unit.known ? size_unit_bytes(unit, 1024) : NAN;

    if (!numbers->unit.known && numbers->smallest_whole < 1000 &&
        (numbers->smallest_whole > numbers->largest_ambiguous || c == t->columns.time) &&
        !t->columns.decimal_mark)
        return other; /* 998, 999, 1.000 */
    if (t->columns.decimal_mark)
        return t->columns.decimal_mark;
    if (unit.percent || 1000 * numbers->largest_ambiguous * unit_bytes > IMPLAUSIBLE_BYTES)
        return mark;
    /* Bytes are whole, and so are KiB unless the table's style says that this is its decimal mark.
     */
    char separator = t->layout.separator;
    bool in_style =
        mark == ',' ? separator == ';' : separator == ',' || separator == SEPARATOR_BLANKS;
    if (unit_bytes == 1 || (unit_bytes <= PL_KIB && !in_style))
        return other;
    if (mark == '.' && t->layout.separator != ';')
        return mark;
    return c == t->columns.time && t->layout.separator != ',' ? mark : 0;
}

static bool read_numbers(const table *t, const column *c, number_column *numbers, double *values,
                         pl_error *err)
{
    if (!parse_cells(t, c, numbers, err))
        return false;
    char mark = numbers->decimal_mark;
    if (!mark && numbers->ambiguous_mark) {
        const char *example = cell_at(c, numbers->ambiguous_row);
        if (!(mark = likely_decimal_mark(t, c, numbers)))
            return pl_input_fail_at(t->in, t->lines.items[numbers->ambiguous_row], err,
                                    "the mark in '%s' may be for decimals or for thousands; give "
                                    "--decimal point or --decimal comma",
                                    example);
        if (mark != '.' || numbers->ambiguous_mark != '.')
            importer_note(t->imp,
                          "The mark in '%s' is taken to be for %s; --decimal overrides that.",
                          example, mark == numbers->ambiguous_mark ? "decimals" : "thousands");
    }
    for (size_t i = 0; i < t->lines.count; i++)
        values[i] = number_value(&numbers->cells[i], mark);
    return true;
}

bool cells_to_numbers(const table *t, const column *c, double *values, pl_error *err)
{
    number_column numbers;
    bool ok = read_numbers(t, c, &numbers, values, err);
    free(numbers.cells);
    return ok;
}

/* The bytes in the unit of a column that names none, or 0 if the values do not give it away. */
static double likely_unit_bytes(const column *c, const double *values, size_t count)
{
    double largest = 0;
    bool pages = true, quads = true, whole = true;
    for (size_t i = 0; i < count; i++)
        if (values[i] > 0) {
            largest = fmax(largest, values[i]);
            pages = pages && fmod(values[i], PAGE_BYTES) == 0;
            quads = quads && fmod(values[i], PAGE_BYTES / PL_KIB) == 0;
            whole = whole && values[i] == floor(values[i]);
        }
    if (c->meaning.from_psrecord)
        return PL_MIB;
    if (!largest || (pages && largest >= PL_MIB))
        return 1;
    if (c->meaning.from_ps && whole && largest >= (quads ? PL_KIB : SURELY_BYTES / PL_KIB) &&
        largest < (quads ? IMPLAUSIBLE_BYTES / PL_KIB : SURELY_BYTES))
        return PL_KIB;
    return largest >= SURELY_BYTES ? 1 : 0;
}

static const char *unit_name(double bytes)
{
    return bytes == 1 ? "bytes" : bytes == PL_KIB ? "KiB" : "MiB";
}

/* The unit of the cells that have none of their own; 0 if it is unknown. */
static double column_unit_bytes(const table *t, const column *c, const double *values)
{
    size_unit named = c->meaning.unit;
    if (t->imp->options->unit_bytes)
        return t->imp->options->unit_bytes;
    if (named.known) {
        if (named.may_be_1000)
            importer_note(t->imp, "KB, MB and GB in a header are taken as powers of 1,024, as most "
                                  "tools mean them; --unit overrides that.");
        return size_unit_bytes(named, 1024);
    }
    double bytes = likely_unit_bytes(c, values, t->lines.count);
    if (bytes)
        importer_note(t->imp, "'%s' names no unit and is taken to be in %s; --unit overrides that.",
                      c->name, unit_name(bytes));
    return bytes;
}

/* In a cell, MB is Grafana's or docker's million, but kB alone is /proc's 1,024. */
static double base_of_cell_units(const table *t, const column *c, size_unit largest)
{
    double given = t->imp->options->unit_bytes;
    if (given > 1)
        return fmod(given, 1000) ? 1024 : 1000;
    double base = c->meaning.unit.power || largest.power < 2 ? 1024 : 1000;
    if (largest.may_be_1000 && !c->meaning.unit.power)
        importer_note(t->imp,
                      "kB, MB and GB in cells are taken as powers of %s; --unit overrides that.",
                      pl_count(base).text);
    return base;
}

static void note_rounding(const table *t, const number_column *numbers, const double *bytes)
{
    double step = INFINITY, largest = 0;
    for (size_t i = 1; i < t->lines.count; i++) {
        largest = fmax(largest, bytes[i]);
        if (bytes[i] != bytes[i - 1] && numbers->cells[i].unit.power == numbers->unit.power &&
            numbers->cells[i - 1].unit.power == numbers->unit.power)
            step = fmin(step, fabs(bytes[i] - bytes[i - 1]));
    }
    if (isfinite(step) && step > largest / 2000)
        importer_note(
            t->imp,
            "The cells are rounded, in steps of %s or more, which can hide slow growth. An "
            "export of unformatted values is more exact.",
            pl_bytes(step).text);
}

static bool scale_to_bytes(const table *t, const column *c, const table_subjects *subjects,
                           const number_column *numbers, double *values, pl_error *err)
{
    double base = base_of_cell_units(t, c, numbers->unit), unit_bytes = 0;
    for (size_t i = 0; i < t->lines.count; i++) {
        size_unit own = numbers->cells[i].unit;
        const subject *s = &subjects->list.items[subjects->of_row[i]];
        if (!s->wanted)
            continue;
        if (values[i] < -1) /* typeperf's -1 is a process that has gone */
            return cell_expected(t, c, i, "an amount of memory", err);
        if (own.known) {
            values[i] *= size_unit_bytes(own, base);
        } else if (s->unit.known && !c->meaning.unit.known && !t->imp->options->unit_bytes) {
            values[i] *= size_unit_bytes(s->unit, 1024);
        } else if (values[i] > 0) {
            if (numbers->unit.known && !c->meaning.unit.known && !t->imp->options->unit_bytes)
                return cell_expected_or(t, c, i, "a number with a unit, like the others,",
                                        "give --unit for those without", err);
            if (!unit_bytes && !(unit_bytes = column_unit_bytes(t, c, values)))
                return pl_input_fail_at(
                    t->in, t->lines.items[i], err,
                    "column '%s' does not say in what unit '%s' is; give --unit, "
                    "as in --unit KiB or --unit MiB",
                    c->name, cell_at(c, i));
            values[i] *= unit_bytes;
        }
    }
    if (numbers->unit.power && !c->meaning.unit.known)
        note_rounding(t, numbers, values);
    return true;
}

bool cells_to_memory(const table *t, const column *c, const table_subjects *subjects,
                     double *amounts, pl_unit *unit, pl_error *err)
{
    number_column numbers;
    const import_options *options = t->imp->options;
    bool ok = read_numbers(t, c, &numbers, amounts, err);
    bool percent = options->in_percent || numbers.unit.percent ||
                   (c->meaning.unit.percent && !options->unit_bytes);
    bool count = c->meaning.kind == NAME_OTHER && !c->meaning.unit.known && !numbers.unit.known &&
                 !options->unit_bytes;
    *unit = percent ? PL_UNIT_PERCENT : count ? PL_UNIT_COUNT : PL_UNIT_BYTES;
    ok = ok && (*unit != PL_UNIT_BYTES || scale_to_bytes(t, c, subjects, &numbers, amounts, err));
    free(numbers.cells);
    return ok;
}
