/* Columns of numbers: their decimal mark and their unit. */
#include "probes/import/table/subjects.h"

#include "probes/import/parse/regex.h"
#include "store/base/text.h"

#define LEAST_COARSE_ROWS 10
#define COARSE_SPAN_BYTES (0.15 * PL_GIB)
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

    if (t->layout.tool && t->layout.tool != &general_log && numbers->unit.power != 1)
        return mark; /* only tasklist groups thousands, in "1,024 K" */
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
        if ((mark != '.' || numbers->ambiguous_mark != '.') && !t->layout.tool)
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

/* What the numbers without a unit have in common, in a column or under one label. */
typedef struct {
    double largest;
    bool not_pages, not_pages_in_kib, not_whole;
    double unit_bytes; /* 0 until it is needed */
} bare_numbers;

static void bare_numbers_add(bare_numbers *bare, double value)
{
    bare->largest = fmax(bare->largest, value);
    bare->not_pages = bare->not_pages || fmod(value, PAGE_BYTES);
    bare->not_pages_in_kib = bare->not_pages_in_kib || fmod(value, PAGE_BYTES / PL_KIB);
    bare->not_whole |= value != floor(value);
}

/* Returns 0 if the values do not give the unit away. */
static double likely_unit_bytes(const name_meaning *meaning, const bare_numbers *bare)
{
    double largest = bare->largest;
    if (!bare->not_pages && largest >= PL_MIB)
        return 1;
    if (meaning->from_ps && !bare->not_whole &&
        (bare->not_pages_in_kib ? largest >= SURELY_BYTES / PL_KIB && largest < SURELY_BYTES
                                : largest >= PL_KIB && largest < IMPLAUSIBLE_BYTES / PL_KIB))
        return PL_KIB;
    return largest >= SURELY_BYTES ? 1 : 0;
}

/* The unit of the cells that have none of their own; 0 if it is unknown. */
static double bare_unit_bytes(const table *t, const column *c, const char *name,
                              const name_meaning *meaning, const bare_numbers *bare)
{
    size_unit named = meaning->unit.known ? meaning->unit : c->meaning.unit;
    if (t->imp->options->unit_bytes)
        return t->imp->options->unit_bytes;
    if (named.known) {
        if (named.may_be_1000 && !meaning->is_decimal)
            importer_note(t->imp, "KB, MB and GB in a header are taken as powers of 1,024, as most "
                                  "tools mean them; --unit overrides that.");
        return size_unit_bytes(named, meaning->is_decimal ? 1000 : 1024);
    }
    double bytes = likely_unit_bytes(meaning, bare);
    if (bytes)
        importer_note(t->imp, "'%s' names no unit and is taken to be in %s; --unit overrides that.",
                      name, bytes == 1 ? "bytes" : "KiB");
    return bytes;
}

/* In a cell, MB is Grafana's or podman's million, but kB alone is /proc's 1,024, and programs that
 * log their memory divide by 1,024 too. */
