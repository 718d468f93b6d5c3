#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/targets/stacks/planted.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { PAGE = 4096, CHUNK = 32 << 10, CHUNKS = 400 };

/* Full after 120 cycles; from then on the oldest entry goes. */
static NAMED void cache_texture(int number, const char *level)
{
    static void *entries[480];
    static size_t next;
    for (int i = 0; i < 4; i++) {
        void **slot = &entries[next++ % 480];
        free(*slot);
        *slot = use(malloc(8192), 8192);
    }
}

/* Full after 64 cycles, and then its total wanders. $SEED says how. */
static NAMED void cache_sound(int number, const char *level)
{
    static void *entries[64];
    if (number == 1 && getenv("SEED"))
        srand48(strtol(getenv("SEED"), NULL, 10));
    size_t size = 10000 + lrand48() % 200000;
    free(entries[number % 64]);
    entries[number % 64] = use(malloc(size), size);
}

/* Filled at the start, and then each entry is replaced in turn from another line. */
static NAMED void refresh_routes(int number, const char *level)
{
    static void *routes[1000];
    for (int i = 0; number == 1 && i < 1000; i++)
        routes[i] = use(malloc(64), 64);
    free(routes[number % 1000]);
    routes[number % 1000] = use(calloc(1, 64), 64);
}

/* Fills ever more slowly, as keys come up again, and never lets go. */
static NAMED void cache_glyph(int number, const char *level)
{
    static void *glyphs[400];
    for (int i = 0; i < 12; i++) {
        void **slot = &glyphs[random_below(400)];
        if (!*slot)
            *slot = use(malloc(700), 700);
    }
}

static NAMED void load_tables(int number, const char *level)
{
    for (int i = 0; number <= 3 && i < 1000; i++)
        use(malloc(1000), 1000);
}

static NAMED void replace_frame(int number, const char *level)
{
    static void *frames[50];
    for (int i = 0; i < 50; i++) {
        free(frames[i]);
        frames[i] = use(malloc(320), 320);
    }
}

static void free_lazily(int number, const char *level)
{
    static char *arena;
    if (number == 1) {
        arena = map_pages(CHUNKS * CHUNK * 4, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        madvise(arena, CHUNKS * CHUNK * 4, MADV_NOHUGEPAGE);
    }
    char *chunk = use(arena + (size_t)(number % CHUNKS) * CHUNK * 4, CHUNK * 4);
    require(madvise(chunk, CHUNK * 4, MADV_FREE) == 0, "madvise");
}

static void read_mapped_file(int number, const char *level)
{
    static const volatile char *file;
    if (!file) {
        int fd = open("assets.bin", O_RDWR | O_CREAT, 0600);
        require(fd >= 0 && ftruncate(fd, CHUNKS * CHUNK) == 0, "make assets.bin");
        file = map_pages(CHUNKS * CHUNK, MAP_PRIVATE, fd);
    }
    for (size_t i = 0; i < CHUNK; i += PAGE)
        (void)file[(size_t)(number % CHUNKS) * CHUNK + i];
}

static NAMED void convert_asset(void)
{
    use(malloc(100000), 100000); /* gone with the helper */
}

static void run_helpers(int number, const char *level)
{
    pid_t helper = fork();
    if (helper == 0) {
        convert_asset();
        if (number % 4 == 0)
            execlp("true", "true", (char *)NULL);
        _exit(0);
    }
    require(waitpid(helper, NULL, 0) == helper, "wait for the helper");
}

/* The last fifth of the cycles takes most of the time, as on a machine that has become busy. */
static void slow_down(int number, const char *level)
{
    if (number > 240)
        usleep(10000);
}

const behaviour bounded[] = {
    { "evicting-cache", cache_texture },
    { "lazy-cache", cache_glyph },
    { "start-up", load_tables },
    { "address-reuse", replace_frame },
    { "madv-free", free_lazily },
    { "mapped-file", read_mapped_file },
    { "helpers", run_helpers },
    { "uneven-cache", cache_sound },
    { "handover", refresh_routes },
    { "slowing", slow_down },
    { 0 },
};
