#include "probes/import/parse/timestamp.h"

#include <math.h>
#include <time.h>
#include <unicode/ucal.h>

#include "probes/import/parse/scan.h"
#include "store/base/memory.h"

static bool scan_digits(const char **at, int least, int most, int *number)
{
    int count = 0, value = 0;
    for (; count < most && is_digit((*at)[count]); count++)
        value = 10 * value + (*at)[count] - '0';
    if (count < least)
        return false;
    *at += count;
    *number = value;
    return true;
}

/* A word whose first three letters are among names; gives its position, from 1. */
static bool scan_name(const char **at, const char *names, int *position)
{
    size_t length = 0;
    while (is_letter((*at)[length]))
        length++;
    for (const char *name = names; length >= 3 && *name; name += 3)
        if (starts_in_any_case(*at, (char[]){ name[0], name[1], name[2], 0 })) {
            *position = (int)(name - names) / 3 + 1;
            *at += length;
            return true;
        }
    return false;
}

static bool scan_month(const char **at, int *month)
{
    return scan_name(at, "janfebmaraprmayjunjulaugsepoctnovdec", month);
}

static bool skip_any(const char **at, const char *marks)
{
    size_t length = strspn(*at, marks);
    *at += length;
    return length;
}

/* After a date, a clock may be written 21.00.00 or 21-00-00. */
static bool scan_clock(const char **text, timestamp *out)
{
    const char *at = *text;
    int hours, minutes, seconds = 0;
    if (!scan_digits(&at, 1, 4, &hours))
        return false;
    char mark = *at++;
    if (!mark || !strchr(out->has_date ? ":.-" : ":", mark) || !scan_digits(&at, 2, 2, &minutes))
        return false;
    double fraction = 0;
    out->is_two_numbers = !*at;
    out->has_seconds = *at == mark;
    if (*at != mark && mark != ':')
        return false;
    if (*at == mark) {
        at++;
        if (!scan_digits(&at, 2, 2, &seconds))
            return false;
        double place = 1;
        /* Unreal writes 21.00.00:120. */
        if ((*at == '.' || *at == ',' || (*at == ':' && mark == '.')) && is_digit(at[1]))
            for (at++; is_digit(*at); at++)
                fraction += (*at - '0') * (place /= 10);
    }
    const char *half = skip_blanks(at);
    if (((*half | 0x20) == 'a' || (*half | 0x20) == 'p') &&
        (((half[1] | 0x20) == 'm' && !is_letter(half[2])) || starts_in_any_case(half + 1, ".m."))) {
        if (hours > 12)
            return false;
        hours = hours % 12 + ((*half | 0x20) == 'p' ? 12 : 0);
        at = half + (half[1] == '.' ? 4 : 2);
    }
    out->has_clock = true;
    out->clock_s = hours * PL_HOUR_S + minutes * 60 + seconds + fraction;
    *text = at;
    return minutes < 60 && seconds <= 60;
}

static void scan_zone(const char **text, timestamp *out)
{
    const char *at = skip_blanks(*text);
    out->has_zone = (*at == 'Z' && !is_letter(at[1]) && scan_text(&at, "Z")) ||
                    scan_text(&at, "UTC") || scan_text(&at, "GMT");
    const char *digits = at + (*at != 0);
    int hours, minutes = 0;
    if ((*at == '+' || *at == '-') && scan_digits(&digits, 1, 2, &hours)) {
        digits += *digits == ':';
        scan_digits(&digits, 2, 2, &minutes);
        out->has_zone = true;
        out->zone_s = (*at == '-' ? -60 : 60) * (60 * hours + minutes);
        at = digits;
    }
    /* Names such as CET mean different things in different places, so they are passed over. */
    const char *name = skip_blanks(at);
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (out->has_zone && *name == '(' && strchr(name, ')'))
        *text = strchr(name, ')') + 1;
    else
        *text = length >= 3 && length <= 5 && name[length - 1] == 'T' && !is_letter(name[length])
                    ? name + length
                : out->has_zone ? at
                                : *text;
}

/* "Mar 31, 2026", or date(1)'s "Mar 31 21:00:00 UTC 2026". */
static bool scan_month_first_date(const char **at, timestamp *out)
{
    out->order = DATES_DAY_FIRST;
    if (!scan_month(at, &out->date[1]) || !skip_any(at, " .-") ||
        !scan_digits(at, 1, 2, &out->date[0]) || !skip_any(at, " ,-"))
        return false;
    if (scan_clock(at, out))
        scan_zone(at, out);
    skip_any(at, " ");
    return scan_digits(at, 4, 4, &out->date[2]);
}

