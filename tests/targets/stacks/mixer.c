/* Middleware that takes its memory straight from the kernel. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/targets/stacks/planted.h"

enum { SLAB = 64 << 10, VOICE = 24 << 10 };

static NAMED char *mixer_grow_heap(void)
{
    char *slab = mmap(NULL, SLAB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED)
        abort();
    return slab;
}

void mixer_add_voice(void)
{
    static char *next;
    static size_t left;
    if (left < VOICE) {
        next = mixer_grow_heap();
        left = SLAB;
    }
    memset(next, 1, VOICE);
    next += VOICE;
    left -= VOICE;
}
