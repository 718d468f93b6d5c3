/* Which columns of a table tell the time, and which say what a row is about. */
#include "probes/import/table/table.h"

#define LEAST_TURNS 3
/* Spreadsheets count days from 1899-12-30; these are 2000 and 2060. */
#define FIRST_SERIAL 36526
#define LAST_SERIAL 58441

static void survey(const table *t, column *c, char *decimal_mark)
{
    c->example = pl_strdup(row_cell(t->sample.items, c->position));
    double previous = NAN;
    PL_EACH (r, t->sample) {
        const char *cell = row_cell(r, c->position);
        number n;
        timestamp s;
        /* Only its column's name tells 20260331 from a size, but 20260331210000 is too large. */
        bool is_time = timestamp_parse(cell, &s);
        bool dated =
            is_time && (s.has_clock || (c->meaning.kind == NAME_TIME && !c->meaning.time_unit_s));
        bool is_number = !dated && number_parse(cell, &n);
        if (is_number && !(n.unit.known && c->meaning.kind == NAME_TIME)) {
            c->numbers++;
            c->rises += n.value > previous;
            c->falls += n.value < previous;
            previous = n.value;
            c->has_fractions |= n.value != floor(n.value);
            c->sizes += n.unit.known && !n.unit.percent;
            c->smallest = c->numbers > 1 ? fmin(c->smallest, n.value) : n.value;
            c->largest = fmax(c->largest, n.value);
            if (n.decimal_mark && !*decimal_mark)
                *decimal_mark = n.decimal_mark;
            if (n.unit.percent && c->meaning.kind == NAME_MEMORY)
                c->meaning.kind = NAME_PERCENT;
        } else if (is_time) {
            c->dates += s.has_date;
            c->clocks += s.has_clock;
        } else if (c->meaning.kind == NAME_TIME &&
                   pl_parse_duration(cell, &(double){ 0 }, &(pl_error){ 0 })) {
            c->durations++;
        } else {
            c->texts += !number_is_missing(cell);
        }
        c->varies |= strcmp(cell, c->example) != 0;
    }
    c->is_unix_time = timestamp_unix_unit_s(c->smallest) && c->largest < 1.02 * c->smallest;
    c->is_serial_days = c->has_fractions && c->smallest >= FIRST_SERIAL &&
                        c->largest <= LAST_SERIAL &&
                        c->largest - c->smallest < 0.5 * (double)c->numbers;
}

static bool is_numeric(const column *c)
{
    return c->numbers > c->texts + c->dates + c->clocks;
}

column_refs columns_named(const table *t, const char *wanted)
{
    column_refs found = { 0 };
    PL_EACH (c, t->columns)
        if (name_matches(c->name, wanted, false))
            PL_PUSH(found, c);
    size_t place = regex_match("\\d+", wanted) ? strtoul(wanted, NULL, 10) : 0;
    if (!found.count && place && place <= t->columns.count)
        PL_PUSH(found, &t->columns.items[place - 1]);
    if (!found.count)
        PL_EACH (c, t->columns)
            if (c->texts <= c->numbers && name_matches(c->name, wanted, true))
                PL_PUSH(found, c);
    return found;
}

/* Numbers that go up and down measure something, such as how long a level took to load. */
static bool fluctuates(const column *c)
{
    size_t rarer = c->rises < c->falls ? c->rises : c->falls;
    return rarer > 1 && 5 * rarer > c->rises + c->falls && !c->is_unix_time && !c->is_serial_days;
}

/* How likely it is the time of each row; 0 if it is not. */
static int score_as_time(const table *t, const column *c)
{
    bool named = c->meaning.kind == NAME_TIME;
    int varies = c->varies || t->sample.count == 1 ? 10 : 0;
    if (t->layout == LAYOUT_LOG) /* its lines may start with the seconds so far */
        return !c->position && is_numeric(c) && c->varies && !c->falls;
    if (c->dates > c->texts + c->numbers)
        return varies + (c->clocks ? 8 : 2);
    if (c->clocks > c->texts + c->numbers)
        return c->meaning.kind == NAME_OTHER ? 0 : varies + 4;
    if (fluctuates(c) && !t->tool)
        return named && c->meaning.is_plain_time ? varies + 1 : 0; /* its rows may be shuffled */
    if (named && (is_numeric(c) || c->durations))
        return varies + (c->largest > 1e9 ? 7 : 5 + c->meaning.is_plain_time);
    if (named && c->texts && strpbrk(c->example, "0123456789"))
        return 1; /* so that the error names the spelling */
    if (c->position || t->names.count == 1 || !is_numeric(c))
        return 0;
    return !t->has_header ||
           (c->meaning.kind == NAME_UNKNOWN && c->varies && (c->is_unix_time || c->is_serial_days));
}

/* Whether it tells the time well enough to outrank --interval. */
static bool is_clock(table *t, const column *c)
{
    if (c->meaning.is_duration)
        return false;
    if (!is_numeric(c))
        return c->clocks || c->durations;
    return c->meaning.time_unit_s || t->options->time_unit_s || c->is_unix_time ||
           c->is_serial_days;
}

static bool find_given(table *t, const char *option, const char *name, column **out)
{
    PL_AUTO column_refs found = columns_named(t, name);
    *out = found.count == 1 ? found.items[0] : NULL;
    return *out || TABLE_REFUSE(t, "%s does not name one column", option);
}

