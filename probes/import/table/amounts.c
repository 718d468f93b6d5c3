/* Columns of numbers: their decimal mark and their unit. */
#include "probes/import/table/table.h"

/* Values that are rounded to steps this large, and move by only so many, show nothing. */
#define COARSE_STEP_BYTES (64 * PL_MIB)
#define COARSE_STEPS 2.5
#define LEAST_COARSE_ROWS 10
#define PAGE_BYTES 4096
/* A column without a unit that reaches this is in bytes: as KiB it would be 16 GiB. */
#define SURELY_BYTES (16 * PL_MIB)
/* A reading of 1,234 that would make a process larger than this is not the one meant. */
#define IMPLAUSIBLE_BYTES (128 * PL_GIB)

/* What the cells of a column have in common. */
typedef struct {
    number *cells; /* first, for PL_AUTO; a missing one has the value NAN */
    char decimal_mark, ambiguous_mark;
    size_t ambiguous_row;
    double largest_ambiguous, smallest_whole;
    size_unit unit; /* the largest that a cell has */
} number_column;

static bool parse_cells(const table *t, const column *c, number_column *out)
{
    *out = (number_column){ .cells = pl_alloc(t->rows.count, sizeof(number)),
                            .decimal_mark = t->options->decimal_mark,
                            .smallest_whole = INFINITY };
    for (size_t i = 0; i < t->rows.count; i++) {
        const char *cell = cell_at(c, i);
        number *n = &out->cells[i];
        if (!number_parse(cell, n)) {
            *n = (number){ .value = NAN };
            if (!number_is_missing(cell))
                return cell_expected(t, c, i, "a number", "");
        } else if (n->decimal_mark) {
            if (out->decimal_mark && out->decimal_mark != n->decimal_mark)
                return cell_expected(t, c, i,
                                     out->decimal_mark == '.' ? "a number with a decimal point"
                                                              : "a number with a decimal comma",
                                     "");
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
    double unit_bytes = t->options->unit_bytes;
    if (!unit_bytes || c->meaning.kind == NAME_TIME)
        unit_bytes = unit.known ? size_unit_bytes(unit, 1024) : NAN;

    if (t->tool && t->tool != &general_log && numbers->unit.power != 1)
        return mark; /* only tasklist groups thousands, in "1,024 K" */
    if (!numbers->unit.known && numbers->smallest_whole < 1000 &&
        (numbers->smallest_whole > numbers->largest_ambiguous || c == t->time) && !t->decimal_mark)
        return other; /* 998, 999, 1.000 */
    if (t->decimal_mark)
        return t->decimal_mark;
    if (unit.percent || 1000 * numbers->largest_ambiguous * unit_bytes > IMPLAUSIBLE_BYTES)
        return mark;
    /* Bytes are whole, and so are KiB unless the mark is the decimal one of the table's style. */
    bool in_style = strchr(mark == ',' ? ";" : ", ", t->separator) && t->separator;
    if (unit_bytes == 1 || (unit_bytes <= PL_KIB && !in_style))
        return other;
    if (mark == '.' && t->separator != ';')
        return mark;
    return c == t->time && t->separator != ',' ? mark : 0;
}

static bool read_numbers(const table *t, const column *c, number_column *numbers, double *values)
{
    if (!parse_cells(t, c, numbers))
        return false;
    char mark = numbers->decimal_mark;
    if (!mark && numbers->ambiguous_mark) {
        const char *example = cell_at(c, numbers->ambiguous_row);
        if (!(mark = likely_decimal_mark(t, c, numbers)))
            return TABLE_FAIL(t, t->rows.items[numbers->ambiguous_row].line,
                              "the mark in '%s' may be for decimals or for thousands; give "
                              "--decimal point or --decimal comma",
                              example);
        if ((mark != '.' || numbers->ambiguous_mark != '.') && !t->tool)
            importer_note(t->imp,
                          "The mark in '%s' is taken to be for %s; --decimal overrides that.",
                          example, mark == numbers->ambiguous_mark ? "decimals" : "thousands");
    }
    for (size_t i = 0; i < t->rows.count; i++) {
        const number *n = &numbers->cells[i];
        values[i] =
            n->ambiguous_mark && n->ambiguous_mark != mark ? round(1000 * n->value) : n->value;
    }
    return true;
}

bool table_read_numbers(const table *t, const column *c, double *values)
{
    PL_AUTO number_column numbers = { 0 };
    return read_numbers(t, c, &numbers, values);
}

/* What the numbers without a unit have in common, in a column or under one label. */
typedef struct {
    double largest;
    bool not_pages, not_pages_in_kib, not_whole;
    double unit_bytes; /* 0 until it is needed */
} bare_numbers;

/* Sets the unit of the cells that have none of their own, such as the one in this row. */
static bool find_bare_unit(const table *t, const column *c, const number_column *numbers,
                           size_t row_number, bare_numbers *bare)
{
    const subject *s = subject_at(t, row_number);
    const char *name = t->labels_decide ? s->label : c->name;
    const name_meaning *meaning = t->labels_decide ? &s->meaning : &c->meaning;
    size_unit named = meaning->unit.known ? meaning->unit : c->meaning.unit;
    double largest = bare->largest;
    if ((bare->unit_bytes = t->options->unit_bytes))
        return true;
    if (numbers->unit.known && !t->labels_decide && !named.known)
        return cell_expected(t, c, row_number, "a number with a unit, like the others,",
                             "; give --unit for those without");
    /* The bytes of a small machine are as many as the KiB of a large one. */
    if (named.known &&
        !(t->tool && t->tool->in_kib && !bare->not_pages && largest >= SURELY_BYTES)) {
        if (named.may_be_1000 && !meaning->is_decimal)
            importer_note(t->imp, "KB, MB and GB in a header are taken as powers of 1,024, as most "
                                  "tools mean them; --unit overrides that.");
        return (bare->unit_bytes = size_unit_bytes(named, meaning->is_decimal ? 1000 : 1024));
    }
    bool in_pages = !bare->not_pages && largest >= PL_MIB;
    bool in_kib =
        !in_pages && meaning->from_ps && !bare->not_whole &&
        (bare->not_pages_in_kib ? largest >= SURELY_BYTES / PL_KIB && largest < SURELY_BYTES
                                : largest >= PL_KIB && largest < IMPLAUSIBLE_BYTES / PL_KIB);
    bare->unit_bytes = in_kib ? PL_KIB : 1;
    importer_note(t->imp, "'%s' names no unit and is taken to be in %s; --unit overrides that.",
                  name, in_kib ? "KiB" : "bytes");
    return in_pages || in_kib || largest >= SURELY_BYTES ||
           TABLE_FAIL(t, t->rows.items[row_number].line,
                      "column '%s' does not say in what unit '%s' is; give --unit, as in "
                      "--unit KiB or --unit MiB",
                      name, cell_at(c, row_number));
}

/* In a cell, MB is Grafana's or podman's million, but kB alone is /proc's 1,024, and programs that
 * log their memory divide by 1,024 too. */
static double base_of_cell_units(const table *t, const column *c, size_unit largest)
{
    double given = t->options->unit_bytes;
    if (given > 1)
        return fmod(given, 1000) ? 1024 : 1000;
    double base = c->meaning.unit.power || largest.power < 2 ||
                          (t->layout == LAYOUT_LOG && !(t->tool && t->tool->counts_in_thousands))
                      ? 1024
                      : 1000;
    if (largest.may_be_1000 && !c->meaning.unit.power && largest.power > 1)
        importer_note(t->imp,
                      "MB and GB in cells are taken as powers of %s; --unit overrides that.",
                      pl_count(base).text);
    return base;
}

/* A level "1.2g" hides any growth of less than 100 MiB, so it shows nothing to be bounded. */
static void mark_coarse(const table *t, const column *c, const number *cells, const double *bytes)
{
    PL_EACH (s, t->subjects) {
        double least = INFINITY, most = 0, step = 0, rows = 0, coarse_rows = 0;
        size_t example = 0;
        for (uint32_t i = s->last_row; s->wanted && i != PL_NONE; i = t->rows.items[i].previous) {
            double own_step = bytes[i] / cells[i].value / pow(10, cells[i].decimals);
            /* Only those count that it ends with. A tool with a fixed unit merely drops zeros. */
            if (!(bytes[i] > 0) || rows++ > coarse_rows || own_step < COARSE_STEP_BYTES ||
                !(cells[i].unit.known || !t->tool || !t->tool->unit))
                continue;
            coarse_rows++;
            least = fmin(least, bytes[i]);
            most = fmax(most, bytes[i]);
            step = own_step;
            example = i;
        }
        bool is_level = coarse_rows >= LEAST_COARSE_ROWS && most - least <= COARSE_STEPS * step;
        s->coarse_from = is_level ? example + 1 : 0;
        if (!is_level || c->meaning.kind == NAME_VIRTUAL)
            continue;
        cell_expected(t, c, example, "a size that can show growth",
                      "; record it in a smaller unit, as top -e m and free -m do, or "
                      "pick other rows with --column");
        *t->imp->no_pass = *t->err;
        importer_note(t->imp, "Not judged from here on: %s.", t->err->message);
    }
}

static pl_unit unit_of(const import_options *options, const name_meaning *meaning, size_unit cells)
{
    if (options->in_percent || (cells.percent && (meaning->unit.percent || !meaning->unit.known)) ||
        (meaning->unit.percent && !options->unit_bytes))
        return PL_UNIT_PERCENT;
    bool has_unit = meaning->unit.known || meaning->is_free || cells.known || options->unit_bytes;
    return meaning->kind == NAME_OTHER && !has_unit ? PL_UNIT_COUNT : PL_UNIT_BYTES;
}

bool table_read_memory(table *t, const column *c, double *amounts)
{
    PL_AUTO number_column numbers = { 0 };
    bool ok = read_numbers(t, c, &numbers, amounts);
    double base = base_of_cell_units(t, c, numbers.unit);
    PL_AUTO bare_numbers *by_label = pl_alloc(t->subjects.count, sizeof *by_label);
    for (size_t i = 0; ok && i < t->rows.count; i++)
        if (amounts[i] > 0 && !numbers.cells[i].unit.known) {
            bare_numbers *bare = &by_label[subject_at(t, i)->label_number];
            bare->largest = fmax(bare->largest, amounts[i]);
            bare->not_pages = bare->not_pages || fmod(amounts[i], PAGE_BYTES);
            bare->not_pages_in_kib =
                bare->not_pages_in_kib || fmod(amounts[i], PAGE_BYTES / PL_KIB);
            bare->not_whole |= amounts[i] != floor(amounts[i]);
        }
    for (size_t i = 0; ok && i < t->rows.count; i++) {
        subject *s = subject_at(t, i);
        size_unit own = numbers.cells[i].unit;
        if (!s->wanted || isnan(amounts[i]))
            continue;
        s->unit = t->labels_decide ? unit_of(t->options, &s->meaning, own)
                                   : unit_of(t->options, &c->meaning, numbers.unit);
        bare_numbers *bare = &by_label[s->label_number];
        if (s->unit != PL_UNIT_BYTES)
            continue;
        if (amounts[i] < -1 || own.percent) /* typeperf's -1 is a process that has gone */
            ok = cell_expected(t, c, i, "an amount of memory", "");
        else if (!own.known && amounts[i] > 0 && !bare->unit_bytes)
            ok = find_bare_unit(t, c, &numbers, i, bare);
        amounts[i] *= own.known ? size_unit_bytes(own, base) : bare->unit_bytes;
    }
    if (ok)
        mark_coarse(t, c, numbers.cells, amounts);
    if (numbers.unit.power > 1 && !t->tool)
        importer_note(t->imp, "The cells are rounded, which can hide slow growth.");
    return ok;
}
