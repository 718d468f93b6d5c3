#include "probes/import/table/columns.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "probes/import/parse/scan.h"
#include "probes/import/parse/timestamp.h"
#include "store/base/text.h"

#define LEAST_TURNS 3

typedef struct {
    const table_layout *layout;
    const pl_input *in;
    const import_options *options;
    table_columns *columns;
} chooser;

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
        bool is_number = !dated && !timestamp_is_all_digits(cell) && number_parse(cell, &n);
        if (is_number && !(n.unit.known && c->meaning.kind == NAME_TIME)) {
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
}

static bool is_numeric(const column *c)
{
    return c->numbers > c->texts + c->dates + c->clocks;
}

bool columns_fail(const table_layout *layout, const pl_input *in, pl_error *err, const char *format,
                  ...)
{
    char problem[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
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
    return columns_fail(layout, in, err, "--column '%s' matches no readings", wanted);
}

column_refs columns_named(table_columns *columns, const char *wanted)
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
    if (layout->kind == LAYOUT_LOG) /* its lines may start with the seconds so far */
        return !c->position && is_numeric(c) && c->varies && !c->falls;
    if (c->dates > c->texts + c->numbers)
        return varies + (c->clocks ? 8 : 2);
    if (c->clocks > c->texts + c->numbers)
        return c->meaning.kind == NAME_OTHER ? 0 : varies + 4;
    if (fluctuates(c) && !layout->tool)
        return named && c->meaning.is_plain_time ? varies + 1 : 0; /* its rows may be shuffled */
    if (named && (is_numeric(c) || c->durations))
        return varies + (c->largest > 1e9 ? 7 : 5 + c->meaning.is_plain_time);
    if (named && c->texts && strpbrk(row_cell(layout->sample.items, c->position), "0123456789"))
        return 1; /* so that the error names the spelling */
    if (c->position || layout->names.count == 1 || !is_numeric(c))
        return 0;
    return !layout->has_header || (c->meaning.kind == NAME_UNKNOWN && c->varies &&
                                   timestamp_may_be_numeric_date(c->smallest, c->largest));
}

/* Whether it tells the time well enough to outrank --interval. */
static bool is_clock(const chooser *ch, const column *c)
{
    if (c->meaning.is_duration)
        return false;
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

static bool find_given(const chooser *ch, const char *option, const char *name, column **out,
                       pl_error *err)
{
    column_refs found = columns_named(ch->columns, name);
    *out = found.count == 1 ? found.items[0] : NULL;
    free(found.items);
    return *out || columns_fail(ch->layout, ch->in, err, "%s does not name one column", option);
}

static void guess_time(const chooser *ch)
{
    table_columns *columns = ch->columns;
    int best = 0;
    disregard_process_times(columns);
    PL_EACH (c, columns->all)
        if (score_as_time(c, ch->layout) > best && (!ch->options->interval_s || is_clock(ch, c))) {
            best = score_as_time(c, ch->layout);
            columns->time = c;
        }
    /* A time that stands once above the table is only a title, unless there is no other clock. */
    const column *outside = &columns->line_time;
    if ((outside->varies || *ch->layout->sample.items->time.text) &&
        ((outside->varies && !(columns->time && columns->time->dates && best > 10)) ||
         (!columns->time && !ch->options->interval_s &&
          (ch->layout->tool || columns->all.count > 1))))
        columns->time = &columns->line_time;
}

static bool choose_time(const chooser *ch, pl_error *err)
{
    table_columns *columns = ch->columns;
    const char *given = ch->options->time_column;
    if (!given)
        guess_time(ch);
    else if (strcmp(given, "none") != 0 &&
             !find_given(ch, "--time-column", given, &columns->time, err))
        return false;
    if (columns->time && columns->time->position != ROW_TIME && columns->time->clocks &&
        !columns->time->dates)
        PL_EACH (c, columns->all)
            if (!columns->date && c->dates > c->texts && !c->clocks)
                columns->date = c;
    return true;
}

/* Whether a few values take turns in this column, or tell apart the rows that share a time. */
static bool tells_rows_apart(const chooser *ch, const column *c)
{
    const row *rows = ch->layout->sample.items;
    const column *time = ch->columns->time;
    size_t count = ch->layout->sample.count, changes = 0, at_one_time = 0;
    pl_index values = { 0 };
    for (size_t i = 1; i < count; i++) {
        const char *cell = row_cell(&rows[i], c->position);
        bool changed = strcmp(cell, row_cell(&rows[i - 1], c->position)) != 0;
        pl_index_add(&values, cell, strlen(cell));
        changes += changed;
        at_one_time +=
            changed && time &&
            !strcmp(row_cell(&rows[i], time->position), row_cell(&rows[i - 1], time->position));
    }
    bool repeat = values.entries.count * LEAST_TURNS <= count;
    pl_index_clear(&values);
    if (ch->layout->kind == LAYOUT_LOG) /* its prefix may hold a counter */
        return repeat && 5 * changes > count;
    return 3 * at_one_time > count || (repeat && 4 * changes > 3 * count);
}

static bool is_key(const chooser *ch, const column *c)
{
    name_kind kind = c->meaning.kind;
    bool is_text = c->texts > c->numbers + c->dates + c->clocks;
    bool is_named = kind >= NAME_PROCESS && kind <= NAME_METRIC;
    if (ch->options->subject_column && (kind != NAME_METRIC || !is_text))
        return false;
    if (kind == NAME_PID || (is_named && (is_text || ch->layout->tool)))
        return true;
    if (ch->layout->tool && ch->layout->kind != LAYOUT_LOG)
        return false;
    /* In a table without a header, a word may say what the number beside it is. */
    if (is_text && !ch->layout->has_header && !c->varies)
        return true;
    return (is_text || ch->layout->kind == LAYOUT_LOG || (is_named && c->largest < PL_KIB)) &&
           tells_rows_apart(ch, c);
}

static bool choose_keys(const chooser *ch, pl_error *err)
{
    table_columns *columns = ch->columns;
    column *given = NULL;
    const char *name = ch->options->subject_column;
    if (name && strcmp(name, "none") != 0 && !find_given(ch, "--subject-column", name, &given, err))
        return false;
    PL_EACH (c, columns->all) {
        name_kind kind = c->meaning.kind;
        if (c == columns->time || name_counter_start(c->name))
            continue;
        if (c == given)
            c->meaning.kind = NAME_SUBJECT;
        if (c != given && kind == NAME_CYCLE && !columns->cycle && c->texts <= c->numbers)
            columns->cycle = c;
        else if (c != given && kind == NAME_LEVEL && !columns->level)
            columns->level = c;
        else if (c == given || (kind != NAME_RUN && kind != NAME_AMOUNT && is_key(ch, c)))
            PL_PUSH(columns->keys, c);
    }
    return true;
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
            (*c)->run = pids.items[found];
            pids.items[found]->kept = true;
        }
    }
    free(pids.items);
    pl_index_clear(&instances);
}