/* 20260331, or 2026年3月31日 */
static bool scan_unmarked_date(const char **text, timestamp *out)
{
    static const char *const words[] = { "年", "月", "日" };
    const char *at = *text;
    for (int i = 0; i < 3; i++) {
        const char *start = at;
        if (!scan_digits(&at, i ? 1 : 4, i ? 2 : 4, &out->date[i]) ||
            (!scan_text(&at, words[i]) && at - start < 2))
            return false;
    }
    if (out->date[0] / 100 != 20 || out->date[1] > 12 || out->date[2] > 31 || is_digit(*at))
        return false;
    out->order = DATES_YEAR_FIRST;
    *text = at;
    return true;
}

static bool scan_date(const char **at, timestamp *out)
{
    if (scan_unmarked_date(at, out))
        return true;
    int weekday;
    if (scan_name(at, "montuewedthufrisatsun", &weekday))
        skip_any(at, " ,.");
    if (is_letter(**at))
        return scan_month_first_date(at, out);

    const char *start = *at;
    if (!scan_digits(at, 1, 4, &out->date[0]))
        return false;
    bool year_first = *at - start == 4;
    char mark = **at;
    if (!skip_any(at, "-/. "))
        return false;
    bool named = scan_month(at, &out->date[1]);
    if ((!named && (mark == ' ' || !scan_digits(at, 1, 2, &out->date[1]) || **at != mark)) ||
        !skip_any(at, "-/., "))
        return false;
    start = *at;
    if (!scan_digits(at, year_first ? 1 : 2, year_first ? 2 : 4, &out->date[2]) ||
        *at - start == 3 || (*at - start == 2 && named && **at == ':')) /* an hour, not a year */
        return false;
    if (year_first)
        out->order = DATES_YEAR_FIRST;
    else if (named || mark == '.')
        out->order = DATES_DAY_FIRST;
    return true;
}

/* 20260331T210000, with or without the seconds. */
static bool scan_compact(const char **text, timestamp *out)
{
    const char *at = *text;
    int hours, minutes, seconds = 0;
    *out = (timestamp){ .has_date = true, .has_clock = true, .order = DATES_YEAR_FIRST };
    if (!scan_digits(&at, 4, 4, &out->date[0]) || !scan_digits(&at, 2, 2, &out->date[1]) ||
        !scan_digits(&at, 2, 2, &out->date[2]) || out->date[0] / 100 != 20)
        return false;
    skip_any(&at, "T_-");
    if (!scan_digits(&at, 2, 2, &hours) || !scan_digits(&at, 2, 2, &minutes) ||
        (is_digit(*at) && !scan_digits(&at, 2, 2, &seconds)) || hours > 23 || minutes > 59 ||
        seconds > 60)
        return false;
    out->clock_s = hours * PL_HOUR_S + minutes * 60 + seconds;
    *text = at;
    return true;
}

bool timestamp_is_all_digits(const char *text)
{
    timestamp s;
    return scan_compact(&text, &s) && !*text && !isnan(timestamp_seconds(&s, s.order));
}

/* A time of day, or an elapsed time, which ps, .NET and Python may lead with days: 1-02:03:04,
 * 1.02:03:04, "1 day, 2:03:04". */
static bool scan_clock_alone(const char **text, timestamp *out)
{
    const char *at = *text;
    int days = 0;
    *out = (timestamp){ 0 };
    if (!scan_digits(&at, 1, 3, &days) || !skip_any(&at, scan_text(&at, "day") ? "s, " : "-.")) {
        at = *text;
        days = 0;
    }
    if (!scan_clock(&at, out))
        return false;
    out->clock_s += days * PL_DAY_S;
    *text = at;
    return true;
}

bool timestamp_scan(const char **text, timestamp *out)
{
    const char *at = *text;
    if (!scan_compact(&at, out) && !scan_clock_alone(&at, out)) {
        *out = (timestamp){ .has_date = true };
        if (!scan_date(&at, out))
            return false;
        const char *clock = at;
        if (!out->has_clock && skip_any(&clock, " ,T_@-.:") && scan_clock(&clock, out))
            at = clock;
        if (out->clock_s > PL_DAY_S + 1)
            return false;
    }
    if (*at && out->has_clock)
        scan_zone(&at, out);
    *text = at;
    return true;
}

