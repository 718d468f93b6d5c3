/* Pieces of a line. Each skips blanks first, and moves *at past what it read only on success. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static inline bool scan_text(const char **at, const char *text)
{
    const char *next = skip_blanks(*at);
    for (; *text; text++, next++)
        if (*next != *text)
            return false;
    *at = next;
    return true;
}

/* With or without 0x. */
static inline bool scan_hex(const char **at, uint64_t *out)
{
    const char *start = skip_blanks(*at);
    if (start[0] == '0' && (start[1] | 0x20) == 'x')
        start += 2;
    const char *next = start;
    uint64_t value = 0;
    for (; is_digit(*next) || ((*next | 0x20) >= 'a' && (*next | 0x20) <= 'f'); next++)
        value = value << 4 | (uint64_t)((*next & 15) + 9 * (*next >> 6));
    if (next == start || next - start > 16)
        return false;
    *out = value;
    *at = next;
    return true;
}
