/* A growable run of bytes. Empty when zeroed; a zero byte always follows the contents. */
#pragma once

#include <stddef.h>

#include "store/base/error.h"

typedef struct {
    char *bytes; /* NULL until something is added */
    size_t size, capacity;
} pl_buffer;

void pl_buffer_add(pl_buffer *buffer, const void *bytes, size_t size);
void pl_buffer_add_text(pl_buffer *buffer, const char *text);
void pl_buffer_printf(pl_buffer *buffer, const char *format, ...) PL_PRINTF(2);
/* Removes bytes from the front. */
void pl_buffer_consume(pl_buffer *buffer, size_t size);
/* Hands the contents to the caller, never as NULL, and leaves the buffer empty. */
char *pl_buffer_take(pl_buffer *buffer);
void pl_buffer_clear(pl_buffer *buffer);

/* Appends a whole text file, decoded as in input.h. One larger than max_bytes is an error. */
bool pl_buffer_read_text(pl_buffer *buffer, const char *path, size_t max_bytes, pl_error *err);
