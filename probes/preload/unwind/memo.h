/* Remembers whole stack walks, on x86-64. Included by unwind.h.
 *
 * A walk depends on nothing but where it starts and the stack words that it reads. If those words
 * are the same again then so is the stack, and checking them is far quicker than walking, because
 * no load waits for another. They are checked in the walk's order, so a word is only ever read when
 * a real walk would read it too.
 *
 * Hints lead to the walk worth checking: first by the frame and return address, then by each word
 * that differed. A wrong or missing hint costs time, never exactness. */
#pragma once

#include "probes/preload/map.h"

#define MEMO_MAX_HOPS 24

typedef struct memo_hint {
    uint32_t tag, walk; /* the hash's high half, never 0; an offset into the walks */
} memo_hint;

/* How a walk was reached: by the hash, after so many checks of another had held. */
typedef struct {
    uint64_t hash;
    uint32_t parent, agreed;
} memo_route;

#define MEMO_NO_WALK UINT32_MAX
#define MEMO_LAST_CHECK 1 /* that the return address is 0, which ends the loop by failing */

typedef struct {
    call_site site;
    uint32_t stack;
    uint32_t parent, agreed; /* its first checks are also those of that walk */
    uint64_t checks[]; /* a word's value, above 16 bits for its distance from the site in words */
} memo_walk;

HOT uint32_t memo_tag(uint64_t hash)
{
    return hash >> 32 | 1;
}

/* Walks the stack, and remembers it at the end of the route. */
uint32_t unwind_and_remember(probe_thread *thread, call_site site, memo_route route);

HOT uint32_t unwind_stack(probe_thread *thread, call_site site)
{
    const memo *known = &thread->memo;
    memo_route route = { map_mix((uintptr_t)site << 20, site[1]), MEMO_NO_WALK, 0 };
    for (int hop = 0; LIKELY(known->hint_mask && hop < MEMO_MAX_HOPS); hop++) {
        memo_hint hint = known->hints[route.hash & known->hint_mask];
        const memo_walk *walk = (const memo_walk *)(known->walks + hint.walk);
        if (UNLIKELY(hint.tag != memo_tag(route.hash) || walk->site != site))
            break;
        const uint64_t *check = walk->checks;
        if (LIKELY(walk->parent == route.parent && walk->agreed == route.agreed))
            check += route.agreed;
#pragma GCC unroll 4
        while (site[(uint16_t)*check] == *check >> 16)
            check++;
        if (*check == MEMO_LAST_CHECK)
            return walk->stack;
        route = (memo_route){ map_mix(route.hash, site[(uint16_t)*check]), hint.walk,
                              check - walk->checks };
    }
    return unwind_and_remember(thread, site, route);
}
