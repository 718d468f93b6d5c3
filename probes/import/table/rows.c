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

static void add_trimmed(row *r, const char *text, size_t size)
{
    for (; size && *text == ' '; size--)
        text++;
    while (size && text[size - 1] == ' ')
        size--;
    PL_PUSH(r->starts, (uint32_t)r->text.size);
    pl_buffer_add(&r->text, size ? text : "", size);
    pl_buffer_add(&r->text, "", 1);
}

char *row_plain_text(const char *text, size_t size)
{
    if (is_plain(text, size))
        return pl_copy(text, size);
    char *raw = pl_copy(text, size), *clean = pl_text_line(raw), *plain = unicode_normalized(clean);
    free(raw);
    free(clean);
    return plain;
}

void row_add_cell(row *r, const char *text, size_t size)
{
    if (row_width(r) > TABLE_MAX_COLUMNS)
        return;
    if (is_plain(text, size)) {
        add_trimmed(r, text, size);
        return;
    }
    char *plain = row_plain_text(text, size);
    add_trimmed(r, plain, strlen(plain));
    free(plain);
}

static const char *word_end(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    while (at < end && !is_blank(*at))
        at++;
    return at;
}

/* Words that belong together stay one cell: "Tue Mar 31 9:00:00 PM UTC 2026", "901 MiB". */
static const char *cell_end(const char *start, const char *end)
{
    const char *first_end = word_end(start, end), *best = first_end, *next = first_end;
    bool numeric = strspn(start, "0123456789.,") >= (size_t)(first_end - start);
    char text[64];
    for (int words = 2; words <= 7 && next < end; words++) {
        const char *word = skip_blanks(next);
        next = word_end(next, end);
        if ((size_t)(next - start) >= sizeof text || word >= end)
            break;
        memcpy(text, start, next - start);
        text[next - start] = 0;
        if (words == 2 && numeric && !is_letter(*word) && !memchr(word, ':', next - word))
            break;
        if (timestamp_parse(text, &(timestamp){ 0 }))
            best = next;
        else if (words == 2 && numeric && next - word > 1 &&
                 size_unit_named(text + (word - start)).known)
            return next;
    }
    return best;
}

static void split_at_blanks(row *r, const char *line, size_t size, bool at_wide_gaps)
{
    char *plain = row_plain_text(line, size);
    const char *end = plain + strlen(plain);
    for (const char *at = skip_blanks(plain); at < end; at = skip_blanks(at)) {
        const char *start = at;
        at = at_wide_gaps ? strstr(start, "  ") : cell_end(start, end);
        at = at ? at : end;
        row_add_cell(r, start, at - start);
    }
    free(plain);
}

static void on_cell(void *text, size_t size, void *r)
{
    row_add_cell(r, text, size);
}

void row_split(row *r, const char *text, size_t size, char separator)
{
    r->text.size = r->starts.count = 0;
    if (separator == SEPARATOR_BLANKS || separator == SEPARATOR_WIDE_GAPS) {
        split_at_blanks(r, text, size, separator == SEPARATOR_WIDE_GAPS);
        return;
    }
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

bool row_is_remark(const row *r)
{
    const char *first = row_cell(r, 0);
    return (first[0] == '#' && !number_is_missing(first)) || pl_starts_with(first, "//") ||
           pl_starts_with(first, "```");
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

/* The length of a number that is surely a time: Unix time, or seconds in brackets. Else 0. */
static size_t numeric_time_length(const char *text, const char *line)
{
    size_t digits = strspn(text, "0123456789");
    size_t length =
        digits + (digits && text[digits] == '.' ? strspn(text + digits, ".0123456789") : 0);
    bool in_brackets = *line == '[' && length > digits && text[length] == ']';
    bool is_unix = *text == '1' && (digits == 10 || digits == 13) &&
                   (!is_letter(text[length]) || pl_starts_with(text + length, "ms"));
    return in_brackets || is_unix ? length : 0;
}

const char *line_find_time(const char *line, size_t within, line_time *time)
{
    const char *first = line + strspn(line, " [=-#*");
    for (const char *at = line; *at && at < line + within; at++) {
        if (at > line && (is_digit(at[-1]) || is_letter(at[-1]) || strchr(".:", at[-1])))
            continue;
        const char *end = at;
        timestamp s;
        /* 12:34 within a line may as well be a duration or a score. */
        if (!timestamp_scan(&end, &s) || !s.has_clock || is_digit(*end) ||
            !(s.has_date || s.has_seconds || at == first))
            end = at == first ? at + numeric_time_length(at, line) : at;
        if (end > at && end - at < (ptrdiff_t)sizeof *time) {
            snprintf(time->text, sizeof time->text, "%.*s", (int)(end - at), at);
            return at;
        }
    }
    return NULL;
}

bool line_is_time(const char *line, size_t size, line_time *time)
{
    if (size > 2 * sizeof *time)
        return false;
    char *plain = row_plain_text(line, size);
    line_time found;
    const char *start = line_find_time(plain, size, &found);
    size_t digits = 0, words = 0, words_after = 0;
    for (const char *at = plain; start && *at; at++) {
        if (at >= start && at < start + strlen(found.text))
            continue;
        digits += is_digit(*at);
        bool starts_word = is_letter(*at) && (at == plain || at[-1] == ' ' || at[-1] == ',');
        *(at < start ? &words : &words_after) += starts_word;
    }
    /* In another language only the clock is understood, beside a day of the month and a year. */
    bool is_time = start && words <= 2 && !words_after &&
                   (!digits || (words && digits >= 5 && digits <= 6 && strstr(plain, " 20")));
    if (is_time)
        *time = found;
    free(plain);
    return is_time;
}
