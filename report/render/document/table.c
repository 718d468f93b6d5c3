/* The tables of a document. */
#include <string.h>

#include "report/render/document/document.h"
#include "report/render/document/sparkline.h"
#include "store/base/text.h"

#define GAP 2
#define WIDEST_PADDED 64 /* a longer cell pushes its row out, and leaves the others alone */

void document_add_columns(document *d, const char *titles)
{
    do {
        size_t size = strcspn(titles, "|");
        document_add_column(d, "%.*s", (int)size, titles);
        titles += size;
    } while (*titles++);
}

void document_add_markup_cell(document *d, pl_buffer *markup)
{
    PL_PUSH(d->cells, (document_cell){ pl_buffer_take(markup), TONE_PLAIN });
}

void document_add_cell(document *d, tone t, const char *text)
{
    pl_buffer escaped = { 0 };
    document_escape(d, &escaped, text ? text : "");
    PL_PUSH(d->cells, (document_cell){ pl_buffer_take(&escaped), t });
}

void document_add_sparkline(document *d, tone t, const pl_readings *readings)
{
    pl_buffer line = { 0 };
    if (d->style.format == FORMAT_HTML)
        sparkline_svg(&line, readings);
    else if (d->style.format == FORMAT_MARKDOWN || d->style.columns)
        sparkline_blocks(&line, readings);
    PL_PUSH(d->cells, (document_cell){ pl_buffer_take(&line),
                                       d->style.format == FORMAT_MARKDOWN ? TONE_PLAIN : t });
}

/* The width of each column; 0 for one that is left out. The caller frees them. */
static size_t *measure(const document *d)
{
    size_t count = d->columns.count, *widths = pl_alloc(count, sizeof *widths), total = 0;
    for (size_t i = 0; i < d->cells.count; i++) {
        const char *text = d->cells.items[i].text;
        size_t width = d->style.format == FORMAT_TEXT ? pl_text_width(text) : *text != 0;
        widths[i % count] = PL_MAX(widths[i % count], PL_MIN(width, WIDEST_PADDED));
    }
    for (size_t i = 0; i < count; i++) {
        if (widths[i]) {
            widths[i] = PL_MAX(widths[i], pl_text_width(d->columns.items[i].title));
            total += widths[i] + GAP;
        }
    }
    for (size_t i = count; d->style.columns && total > d->style.columns + GAP && i-- > 0;) {
        if (widths[i] && d->columns.items[i].optional) {
            total -= widths[i] + GAP;
            widths[i] = 0;
        }
    }
    return widths;
}

static void add_text_row(document *d, const document_cell *row, const size_t *widths)
{
    int owed = 0; /* spaces, written only if something follows them */
    for (size_t i = 0; i < d->columns.count; i++) {
        if (!widths[i])
            continue;
        int spare = PL_MAX((int)widths[i] - (int)pl_text_width(row[i].text), 0);
        bool numeric = d->columns.items[i].numeric;
        owed += numeric ? spare : 0;
        if (*row[i].text) {
            pl_buffer_printf(&d->out, "%*s", owed, "");
            document_add_toned(d, row[i].tone, row[i].text, strlen(row[i].text));
            owed = 0;
        }
        owed += GAP + (numeric ? 0 : spare);
    }
    pl_buffer_add_text(&d->out, "\n");
}

static void add_markdown_row(document *d, const document_cell *row, const size_t *widths)
{
    for (size_t i = 0; i < d->columns.count; i++) {
        if (widths[i]) {
            pl_buffer_add_text(&d->out, "| ");
            document_add_toned(d, row[i].tone, row[i].text, strlen(row[i].text));
            pl_buffer_add_text(&d->out, " ");
        }
    }
    pl_buffer_add_text(&d->out, "|\n");
}

static void add_markdown_rule(document *d, const size_t *widths)
{
    for (size_t i = 0; i < d->columns.count; i++)
        if (widths[i])
            pl_buffer_add_text(&d->out, d->columns.items[i].numeric ? "|--:" : "|---");
    pl_buffer_add_text(&d->out, "|\n");
}

static void add_html_row(document *d, const document_cell *row, const size_t *widths,
                         const char *tag)
{
    pl_buffer_add_text(&d->out, "<tr>");
    for (size_t i = 0; i < d->columns.count; i++) {
        const document_column *column = &d->columns.items[i];
        if (widths[i])
            pl_buffer_printf(&d->out, "<%s class=\"%s%s%s\">%s</%s>", tag, tone_class(row[i].tone),
                             column->numeric ? " num" : "", column->optional ? " opt" : "",
                             row[i].text, tag);
    }
    pl_buffer_add_text(&d->out, "</tr>\n");
}

static void add_table(document *d, const document_cell *titles, const size_t *widths)
{
    size_t count = d->columns.count;
    document_begin_block(d, BLOCK_OTHER);
    if (d->style.format == FORMAT_HTML) {
        pl_buffer_add_text(&d->out, "<div class=\"table\"><table><thead>");
        add_html_row(d, titles, widths, "th");
        pl_buffer_add_text(&d->out, "</thead><tbody>");
        for (size_t i = 0; i + count <= d->cells.count; i += count)
            add_html_row(d, &d->cells.items[i], widths, "td");
        pl_buffer_add_text(&d->out, "</tbody></table></div>\n");
        return;
    }
    bool markdown = d->style.format == FORMAT_MARKDOWN;
    (markdown ? add_markdown_row : add_text_row)(d, titles, widths);
    if (markdown)
        add_markdown_rule(d, widths);
    for (size_t i = 0; i + count <= d->cells.count; i += count)
        (markdown ? add_markdown_row : add_text_row)(d, &d->cells.items[i], widths);
}

void document_end_table(document *d)
{
    if (d->cells.count && d->columns.count) {
        PL_AUTO PL_LIST(document_cell) titles = { 0 };
        PL_EACH (column, d->columns)
            PL_PUSH(titles, (document_cell){ column->title, TONE_QUIET });
        PL_AUTO size_t *widths = measure(d);
        add_table(d, titles.items, widths);
    }
    PL_EACH (column, d->columns)
        free(column->title);
    PL_EACH (cell, d->cells)
        free(cell->text);
    PL_CLEAR(d->columns);
    PL_CLEAR(d->cells);
}
