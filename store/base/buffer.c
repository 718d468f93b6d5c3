#include "store/base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "store/base/memory.h"
#include "store/base/units.h"

static char *extend(pl_buffer *buffer, size_t size)
{
    buffer->bytes = pl_reserve(buffer->bytes, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    buffer->bytes[buffer->size] = 0;
    return buffer->bytes + buffer->size - size;
}

void pl_buffer_add(pl_buffer *buffer, const void *bytes, size_t size)
{
    char *end = extend(buffer, size);
    if (size)
        memcpy(end, bytes, size);
}

void pl_buffer_add_text(pl_buffer *buffer, const char *text)
{
    pl_buffer_add(buffer, text, strlen(text));
}

void pl_buffer_printf(pl_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(extend(buffer, size), size + 1, format, arguments);
    va_end(arguments);
}

void pl_buffer_consume(pl_buffer *buffer, size_t size)
{
    if (!size)
        return;
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size + 1);
}

char *pl_buffer_take(pl_buffer *buffer)
{
    extend(buffer, 0);
    char *bytes = buffer->bytes;
    *buffer = (pl_buffer){ 0 };
    return bytes;
}

void pl_buffer_clear(pl_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (pl_buffer){ 0 };
}

#define BYTE_ORDER_MARK "\uFEFF"

bool pl_buffer_read_text(pl_buffer *buffer, const char *path, size_t max_bytes, pl_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return pl_fail_errno(err, errno, "read %s", path);
    char chunk[8192];
    size_t total = 0, size;
    do {
        size = fread(chunk, 1, sizeof chunk, file);
        pl_buffer_add(buffer, chunk, size);
        total += size;
    } while (size == sizeof chunk && total <= max_bytes);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return pl_fail_errno(err, failure, "read %s", path);
    if (total > max_bytes)
        return pl_fail(err, "%s is larger than the limit of %s", path, pl_bytes(max_bytes).text);
    if (strlen(buffer->bytes) != total)
        return pl_fail(err, "%s is not a text file in UTF-8 (if it is UTF-16, save it again)",
                       path);
    if (!strncmp(buffer->bytes, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        pl_buffer_consume(buffer, strlen(BYTE_ORDER_MARK));
    return true;
}
