#include "probes/import/parse/number.h"

#include <math.h>

#include "probes/import/parse/regex.h"
#include "probes/import/parse/scan.h"

#define MAX_MAGNITUDE 1e30

size_unit size_unit_named(const char *name)
{
    static const char prefixes[] = "kmgt";
    /* "o" is for French octets. */
    const regex_span *g = regex_search(
        "(?i)\\A(?:%|b|bytes?|(k|m|g|t|kilo|mega|giga|tera)(i)?(b|bytes?|o)?)(?!\\S)", name);
    return (size_unit){ g, .percent = g && *name == '%',
                        .power =
                            g && g[1].start ? strchr(prefixes, *name | 0x20) + 1 - prefixes : 0,
                        .may_be_1000 = g && g[3].start && !g[2].start };
}

double size_unit_bytes(size_unit unit, double base)
{
    return pow(unit.may_be_1000 ? base : 1024, unit.power);
}

bool number_is_missing(const char *text)
{
    /* The last is a spreadsheet's error, such as #N/A. */
    return regex_match("|--?|–|—|-- / --|\\?|-?nan|n/?a|null|none|undefined|no data|[-+]?inf|"
                       "infinity|(?-i)#[A-Z][^a-z ]*",
                       text);
}

/* India groups as in 12,34,567. After a unit may come docker's " / LIMIT", or the + of macOS. */
enum { SIGN = 1, WHOLE, GROUP_MARK, DECIMAL_MARK, DECIMALS, EXPONENT, UNIT };
static const char spelling[] =
    "\\A(?:(-|\u2212)|\\+)?(?=[.,]?\\d)"
    "([1-9]\\d{0,2}(?|(,)(?:\\d{2,3},){0,9}\\d{3}|([.' ])\\d{3}(?:\\3\\d{3}){0,9})|\\d{0,40})"
    "(?:(?!\\3)([.,])(\\d{1,40}))?(?:[eE]([-+]?\\d{1,3}))? *+"
    "(?:(%|[a-zA-Z]{1,9})(?: ?/ ?[\\d-].*|[-+])?)?\\z";

bool number_parse(const char *text, number *out)
{
    *out = (number){ 0 };
    const regex_span *g = regex_search(spelling, text);
    if (!g)
        return false;
    double digits = 0;
    for (size_t i = 0; i < g[WHOLE].size + g[DECIMAL_MARK].size + g[DECIMALS].size; i++)
        if (is_digit(g[WHOLE].start[i]))
            digits = 10 * digits + (g[WHOLE].start[i] - '0');
    const char *mark = g[GROUP_MARK].start;
    out->decimals = (int)g[DECIMALS].size;
    if (g[DECIMAL_MARK].start) {
        out->decimal_mark = *g[DECIMAL_MARK].start;
    } else if (mark && strchr(".,", *mark) && mark + 4 == g[WHOLE].start + g[WHOLE].size) {
        *(g[EXPONENT].start ? &out->decimal_mark : &out->ambiguous_mark) = *mark;
        out->decimals = 3;
    } else if (mark && strchr(".,", *mark)) {
        out->decimal_mark = *mark == '.' ? ',' : '.';
    }
    out->decimals -= g[EXPONENT].start ? (int)strtol(g[EXPONENT].start, NULL, 10) : 0;
    double scale = pow(10, abs(out->decimals));
    out->value = (g[SIGN].start ? -1 : 1) * (out->decimals > 0 ? digits / scale : digits * scale);
    char unit[12] = "";
    if (g[UNIT].start)
        out->unit = size_unit_named(memcpy(unit, g[UNIT].start, g[UNIT].size));
    return fabs(out->value) < MAX_MAGNITUDE && (!*unit || out->unit.known);
}
