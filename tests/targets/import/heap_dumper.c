/* Run under jemalloc with profiling on. Between dumps it leaks 1 MiB, beside a cache that fills. */
#include <dlfcn.h>
#include <stdlib.h>

enum { DUMPS = 12, BLOCK_BYTES = 4096, LEAKED_PER_DUMP = 256, CACHE_SLOTS = 512 };

static void *volatile latest;
static void *cache[CACHE_SLOTS];

static void lose_session(void)
{
    latest = malloc(BLOCK_BYTES);
}

static void cache_texture(int slot)
{
    if (!cache[slot])
        cache[slot] = malloc(BLOCK_BYTES);
}

int main(void)
{
    int (*mallctl)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    for (int dump = 0; dump < DUMPS; dump++) {
        for (int i = 0; i < LEAKED_PER_DUMP; i++) {
            lose_session();
            cache_texture((dump * LEAKED_PER_DUMP + i) % CACHE_SLOTS);
        }
        if (!mallctl || mallctl("prof.dump", NULL, NULL, NULL, 0))
            return 1;
    }
    return 0;
}
