/* The rows of a table that no known tool wrote. */
#include <string.h>

#include "probes/import/table/reader.h"

static bool take_line(row_reader *reader, char *line, pl_error *err)
{
    const table_layout *layout = reader->layout;
    bool continues = reader->pending.size;
    if (!continues &&
        ((layout->has_time_lines && line_is_time(line, strlen(line), &reader->time)) ||
         pl_input_line_number(reader->in) < layout->data_line))
        return true;
    reader_hold(reader, line);
    if (reader->pending.size > PL_INPUT_MAX_LINE_BYTES)
        return pl_input_fail_at(reader->in, reader->pending_line, err, READER_NEVER_CLOSED);
    if (line_ends_in_quotes(line, layout->separator, continues))
        return true;
    row r = { .line = reader->pending_line };
    row_split(&r, reader->pending.bytes, reader->pending.size, layout->separator);
    reader->pending.size = 0;
    if (r.text.size > row_width(&r) && !row_is_remark(&r) && !layout_is_header(layout, &r))
        reader_add(reader, r);
    else
        row_clear(&r);
    return true;
}

row_reader *text_reader_open(void)
{
    return pl_copy(&(row_reader){ .take_line = take_line }, sizeof(row_reader));
}
