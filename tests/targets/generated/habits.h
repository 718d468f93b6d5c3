/* What the habits share. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "tests/targets/generated/generated.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *volatile escaped; /* or the compiler would drop the allocations */

static inline void *xmalloc(size_t size)
{
    return escaped = memset(malloc(size), 1, size);
}

/* A macro, so that each habit allocates in its own name. */
#define REPLACE(slot, size)                    \
    do {                                       \
        void **at = slot;                      \
        size_t wanted = size;                  \
        free(*at);                             \
        *at = wanted ? xmalloc(wanted) : NULL; \
    } while (0)

static inline long cycles_in(double share)
{
    return 1 + (long)(share * (double)planned);
}
