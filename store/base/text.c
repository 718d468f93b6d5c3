#include "store/base/text.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "store/base/memory.h"

enum { ESCAPE = 0x1b, NOT_A_CHARACTER = 0xfffd };

static size_t decode(const char *bytes, size_t size, UChar32 *character)
{
    int32_t length = 0, available = (int32_t)PL_MIN(size, U8_MAX_LENGTH);
    U8_NEXT(bytes, length, available, *character);
    bool broken = *character < 0;
    if (broken || (*character & 0xfffe) == 0xfffe)
        *character = NOT_A_CHARACTER;
    return broken ? 1 : length;
}

static size_t character_width(UChar32 c)
{
    if (U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK | U_GC_CC_MASK))
        return 0;
    int32_t kind = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
    return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

static bool is_invisible(UChar32 c)
{
    bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool direction =
        c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return control || direction;
}

static size_t escape_length(const char *bytes, size_t size)
{
    if (size < 2 || bytes[0] != ESCAPE)
        return 0;
    size_t at = 2;
    if (bytes[1] == ']') { /* a title or a link: runs to a bell or a string terminator */
        while (at < size && bytes[at] != '\a' && bytes[at] != ESCAPE && bytes[at] != '\n')
            at++;
        if (at < size && bytes[at] != '\n')
            at += bytes[at] == ESCAPE ? 2 : 1;
        return PL_MIN(at, size);
    }
    char last_inner = bytes[1] == '[' ? 0x3f : 0x2f;
    for (at = bytes[1] == '[' ? 2 : 1; at < size && bytes[at] >= 0x20 && bytes[at] <= last_inner;)
        at++;
    return at < size && bytes[at] > last_inner && bytes[at] < 0x7f ? at + 1 : at;
}

static char *clean(const char *bytes, size_t size, bool keep_lines)
{
    pl_buffer out = { 0 };
    for (size_t at = 0, length; at < size; at += length) {
        length = escape_length(bytes + at, size - at);
        if (length)
            continue;
        UChar32 c;
        length = decode(bytes + at, size - at, &c);
        if (c == '\n' || c == '\t')
            pl_buffer_add(&out, keep_lines ? bytes + at : " ", 1);
        else if (c == NOT_A_CHARACTER)
            pl_buffer_add_text(&out, "\uFFFD");
        else if (!is_invisible(c))
            pl_buffer_add(&out, bytes + at, length);
    }
    return pl_buffer_take(&out);
}

char *pl_text_line(const char *text)
{
    return clean(text, strlen(text), false);
}

char *pl_text_block(const char *bytes, size_t size)
{
    return clean(bytes, size, true);
}

size_t pl_text_width(const char *text)
{
    size_t width = 0, size = strlen(text);
    for (size_t at = 0; at < size;) {
        UChar32 c;
        at += decode(text + at, size - at, &c);
        width += character_width(c);
    }
    return width;
}

size_t pl_text_fit(const char *text, size_t max_bytes)
{
    size_t size = strnlen(text, max_bytes);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return size;
}

bool pl_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool pl_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), tail = strlen(suffix);
    return size >= tail && !strcmp(text + size - tail, suffix);
}

const char *pl_file_name(const char *path)
{
    for (const char *separator; (separator = strpbrk(path, PL_PATH_SEPARATORS));)
        path = separator + 1;
    return path;
}

void pl_add_shell_word(pl_buffer *buffer, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789+,-./:=@_%";
    if (*word && !word[strspn(word, plain)]) {
        pl_buffer_add_text(buffer, word);
        return;
    }
    pl_buffer_add_text(buffer, "'");
    for (; *word; word++) {
        if (*word == '\'')
            pl_buffer_add_text(buffer, "'\\''");
        else
            pl_buffer_add(buffer, word, 1);
    }
    pl_buffer_add_text(buffer, "'");
}

size_t pl_edit_distance(const char *a, const char *b)
{
    size_t size = strlen(b), *row = pl_alloc(size + 1, sizeof *row);
    for (size_t j = 0; j <= size; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t changed = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = PL_MIN(changed, PL_MIN(row[j], row[j - 1]) + 1);
        }
    }
    size_t distance = row[size];
    free(row);
    return distance;
}

int pl_name_position(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(name, names[i]))
            return (int)i;
    return -1;
}
