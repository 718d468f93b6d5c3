#include "probes/import/table/columns.h"

#include <math.h>

#include "probes/import/parse/scan.h"
#include "probes/import/parse/timestamp.h"
#include "store/base/text.h"

/* A column whose name says nothing is taken for bytes from this size up. */
#define LEAST_UNNAMED_BYTES PL_MIB

typedef struct {
    const table_layout *layout;
    const pl_input *in;
    const import_options *options;
    table_columns *columns;
} chooser;

/* The name of a column of numbers may just say whose they are. */
static bool is_unnamed(const column *c)
{
    name_kind kind = c->meaning.kind;
    return kind == NAME_UNKNOWN || kind == NAME_SUBJECT || kind == NAME_PROCESS;
}

static void survey(column *c, const table_layout *layout, char *decimal_mark)
{
    double previous = NAN;
    PL_EACH (r, layout->sample) {
        const char *cell = row_cell(r, c->position);
        number n;
        timestamp s;
        /* Only its column's name tells 20260331 from a size. */
        bool dated =
            c->meaning.kind == NAME_TIME && !c->meaning.time_unit_s && timestamp_parse(cell, &s);
        if (!dated && !timestamp_is_all_digits(cell) && number_parse(cell, &n)) {
            c->numbers++;
            c->rises += n.value > previous;
            c->falls += n.value < previous;
            previous = n.value;
            c->sizes += n.unit.known && !n.unit.percent;
            c->smallest = c->numbers > 1 ? fmin(c->smallest, n.value) : n.value;
            c->largest = fmax(c->largest, n.value);
            if (n.decimal_mark && !*decimal_mark)
                *decimal_mark = n.decimal_mark;
            if (n.unit.percent && c->meaning.kind == NAME_MEMORY)
                c->meaning.kind = NAME_PERCENT;
        } else if (timestamp_parse(cell, &s)) {
            c->dates += s.has_date;
            c->clocks += s.has_clock;
        } else if (c->meaning.kind == NAME_TIME &&
                   pl_parse_duration(cell, &(double){ 0 }, &(pl_error){ 0 })) {
            c->durations++;
        } else {
            c->texts += !number_is_missing(cell);
        }
        c->varies |= strcmp(cell, row_cell(layout->sample.items, c->position)) != 0;
    }
    if (c->meaning.is_total && c->meaning.kind == NAME_MEMORY && !c->varies)
        c->meaning.kind = NAME_PART;
}

static bool is_numeric(const column *c)
{
    return c->numbers > c->texts + c->dates + c->clocks;
}

static bool fail_listing_columns(const table_layout *layout, const pl_input *in,
                                 const char *problem, pl_error *err)
{
    pl_buffer list = { 0 };
    size_t listed = 0;
    for (; listed < layout->names.count && list.size < 500; listed++)
        pl_buffer_printf(&list, "%s%zu '%s'", listed ? ", " : "", listed + 1,
                         layout->has_header ? layout->names.items[listed]
                                            : row_cell(layout->sample.items, listed));
    if (listed < layout->names.count)
        pl_buffer_printf(&list, ", and %zu more", layout->names.count - listed);
    pl_input_fail_at(in, layout->header_line, err, "%s. The columns are %s", problem, list.bytes);
    pl_buffer_clear(&list);
    return false;
}

bool columns_fail_unmatched(const table_layout *layout, const pl_input *in, const char *wanted,
                            pl_error *err)
{
    char *problem = pl_format("--column '%s' matches no readings", wanted);
    fail_listing_columns(layout, in, problem, err);
    free(problem);
    return false;
}

/* By whole name, else by number, else every column of numbers that has it as part of its name. */
static column_refs columns_named(table_columns *columns, const char *wanted)
{
    column_refs found = { 0 };
    PL_EACH (c, columns->all)
        if (name_matches(c->name, wanted, false))
            PL_PUSH(found, c);
    int64_t place;
    const char *rest = wanted;
    if (!found.count && scan_whole(&rest, &place) && !*rest && place >= 1 &&
        (size_t)place <= columns->all.count)
        PL_PUSH(found, &columns->all.items[place - 1]);
    if (!found.count)
        PL_EACH (c, columns->all)
            if (c->texts <= c->numbers && name_matches(c->name, wanted, true))
                PL_PUSH(found, c);
    return found;
}

