#include "store/base/os/windows/libc.h"

#include <string.h>

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size)
{
    for (size_t at = 0; at + part_size <= size; at++)
        if (!memcmp((const char *)bytes + at, part, part_size))
            return (char *)bytes + at;
    return NULL;
}

void *memrchr(const void *bytes, int wanted, size_t size)
{
    while (size--)
        if (((const char *)bytes)[size] == (char)wanted)
            return (char *)bytes + size;
    return NULL;
}

char *strsep(char **rest, const char *separators)
{
    char *field = *rest;
    *rest = field ? strpbrk(field, separators) : NULL;
    if (*rest)
        *(*rest)++ = '\0';
    return field;
}
