/* The rows of a known tool's table, from among its banners, summaries and other tables. */
#include <stdio.h>
#include <string.h>

#include "probes/import/parse/regex.h"
#include "probes/import/parse/scan.h"
#include "probes/import/table/reader.h"

#define TIME_WITHIN_BYTES 64

typedef struct {
    row_reader base;
    regex *header, *row, *other_header;
    bool in_table;
} tool_reader;

/* Where columns are aligned, a timestamp may lead any line: sysstat's own, or a wrapper's. */
static const char *skip_leading_time(row_reader *reader, const char *line)
{
    char hours[3], minutes[3], seconds[3];
    const char *start = line + strspn(line, " [");
    if (line_find_time(start, 1, &reader->time))
        start += strlen(reader->time.text);
    else if (reader->layout->tool->other_header && /* sysstat's 21.00.00 or 21时00分00秒 */
             sscanf(start, "%2[0-9]%*[^0-9 ]%2[0-9]%*[^0-9 ]%2[0-9]", hours, minutes, seconds) == 3)
        snprintf(reader->time.text, sizeof(line_time), "%s:%s:%s", hours, minutes, seconds);
    else
        return line;
    return start + strcspn(start, " \t");
}

static bool read_header(tool_reader *t, const char *line, const char *rest, pl_error *err)
{
    table_layout *layout = t->base.layout;
    if (!layout->has_header) {
        char mark = line[strcspn(line, ",;|\t")];
        layout->separator = mark                          ? mark
                            : layout->tool->has_wide_gaps ? SEPARATOR_WIDE_GAPS
                                                          : SEPARATOR_BLANKS;
        layout->header_line = layout->data_line = pl_input_line_number(t->base.in);
    }
    scan_text(&rest, "# Time"); /* pidstat -h */
    row names = { 0 };
    row_split(&names, rest, strlen(rest), layout->separator);
    bool same = true;
    for (size_t i = 0; i < row_width(&names); i++)
        if (!layout->has_header)
            pl_strings_add(&layout->names, row_cell(&names, i));
        else if (i < layout->names.count)
            same &= !strcmp(layout->names.items[i], row_cell(&names, i));
    row_clear(&names);
    layout->has_header = t->in_table = true;
    return same || pl_input_fail(t->base.in, err,
                                 "the columns change here; judge the parts of the file apart");
}

static bool is_row(const tool_reader *t, const char *line)
{
    char separator = t->base.layout->separator;
    return t->in_table && strchr(line, separator == SEPARATOR_WIDE_GAPS ? ' ' : separator) &&
           (!t->row || regex_find(t->row, line));
}

static bool take_line(row_reader *reader, char *raw, pl_error *err)
{
    tool_reader *t = (tool_reader *)reader;
    table_layout *layout = reader->layout;
    char *plain = strchr(raw, '\t') && !layout->tool->other_header
                      ? pl_strdup(raw)
                      : row_plain_text(raw, strlen(raw));
    const char *rest = plain[strcspn(plain, ",;|\t")] && layout->separator != SEPARATOR_BLANKS
                           ? plain
                           : skip_leading_time(reader, plain);
    bool ok = true;
    if (regex_find(t->header, plain)) {
        ok = read_header(t, plain, rest, err);
    } else if (t->other_header && regex_find(t->other_header, rest)) {
        t->in_table = false;
    } else if (is_row(t, rest) && !line_is_time(plain, strlen(plain), &reader->time)) {
        row r = { 0 };
        row_split(&r, rest, strlen(rest), layout->separator);
        reader_add(reader, r);
    } else if (!line_find_time(plain, TIME_WITHIN_BYTES, &reader->time) && !layout->has_header) {
        layout_take_banner(layout, plain);
    }
    free(plain);
    return ok &&
           (!(regex_timed_out(t->header) || regex_timed_out(t->row) ||
              regex_timed_out(t->other_header)) ||
            pl_input_fail(reader->in, err, "this line is too long for %s", layout->tool->name));
}

static void clear(row_reader *reader)
{
    tool_reader *t = (tool_reader *)reader;
    regex_close(t->header);
    regex_close(t->row);
    regex_close(t->other_header);
}

row_reader *tool_reader_open(const tool *known)
{
    pl_error unused;
    tool_reader t = { { .take_line = take_line, .clear = clear },
                      regex_open(known->header ? known->header : known->signature, &unused),
                      known->row ? regex_open(known->row, &unused) : NULL,
                      .other_header =
                          known->other_header ? regex_open(known->other_header, &unused) : NULL };
    return pl_copy(&t, sizeof t);
}
