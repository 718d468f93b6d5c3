/* The column of times. */
#include "probes/import/table/table.h"

#define MAX_TIME_S 8e9
#define SERIAL_OF_1970 25569
/* Bare numbers with both such steps and such a span are as likely milliseconds as seconds. */
#define AMBIGUOUS_STEP 500
#define AMBIGUOUS_SPAN (14 * PL_DAY_S)

/* They might be milliseconds, or a clock without its colons, such as 0130. */
static bool may_not_be_seconds(const column *c, const double *values, size_t count)
{
    double span = fabs(values[count - 1] - values[0]), steps = 0;
    for (size_t i = 0; i < count; i++) {
        steps += i && values[i] != values[i - 1];
        if (regex_search("^0\\d{3}", cell_at(c, i)))
            return true;
    }
    return span > AMBIGUOUS_SPAN && span >= AMBIGUOUS_STEP * steps;
}

static bool read_numeric_times(const table *t, double *times_s, clock_kind *clock)
{
    const column *c = t->time;
    size_t count = t->rows.count;
    if (!table_read_numbers(t, c, times_s))
        return false;
    double unit_s = t->options->time_unit_s ? t->options->time_unit_s : c->meaning.time_unit_s,
           origin_s = 0;
    for (size_t i = 1; c->meaning.is_duration && i < count; i++)
        times_s[i] += times_s[i - 1];
    double unix_unit_s = timestamp_unix_unit_s(times_s[0]);
    if (unix_unit_s && (!unit_s || (unit_s >= unix_unit_s && !t->tool))) {
        unit_s = unix_unit_s;
        *clock = TIME_UNIX;
    } else if (!unit_s && !t->tool && c->is_serial_days) {
        unit_s = PL_DAY_S;
        origin_s = SERIAL_OF_1970 * PL_DAY_S;
        *clock = TIME_LOCAL;
        importer_note(t->imp, "'%s' is taken to count days, as spreadsheets do.", c->name);
    } else if (!unit_s && !t->tool && may_not_be_seconds(c, times_s, count)) {
        return TABLE_FAIL(t, PL_LAST(t->rows).line,
                          "column '%s' does not say in what unit '%s' is; give --time-unit, as "
                          "in --time-unit ms, or --interval",
                          c->name, cell_at(c, count - 1));
    } else if (!unit_s && !t->tool) {
        importer_note(
            t->imp, "'%s' names no unit and is taken to be in seconds; --time-unit overrides that.",
            c->name);
    }
    for (size_t i = 0; i < count; i++) {
        times_s[i] = times_s[i] * (unit_s ? unit_s : 1) - origin_s;
        if (origin_s)
            times_s[i] = round(times_s[i] * 100) / 100;
        if (*clock == TIME_UNIX ? timestamp_unix_unit_s(times_s[i]) != 1
                                : !(fabs(times_s[i]) <= MAX_TIME_S))
            return cell_expected(t, c, i, "a time like the others", "");
    }
    return true;
}

static bool parse_timestamps(const table *t, timestamp *timestamps)
{
    const column *time = t->time, *date = t->date;
    timestamp day = { 0 };
    for (size_t i = 0; i < t->rows.count; i++) {
        timestamp *s = &timestamps[i];
        if (!timestamp_parse(cell_at(time, i), s))
            return cell_expected(
                t, time, i, "a time, such as 2026-03-31 21:00:00,",
                i ? "" : "; if the rows are evenly spaced, give --time-column none and --interval");
        if (date) {
            /* A date may be typed only where it changes. */
            bool same_day = i && !*cell_at(date, i) && s->clock_s >= s[-1].clock_s;
            if (!same_day && (!timestamp_parse(cell_at(date, i), &day) || !day.has_date))
                return cell_expected(t, date, i, "a date", "");
            memcpy(s->date, day.date, sizeof s->date);
            s->has_date = true;
            s->order = day.order;
        }
        if (s->has_date != timestamps->has_date)
            return cell_expected(t, time, i, "a time like the others", "");
    }
    return true;
}

/* The longest step between rows if dates are in this order; NAN if one then does not exist. */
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
static bool choose_date_order(const table *t, const timestamp *timestamps, date_order *order)
{
    *order = t->options->dates ? t->options->dates : timestamps->order;
    if (*order)
        return true;
    double day_first_s = longest_step_s(timestamps, t->rows.count, DATES_DAY_FIRST);
    double month_first_s = longest_step_s(timestamps, t->rows.count, DATES_MONTH_FIRST);
    *order =
        isnan(month_first_s) || day_first_s < month_first_s ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    if (isnan(day_first_s) || isnan(month_first_s) || table_is_perfmon(t))
        return true;
    const column *c = t->date ? t->date : t->time;
    if (day_first_s != month_first_s && fmin(day_first_s, month_first_s) >= PL_DAY_S)
        return TABLE_FAIL(t, t->rows.items[0].line,
                          "'%s' may have the day or the month first; give --date-order dmy or "
                          "--date-order mdy",
                          cell_at(c, 0));
    importer_note(t->imp,
                  "Dates such as '%s' are taken to have the %s first; --date-order overrides that.",
                  cell_at(c, 0), *order == DATES_DAY_FIRST ? "day" : "month");
    return true;
}

