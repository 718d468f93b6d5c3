#include "probes/preload/hooks/zeroing.h"

#include <string.h>

#include "probes/preload/settings.h"

#define MOST_ZEROED (128u << 10) /* glibc maps larger blocks afresh, at least at first */
#define WRITTEN_BLINDLY 512

/* A page that is only read does not become resident. */
void zero_new_block(void *block, size_t from, size_t size)
{
    if (!settings.zeroes || from >= size || size - from > MOST_ZEROED)
        return;
    char *at = (char *)block + from, *end = (char *)block + size;
    for (size_t length; at < end; at += length) {
        length = WIRE_PAGE - (uintptr_t)at % WIRE_PAGE;
        length = length < (size_t)(end - at) ? length : (size_t)(end - at);
        if (size <= WRITTEN_BLINDLY || *at || memcmp(at, at + 1, length - 1) != 0)
            memset(at, 0, length);
    }
}