/* Numbers that go up and down measure something, such as how long a level took to load. */
static bool fluctuates(const column *c)
{
    size_t rarer = c->rises < c->falls ? c->rises : c->falls;
    return rarer > 1 && 5 * rarer > c->rises + c->falls &&
           !timestamp_may_be_numeric_date(c->smallest, c->largest);
}

/* How likely it is the time of each row; 0 if it is not. */
static int score_as_time(const column *c, const table_layout *layout)
{
    bool named = c->meaning.kind == NAME_TIME;
    int varies = c->varies || layout->sample.count == 1 ? 10 : 0;
    if (c->dates > c->texts + c->numbers)
        return varies + (c->clocks ? 8 : 2);
    if (c->clocks > c->texts + c->numbers)
        return c->meaning.kind == NAME_OTHER ? 0 : varies + 4;
    if (fluctuates(c))
        return named && c->meaning.is_plain_time ? varies + 1 : 0; /* its rows may be shuffled */
    if (named && (is_numeric(c) || c->durations))
        return varies + (c->largest > 1e9 ? 7 : 5 + c->meaning.is_plain_time);
    if (named && c->texts && strpbrk(row_cell(layout->sample.items, c->position), "0123456789"))
        return 1; /* so that the error names the digit_groups */
    if (c->position || layout->names.count == 1 || !is_numeric(c))
        return 0;
    return !layout->has_header || (c->meaning.kind == NAME_UNKNOWN && c->varies &&
                                   timestamp_may_be_numeric_date(c->smallest, c->largest));
}

/* Whether it tells the time well enough to outrank --interval. */
static bool is_clock(const chooser *ch, const column *c)
{
    if (!is_numeric(c))
        return c->clocks || c->durations;
    return c->meaning.time_unit_s || ch->options->time_unit_s ||
           timestamp_may_be_numeric_date(c->smallest, c->largest);
}

/* Between PID and COMMAND, or beside ELAPSED, the TIME of ps and top is the processor's, and START
 * is no clock. */
static void disregard_process_times(table_columns *columns)
{
    bool after_pid = false, has_elapsed = false;
    PL_EACH (c, columns->all)
        has_elapsed |= c->meaning.is_elapsed;
    if (has_elapsed || PL_LAST(columns->all).meaning.kind == NAME_PROCESS)
        PL_EACH (c, columns->all) {
            after_pid |= !strcmp(c->name, "PID");
            if (after_pid && !c->dates &&
                (pl_starts_with(c->name, "TIME") || !strcmp(c->name, "START") ||
                 !strcmp(c->name, "STIME")))
                c->meaning.kind = NAME_OTHER;
        }
}

static bool choose_time(const chooser *ch, pl_error *err)
{
    table_columns *columns = ch->columns;
    if (ch->options->time_column) {
        column_refs found = columns_named(columns, ch->options->time_column);
        columns->time = found.count == 1 ? found.items[0] : NULL;
        free(found.items);
        if (!columns->time)
            return fail_listing_columns(ch->layout, ch->in,
                                        "--time-column does not name one column", err);
    } else {
        int best = 0;
        disregard_process_times(columns);
        PL_EACH (c, columns->all)
            if (score_as_time(c, ch->layout) > best &&
                (!ch->options->interval_s || is_clock(ch, c))) {
                best = score_as_time(c, ch->layout);
                columns->time = c;
            }
    }
    if (columns->time && columns->time->clocks && !columns->time->dates)
        PL_EACH (c, columns->all)
            if (!columns->date && c->dates > c->texts && !c->clocks)
                columns->date = c;
    return true;
}

