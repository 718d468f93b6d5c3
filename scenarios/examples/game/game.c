/* A sample game to soak. Type "load town", "load swamp" or "load keep", and "quit". */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "foliage.h"
#include "mixer.h"
#include "textures.h"

enum { ACTOR_BYTES = 4096, TEXTURES = 4000, TEXTURES_PER_LOAD = 3 };

typedef struct {
    const char *name;
    int actors, trees;
    bool flooded, echoes;
} level;

static const level levels[] = {
    { "town", 420, 30, false, false },
    { "swamp", 160, 122, true, false },
    { "keep", 280, 12, false, true },
};

static struct {
    char *actors;
    forest *trees;
} world;

static void unload_level(void)
{
    free(world.actors);
    foliage_clear(world.trees);
    mixer_stop_all();
}

static void load_level(const level *next)
{
    static uint64_t seed = 1;
    unload_level();
    world.actors = malloc((size_t)next->actors * ACTOR_BYTES);
    if (world.actors)
        memset(world.actors, 'a', (size_t)next->actors * ACTOR_BYTES);
    world.trees = foliage_grow(next->trees, next->flooded);
    if (next->echoes)
        mixer_play_echo();
    for (int i = 0; i < TEXTURES_PER_LOAD; i++) {
        seed = seed * 6364136223846793005u + 1;
        textures_use((int)(seed >> 33) % TEXTURES);
    }
    printf("loaded %d actors\n", next->actors);
}

static const level *level_named(const char *name)
{
    for (size_t i = 0; i < sizeof levels / sizeof levels[0]; i++)
        if (!strcmp(levels[i].name, name))
            return &levels[i];
    return NULL;
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    puts("ready");
    char line[128], name[64];
    while (fgets(line, sizeof line, stdin) && strcmp(line, "quit\n") != 0) {
        const level *next = sscanf(line, "load %63s", name) == 1 ? level_named(name) : NULL;
        if (next)
            load_level(next);
        else
            puts("error: no such level");
    }
    unload_level();
    return 0;
}
