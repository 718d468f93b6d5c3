/* The rows of a table: any table's, or a known tool's from among its banners and other tables. */
#include <stdio.h>

#include "probes/import/table/table.h"

static bool repeats_header(const table *t, const row *r)
{
    /* A timestamp before it differs each time. */
    size_t first = row_width(&t->header) > 1 && cell_is_value(row_cell(&t->header, 0));
    bool same = row_width(r) == row_width(&t->header);
    for (size_t i = first; same && i < row_width(r); i++)
        same = !strcmp(row_cell(r, i), row_cell(&t->header, i));
    return same;
}

bool text_reader_take(table *t, const char *line)
{
    row_reader *reader = &t->reader;
    bool continues = reader->text.size;
    if (!continues) {
        reader->text_line = pl_input_line_number(t->in);
        if ((t->has_time_lines && line_is_time(line, strlen(line), &reader->time)) ||
            reader->text_line < t->data_line)
            return true;
    }
    pl_buffer_add(&reader->text, "\n", continues);
    pl_buffer_add_text(&reader->text, line);
    if (line_ends_in_quotes(line, t->separator, continues)) {
        reader->at_end = reader->text.size > PL_INPUT_MAX_LINE_BYTES;
        return true;
    }
    row r = { 0 };
    row_split(&r, reader->text.bytes, reader->text.size, t->separator);
    reader->text.size = 0;
    if (r.text.size > row_width(&r) && !row_is_remark(&r) && !repeats_header(t, &r))
        reader_add(t, r, reader->text_line);
    else
        row_clear(&r);
    return true;
}

/* Where columns are aligned, a timestamp may lead any line: sysstat's own, or a wrapper's. */
static const char *skip_leading_time(table *t, const char *line)
{
    line_time *time = &t->reader.time;
    const char *start =
        line + regex_search("[ \\[]*+([A-Z][a-z]{2} +\\d\\d? (?=\\d\\d:))?", line)->size;
    const regex_span *g;
    if (line_find_time(start, 1, time))
        start += strlen(time->text);
    else if (t->tool->other_header && /* sysstat's 21.00.00 or 21时00分00秒 */
             (g = regex_search("^(\\d\\d)[^\\d ]+(\\d\\d)[^\\d ]+(\\d\\d)", start)))
        snprintf(time->text, sizeof *time, "%.2s:%.2s:%.2s", g[1].start, g[2].start, g[3].start);
    else
        return line;
    return start + strcspn(start, " \t");
}

static bool read_header(table *t, const char *line, const char *rest)
{
    if (!t->has_header) {
        char mark = line[strcspn(line, ",;|\t")];
        t->separator = mark                     ? mark
                       : t->tool->has_wide_gaps ? SEPARATOR_WIDE_GAPS
                                                : SEPARATOR_BLANKS;
        t->header_line = t->data_line = pl_input_line_number(t->in);
    }
    rest += regex_search("(\\h*# Time)?", rest)->size; /* pidstat -h */
    row_split(&t->header, rest, strlen(rest), t->separator);
    bool same = true;
    for (size_t i = 0; i < row_width(&t->header); i++)
        if (!t->has_header)
            pl_strings_add(&t->names, row_cell(&t->header, i));
        else if (i < t->names.count)
            same &= !strcmp(t->names.items[i], row_cell(&t->header, i));
    t->has_header = t->reader.in_table = true;
    return same || pl_input_fail(t->in, t->err,
                                 "the columns change here; judge the parts of the file apart");
}

static bool is_row(const table *t, const char *line)
{
    return t->reader.in_table &&
           strchr(line, t->separator == SEPARATOR_WIDE_GAPS ? ' ' : t->separator) &&
           (!t->tool->row || regex_search(t->tool->row, line));
}

bool tool_reader_take(table *t, const char *line)
{
    const tool *known = t->tool;
    PL_AUTO char *plain = strchr(line, '\t') && !known->other_header
                              ? pl_strdup(line)
                              : row_plain_text(line, strlen(line));
    const char *rest = strpbrk(plain, ",;|\t") && t->separator != SEPARATOR_BLANKS
                           ? plain
                           : skip_leading_time(t, plain);
    const regex_span *banner = regex_search("^Linux +\\S+ +\\(.*?\\) +\\K", plain);
    if (regex_search(known->header ? known->header : known->signature, plain))
        return read_header(t, plain, rest);
    if (regex_search(known->restart, plain)) {
        t->reader.run++;
    } else if (regex_search(known->other_header, rest)) {
        t->reader.in_table = false;
    } else if (is_row(t, rest) && !line_is_time(plain, strlen(plain), &t->reader.time)) {
        row r = { 0 };
        row_split(&r, rest, strlen(rest), t->separator);
        reader_add(t, r, pl_input_line_number(t->in));
    } else if (!line_find_time(plain, LINE_TIME_WITHIN_BYTES, &t->reader.time) && banner &&
               !t->has_header) {
        timestamp_scan(&(const char *){ banner->start }, &t->start_date);
    }
    return true;
}
