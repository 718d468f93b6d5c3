#include "probes/import/parse/number.h"

#include <math.h>
#include <stdlib.h>

#include "probes/import/parse/scan.h"
#include "store/base/memory.h"

#define MAX_DIGITS 40
#define MAX_MAGNITUDE 1e30

size_unit size_unit_named(const char *name)
{
    static const char prefixes[] = "kmgt";
    static const char *const long_prefixes[] = { "kilo", "mega", "giga", "tera" };
    if (!strcmp(name, "%"))
        return (size_unit){ .known = true, .percent = true };
    size_unit unit = { .known = true };
    const char *prefix = is_letter(*name) ? strchr(prefixes, *name | 0x20) : NULL;
    if (prefix) {
        unit.power = (int)(prefix - prefixes) + 1;
        name += starts_in_any_case(name, long_prefixes[unit.power - 1]) ? 4 : 1;
        unit.may_be_1000 = *name && (*name | 0x20) != 'i';
        name += (*name | 0x20) == 'i';
        if (!*name || !strcmp(name, "o")) /* French octets */
            return unit;
    }
    unit.known = equals_in_any_case(name, "b") || equals_in_any_case(name, "byte") ||
                 equals_in_any_case(name, "bytes");
    return unit.known ? unit : (size_unit){ 0 };
}

double size_unit_bytes(size_unit unit, double base)
{
    double bytes = 1;
    for (int i = 0; i < unit.power; i++)
        bytes *= unit.may_be_1000 ? base : 1024;
    return bytes;
}

bool number_is_missing(const char *text)
{
    static const char *const words[] = { "",        "-",        "--",      "nan",       "-nan",
                                         "n/a",     "na",       "null",    "undefined", "none",
                                         "inf",     "+inf",     "-- / --", "-inf",      "?",
                                         "no data", "infinity", "–",       "—" };
    if (is_digit(*text))
        return false;
    for (size_t i = 0; i < PL_COUNT(words); i++)
        if (equals_in_any_case(text, words[i]))
            return true;
    /* A spreadsheet's error, such as #N/A. */
    return text[0] == '#' && is_letter(text[1]) && !strpbrk(text, " abcdefghijklmnopqrstuvwxyz");
}

/* The digits of a number, and the marks between them. */
typedef struct {
    char digits[MAX_DIGITS];
    int count;
    char marks[MAX_DIGITS];
    int digits_before[MAX_DIGITS + 1]; /* each mark, and then the end */
    int mark_count;
} digit_groups;

static bool scan_digit_groups(const char **text, digit_groups *s)
{
    const char *at = *text;
    s->count = s->mark_count = 0;
    for (; s->count < MAX_DIGITS; at++) {
        if (is_digit(*at)) {
            s->digits[s->count++] = *at;
        } else if (*at && strchr(".,' ", *at) && is_digit(at[1])) {
            s->marks[s->mark_count] = *at;
            s->digits_before[s->mark_count++] = s->count;
        } else {
            break;
        }
    }
    s->digits_before[s->mark_count] = s->count;
    *text = at;
    return s->count > 0;
}

/* Whether the first so many marks can be thousands marks. India groups as in 12,34,567. */
static bool groups_thousands(const digit_groups *s, int marks)
{
    if (marks && (s->digits_before[0] < 1 || s->digits_before[0] > 3 || s->digits[0] == '0'))
        return false;
    for (int i = 0; i < marks; i++) {
        int digits = s->digits_before[i + 1] - s->digits_before[i];
        bool indian = digits == 2 && i + 1 < marks && s->marks[i] == ',';
        if (s->marks[i] != s->marks[0] || (digits != 3 && !indian))
            return false;
    }
    return true;
}

/* Returns how many digits are decimals, or -1 if the marks make no sense. */
static int read_marks(const digit_groups *s, number *out)
{
    if (!s->mark_count)
        return 0;
    int last = s->mark_count - 1, decimals = s->count - s->digits_before[last];
    char mark = s->marks[last];
    bool can_be_decimal =
        (mark == '.' || mark == ',') && (!last || s->marks[0] != mark) && groups_thousands(s, last);
    bool can_group = groups_thousands(s, s->mark_count);
    if (can_be_decimal) {
        *(can_group ? &out->ambiguous_mark : &out->decimal_mark) = mark;
        return decimals;
    }
    if (mark == '.' || mark == ',')
        out->decimal_mark = mark == '.' ? ',' : '.';
    return can_group ? 0 : -1;
}

static double scaled(const digit_groups *s, int exponent)
{
    static const double tens[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };
    double value = 0;
    for (int i = 0; i < s->count; i++)
        value = 10 * value + (s->digits[i] - '0');
    double scale =
        abs(exponent) < (int)PL_COUNT(tens) ? tens[abs(exponent)] : pow(10, abs(exponent));
    return exponent < 0 ? value / scale : value * scale;
}

/* What may follow the digits: a unit, and docker's " / LIMIT". */
static bool read_unit(const char *text, size_unit *unit)
{
    char name[12] = "";
    size_t length = strcspn(text, " ");
    if (length >= sizeof name || (text[length] && strncmp(text + length, " / ", 3) != 0))
        return false;
    memcpy(name, text, length);
    *unit = size_unit_named(name);
    return unit->known;
}

bool number_parse(const char *text, number *out)
{
    *out = (number){ 0 };
    bool negative = scan_text(&text, "-") || scan_text(&text, "\u2212");
    text += !negative && *text == '+';
    digit_groups s;
    int decimals = scan_digit_groups(&text, &s) ? read_marks(&s, out) : -1;
    if (decimals < 0)
        return false;
    int64_t exponent = 0;
    if ((*text | 0x20) == 'e') {
        bool down = text[1] == '-';
        text += 1 + (down || text[1] == '+');
        if (!scan_whole(&text, &exponent) || exponent > 300)
            return false;
        exponent = down ? -exponent : exponent;
        if (out->ambiguous_mark)
            out->decimal_mark = out->ambiguous_mark;
        out->ambiguous_mark = 0;
    }
    out->value = (negative ? -1 : 1) * scaled(&s, (int)exponent - decimals);
    text = skip_blanks(text);
    return fabs(out->value) < MAX_MAGNITUDE && (!*text || read_unit(text, &out->unit));
}

double number_value(const number *n, char decimal_mark)
{
    return n->ambiguous_mark && n->ambiguous_mark != decimal_mark ? round(1000 * n->value)
                                                                  : n->value;
}
