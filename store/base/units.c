#include "store/base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "store/base/memory.h"
#include "store/base/text.h"

#define MAX_DURATION_S (3650 * PL_DAY_S)
#define MAX_BYTES 0x1p62

static const char *const unit_names[] = { "bytes", "count", "percent" };

/* Reads a plain decimal number and the word after it. */
static bool scan_quantity(const char **text, double *number, pl_label *unit)
{
    const char *at = *text + strspn(*text, " ");
    size_t digits = strspn(at, "0123456789.");
    char *end;
    *number = strtod(at, &end);
    if (!digits || end != at + digits)
        return false;
    at = end + strspn(end, " ");
    size_t letters = 0;
    for (; isalpha((unsigned char)*at) && letters < sizeof unit->text - 1; at++)
        unit->text[letters++] = *at;
    unit->text[letters] = 0;
    *text = at + strspn(at, " ");
    return true;
}

static double time_unit_s(const char *name)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "ms", 1e-3 },        { "s", 1 },        { "sec", 1 },
                  { "m", 60 },           { "min", 60 },     { "h", PL_HOUR_S },
                  { "hour", PL_HOUR_S }, { "d", PL_DAY_S }, { "day", PL_DAY_S },
                  { "w", 7 * PL_DAY_S } };
    for (size_t i = 0; i < PL_COUNT(units); i++)
        if (!strcasecmp(name, units[i].name))
            return units[i].seconds;
    return 0;
}

bool pl_parse_duration(const char *text, double *seconds, pl_error *err)
{
    double total = 0, number = 0;
    const char *at = text;
    do {
        bool first = at == text;
        pl_label unit;
        double scale = 0;
        if (scan_quantity(&at, &number, &unit))
            scale = first && !*unit.text && !*at ? 1 : time_unit_s(unit.text);
        if (!scale)
            return pl_fail(err, "'%s' is not a duration, such as 250ms, 30s or 1h30m", text);
        total += number * scale;
    } while (*at);
    if (total > MAX_DURATION_S)
        return pl_fail(err, "'%s' is longer than ten years", text);
    *seconds = total;
    return true;
}

double pl_size_unit(const char *name)
{
    static const char prefixes[] = "KMGT";
    if (!strcasecmp(name, "B") || !strcasecmp(name, "bytes"))
        return 1;
    const char *prefix = *name ? strchr(prefixes, toupper((unsigned char)*name)) : NULL;
    if (!prefix)
        return 0;
    double power = (double)(prefix - prefixes + 1);
    if (!name[1] || !strcasecmp(name + 1, "iB") || !strcasecmp(name + 1, "i"))
        return pow(1024, power);
    return strcasecmp(name + 1, "B") ? 0 : pow(1000, power);
}

static bool scan_size(const char **text, double *bytes)
{
    pl_label unit;
    if (!scan_quantity(text, bytes, &unit))
        return false;
    double scale = *unit.text ? pl_size_unit(unit.text) : 1;
    *bytes *= scale;
    return scale && *bytes <= MAX_BYTES;
}

bool pl_parse_size(const char *text, double *bytes, pl_error *err)
{
    const char *at = text;
    double size;
    if (!scan_size(&at, &size) || *at)
        return pl_fail(err, "'%s' is not a size, such as 512MiB or 2G", text);
    *bytes = size;
    return true;
}

bool pl_parse_rate(const char *text, pl_rate *rate, pl_error *err)
{
    const char *at = text;
    double bytes;
    if (scan_size(&at, &bytes) && *at == '/') {
        at += 1 + strspn(at + 1, " ");
        bool per_cycle = !strcasecmp(at, "cycle");
        double period_s = per_cycle ? PL_HOUR_S : time_unit_s(at);
        if (period_s) {
            *rate = (pl_rate){ bytes * PL_HOUR_S / period_s, per_cycle };
            return true;
        }
    }
    return pl_fail(err, "'%s' is not a rate, such as 1MiB/h or 4KiB/cycle", text);
}

static pl_label label(const char *format, ...) PL_PRINTF(1);
static pl_label label(const char *format, ...)
{
    pl_label out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

/* Three significant digits, without an exponent or trailing zeros. */
static pl_label rounded(double value, const char *suffix)
{
    if (fabs(value) < 1e-3)
        return label("0%s", suffix);
    return label(fabs(value) < 999.5 ? "%.3g%s" : "%.0f%s", value, suffix);
}

pl_label pl_bytes(double bytes)
{
    static const char *const suffixes[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB" };
    if (!isfinite(bytes))
        return label("?");
    size_t power = 0;
    for (; fabs(bytes) >= 1023.5 && power + 1 < PL_COUNT(suffixes); power++)
        bytes /= 1024;
    return rounded(bytes, suffixes[power]);
}

pl_label pl_count(double count)
{
    if (!isfinite(count))
        return label("?");
    if (fabs(count) < 999.5)
        return rounded(count, "");
    if (fabs(count) >= 1e18)
        return label("%.3g", count);
    pl_label digits = label("%.0f", count), out = { { 0 } };
    size_t left = strlen(digits.text), used = 0;
    for (const char *digit = digits.text; *digit; digit++) {
        out.text[used++] = *digit;
        if (--left && left % 3 == 0 && *digit != '-')
            out.text[used++] = ',';
    }
    return out;
}

pl_label pl_amount(double value, pl_unit unit)
{
    if (unit == PL_UNIT_PERCENT && isfinite(value))
        return rounded(value, "%");
    return unit == PL_UNIT_BYTES ? pl_bytes(value) : pl_count(value);
}

static pl_label two_units(double small_total, const char *large, const char *small)
{
    long total = lround(small_total);
    if (total % 60 == 0)
        return label("%ld %s", total / 60, large);
    return label("%ld %s %ld %s", total / 60, large, total % 60, small);
}

pl_label pl_duration(double seconds)
{
    if (!isfinite(seconds))
        return label("?");
    if (seconds > 0 && seconds < 0.9995)
        return rounded(1000 * seconds, " ms");
    if (seconds < 59.5)
        return label("%.2g s", seconds);
    if (seconds < PL_HOUR_S - 0.5)
        return two_units(seconds, "min", "s");
    if (seconds < 2 * PL_DAY_S)
        return two_units(seconds / 60, "h", "min");
    double days = seconds / PL_DAY_S;
    if (days >= 730)
        return label("%s years", pl_count(round(days / 365.25)).text);
    return label(days < 10 ? "%.2g days" : "%.0f days", days);
}

static pl_label calendar(double unix_s, struct tm *(*split)(const time_t *, struct tm *),
                         const char *format)
{
    pl_label out = label("?");
    struct tm parts;
    if (fabs(unix_s) < 1e11 && split(&(time_t){ (time_t)unix_s }, &parts))
        strftime(out.text, sizeof out.text, format, &parts);
    return out;
}

pl_label pl_local_time(double unix_s)
{
    return calendar(unix_s, localtime_r, "%Y-%m-%d %H:%M");
}

pl_label pl_utc_timestamp(double unix_s)
{
    return calendar(unix_s, gmtime_r, "%Y-%m-%dT%H:%M:%SZ");
}

const char *pl_unit_name(pl_unit unit)
{
    return unit_names[unit];
}

pl_unit pl_unit_named(const char *name)
{
    int position = pl_name_position(name, unit_names, PL_COUNT(unit_names));
    return position < 0 ? PL_UNIT_COUNT : (pl_unit)position;
}
