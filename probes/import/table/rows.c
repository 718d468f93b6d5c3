#include "probes/import/table/rows.h"

#include <csv.h>
#include <stdio.h>

#include "probes/import/parse/number.h"
#include "probes/import/parse/scan.h"
#include "probes/import/parse/timestamp.h"
#include "probes/import/parse/unicode.h"
#include "store/base/text.h"

static bool is_plain(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~')
            return false;
    return true;
}

char *row_plain_text(const char *text, size_t size)
{
    if (is_plain(text, size))
        return pl_copy(text, size);
    PL_AUTO char *raw = pl_copy(text, size), *clean = pl_text_line(raw);
    return unicode_normalized(clean);
}

void row_push(row *r, const char *text, size_t size)
{
    PL_PUSH(r->starts, r->text.size);
    pl_buffer_add(&r->text, text, size);
    pl_buffer_add(&r->text, "", 1);
}

void row_add_cell(row *r, const char *text, size_t size)
{
    PL_AUTO char *plain = is_plain(text, size) ? NULL : row_plain_text(text, size);
    text = plain ? plain : text;
    for (size = plain ? strlen(plain) : size; size && *text == ' '; size--)
        text++;
    while (size && text[size - 1] == ' ')
        size--;
    if (row_width(r) <= TABLE_MAX_COLUMNS)
        row_push(r, size ? text : "", size);
}

void row_split_by(row *r, const char *text, size_t size, const char *pattern)
{
    r->text.size = r->starts.count = 0;
    PL_AUTO char *plain = row_plain_text(text, size);
    const regex_span *cell;
    for (const char *at = plain; row_width(r) <= TABLE_MAX_COLUMNS &&
                                 (cell = regex_search_start(pattern, skip_blanks(at)));) {
        const char *start = cell->start, *time_end = start + (*start == '[');
        at = start + cell->size + strcspn(start + cell->size, " ");
        /* "Tue Mar 31 9:00:00 PM UTC 2026" is one cell, but top's PID and user are not. */
        timestamp s;
        if (*at && timestamp_scan(&time_end, &s) && strchr(" ]", *time_end) &&
            (s.has_clock || s.date[2] > 99))
            at = PL_MAX(at, time_end + (*time_end == ']'));
        row_add_cell(r, start, at - start);
    }
}

static void on_cell(void *text, size_t size, void *r)
{
    row_add_cell(r, text, size);
}

void row_split(row *r, const char *text, size_t size, char separator)
{
    if (separator == SEPARATOR_BLANKS || separator == SEPARATOR_WIDE_GAPS) {
        /* A size's unit belongs to it: "901 MiB". A number starts a cell, unless after a slash. */
        row_split_by(r, text, size,
                     separator == SEPARATOR_WIDE_GAPS
                         ? "\\S+(?:(?<=/) \\S+| [^\\s\\d]\\S*)*+"
                         : "(?i)[\\d.,]++ +(?:[kmgt](?:ib?|b|o)|\\w*bytes?)(?!\\S)|\\S+");
        return;
    }
    r->text.size = r->starts.count = 0;
    struct csv_parser csv;
    csv_init(&csv, 0);
    csv_set_blk_size(&csv, size + 1);
    csv_set_delim(&csv, separator == SEPARATOR_NONE ? 0 : separator);
    csv_parse(&csv, text, size, on_cell, NULL, r);
    csv_fini(&csv, on_cell, NULL, r);
    csv_free(&csv);
}

bool cell_is_value(const char *cell)
{
    return number_parse(cell, &(number){ 0 }) || timestamp_parse(cell, &(timestamp){ 0 });
}

uint64_t row_values(const row *r)
{
    uint64_t values = 0;
    for (size_t i = 0; i < row_width(r); i++)
        values |= (uint64_t)cell_is_value(row_cell(r, i)) << i % 64;
    return values;
}

bool row_is_remark(const row *r)
{
    return regex_search("\\A(#|//|```)", row_cell(r, 0)) && !number_is_missing(row_cell(r, 0));
}

void row_clear(row *r)
{
    pl_buffer_clear(&r->text);
    PL_CLEAR(r->starts);
}

bool line_ends_in_quotes(const char *line, char separator, bool in_quotes)
{
    /* A quotation mark opens a cell only at its start, or right after one that closed it. */
    bool may_open = !in_quotes;
    for (const char *at = line; *at && separator != SEPARATOR_BLANKS; at++) {
        bool toggles = *at == '"' && (in_quotes || may_open);
        in_quotes ^= toggles;
        may_open = !in_quotes && (toggles || *at == separator || (may_open && is_blank(*at)));
    }
    return in_quotes;
}

/* Finds the day of the month in syslog's "Mar 31", or in another language beside a year. */
static const char unparsed_date[] =
    "(?i)(?|\\A\\W*(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz]) +(\\d\\d?) |"
    "(\\d\\d?) ?[日일]|(?<![\\d:])(\\d\\d?)[^\\d:]{1,24}(?:20\\d\\d[^\\d:]{1,8}\\d\\d?:|"
    "\\d\\d?:\\d\\d:\\d\\d (?:\\S{2,5} )?20\\d\\d\\b(?! ?[kmg]i?b)))";

const char *line_find_time(const char *line, size_t within, line_time *time)
{
    const char *first = line + strspn(line, " [=-#*");
    /* A number is surely a time if it is Unix time, or seconds in brackets. */
    const regex_span *numeric = regex_search_start(
        "\\A(?:[ \\[=#*-]*+\\K1\\d{9}(?:\\d{3})?+(?:\\.\\d*)?+(?=ms|[^\\da-zA-Z]|$)|\\[ "
        "*\\K\\d+\\.\\d+(?=\\]))",
        line);
    for (const char *at = line; *at && at < line + within; at++) {
        if (at > line && (is_digit(at[-1]) || is_letter(at[-1]) || strchr(".:", at[-1])))
            continue;
        const char *end = at;
        timestamp s;
        /* 12:34 within a line may as well be a duration or a score. */
        if (!timestamp_scan(&end, &s) || !s.has_clock || is_digit(*end) ||
            !(s.has_date || s.has_seconds || at == first))
            end = numeric && at == first ? at + numeric->size : at;
        if (end > at && end - at < (ptrdiff_t)sizeof *time) {
            snprintf(time->text, sizeof time->text, "%.*s", (int)(end - at), at);
            const regex_span *g = regex_search_start(unparsed_date, line);
            time->day = g ? (int)span_number(g[1]) : 0;
            return at;
        }
    }
    return NULL;
}

bool line_is_time(const char *line, size_t size, line_time *time)
{
    if (size > 2 * sizeof *time)
        return false;
    PL_AUTO char *plain = row_plain_text(line, size);
    line_time found;
    const char *start = line_find_time(plain, size, &found);
    PL_AUTO char *around =
        start ? pl_format("%.*s\n%s", (int)(start - plain), plain, start + strlen(found.text))
              : NULL;
    /* Up to two words may lead it. In another language only the clock is understood, beside a day
     * of the month and a year. */
    bool is_time =
        around &&
        regex_match("[^\\pL\\d]*((\\pL[^\\s\\d]*+[^\\pL\\d]*?){0,2}\\n|"
                    "\\pL\\D{1,16}\\d\\d?\\D{1,16}(20\\d\\d\\W*\\n|\\n\\W*20\\d\\d))[^\\pL\\d]*",
                    around);
    if (is_time)
        *time = found;
    return is_time;
}
