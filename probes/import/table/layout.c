#include "probes/import/table/layout.h"

#include "probes/import/parse/regex.h"
#include "probes/import/parse/scan.h"
#include "probes/import/table/header.h"
#include "store/base/text.h"

#define SIGNATURE_WITHIN_BYTES ((size_t)128 << 10)
#define JSON_START "\\A(.*\\n){0,3}?[-\\d :.TZ+]*[\\[\\s]*\\{\\s*\""
#define PROSE_WORDS 3

static bool names_memory_over_a_number(const table_layout *layout, const row *first)
{
    for (size_t i = 0; layout->has_header && i < layout->names.count; i++)
        if (number_parse(row_cell(first, i), &(number){ 0 }) &&
            name_is_memory(name_interpret(layout->names.items[i]).kind))
            return true;
    return false;
}

static size_t count_words(const row *r)
{
    size_t words = 0;
    for (size_t i = 0; i < row_width(r); i++) {
        const char *cell = row_cell(r, i);
        for (const char *at = cell_is_value(cell) ? "" : cell; *at; at++)
            words += at == cell || at[-1] == ' ';
    }
    return words;
}

/* Given the best reading of the first lines as a table, returns NULL if they are one. */
static const tool *log_tool(const table_layout *layout, const row *first, const char *head)
{
    size_t width = row_width(first), words = count_words(first);
    if (names_memory_over_a_number(layout, first))
        return NULL;
    bool is_csv = layout->has_header && layout->separator != SEPARATOR_BLANKS && width > 1 &&
                  layout->names.count == width && !pl_ends_with(layout->names.items[0], ":");
    const tool *known = is_csv ? NULL : tool_find(NULL, head, true);
    regex *signature = regex_open(general_log.signature, &(pl_error){ 0 });
    bool has_sizes =
        (words || width < 2) && regex_find(signature, head) && regex_find(signature, NULL);
    regex_close(signature);
    bool is_prose =
        !width || (words >= PROSE_WORDS && (!layout->has_header || layout->names.count < width));
    return known ? known : has_sizes || is_prose ? &general_log : NULL;
}

static bool find_table_or_log(const pl_input *in, const import_options *options, const char *head,
                              table_layout *layout, pl_error *err)
{
    bool is_table = options->format || options->separator ||
                    (options->time_column && strcmp(options->time_column, "none") != 0);
    row first = { 0 };
    bool ok = header_find(in, options, layout, &first, err);
    const tool *log = !ok || is_table ? NULL : log_tool(layout, &first, head);
    row_clear(&first);
    if (log) {
        layout_clear(layout);
        *layout = (table_layout){ LAYOUT_LOG, .tool = log };
    }
    return ok;
}

bool layout_find(const pl_input *in, const import_options *options, table_layout *layout,
                 pl_error *err)
{
    const char *format = options->format, *all = pl_input_head(in);
    char *head = pl_text_block(all, pl_text_fit(all, SIGNATURE_WITHIN_BYTES));
    const tool *t = options->pattern ? NULL : tool_find(format, head, false);
    bool ok = true;
    if (t)
        *layout = (table_layout){ t->is_json ? LAYOUT_JSON : LAYOUT_TOOL, .tool = t };
    else if (options->pattern)
        layout->kind = LAYOUT_LOG;
    else if (format && strcmp(format, "table") != 0)
        *layout =
            (table_layout){ LAYOUT_LOG,
                            .tool = tool_find(strcmp(format, "log") ? format : NULL, head, true) };
    else if (regex_occurs(JSON_START, head))
        layout->kind = LAYOUT_JSON;
    else
        ok = find_table_or_log(in, options, head, layout, err);
    if (layout->kind == LAYOUT_LOG && !layout->tool && !options->pattern)
        layout->tool = &general_log;
    if (layout->kind != LAYOUT_TEXT)
        layout->header_line = layout->data_line = 1;
    layout->has_header |= layout->kind == LAYOUT_JSON || layout->kind == LAYOUT_LOG;
    layout->unit = layout->tool ? tool_unit(layout->tool, head) : NULL;
    free(head);
    return ok;
}

bool layout_is_header(const table_layout *layout, const row *r)
{
    const row *header = &layout->header;
    /* A timestamp before it differs each time. */
    size_t first = row_width(header) > 1 && cell_is_value(row_cell(header, 0));
    bool same = row_width(r) == row_width(header);
    for (size_t i = first; same && i < row_width(r); i++)
        same = !strcmp(row_cell(r, i), row_cell(header, i));
    return same;
}

void layout_take_banner(table_layout *layout, const char *line)
{
    row words = { 0 };
    row_split(&words, line, strlen(line), SEPARATOR_BLANKS);
    timestamp date;
    for (size_t i = 2; !strcmp(row_cell(&words, 0), "Linux") && i < row_width(&words); i++)
        if (timestamp_parse(row_cell(&words, i), &date) && date.has_date)
            layout->start_date = date;
    row_clear(&words);
}

void layout_clear(table_layout *layout)
{
    row_clear(&layout->header);
    pl_strings_clear(&layout->names);
    PL_CLEAR(layout->sample);
}

bool layout_is_perfmon(const table_layout *layout)
{
    return strstr(layout->names.items[0], "(PDH-");
}
