#include "store/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "store/base/input.h"
#include "store/base/memory.h"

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

bool pl_buffer_read_text(pl_buffer *buffer, const char *path, size_t max_bytes, pl_error *err)
{
    pl_input *in = pl_input_open(path, NULL, err);
    bool ok = in && pl_input_limit(in, max_bytes, err) &&
              (!pl_input_is_binary(in) || pl_fail(err, "%s is not a text file", path)) &&
              pl_input_read_all(in, buffer, err);
    pl_input_close(in);
    return ok;
}
