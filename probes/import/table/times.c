/* The column of times. */
#include "probes/import/parse/timestamp.h"
#include "probes/import/table/cells.h"

#define MAX_TIME_S 8e9
/* Bare numbers with both such steps and such a span are as likely milliseconds as seconds. */
#define AMBIGUOUS_STEP 500
#define AMBIGUOUS_SPAN (14 * PL_DAY_S)

static bool are_serial_days(const double *values, size_t count)
{
    bool fractions = false;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < TIMESTAMP_FIRST_SERIAL || values[i] > TIMESTAMP_LAST_SERIAL)
            return false;
        fractions |= values[i] != floor(values[i]);
    }
    return fractions && fabs(values[count - 1] - values[0]) < 0.5 * (double)count;
}

static double stated_unit_s(const table *t)
{
    double given_s = t->imp->options->time_unit_s;
    return given_s ? given_s : t->columns.time->meaning.time_unit_s;
}

/* They might be milliseconds, or a clock without its colons, such as 0130. */
static bool may_not_be_seconds(const column *c, const double *values, size_t count)
{
    double span = fabs(values[count - 1] - values[0]), steps = 0;
    const char *cell = c->cells.bytes;
    for (size_t i = 0; i < count; i++, cell = next_cell(cell)) {
        steps += i && values[i] != values[i - 1];
        if (*cell == '0' && strspn(cell, "0123456789") >= 4)
            return true;
    }
    return span > AMBIGUOUS_SPAN && span >= AMBIGUOUS_STEP * steps;
}

