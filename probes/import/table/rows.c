#include "probes/import/table/rows.h"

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

static void empty_row(row *r)
{
    r->text.size = r->starts.count = 0;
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
        *(char *)mempcpy(text, start, next - start) = 0;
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

static void split_at_blanks(row *r, const char *line, size_t size)
{
    char *plain = is_plain(line, size) ? NULL : row_plain_text(line, size);
    const char *end = plain ? plain + strlen(plain) : line + size;
    for (const char *at = skip_blanks(plain ? plain : line); at < end; at = skip_blanks(at)) {
        const char *start = at;
        at = cell_end(start, end);
        row_add_cell(r, start, at - start);
    }
    free(plain);
}

static void on_cell(void *text, size_t size, void *reader)
{
    row_add_cell(&((row_reader *)reader)->row, text, size);
}

static void on_row(int terminator, void *reader)
{
    (void)terminator;
    ((row_reader *)reader)->complete = true;
}

static void feed(row_reader *reader, const char *line, size_t size)
{
    if (reader->separator == SEPARATOR_BLANKS) {
        split_at_blanks(&reader->row, line, size);
        reader->complete = true;
    } else if (reader->separator == SEPARATOR_NONE && *line != '"') {
        row_add_cell(&reader->row, line, size);
        reader->complete = true;
    } else {
        csv_parse(&reader->csv, line, size, on_cell, on_row, reader);
        csv_parse(&reader->csv, "\n", 1, on_cell, on_row, reader);
    }
}

void row_reader_start(row_reader *reader, pl_input *in, char separator)
{
    *reader = (row_reader){ .in = in, .separator = separator };
    csv_init(&reader->csv, CSV_REPALL_NL);
    csv_set_blk_size(&reader->csv, 16384);
    csv_set_delim(&reader->csv, separator == SEPARATOR_NONE ? 0 : separator);
}

void row_split(row *r, const char *line, size_t size, char separator)
{
    row_reader reader;
    row_reader_start(&reader, NULL, separator);
    empty_row(r);
    reader.row = *r;
    feed(&reader, line, size);
    csv_fini(&reader.csv, on_cell, on_row, &reader);
    csv_free(&reader.csv);
    *r = reader.row;
}

bool row_reader_next(row_reader *reader, const row **next, pl_error *err)
{
    row *r = &reader->row;
    *next = NULL;
    size_t size = 0;
    reader->complete = true;
    for (const char *line; size <= PL_INPUT_MAX_LINE_BYTES && (line = pl_input_line(reader->in));) {
        if (reader->complete && !*line)
            continue;
        if (reader->complete) {
            empty_row(r);
            r->line = pl_input_line_number(reader->in);
            size = 0;
        }
        size_t length = strlen(line);
        size += length + 1;
        reader->complete = false;
        feed(reader, line, length);
        if (row_width(r) > TABLE_MAX_COLUMNS)
            return pl_input_fail(reader->in, err, "more than %d columns, the limit",
                                 TABLE_MAX_COLUMNS);
        if (reader->complete && r->text.size > row_width(r)) {
            *next = r;
            return true;
        }
    }
    return pl_input_finished(reader->in, err) &&
           (reader->complete ||
            pl_input_fail_at(reader->in, r->line, err, "a quotation mark here is never closed"));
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

void row_reader_clear(row_reader *reader)
{
    csv_free(&reader->csv);
    row_clear(&reader->row);
}