/* Alone, 12:34 is a time of day. It is minutes and seconds in elapsed time, past 24:00, or where
 * other cells have hours too, as ps writes them. */
static void scale_two_part_times(const table *t, timestamp *timestamps)
{
    size_t count = t->rows.count, short_ones = 0;
    bool past_24 = false;
    for (size_t i = 0; i < count; i++) {
        short_ones += timestamps[i].is_two_numbers;
        past_24 |= timestamps[i].is_two_numbers && timestamps[i].clock_s > PL_DAY_S;
    }
    if (!short_ones)
        return;
    const column *c = t->time;
    double given_s = t->options->time_unit_s;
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

/* A clock alone does not show the days that pass between two rows. */
static bool check_midnights(const table *t, const double *times_s)
{
    for (size_t i = 1; i < t->rows.count; i++) {
        int day = t->rows.items[i].day, before = t->rows.items[i - 1].day;
        bool new_month = PL_MIN(day, before) == 1 && PL_MAX(day, before) >= 28;
        double midnights = floor(times_s[i] / PL_DAY_S) - floor(times_s[i - 1] / PL_DAY_S);
        if (day && before && day != before &&
            midnights != (new_month ? PL_ORDER(before, day) : day - before))
            return TABLE_FAIL(t, t->rows.items[i].line,
                              "a day may have passed, but the date lacks a year or an English "
                              "month; record date -Is, or give --time-column none and --interval");
    }
    return true;
}

static bool read_timestamps(const table *t, timestamp *timestamps, double *times_s,
                            clock_kind *clock)
{
    date_order order = DATES_UNKNOWN;
    if (!parse_timestamps(t, timestamps) ||
        (timestamps->has_date && !choose_date_order(t, timestamps, &order)))
        return false;
    if (!timestamps->has_date)
        scale_two_part_times(t, timestamps);
    const timestamp *start = &t->start_date;
    /* perfmon's first cell ends in the minutes that its clock is behind UTC, as in "(240)". */
    const regex_span *bias = regex_search("\\(PDH-.*\\((-?\\d{1,3})\\)[^(]*$", t->time->name);
    double midnight_s = bias ? 60 * strtod(bias[1].start, NULL) : 0;
    if (start->has_date && !timestamps->has_date &&
        isnan(midnight_s = timestamp_seconds(start, t->options->dates)))
        midnight_s = fmax(0, timestamp_seconds(start, DATES_DAY_FIRST));
    bool within_a_day = true;
    for (size_t i = 0; i < t->rows.count; i++) {
        times_s[i] = timestamp_seconds(&timestamps[i], order) + midnight_s;
        within_a_day &= timestamps[i].clock_s <= PL_DAY_S;
        if (isnan(times_s[i]))
            return cell_expected(t, t->date ? t->date : t->time, i, "a date that exists", "");
    }
    if (lacks_am_and_pm(timestamps, t->rows.count)) {
        importer_note(t->imp, "'%s' is taken for a 12-hour clock without AM and PM.",
                      t->time->name);
        unwrap(times_s, t->rows.count, PL_DAY_S / 2, PL_DAY_S / 4);
    } else if (!timestamps->has_date && within_a_day) {
        /* A tool's or a log's rows are in order, but for a change of the clocks. */
        unwrap(times_s, t->rows.count, PL_DAY_S, t->tool ? 2 * PL_HOUR_S : PL_DAY_S / 2);
    }
    *clock = !timestamps->has_date && !start->has_date ? TIME_ELAPSED
             : timestamps->has_zone                    ? TIME_UNIX
             : bias                                    ? TIME_FIXED_OFFSET
                                                       : TIME_LOCAL;
    return *clock != TIME_ELAPSED || check_midnights(t, times_s);
}

bool table_read_times(const table *t, double *times_s, clock_kind *clock)
{
    const column *c = t->time;
    *clock = TIME_ELAPSED;
    for (size_t i = 0; c->durations && i < t->rows.count; i++)
        if (!pl_parse_duration(cell_at(c, i), &times_s[i], t->err))
            return cell_expected(t, c, i, "a duration, such as 90s,", "");
    if (c->durations)
        return true;
    if (c->numbers > c->dates + c->clocks)
        return read_numeric_times(t, times_s, clock);
    PL_AUTO timestamp *timestamps = pl_alloc(t->rows.count, sizeof *timestamps);
    return read_timestamps(t, timestamps, times_s, clock);
}
