#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plateau.h"
#include "tests/targets/stacks/planted.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { CHUNK = 32 << 10, MOST_CYCLES = 2048, ACTORS = 7, ACTOR_SIZE = 256 };

static void grow_memfd(int number, const char *level)
{
    static int fd;
    static char chunk[CHUNK];
    if (number == 1)
        fd = memfd_create("frames", 0);
    require(write(fd, chunk, sizeof chunk) == sizeof chunk, "write to the memfd");
}

static void map_own_program(int number, const char *level)
{
    int fd = open("/proc/self/exe", O_RDONLY);
    require(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED, "map the program");
    close(fd);
}

static NAMED void spawn_actor(char *slot, int number)
{
    plateau_record_alloc(ACTORS, slot, ACTOR_SIZE, (uint64_t)number);
}

static NAMED void spawn_effect(char *slot)
{
    plateau_record_alloc(ACTORS, slot, ACTOR_SIZE / 2, 0);
}

/* The pool is resident from the start, so only its own calls tell of the leak. */
static void use_custom_pool(int number, const char *level)
{
    static char *pool;
    if (number == 1) {
        pool = use(malloc(MOST_CYCLES * ACTOR_SIZE), MOST_CYCLES * ACTOR_SIZE);
        plateau_heap_name(ACTORS, "actors");
    } else {
        plateau_record_free(ACTORS, pool, ACTOR_SIZE / 2, 0);
    }
    spawn_effect(pool);
    spawn_actor(pool + (size_t)(number % MOST_CYCLES) * ACTOR_SIZE, number);
}

static void touch_pool_further(int number, const char *level)
{
    static char *pool;
    if (number == 1) {
        pool = malloc((size_t)MOST_CYCLES * CHUNK);
        madvise(pool - (size_t)pool % 4096, (size_t)MOST_CYCLES * CHUNK, MADV_NOHUGEPAGE);
    }
    use(pool + (size_t)(number % MOST_CYCLES) * CHUNK, CHUNK);
}

const behaviour hidden[] = {
    { "memfd", grow_memfd },
    { "file-mappings", map_own_program },
    { "custom-pool", use_custom_pool },
    { "touched-pool", touch_pool_further },
    { 0 },
};