bool columns_find_roles(const table_layout *layout, const pl_input *in,
                        const import_options *options, table_columns *columns, pl_error *err)
{
    chooser ch = { layout, in, options, columns };
    PL_EACH (name, layout->names) {
        size_t position = columns->all.count;
        column c = { *name, position,
                     .meaning = layout->kind == LAYOUT_LOG
                                    ? (name_meaning){ .kind = log_columns[position].kind }
                                    : tool_interpret(layout->tool, layout->unit, *name) };
        survey(&c, layout, &columns->decimal_mark);
        PL_PUSH(columns->all, c);
    }
    columns->line_time = (column){ "time", ROW_TIME, .meaning = name_interpret("time") };
    survey(&columns->line_time, layout, &(char){ 0 });
    if (!choose_time(&ch, err) || !choose_keys(&ch, err))
        return false;
    PL_EACH (c, columns->all)
        c->kept = c == columns->time || c == columns->date || c == columns->cycle ||
                  c == columns->level || c->meaning.kind == NAME_RUN;
    PL_EACH (c, columns->keys)
        (*c)->kept = true;
    return true;
}

bool columns_finish(const table_layout *layout, const pl_input *in, const import_options *options,
                    table_columns *columns, pl_error *err)
{
    PL_EACH (c, columns->memory) {
        (*c)->kept = true;
        (*c)->run = layout->kind == LAYOUT_LOG ? &PL_LAST(columns->all) : NULL;
    }
    pair_counters_with_pids(columns);
    if (columns->time || options->interval_s || (columns->cycle && columns->cycle->varies))
        return true;
    if (layout->tool || layout->kind == LAYOUT_LOG)
        return pl_input_fail_at(in, layout->sample.items->line, err,
                                "the readings have no times; give --interval, the time between "
                                "one and the next%s",
                                layout->kind == LAYOUT_LOG && !layout->tool
                                    ? ", or add (?<time>...) to --pattern"
                                    : "");
    if (layout->names.count == 1)
        return pl_input_fail_at(in, layout->data_line, err,
                                "a column of numbers says neither when nor in what unit; give "
                                "--interval and --unit, as in --interval 1s --unit KiB");
    return columns_fail(layout, in, err,
                        "expected a column of times; pick one with --time-column, or give "
                        "--interval");
}

void columns_clear(table_columns *columns)
{
    PL_EACH (c, columns->all)
        pl_buffer_clear(&c->cells);
    pl_buffer_clear(&columns->line_time.cells);
    free(columns->all.items);
    free(columns->keys.items);
    free(columns->wanted_rows.items);
    free(columns->memory.items);
    *columns = (table_columns){ 0 };
}
