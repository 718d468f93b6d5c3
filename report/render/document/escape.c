#include "report/render/document/escape.h"

#include <ctype.h>
#include <string.h>

#include "store/base/memory.h"
#include "store/base/text.h"

void escape_line(pl_buffer *out, const char *text)
{
    PL_AUTO char *line = pl_text_line(text);
    pl_buffer_add_text(out, line);
}

void escape_markup(pl_buffer *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const references[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };
    PL_AUTO char *block = pl_text_block(text, strlen(text));
    for (const char *at = block; *at;) {
        size_t plain = strcspn(at, special);
        pl_buffer_add(out, at, plain);
        at += plain;
        if (*at)
            pl_buffer_add_text(out, references[strchr(special, *at++) - special]);
    }
}

/* Forges and chats turn these into mentions, references, emoji and links even when escaped. */
static bool starts_autolink(const char *line, const char *at)
{
    if (*at == '@' || *at == '#')
        return isalnum((unsigned char)at[1]);
    if (*at == '.')
        return at - line >= 3 && !strncasecmp(at - 3, "www", 3);
    return *at == ':' && at[1] == '/';
}

static bool is_markdown_syntax(const char *line, const char *at)
{
    if (*at == '_') /* inside a word it emphasises nothing */
        return at == line || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    if (*at == '.' || *at == ')')
        return at > line && at == line + strspn(line, "0123456789") && at[1] == ' ';
    bool starts_block = at == line && strchr("#+-=", *at) && !isdigit((unsigned char)at[1]);
    return starts_block || strchr("\\`*[]<>|~&$", *at);
}

void escape_markdown(pl_buffer *out, const char *text)
{
    PL_AUTO char *clean = pl_text_line(text);
    const char *line = clean + strspn(clean, " ");
    for (const char *at = line; *at; at++) {
        if (is_markdown_syntax(line, at))
            pl_buffer_add_text(out, "\\");
        pl_buffer_add(out, at, 1);
        if (starts_autolink(line, at))
            pl_buffer_add_text(out, "\u2060"); /* a word joiner, which has no width */
    }
}

void escape_csv(pl_buffer *out, const char *text)
{
    PL_AUTO char *line = pl_text_line(text);
    bool quoted = strpbrk(line, "\",;");
    char first = line[strspn(line, " ")];
    if (quoted)
        pl_buffer_add_text(out, "\"");
    if (first && strchr("=+-@", first))
        pl_buffer_add_text(out, "'");
    for (const char *at = line; *at; at++)
        pl_buffer_add(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    if (quoted)
        pl_buffer_add_text(out, "\"");
}
