/* Leaks that hide at a hot call site: all callers share one wrapper, frame size and block size. */
#include <stdbool.h>
#include <stdlib.h>

#include "tests/targets/probe/stage.h"

static long cycle;
static volatile long hot_calls, rare_calls;

NOT_INLINED void *xmalloc(size_t size)
{
    return stage_keep(malloc(size));
}

NOT_INLINED void hot(bool lose)
{
    void *block = xmalloc(48);
    free(lose ? NULL : block);
    hot_calls++;
}

NOT_INLINED void rare(bool lose)
{
    void *block = xmalloc(48);
    free(lose ? NULL : block);
    rare_calls++;
}

static void play(bool hot_loses, bool rare_loses)
{
    for (int i = 0; i < 20000; i++) {
        hot(hot_loses && i % 1000 == 999);
        if (i == 12345)
            rare(rare_loses);
    }
    cycle++;
}

ACT(lose_a_thousandth)
{
    play(number, false);
}

ACT(lose_every)
{
    play(false, cycle % number == number - 1);
}

ACT(lose_from)
{
    play(false, cycle >= number);
}

/* A full cache whose entries last many cycles, behind a site that is hot with short-lived blocks.
 */
ACT(refresh_cache)
{
    static void *entries[4000];
    for (int i = 0; i < 4000; i++) {
        hot(false);
        if (!entries[i] || rand() % 4000 < number) {
            free(entries[i]);
            entries[i] = xmalloc(48);
        }
    }
}

NOT_INLINED void *xrealloc(void *block, size_t size)
{
    return stage_keep(realloc(block, size));
}

/* Its one block is always young. */
ACT(append_often)
{
    static char *text;
    static size_t length;
    play(false, false);
    for (int i = 0; i < 100; i++)
        text = xrealloc(text, length += 100);
}

NOT_INLINED void descend(long depth)
{
    if (depth)
        descend(depth - 1);
    else
        xmalloc(1000);
}

ACT(leak_deep_down)
{
    descend(number);
}
