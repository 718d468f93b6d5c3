/* A whole file, read-only. Empty when zeroed. */
#pragma once

#include "store/base/os/windows/win32.h"

typedef struct {
    const char *bytes;
    uint64_t size;
} mapped_file;

mapped_file mapped_file_open(const char *path); /* empty on failure */
const void *mapped_file_at(const mapped_file *file, uint64_t offset, uint64_t size); /* or NULL */
void mapped_file_close(mapped_file *file);
