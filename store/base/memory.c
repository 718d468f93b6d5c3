#include "store/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int pl_fatal_status = 2;

static void *required(void *block)
{
    if (!block) {
        fputs("plateau: out of memory\n", stderr);
        _Exit(pl_fatal_status);
    }
    return block;
}

void *pl_alloc(size_t count, size_t size)
{
    return required(calloc(count ? count : 1, size));
}

void *pl_resize(void *block, size_t count, size_t size)
{
    bool overflows = __builtin_mul_overflow(count ? count : 1, size, &size);
    return required(overflows ? NULL : realloc(block, size));
}

void *pl_copy(const void *bytes, size_t size)
{
    char *copy = required(malloc(size + 1));
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = 0;
    return copy;
}

char *pl_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return required(length < 0 ? NULL : text);
}

char *pl_strdup(const char *text)
{
    return text ? pl_copy(text, strlen(text)) : NULL;
}

void pl_replace(char **field, const char *text)
{
    char *copy = pl_strdup(text);
    free(*field);
    *field = copy;
}

void *pl_reserve(void *items, size_t *capacity, size_t total, size_t size)
{
    if (items && total <= *capacity)
        return items;
    *capacity = total > 2 * *capacity ? total : 2 * *capacity;
    return pl_resize(items, *capacity, size);
}

void pl_strings_add(pl_strings *strings, const char *text)
{
    PL_PUSH(*strings, pl_strdup(text));
}

pl_strings pl_strings_copy(const pl_strings *strings)
{
    pl_strings copy = { 0 };
    PL_EACH (text, *strings)
        pl_strings_add(&copy, *text);
    return copy;
}

bool pl_strings_has(const pl_strings *strings, const char *text)
{
    PL_EACH (item, *strings)
        if (!strcmp(*item, text))
            return true;
    return false;
}

void pl_strings_clear(pl_strings *strings)
{
    PL_EACH (text, *strings)
        free(*text);
    PL_CLEAR(*strings);
}

void pl_free_held(void *variable)
{
    void *block; /* a list's and a buffer's first member */
    memcpy(&block, variable, sizeof block);
    free(block);
}
