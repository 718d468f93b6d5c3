/* A game console with four levels of unequal size, each in memory until the next is loaded.
 *
 *   level-tour LEAK BYTES CACHE         obeys "load LEVEL", "play" and "wait", and answers "ok"
 *   level-tour LEAK BYTES CACHE ORDER   loads levels by itself, in "fixed" or "random" order
 *
 * LEAK is a level's name (BYTES a load), "load", "play", "clock" (BYTES a millisecond) or "none".
 * A cache keeps a texture from each of the latest CACHE loads.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "plateau.h"

static const struct {
    const char *name;
    size_t size;
} levels[] = { { "town", 400000 }, { "swamp", 90000 }, { "keep", 1500000 }, { "mine", 700000 } };

enum { LEVELS = sizeof levels / sizeof *levels, TEXTURE_BYTES = 100000 };

static const char *leak_in;
static size_t leak_bytes, cache_slots;
static void *volatile last_spawned, *volatile loaded;

/* One call site, whichever phase it leaks in. */
static void spawn_actor(const char *occasion, size_t count)
{
    if (!strcmp(occasion, leak_in) && count)
        last_spawned = memset(malloc(count * leak_bytes), 1, count * leak_bytes);
}

static void cache_texture(void)
{
    static void *volatile textures[1000];
    static size_t loads;
    void *volatile *slot = &textures[loads++ % cache_slots];
    free(*slot);
    *slot = memset(malloc(TEXTURE_BYTES), 1, TEXTURE_BYTES);
}

static void load(size_t level)
{
    free(loaded);
    loaded = memset(malloc(levels[level].size), 1, levels[level].size);
    spawn_actor(levels[level].name, 1);
    if (cache_slots)
        cache_texture();
}

static void catch_up_with_the_clock(void)
{
    static long long last_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
    spawn_actor("clock", last_ms ? now_ms - last_ms : 0);
    last_ms = now_ms;
}

static void obey(void)
{
    char line[100], verb[100], name[100];
    while (fgets(line, sizeof line, stdin)) {
        int words = sscanf(line, "%99s %99s", verb, name);
        for (size_t level = 0; words == 2 && level < LEVELS; level++)
            if (!strcmp(name, levels[level].name))
                load(level);
        if (words > 0)
            spawn_actor(verb, 1);
        catch_up_with_the_clock();
        puts("ok");
        fflush(stdout);
    }
}

static void drive_itself(bool fixed_order)
{
    for (size_t cycle = 0; cycle < 100000; cycle++) {
        size_t level = (fixed_order ? cycle : (size_t)lrand48()) % LEVELS;
        load(level);
        plateau_cycle(levels[level].name);
    }
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    leak_in = argv[1];
    leak_bytes = strtoul(argv[2], NULL, 10);
    cache_slots = strtoul(argv[3], NULL, 10);
    if (argc == 4)
        obey();
    else
        drive_itself(!strcmp(argv[4], "fixed"));
    return 0;
}