static double base_of_cell_units(const table *t, const column *c, size_unit largest)
{
    double given = t->imp->options->unit_bytes;
    if (given > 1)
        return fmod(given, 1000) ? 1024 : 1000;
    double base =
        c->meaning.unit.power || largest.power < 2 || t->layout.kind == LAYOUT_LOG ? 1024 : 1000;
    if (largest.may_be_1000 && !c->meaning.unit.power && largest.power > 1)
        importer_note(t->imp,
                      "MB and GB in cells are taken as powers of %s; --unit overrides that.",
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

/* A level "1.2G" hides any growth of less than 100 MiB, so it shows nothing to be bounded. */
static bool check_resolution(const table *t, const column *c, const table_subjects *subjects,
                             const number_column *numbers, const double *bytes, pl_error *err)
{
    double least = INFINITY, most = 0;
    size_t count = 0, example = 0;
    for (size_t i = 0; i < t->lines.count; i++) {
        const number *n = &numbers->cells[i];
        if (!(bytes[i] > 0) || !subjects->list.items[subjects->of_row[i]].wanted)
            continue;
        if (n->unit.power < 3 || fabs(10 * n->value - round(10 * n->value)) > 1e-6)
            return true;
        least = fmin(least, bytes[i]);
        most = fmax(most, bytes[i]);
        example = count++ ? example : i;
    }
    return count < LEAST_COARSE_ROWS || most - least > COARSE_SPAN_BYTES ||
           regex_occurs("^\\d+[.,]\\d\\d", cell_at(c, example)) ||
           cell_expected_or(t, c, example, "a size that can show growth",
                            "record it in a smaller unit, as top -e m and free -m do", err);
}

static bool find_bare_unit(const table *t, const column *c, const table_subjects *subjects,
                           const number_column *numbers, size_t row_number, bare_numbers *bare,
                           pl_error *err)
{
    const subject *s = &subjects->list.items[subjects->of_row[row_number]];
    const char *name = subjects->labels_decide ? s->label : c->name;
    if (numbers->unit.known && !subjects->labels_decide && !c->meaning.unit.known &&
        !t->imp->options->unit_bytes)
        return cell_expected_or(t, c, row_number, "a number with a unit, like the others,",
                                "give --unit for those without", err);
    bare->unit_bytes = bare_unit_bytes(t, c, name, subject_meaning(subjects, s, c), bare);
    return bare->unit_bytes ||
           pl_input_fail_at(t->in, t->lines.items[row_number], err,
                            "column '%s' does not say in what unit '%s' is; give --unit, as in "
                            "--unit KiB or --unit MiB",
                            name, cell_at(c, row_number));
}

static pl_unit unit_of(const import_options *options, const name_meaning *meaning, size_unit cells)
{
    if (options->in_percent || cells.percent || (meaning->unit.percent && !options->unit_bytes))
        return PL_UNIT_PERCENT;
    bool has_unit = meaning->unit.known || meaning->is_free || cells.known || options->unit_bytes;
    return meaning->kind == NAME_OTHER && !has_unit ? PL_UNIT_COUNT : PL_UNIT_BYTES;
}

bool cells_to_memory(const table *t, const column *c, table_subjects *subjects, double *amounts,
                     pl_error *err)
{
    number_column numbers;
    bool ok = read_numbers(t, c, &numbers, amounts, err);
    double base = base_of_cell_units(t, c, numbers.unit);
    bare_numbers *by_label = pl_alloc(subjects->list.count, sizeof *by_label);
    for (size_t i = 0; ok && i < t->lines.count; i++)
        if (amounts[i] > 0 && !numbers.cells[i].unit.known)
            bare_numbers_add(&by_label[subjects->list.items[subjects->of_row[i]].label_number],
                             amounts[i]);
    for (size_t i = 0; ok && i < t->lines.count; i++) {
        subject *s = &subjects->list.items[subjects->of_row[i]];
        size_unit own = numbers.cells[i].unit;
        if (!s->wanted || isnan(amounts[i]))
            continue;
        s->unit = unit_of(t->imp->options, subject_meaning(subjects, s, c),
                          subjects->labels_decide ? own : numbers.unit);
        bare_numbers *bare = &by_label[s->label_number];
        if (s->unit != PL_UNIT_BYTES)
            continue;
        if (amounts[i] < -1) /* typeperf's -1 is a process that has gone */
            ok = cell_expected(t, c, i, "an amount of memory", err);
        else if (!own.known && amounts[i] > 0 && !bare->unit_bytes)
            ok = find_bare_unit(t, c, subjects, &numbers, i, bare, err);
        amounts[i] *= own.known ? size_unit_bytes(own, base) : bare->unit_bytes;
    }
    if (ok && numbers.unit.power > 1 && subjects->list.count == 1 && !t->layout.tool)
        note_rounding(t, &numbers, amounts);
    ok = ok && (c != t->columns.memory.items[0] ||
                check_resolution(t, c, subjects, &numbers, amounts, err));
    free(by_label);
    free(numbers.cells);
    return ok;
}