static bool read_numeric_times(const table *t, double *times_s, clock_kind *clock, pl_error *err)
{
    const column *c = t->columns.time;
    size_t count = t->lines.count;
    if (!cells_to_numbers(t, c, times_s, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (isnan(times_s[i]))
            return cell_expected(t, c, i, "a time", err);
    double unit_s = stated_unit_s(t), origin_s = 0;
    for (size_t i = 1; c->meaning.is_duration && i < count; i++)
        times_s[i] += times_s[i - 1];
    double unix_unit_s = timestamp_unix_unit_s(times_s[0]);
    if (unix_unit_s && (!unit_s || (unit_s >= unix_unit_s && !t->layout.tool))) {
        unit_s = unix_unit_s;
        *clock = TIME_UNIX;
    } else if (!unit_s && !t->layout.tool && are_serial_days(times_s, count)) {
        unit_s = PL_DAY_S;
        origin_s = TIMESTAMP_SERIAL_OF_1970 * PL_DAY_S;
        *clock = TIME_LOCAL;
        importer_note(t->imp, "'%s' is taken to count days, as spreadsheets do.", c->name);
    } else if (!unit_s && !t->layout.tool && may_not_be_seconds(c, times_s, count)) {
        return pl_input_fail_at(
            t->in, PL_LAST(t->lines), err,
            "column '%s' does not say in what unit '%s' is; give --time-unit, as "
            "in --time-unit ms, or --interval",
            c->name, cell_at(c, count - 1));
    } else if (!unit_s && t->layout.tool) {
        unit_s = 1;
    } else if (!unit_s) {
        unit_s = 1;
        importer_note(
            t->imp, "'%s' names no unit and is taken to be in seconds; --time-unit overrides that.",
            c->name);
    }
    for (size_t i = 0; i < count; i++) {
        times_s[i] = times_s[i] * unit_s - origin_s;
        if (origin_s)
            times_s[i] = round(times_s[i] * 100) / 100;
        if (*clock == TIME_UNIX ? timestamp_unix_unit_s(times_s[i]) != 1
                                : fabs(times_s[i]) > MAX_TIME_S)
            return cell_expected(t, c, i, "a time like the others", err);
    }
    return true;
}

static bool read_durations(const table *t, double *times_s, pl_error *err)
{
    const column *c = t->columns.time;
    const char *cell = c->cells.bytes;
    for (size_t i = 0; i < t->lines.count; i++, cell = next_cell(cell))
        if (!pl_parse_duration(cell, &times_s[i], err))
            return cell_expected(t, c, i, "a duration, such as 90s,", err);
    return true;
}

static bool parse_timestamps(const table *t, timestamp *timestamps, pl_error *err)
{
    const column *time = t->columns.time, *date = t->columns.date;
    const char *cell = time->cells.bytes, *date_cell = date ? date->cells.bytes : NULL;
    timestamp day = { 0 };
    for (size_t i = 0; i < t->lines.count; i++, cell = next_cell(cell)) {
        timestamp *s = &timestamps[i];
        if (!timestamp_parse(cell, s))
            return cell_expected_or(t, time, i, "a time, such as 2026-03-31 21:00:00,",
                                    i ? "" : "if the rows are evenly spaced, give --interval", err);
        if (date) {
            /* A date may be typed only where it changes. */
            bool same_day = i && !*date_cell && s->clock_s >= s[-1].clock_s;
            if (!same_day && (!timestamp_parse(date_cell, &day) || !day.has_date))
                return cell_expected(t, date, i, "a date", err);
            memcpy(s->date, day.date, sizeof s->date);
            s->has_date = true;
            s->order = day.order;
            date_cell = next_cell(date_cell);
        }
        if (s->has_date != timestamps->has_date)
            return cell_expected(t, time, i, "a time like the others", err);
    }
    return true;
}

/* The longest step between rows if dates are in this order; NAN if some date then does not exist.
 */
static double longest_step_s(const timestamp *timestamps, size_t count, date_order order)
{
    double longest_s = 0, previous_s = timestamp_seconds(timestamps, order);
    for (size_t i = 0; i < count; i++) {
        double time_s = timestamp_seconds(&timestamps[i], order);
        if (isnan(time_s))
            return NAN;
        longest_s = fmax(longest_s, fabs(time_s - previous_s));
        previous_s = time_s;
    }
    return longest_s;
}

/* Read the wrong way round, the night from 03/04 to 03/05 has a jump of a month. */
static bool choose_date_order(const table *t, const timestamp *timestamps, date_order *order,
                              pl_error *err)
{
    *order = t->imp->options->dates ? t->imp->options->dates : timestamps->order;
    if (*order)
        return true;
    double day_first_s = longest_step_s(timestamps, t->lines.count, DATES_DAY_FIRST);
    double month_first_s = longest_step_s(timestamps, t->lines.count, DATES_MONTH_FIRST);
    *order =
        isnan(month_first_s) || day_first_s < month_first_s ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    if (isnan(day_first_s) || isnan(month_first_s) || layout_is_perfmon(&t->layout))
        return true;
    const column *c = t->columns.date ? t->columns.date : t->columns.time;
    if (day_first_s != month_first_s && fmin(day_first_s, month_first_s) >= PL_DAY_S)
        return pl_input_fail_at(
            t->in, t->lines.items[0], err,
            "'%s' may have the day or the month first; give --date-order dmy or "
            "--date-order mdy",
            c->cells.bytes);
    importer_note(t->imp,
                  "Dates such as '%s' are taken to have the %s first; --date-order overrides that.",
                  c->cells.bytes, *order == DATES_DAY_FIRST ? "day" : "month");
    return true;
}

/* Alone, 12:34 is a time of day. It is minutes and seconds in elapsed time, past 24:00, or where
 * other cells have hours too, as ps writes them. */
static void scale_two_part_times(const table *t, timestamp *timestamps)
{
    size_t count = t->lines.count, short_ones = 0;
    bool past_24 = false;
    for (size_t i = 0; i < count; i++) {
        short_ones += timestamps[i].is_two_numbers;
        past_24 |= timestamps[i].is_two_numbers && timestamps[i].clock_s > PL_DAY_S;
    }
    if (!short_ones)
        return;
    const column *c = t->columns.time;
    double given_s = t->imp->options->time_unit_s;
    bool minutes = given_s ? given_s < 60
                           : c->meaning.time_unit_s != PL_HOUR_S &&
                                 (c->meaning.is_elapsed || past_24 || short_ones < count);
    for (size_t i = 0; i < count; i++)
        timestamps[i].clock_s /= minutes && timestamps[i].is_two_numbers ? 60 : 1;
    importer_note(
        t->imp, "Times such as 12:34 in '%s' are taken as %s; --time-unit %s overrides that.",
        c->name, minutes ? "minutes and seconds" : "hours and minutes", minutes ? "min" : "s");
}

/* For a clock that repeats after period_s: takes each step to go back by at most back_s. */
static void unwrap(double *times_s, size_t count, double period_s, double back_s)
{
    for (size_t i = 1; i < count; i++)
        times_s[i] += period_s * ceil((times_s[i - 1] - back_s - times_s[i]) / period_s);
}

/* hh for HH in a format: the hours run from 1 to 12, and 12 and 1 are neighbours within a day. */
static bool lacks_am_and_pm(const timestamp *timestamps, size_t count)
{
    bool wraps = false;
    for (const timestamp *s = timestamps; s < timestamps + count; s++) {
        if (s->clock_s < PL_HOUR_S || s->clock_s >= 13 * PL_HOUR_S)
            return false;
        wraps |= s > timestamps && fabs(s->clock_s - s[-1].clock_s) >= 11 * PL_HOUR_S &&
                 !memcmp(s->date, s[-1].date, sizeof s->date);
    }
    return wraps;
}

/* perfmon's first cell ends in the minutes that its clock is behind UTC: "(PDH-CSV 4.0) (...)(240)"
 */
static bool perfmon_bias_s(const char *name, double *bias_s)
{
    const char *bias = strrchr(name, '(');
    char *end = NULL;
    *bias_s = bias && strstr(name, "(PDH-") ? 60.0 * (double)strtol(bias + 1, &end, 10) : 0;
    return end && end > bias + 1 && *end == ')' && fabs(*bias_s) < PL_DAY_S;
}

static bool read_timestamps(const table *t, timestamp *timestamps, double *times_s,
                            clock_kind *clock, pl_error *err)
{
    date_order order = DATES_UNKNOWN;
    if (!parse_timestamps(t, timestamps, err) ||
        (timestamps->has_date && !choose_date_order(t, timestamps, &order, err)))
        return false;
    if (!timestamps->has_date)
        scale_two_part_times(t, timestamps);
    const timestamp *start = &t->layout.start_date;
    double bias_s, midnight_s = 0;
    if (start->has_date && !timestamps->has_date &&
        isnan(midnight_s = timestamp_seconds(start, t->imp->options->dates)))
        midnight_s = fmax(0, timestamp_seconds(start, DATES_DAY_FIRST));
    bool biased = perfmon_bias_s(t->columns.time->name, &bias_s), within_a_day = true;
    for (size_t i = 0; i < t->lines.count; i++) {
        times_s[i] = timestamp_seconds(&timestamps[i], order) + (biased ? bias_s : midnight_s);
        within_a_day &= timestamps[i].clock_s <= PL_DAY_S;
        if (isnan(times_s[i]))
            return cell_expected(t, t->columns.date ? t->columns.date : t->columns.time, i,
                                 "a date that exists", err);
    }
    if (lacks_am_and_pm(timestamps, t->lines.count)) {
        importer_note(t->imp, "'%s' is taken for a 12-hour clock without AM and PM.",
                      t->columns.time->name);
        unwrap(times_s, t->lines.count, PL_DAY_S / 2, PL_DAY_S / 4);
    } else if (!timestamps->has_date && within_a_day) {
        /* A tool's or a log's rows are in order, but for a change of the clocks. */
        unwrap(times_s, t->lines.count, PL_DAY_S, t->layout.tool ? 2 * PL_HOUR_S : PL_DAY_S / 2);
    }
    *clock = !timestamps->has_date && !start->has_date ? TIME_ELAPSED
             : timestamps->has_zone                    ? TIME_UNIX
             : biased                                  ? TIME_FIXED_OFFSET
                                                       : TIME_LOCAL;
    return true;
}

bool cells_to_times(const table *t, double *times_s, clock_kind *clock, pl_error *err)
{
    const column *c = t->columns.time;
    *clock = TIME_ELAPSED;
    if (c->durations)
        return read_durations(t, times_s, err);
    if (c->numbers > c->dates + c->clocks)
        return read_numeric_times(t, times_s, clock, err);
    timestamp *timestamps = pl_alloc(t->lines.count, sizeof *timestamps);
    bool ok = read_timestamps(t, timestamps, times_s, clock, err);
    free(timestamps);
    return ok;
}