static void guess_time(table *t)
{
    int best = 0;
    bool after_pid = false, has_elapsed = false;
    PL_EACH (c, t->columns)
        has_elapsed |= c->meaning.is_elapsed;
    PL_EACH (c, t->columns) {
        /* Between PID and COMMAND, or beside ELAPSED, ps has the processor's time and a start. */
        after_pid |= !strcmp(c->name, "PID");
        if (after_pid && (has_elapsed || PL_LAST(t->columns).meaning.kind == NAME_PROCESS) &&
            !c->dates && regex_search("^(TIME|START$|STIME$)", c->name))
            c->meaning.kind = NAME_OTHER;
        if (score_as_time(t, c) > best && (!t->options->interval_s || is_clock(t, c))) {
            best = score_as_time(t, c);
            t->time = c;
        }
    }
    /* A time that stands once above the table is only a title, unless there is no other clock. */
    const column *outside = &t->line_time;
    if ((outside->varies && !(t->time && t->time->dates && best > 10)) ||
        (*outside->example && !t->time && !t->options->interval_s &&
         (t->tool || t->columns.count > 1)))
        t->time = &t->line_time;
}

static bool choose_time(table *t)
{
    const char *given = t->options->time_column;
    if (!given)
        guess_time(t);
    else if (strcmp(given, "none") != 0 && !find_given(t, "--time-column", given, &t->time))
        return false;
    if (t->time && t->time->position != ROW_TIME && t->time->clocks && !t->time->dates)
        PL_EACH (c, t->columns)
            if (!t->date && c->dates > c->texts && !c->clocks)
                t->date = c;
    return true;
}

static bool repeats(const row *r, const column *c)
{
    return !strcmp(row_cell(r, c->position), row_cell(r - 1, c->position));
}

/* Whether a few values take turns in this column, or tell apart the rows that share a time. */
static bool tells_rows_apart(table *t, const column *c)
{
    const row *rows = t->sample.items;
    size_t count = t->sample.count, changes = 0, at_one_time = 0;
    PL_AUTO_OF(pl_index) values = { 0 };
    for (size_t i = 1; i < count; i++) {
        const char *cell = row_cell(&rows[i], c->position);
        bool changed = !repeats(&rows[i], c);
        PL_EACH (pid, t->columns) /* a process's state is no part of its name */
            changed = changed && (pid->meaning.kind != NAME_PID || repeats(&rows[i], pid));
        pl_index_add(&values, cell, strlen(cell));
        changes += changed;
        at_one_time += changed && t->time && repeats(&rows[i], t->time);
    }
    bool repeat = values.entries.count * LEAST_TURNS <= count;
    if (t->layout == LAYOUT_LOG) /* its prefix may hold a counter */
        return repeat && 5 * changes > count;
    return 3 * at_one_time > count || (repeat && 4 * changes > 3 * count);
}

static bool is_key(table *t, const column *c)
{
    name_kind kind = c->meaning.kind;
    bool is_text = c->texts > c->numbers + c->dates + c->clocks;
    bool is_named = kind >= NAME_PROCESS && kind <= NAME_METRIC;
    if (t->options->subject_column && (kind != NAME_METRIC || !is_text))
        return false;
    if (kind == NAME_PID || (is_named && (is_text || t->tool)))
        return true;
    if (t->tool && t->layout != LAYOUT_LOG)
        return false;
    /* In a table without a header, a word may say what the number beside it is. */
    if (is_text && !t->has_header && !c->varies)
        return true;
    return (is_text || t->layout == LAYOUT_LOG || (is_named && c->largest < PL_KIB)) &&
           tells_rows_apart(t, c);
}

static bool choose_keys(table *t)
{
    column *given = NULL;
    const char *name = t->options->subject_column;
    if (name && strcmp(name, "none") != 0 && !find_given(t, "--subject-column", name, &given))
        return false;
    PL_EACH (c, t->columns) {
        name_kind kind = c->meaning.kind;
        if (c == t->time || name_counter_start(c->name))
            continue;
        if (c == given)
            c->meaning.kind = NAME_SUBJECT;
        if (c != given && kind == NAME_CYCLE && !t->cycle && c->texts <= c->numbers)
            t->cycle = c;
        else if (c != given && kind == NAME_LEVEL && !t->level)
            t->level = c;
        else if ((c->kept = c == given || (kind != NAME_AMOUNT && is_key(t, c))))
            PL_PUSH(t->keys, c);
    }
    return true;
}

bool table_find_roles(table *t)
{
    PL_EACH (name, t->names) {
        size_t position = t->columns.count;
        column c = { *name, position,
                     .meaning = t->layout == LAYOUT_LOG
                                    ? (name_meaning){ .kind = log_columns[position].kind }
                                    : tool_interpret(t->tool, t->unit, *name) };
        survey(t, &c, &t->decimal_mark);
        PL_PUSH(t->columns, c);
    }
    t->line_time = (column){ "time", ROW_TIME, .meaning = name_interpret("time") };
    survey(t, &t->line_time, &(char){ 0 });
    if (!choose_time(t) || !choose_keys(t))
        return false;
    PL_EACH (c, t->columns)
        c->kept |= c == t->time || c == t->date || c == t->cycle || c == t->level;
    return true;
}
