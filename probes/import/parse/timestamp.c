#include "probes/import/parse/timestamp.h"

#include <math.h>
#include <time.h>

#include "probes/import/parse/regex.h"
#include "probes/import/parse/scan.h"

#define MONTH                                                                                      \
    "(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uar[iy]?|ch|s|il|[eiy]|ust|t?|t?" \
    "ember|ober))(?!\\pL)"
#define SIXTY "([0-5]\\d)"

enum { FIRST = 1, SECOND, THIRD, YEAR_COMES_LAST, DAYS };
enum { HOURS = DAYS + 1, MINUTES, SECONDS, FRACTION, HALF, ZONE, ZONE_SIGN, ZONE_H, ZONE_MIN };
static const char spelling[] =
    "\\A(?:(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]*+[ ,.]*)?(?|"
    /* 20260331 and 2026年3月31日 */
    "(20\\d\\d)(0\\d|1[012])([0-3]\\d)|(20\\d\\d) ?年 ?(\\d\\d?) ?月 ?(\\d\\d?) ?日|"
    /* 2026-03-31, 31.03.26 and 31 March 2026; but in "31 Mar 21:00", 21 is no year */
    "(?=\\d+(?:-\\d+-|/\\d+/|\\. ?\\d+\\.|[-/. ]+\\pL))(?|"
    "((?:19|20)\\d\\d)[-/. ]+(\\d\\d?|" MONTH ")[-/., ]+(\\d\\d?+)|"
    "(\\d\\d?)[-/. ]+(\\d\\d?|" MONTH ")[-/., ]+(\\d{4}|\\d\\d(?![\\d:])))|"
    /* Mar 31, 2026, and date(1)'s Mar 31 21:00:00 UTC 2026 */
    "(" MONTH ")[ .-]+(\\d\\d?)[ ,-]+"
    "(?|(\\d{4})|(?=\\d+:\\S+(?: [AP]M)?(?: (?:[A-Z]{2,4}T|UTC|[-+]\\d+))? (20\\d\\d)\\b)()))|"
    /* Without a date, ps, .NET and Python may lead with days: 1-02:03:04, "1 day, 2:03:04" */
    "(?:(\\d{1,3})(?:[-.]| ?days?[, ]+))?(?=\\d+:))"
    /* 21:00, 21:00:00.120, 21-00-00, Unreal's 21.00.00:120, and 210000 after 20260331 */
    "(?:[ ,T_@.:-]*(?|(\\d{1,4}):" SIXTY "(?::([0-5]\\d|60)(?:[.,](\\d+))?|(?!:\\d))|"
    "(\\d\\d?)[-.]" SIXTY "[-.]" SIXTY "(?:[.,:](\\d+))?|"
    "(?<=\\d{8}|\\d{8}[T_-])([01]\\d|2[0-3])" SIXTY SIXTY "?)"
    "(?i: *([ap])(?:m\\b|\\.m\\.))?"
    /* Names such as CET mean different things in different places, so they are passed over. */
    "( *(?:Z(?!\\pL)|UTC|GMT|(?=[-+]\\d++(?![.,]\\d)))(?:([-+])(\\d\\d?):?(\\d\\d)?)?"
    "(?: *\\([^)]*\\))?)?(?: *[A-Z]{2,4}T\\b)?)?(?(4) \\3)";

/* A number, or that of a month's name. */
static int date_part(regex_span part)
{
    static const char months[] = "jan feb mar apr may jun jul aug sep oct nov dec";
    if (is_digit(*part.start))
        return (int)span_number(part);
    char name[] = { part.start[0] | 0x20, part.start[1] | 0x20, part.start[2] | 0x20, 0 };
    const char *found = strstr(months, name);
    return found ? (int)(found - months) / 4 + 1 : 0;
}

bool timestamp_scan(const char **text, timestamp *out)
{
    const regex_span *g = regex_search_start(spelling, *text);
    if (!g || !g->size)
        return false;
    *out = (timestamp){ .has_date = g[FIRST].start,
                        .has_clock = g[HOURS].start,
                        .has_seconds = g[SECONDS].start,
                        .has_zone = g[ZONE].start,
                        .is_two_numbers = g[MINUTES].start && !g[MINUTES].start[2] };
    if (out->has_date) {
        bool month_leads = is_letter(*g[FIRST].start);
        out->date[month_leads] = date_part(g[FIRST]);
        out->date[!month_leads] = date_part(g[SECOND]);
        out->date[2] = date_part(g[THIRD]);
        if (!month_leads && g[FIRST].size == 4)
            out->order = DATES_YEAR_FIRST;
        else if (month_leads || is_letter(*g[SECOND].start) || g[FIRST].start[g[FIRST].size] == '.')
            out->order = DATES_DAY_FIRST;
    }
    double hours = span_number(g[HOURS]), decimals = fmin(9, (double)g[FRACTION].size);
    if (g[HALF].start && hours <= 12)
        hours = fmod(hours, 12) + ((*g[HALF].start | 0x20) == 'p' ? 12 : 0);
    out->clock_s = span_number(g[DAYS]) * PL_DAY_S + hours * PL_HOUR_S +
                   60 * span_number(g[MINUTES]) + span_number(g[SECONDS]) +
                   span_number((regex_span){ g[FRACTION].start, decimals }) / pow(10, decimals);
    if (g[ZONE_SIGN].start)
        out->zone_s = (*g[ZONE_SIGN].start == '-' ? -60 : 60) *
                      (int)(60 * span_number(g[ZONE_H]) + span_number(g[ZONE_MIN]));
    *text += g->size;
    return out->has_date ? out->clock_s <= PL_DAY_S + 1 : out->has_clock;
}

bool timestamp_parse(const char *text, timestamp *out)
{
    bool bracketed = *text == '[';
    text += bracketed;
    return timestamp_scan(&text, out) && !strcmp(text, bracketed ? "]" : "");
}

static double days_since_1970(int year, int month, int day)
{
    year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
    int leap_days = (year - (month < 3) - 1968) / 4; /* until 2099 */
    int days =
        365 * (year - 1970) + leap_days + (367 * month - 362) / 12 - (month > 2 ? 2 : 0) + day - 1;
    bool exists = year >= 1970 && year <= 2099 && days >= 0 &&
                  gmtime(&(time_t){ days * PL_DAY_S })->tm_mon == month - 1;
    return exists ? (double)days : NAN;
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

double timestamp_in_file_name(const char *name)
{
    const regex_span *g = regex_search("(?<!\\d)((?:199|20\\d)\\d)[-_.]?(0\\d|1[012])[-_.]?(\\d\\d)"
                                       "[-_.:T ]?([01]\\d|2[0-3])[-_.:]?" SIXTY "[-_.:]?(\\d\\d)?",
                                       name);
    return g ? days_since_1970(date_part(g[1]), date_part(g[2]), date_part(g[3])) * PL_DAY_S +
                   span_number(g[4]) * PL_HOUR_S + 60 * span_number(g[5]) + span_number(g[6])
             : NAN;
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
