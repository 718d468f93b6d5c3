/* A target that is put together from its arguments: healthy habits, and leaks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NAMED __attribute__((noinline))

enum { KIB = 1024, PAGE = 4096, SLOTS = 1 << 16 };

extern long planned, cycle, level; /* cycles count from 0 */

/* A habit holds about `bytes`; `share` of the run is how long it takes to fill, or its period. */
typedef struct {
    const char *name;
    void (*step)(size_t bytes, double share);
} habit;

/* A leak loses `amount` more at each call. */
typedef struct {
    const char *name;
    void (*lose)(size_t amount);
} leak;

extern const habit habits[], hand_overs[];
extern const leak leaks[];

long below(long limit);

/* How the leak gets its memory. False for an unknown route. */
bool route_choose(const char *name, long callers, bool share_one_site);
/* Allocates, resizes or frees, from one of the callers, and touches what is new. */
void *route_resize(void *block, size_t old_size, size_t size);
/* The least that a block of this route takes. */
size_t route_granule(void);
