#include "report/render/document/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "report/render/document/escape.h"
#include "report/render/document/html.h"
#include "store/base/text.h"

#define READABLE_COLUMNS 100

/* Declares `char *text`, formatted from the calling function's own arguments. */
#define TEXT_FROM_ARGUMENTS(format)            \
    va_list arguments;                         \
    va_start(arguments, format);               \
    char *text = formatted(format, arguments); \
    va_end(arguments)

static char *formatted(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return text;
}

tone tone_of_verdict(pl_verdict verdict)
{
    return verdict == PL_LEAK ? TONE_BAD : verdict == PL_BOUNDED ? TONE_GOOD : TONE_UNSURE;
}

tone tone_of_status(pl_exit_status status)
{
    return status == PL_EXIT_BOUNDED     ? TONE_GOOD
           : status == PL_EXIT_UNDECIDED ? TONE_UNSURE
                                         : TONE_BAD;
}

const char *tone_class(tone t)
{
    static const char *const classes[] = { "plain", "quiet", "strong", "good", "unsure", "bad" };
    return classes[t];
}

void document_escape(const document *d, pl_buffer *out, const char *text)
{
    pl_buffer_add_text(out, "");
    if (d->style.format == FORMAT_HTML)
        escape_markup(out, text);
    else if (d->style.format == FORMAT_MARKDOWN)
        escape_markdown(out, text);
    else
        escape_line(out, text);
}

void document_add_toned(document *d, tone t, const char *escaped, size_t size)
{
    static const char *const colours[] = { "",         "\033[2m",  "\033[1m",
                                           "\033[32m", "\033[33m", "\033[1;31m" };
    const char *before = "", *after = "";
    if (d->style.format == FORMAT_MARKDOWN && (t == TONE_STRONG || t == TONE_BAD)) {
        while (size && escaped[size - 1] == ' ')
            size--;
        before = after = "**";
    } else if (d->style.colour && t != TONE_PLAIN) {
        before = colours[t];
        after = "\033[0m";
    }
    if (size)
        pl_buffer_printf(&d->out, "%s%.*s%s", before, (int)size, escaped, after);
}

void document_begin_block(document *d, int block)
{
    int last = d->last_block;
    d->last_block = block;
    if (d->style.format == FORMAT_HTML) {
        if ((last == BLOCK_ITEM) != (block == BLOCK_ITEM))
            pl_buffer_add_text(&d->out, block == BLOCK_ITEM ? "<ul>" : "</ul>\n");
        return;
    }
    bool together = last == BLOCK_ITEM && block == BLOCK_ITEM;
    if (d->style.format == FORMAT_TEXT && block != BLOCK_HEADING)
        together |= last == BLOCK_HEADING || last == BLOCK_LINE;
    if (d->out.size && !together)
        pl_buffer_add_text(&d->out, "\n");
}

void document_break(document *d)
{
    if (d->last_block == BLOCK_LINE)
        d->last_block = BLOCK_OTHER;
}

/* How much of text goes on a line: whole words, and at least one. */
static size_t fitting_words(const char *text, size_t columns)
{
    size_t size = strlen(text);
    if (pl_text_width(text) <= columns)
        return size;
    const char *space = memrchr(text, ' ', PL_MIN(size, columns + 1));
    return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

static void add_wrapped(document *d, tone t, const char *text, const char *indent)
{
    size_t columns = PL_MIN(d->style.columns, READABLE_COLUMNS), margin = strlen(indent);
    do {
        size_t size = columns > margin ? fitting_words(text, columns - margin) : strlen(text);
        document_add_toned(d, t, text, size);
        text += size + strspn(text + size, " ");
        pl_buffer_printf(&d->out, "\n%s", *text ? indent : "");
    } while (*text);
}

static void add_block(document *d, int block, tone t, char *text)
{
    const char *tag = block == BLOCK_ITEM ? "li" : "p";
    PL_AUTO pl_buffer escaped = { 0 };
    document_escape(d, &escaped, text);
    document_begin_block(d, block);
    if (d->style.format == FORMAT_HTML && block == BLOCK_HEADING) {
        html_add(&d->out, "<h2 id=\"section-%zu\">%s</h2>\n", ++d->headings, text);
    } else if (d->style.format == FORMAT_HTML) {
        html_add(&d->out, "<%s class=\"%s\">%s</%s>\n", tag, tone_class(t), text, tag);
    } else if (block == BLOCK_HEADING && d->style.format == FORMAT_MARKDOWN) {
        pl_buffer_printf(&d->out, "### %s\n", escaped.bytes);
    } else {
        pl_buffer_add_text(&d->out, block == BLOCK_ITEM ? "- " : "");
        add_wrapped(d, t, escaped.bytes, block == BLOCK_ITEM ? "  " : "");
    }
    free(text);
}

void document_heading(document *d, const char *format, ...)
{
    TEXT_FROM_ARGUMENTS(format);
    add_block(d, BLOCK_HEADING, TONE_STRONG, text);
}

void document_line(document *d, tone t, const char *format, ...)
{
    TEXT_FROM_ARGUMENTS(format);
    add_block(d, BLOCK_LINE, t, text);
}

void document_item(document *d, const char *format, ...)
{
    TEXT_FROM_ARGUMENTS(format);
    add_block(d, BLOCK_ITEM, TONE_PLAIN, text);
}

void document_code(document *d, const char *text)
{
    PL_AUTO char *block = pl_text_block(text, strlen(text));
    document_begin_block(d, BLOCK_OTHER);
    if (d->style.format == FORMAT_HTML) {
        html_add(&d->out, "<pre>%s</pre>\n", block);
    } else {
        /* Indented within its fence too, so that no line of it can close the fence. */
        const char *fence = d->style.format == FORMAT_MARKDOWN ? "```\n" : "";
        const char *indent = *fence && !strstr(block, "```") ? "" : "    ";
        pl_buffer_add_text(&d->out, fence);
        for (char *rest, *line = strtok_r(block, "\n", &rest); line;
             line = strtok_r(NULL, "\n", &rest))
            pl_buffer_printf(&d->out, "%s%s\n", indent, line);
        pl_buffer_add_text(&d->out, fence);
    }
}

void document_markup(document *d, const char *template, ...)
{
    document_begin_block(d, BLOCK_OTHER);
    va_list arguments;
    va_start(arguments, template);
    html_add_list(&d->out, template, arguments);
    va_end(arguments);
}

void document_copyable(document *d, const char *text)
{
    if (d->style.format == FORMAT_HTML)
        document_markup(d, "<div class=\"copy\"><pre>%s</pre></div>\n", text);
    else
        document_code(d, text);
}

void document_add_column(document *d, const char *format, ...)
{
    TEXT_FROM_ARGUMENTS(format);
    document_column column = { .optional = *text == '~' };
    column.numeric = text[column.optional] == '>';
    pl_buffer title = { 0 };
    document_escape(d, &title, text + column.optional + column.numeric);
    column.title = pl_buffer_take(&title);
    PL_PUSH(d->columns, column);
    free(text);
}

char *document_take(document *d)
{
    if (d->style.format == FORMAT_HTML)
        document_begin_block(d, BLOCK_NONE);
    d->last_block = BLOCK_NONE;
    return pl_buffer_take(&d->out);
}