/* Whether rows that share a time mostly differ in this column. */
static bool tells_rows_apart(const chooser *ch, const column *c)
{
    const row *rows = ch->layout->sample.items;
    size_t count = ch->layout->sample.count, told = 0, time = ch->columns->time->position;
    for (size_t i = 1; i < count; i++)
        told += !strcmp(row_cell(&rows[i], time), row_cell(&rows[i - 1], time)) &&
                strcmp(row_cell(&rows[i], c->position), row_cell(&rows[i - 1], c->position)) != 0;
    return 3 * told > count;
}

static void choose_labels(const chooser *ch)
{
    table_columns *columns = ch->columns;
    PL_EACH (c, columns->all) {
        name_kind kind = c->meaning.kind;
        bool is_text = c->texts > c->numbers + c->dates + c->clocks;
        if (c == columns->time || name_counter_start(c->name))
            continue;
        if (kind == NAME_CYCLE && !columns->cycle && !is_text)
            columns->cycle = c;
        else if (kind == NAME_LEVEL && !columns->level)
            columns->level = c;
        else if (kind == NAME_PID || (is_text && (kind == NAME_SUBJECT || kind == NAME_PROCESS)) ||
                 ((is_text || (kind == NAME_SUBJECT && c->largest < PL_KIB)) && columns->time &&
                  tells_rows_apart(ch, c)))
            PL_PUSH(columns->keys, c);
    }
}

static bool choose_named_memory(const chooser *ch, pl_error *err)
{
    PL_EACH (wanted, ch->options->columns) {
        column_refs found = columns_named(ch->columns, *wanted);
        bool any = false;
        PL_EACH (c, found)
            if (*c != ch->columns->time) {
                if (!(*c)->decides)
                    PL_PUSH(ch->columns->memory, *c);
                any = (*c)->decides = true;
            }
        free(found.items);
        if (!any && !ch->columns->keys.count)
            return columns_fail_unmatched(ch->layout, ch->in, *wanted, err);
        if (!any)
            PL_PUSH(ch->columns->wanted_rows, *wanted);
    }
    return true;
}

static bool can_be_memory(const chooser *ch, const column *c)
{
    return c != ch->columns->time && c->texts + c->dates + c->clocks <= c->numbers;
}

static bool has_evident_unit(const column *c)
{
    return c->meaning.unit.known || c->meaning.from_ps || c->meaning.from_psrecord || c->sizes ||
           c->largest >= LEAST_UNNAMED_BYTES;
}