bool timestamp_parse(const char *text, timestamp *out)
{
    bool bracketed = *text == '[';
    text += bracketed;
    return timestamp_scan(&text, out) && !strcmp(text, bracketed ? "]" : "");
}

static double days_since_1970(int year, int month, int day)
{
    /* Rows mostly share their date with the one before, and a calendar is slow to open. */
    static _Thread_local struct {
        int year, month, day;
        double days;
    } latest = { .days = NAN };
    if (year < 100)
        year += year < 70 ? 2000 : 1900;
    if (year < 1970 || year > 2099)
        return NAN;
    if (year != latest.year || month != latest.month || day != latest.day) {
        UErrorCode status = U_ZERO_ERROR;
        UCalendar *calendar = ucal_open(u"UTC", -1, "", UCAL_GREGORIAN, &status);
        ucal_setAttribute(calendar, UCAL_LENIENT, false);
        ucal_clear(calendar);
        ucal_setDate(calendar, year, month - 1, day, &status);
        double ms = ucal_getMillis(calendar, &status);
        ucal_close(calendar);
        latest.year = year;
        latest.month = month;
        latest.day = day;
        latest.days = U_SUCCESS(status) ? ms / 1000 / PL_DAY_S : NAN;
    }
    return latest.days;
}

double timestamp_seconds(const timestamp *s, date_order order)
{
    const int *date = s->date;
    double days = 0;
    if (s->has_date) {
        order = s->order ? s->order : order;
        days = order == DATES_YEAR_FIRST  ? days_since_1970(date[0], date[1], date[2])
               : order == DATES_DAY_FIRST ? days_since_1970(date[2], date[1], date[0])
                                          : days_since_1970(date[2], date[0], date[1]);
    }
    return days * PL_DAY_S + s->clock_s - s->zone_s;
}

double timestamp_local_to_unix(double wall_s)
{
    struct tm parts = *gmtime(&(time_t){ (time_t)fmax(wall_s, 0) });
    parts.tm_isdst = -1;
    return (double)mktime(&parts) + fmod(wall_s, 1);
}

double timestamp_unix_unit_s(double number)
{
    static const double units_s[] = { 1, 1e-3, 1e-6, 1e-9 };
    for (size_t i = 0; i < PL_COUNT(units_s); i++)
        if (number * units_s[i] >= 1e9 && number * units_s[i] <= 4e9)
            return units_s[i];
    return 0;
}

bool timestamp_may_be_numeric_date(double smallest, double largest)
{
    return (timestamp_unix_unit_s(smallest) && largest < 1.02 * smallest) ||
           (smallest >= TIMESTAMP_FIRST_SERIAL && largest <= TIMESTAMP_LAST_SERIAL &&
            (smallest != floor(smallest) || largest != floor(largest)));
}

double timestamp_in_file_name(const char *name)
{
    for (const char *start = name; *start; start++) {
        if (start > name && is_digit(start[-1]))
            continue;
        const char *at = start;
        int parts[6] = { 0 }, count = 0;
        for (; count < 6 && scan_digits(&at, count ? 2 : 4, count ? 2 : 4, &parts[count]); count++)
            at += *at && strchr("-_.:T ", *at);
        double days = days_since_1970(parts[0], parts[1], parts[2]);
        if (count >= 5 && parts[0] >= 1990 && !isnan(days) && parts[3] < 24 && parts[4] < 60)
            return days * PL_DAY_S + parts[3] * PL_HOUR_S + parts[4] * 60 + parts[5];
    }
    return NAN;
}

bool timestamp_parse_unix(const char *text, double *unix_s, pl_error *err)
{
    timestamp s;
    char *end;
    double seconds = strtod(text, &end);
    *unix_s = NAN;
    if (!*end && seconds > 1e8 && seconds < 1e10)
        *unix_s = seconds;
    else if (timestamp_parse(text, &s) && s.order &&
             !isnan(*unix_s = timestamp_seconds(&s, s.order)))
        *unix_s = s.has_zone ? *unix_s : timestamp_local_to_unix(*unix_s);
    return !isnan(*unix_s) ||
           pl_fail(err, "'%s' is not a time, such as 2026-03-31T21:00Z or 1774990800", text);
}
