/* A small engine with a pool of its own, which loads a level for each line of input.
 *
 *   engine SOUND_BYTES PARTICLE_BYTES [PARTICLE_BUDGET]
 *
 * Each load loses that much from malloc and from the pool. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plateau.h"

enum { PARTICLES = 3, EMITTER_BYTES = 40000 };

static char pool[64 << 20];
static size_t pool_used;
static void *volatile latest_sound;

static char *take_from_pool(size_t bytes)
{
    if (bytes > sizeof pool - pool_used)
        abort();
    pool_used += bytes;
    return pool + pool_used - bytes;
}

static void place_emitters(void)
{
    plateau_record_alloc(PARTICLES, take_from_pool(EMITTER_BYTES), EMITTER_BYTES, 0);
}

static void spawn_sparks(size_t bytes)
{
    plateau_record_alloc(PARTICLES, take_from_pool(bytes), bytes, 0);
}

static void decode_sound(size_t bytes)
{
    latest_sound = memset(malloc(bytes), 1, bytes);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    size_t sound_bytes = strtoul(argv[1], NULL, 10), particle_bytes = strtoul(argv[2], NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, 0);
    plateau_heap_name(PARTICLES, "particles");
    if (argc > 3)
        plateau_heap_budget(PARTICLES, strtoul(argv[3], NULL, 10));
    place_emitters();
    plateau_record_free(PARTICLES, pool + sizeof pool - 1, 1, 0); /* never allocated */
    puts("ready");
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done")) {
        if (sound_bytes)
            decode_sound(sound_bytes);
        if (particle_bytes)
            spawn_sparks(particle_bytes);
    }
    return 0;
}
