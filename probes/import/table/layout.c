/* How a file's readings are laid out, found from its first lines. */
#include "probes/import/table/table.h"

#define SIGNATURE_WITHIN_BYTES ((size_t)128 << 10)
#define JSON_START "\\A(.*\\n){0,3}?[-\\d :.TZ+]*+[\\[\\s]*+\\{\\s*\""
#define PROSE_WORDS 3

/* Given the best reading of the first lines as a table, returns NULL if they are one. */
static const tool *log_tool(const table *t, const row *first, const char *head)
{
    size_t width = row_width(first), words = 0;
    for (size_t i = 0; i < width; i++) {
        const char *cell = row_cell(first, i);
        if (t->has_header && i < t->names.count && number_parse(cell, &(number){ 0 }) &&
            name_is_memory(name_interpret(t->names.items[i]).kind))
            return NULL;
        for (const char *at = cell_is_value(cell) ? "" : cell; *at; at++)
            words += at == cell || at[-1] == ' ';
    }
    bool is_csv = t->has_header && t->separator != SEPARATOR_BLANKS && width > 1 &&
                  t->names.count == width && !pl_ends_with(t->names.items[0], ":");
    const tool *known = is_csv ? NULL : tool_find(NULL, head, true);
    const regex_span *size = regex_search(general_log.signature, head);
    bool has_sizes = (words || width < 2) && size &&
                     regex_search(general_log.signature, size->start + size->size);
    bool is_prose = !width || (words >= PROSE_WORDS && (!t->has_header || t->names.count < width));
    return known ? known : has_sizes || is_prose ? &general_log : NULL;
}

static bool find_table_or_log(table *t, const char *head)
{
    const import_options *options = t->options;
    bool is_table = options->format || options->separator ||
                    (options->time_column && strcmp(options->time_column, "none") != 0);
    PL_AUTO_OF(row) first = { 0 };
    bool ok = header_find(t, &first);
    t->tool = !ok || is_table ? NULL : log_tool(t, &first, head);
    t->layout = t->tool ? LAYOUT_LOG : LAYOUT_TEXT;
    return ok;
}

bool table_find_layout(table *t)
{
    const char *format = t->options->format, *all = pl_input_head(t->in);
    PL_AUTO char *head = pl_text_block(all, pl_text_fit(all, SIGNATURE_WITHIN_BYTES));
    if (t->options->pattern) {
        t->layout = LAYOUT_LOG;
    } else if ((t->tool = tool_find(format, head, false))) {
        t->layout = t->tool->is_json ? LAYOUT_JSON : LAYOUT_TOOL;
    } else if (format && strcmp(format, "table") != 0) {
        t->layout = LAYOUT_LOG;
        t->tool = tool_find(strcmp(format, "log") ? format : NULL, head, true);
        t->tool = t->tool ? t->tool : &general_log;
    } else if (regex_search(JSON_START, head)) {
        t->layout = LAYOUT_JSON;
    } else if (!find_table_or_log(t, head)) {
        return false;
    }
    if (t->layout != LAYOUT_TEXT)
        t->header_line = t->data_line = 1;
    t->has_header |= t->layout == LAYOUT_JSON || t->layout == LAYOUT_LOG;
    if (t->tool)
        t->unit = regex_search(t->tool->in_kib, head)   ? "KiB"
                  : regex_search(t->tool->in_mib, head) ? "MiB"
                                                        : t->tool->unit;
    return t->layout != LAYOUT_LOG || log_reader_start(t);
}