static bool is_pod_name(const char *name)
{
    return strchr(name, '-') && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

/* A dashboard's panel has a column of sizes for each pod, under names that may look like anything.
 */
static bool is_panel(const chooser *ch)
{
    size_t numeric = 0, unnamed = 0;
    PL_EACH (c, ch->columns->all) {
        if (c == ch->columns->time || !is_numeric(c))
            continue;
        if (c->meaning.unit.known || (!c->sizes && c->largest < LEAST_UNNAMED_BYTES))
            return false;
        numeric++;
        unnamed += is_unnamed(c) || is_pod_name(c->name);
    }
    return unnamed > 1 && 4 * unnamed >= numeric;
}

/* Cells can overrule a name: they may have units, or be too small beside the columns that do. */
static void weigh_names_against_cells(const chooser *ch)
{
    bool panel = is_panel(ch), any_evident = false;
    PL_EACH (c, ch->columns->all) {
        if (!can_be_memory(ch, c))
            continue;
        if (panel ? c->numbers : c->sizes && is_unnamed(c) && !ch->columns->keys.count)
            c->meaning.kind = NAME_MEMORY;
        any_evident |= c->meaning.kind == NAME_MEMORY && has_evident_unit(c);
    }
    PL_EACH (c, ch->columns->all)
        if (any_evident && !ch->options->unit_bytes && c->meaning.kind == NAME_MEMORY &&
            c->numbers && !has_evident_unit(c))
            c->meaning.kind = NAME_OTHER;
}

static void choose_memory_by_name(const chooser *ch)
{
    weigh_names_against_cells(ch);
    name_kind best = NAME_PEAK;
    PL_EACH (c, ch->columns->all)
        if (can_be_memory(ch, c) && c->meaning.kind > best)
            best = c->meaning.kind;
    PL_EACH (c, ch->columns->all) {
        name_kind kind = c->meaning.kind;
        c->decides = can_be_memory(ch, c) && kind == best;
        if (c->decides || (can_be_memory(ch, c) && kind == NAME_VIRTUAL && best > kind))
            PL_PUSH(ch->columns->memory, c);
    }
}

/* Columns named after a pod, "value" or nothing at all. */
static void choose_memory_by_size(const chooser *ch)
{
    column_refs unnamed = { 0 };
    PL_EACH (c, ch->columns->all)
        if (c != ch->columns->time && is_numeric(c) && is_unnamed(c))
            PL_PUSH(unnamed, c);
    bool ambiguous = false;
    PL_EACH (c, unnamed) {
        (*c)->decides = unnamed.count == 1 || (*c)->sizes || (*c)->largest >= LEAST_UNNAMED_BYTES;
        /* Without names, this may be the resident KiB beside the virtual ones. */
        ambiguous |= !ch->layout->has_header && !(*c)->decides && (*c)->position && (*c)->varies &&
                     (*c)->largest >= PL_KIB;
    }
    PL_EACH (c, unnamed)
        if ((*c)->decides && !ambiguous)
            PL_PUSH(ch->columns->memory, *c);
    free(unnamed.items);
}

static void pair_counters_with_pids(table_columns *columns)
{
    pl_index instances = { 0 };
    column_refs pids = { 0 };
    PL_EACH (c, columns->all)
        if (c->meaning.kind == NAME_PID && name_counter_start(c->name) &&
            pl_index_add(&instances, c->name, name_counter_start(c->name)) == pids.count)
            PL_PUSH(pids, c);
    PL_EACH (c, columns->memory) {
        uint32_t found = pl_index_find(&instances, (*c)->name, name_counter_start((*c)->name));
        if (found < pids.count) {
            (*c)->pid = pids.items[found];
            pids.items[found]->kept = true;
        }
    }
    free(pids.items);
    pl_index_clear(&instances);
}

bool columns_choose(const table_layout *layout, const pl_input *in, const import_options *options,
                    table_columns *columns, pl_error *err)
{
    chooser ch = { layout, in, options, columns };
    PL_EACH (name, layout->names) {
        column c = { *name, columns->all.count, .meaning = name_interpret(*name) };
        survey(&c, layout, &columns->decimal_mark);
        PL_PUSH(columns->all, c);
    }
    if (!choose_time(&ch, err))
        return false;
    choose_labels(&ch);
    if (!choose_named_memory(&ch, err))
        return false;
    if (!columns->memory.count)
        choose_memory_by_name(&ch);
    if (!columns->memory.count)
        choose_memory_by_size(&ch);
    if (!columns->memory.count)
        return fail_listing_columns(layout, in,
                                    "expected a column of memory; pick one with --column", err);
    if (!columns->time && !options->interval_s && !(columns->cycle && columns->cycle->varies))
        return layout->names.count > 1
                   ? fail_listing_columns(layout, in,
                                          "expected a column of times; pick one with "
                                          "--time-column, or give --interval",
                                          err)
                   : pl_input_fail_at(
                         in, layout->data_line, err,
                         "a column of numbers says neither when nor in what unit; give "
                         "--interval and --unit, as in --interval 1s --unit KiB");
    pair_counters_with_pids(columns);
    PL_EACH (c, columns->all)
        c->kept |=
            c == columns->time || c == columns->date || c == columns->cycle || c == columns->level;
    PL_EACH (c, columns->keys)
        (*c)->kept = true;
    PL_EACH (c, columns->memory)
        (*c)->kept = true;
    return true;
}

void columns_clear(table_columns *columns)
{
    PL_EACH (c, columns->all)
        pl_buffer_clear(&c->cells);
    free(columns->all.items);
    free(columns->keys.items);
    free(columns->wanted_rows.items);
    free(columns->memory.items);
    *columns = (table_columns){ 0 };
}
