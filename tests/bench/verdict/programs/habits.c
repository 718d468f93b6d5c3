/* A program with habits of memory whose truth is known.
 *
 *     verdict_habits CYCLES TICK_MS SEED HABIT...
 *
 * Each step practises every habit once. With a tick of 0 it takes a step for each line that it
 * reads, which gives the level's number, and answers "done". Caches are sized for CYCLES steps. */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KIB = 1024, SLOTS = 1 << 16 };

static long planned, step, level;
static void *volatile escaped; /* or the compiler would drop the allocations */

static long below(long limit)
{
    return lrand48() % limit;
}

static void *touched(size_t size)
{
    return escaped = memset(malloc(size), 1, size);
}

static void replace(void **slot, size_t size)
{
    free(*slot);
    *slot = size ? touched(size) : NULL;
}

static void *map_touched(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memset(pages, 1, size);
}

static void *return_at_once(void *unused)
{
    return unused;
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static pthread_t start_thread(void *(*work)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

static pid_t start_child(void)
{
    pid_t child = fork();
    if (!child)
        _exit(0);
    return child;
}

/* Bounded habits. */

static void scratch(void)
{
    void *blocks[50];
    for (size_t i = 0; i < 50; i++)
        blocks[i] = touched(16 + below(40 * KIB));
    for (size_t i = 0; i < 50; i++)
        free(blocks[i]);
}

static void cache(void)
{
    static void *slots[SLOTS];
    replace(&slots[step % (planned * 3 / 10)], 64 * KIB);
}

static void slow_cache(void)
{
    static void *slots[SLOTS];
    replace(&slots[step % (planned * 6 / 10)], 48 * KIB);
}

static void uneven_cache(void)
{
    static void *slots[SLOTS];
    replace(&slots[step % (planned / 4)], KIB + below(128 * KIB));
}

static void random_eviction(void)
{
    static void *slots[SLOTS];
    for (int i = 0; i < 20; i++)
        replace(&slots[below(2 * planned)], 64 + below(16 * KIB));
}

static void memo(void)
{
    static void *slots[SLOTS];
    for (int i = 0; i < 10; i++) {
        void **slot = &slots[below(2 * planned)];
        *slot = *slot ? *slot : touched(8 * KIB);
    }
}

static void sessions(void)
{
    static void *slots[64];
    for (int i = 0; i < 8; i++)
        replace(&slots[below(64)], below(2) * 32 * KIB);
}

static void high_water(void)
{
    static void *buffer;
    static size_t capacity;
    size_t needed = (size_t)(-200.0 * KIB * log(1 - drand48())) + 1;
    if (needed > capacity)
        replace(&buffer, capacity = needed);
}

static void collector(void)
{
    static void *garbage[SLOTS];
    static long count;
    for (long i = 2 + below(6); i > 0; i--)
        garbage[count++] = touched(32 * KIB);
    if (count > planned / 3)
        while (count)
            free(garbage[--count]);
}

static void flushed_log(void)
{
    static void *lines[SLOTS];
    long length = planned / 5;
    for (long i = 0; step % length == 0 && i < length; i++)
        replace(&lines[i], 0);
    lines[step % length] = touched(40 * KIB);
}

static void levels(void)
{
    static void *loaded;
    replace(&loaded, (size_t)(300 + 700 * level) * KIB);
}

static void late_subsystem(void)
{
    if (step == planned * 7 / 10)
        touched(4096 * KIB);
}

/* Each step keeps a pin, in place of an old one, behind a hole too small for the next block. */
static void fragmenter(void)
{
    static void *pins[SLOTS];
    for (long turn = 0; turn < (step ? 1 : 2 * planned); turn++) {
        long slot = (step ? step : turn) % (2 * planned);
        size_t size = step ? 16 * KIB + 64 * step : 24;
        void *block = touched(size), *pin = touched(2 * size);
        free(pins[slot]);
        pins[slot] = realloc(pin, 24);
        free(block);
    }
}

static void warming_pool(void)
{
    static char *pool;
    long chunks = planned / 3;
    pool = pool ? pool : malloc(chunks * 64 * KIB);
    escaped = memset(pool + step % chunks * 64 * KIB, 1, 64 * KIB);
}

static void workers(void)
{
    if (step < planned / 4 && step % 4 == 0)
        start_thread(wait_for_ever);
    pthread_join(start_thread(return_at_once), NULL);
}

static void connections(void)
{
    static int fds[40];
    for (int i = 0; i < 3; i++) {
        int *fd = &fds[below(40)];
        if (*fd)
            close(*fd);
        *fd = below(3) ? open("/dev/null", O_RDONLY) : 0;
    }
}

static void helpers(void)
{
    waitpid(start_child(), NULL, 0);
    munmap(map_touched(256 * KIB), 256 * KIB);
}

/* Leaks. */

static void lose_little(void)
{
    touched(40);
}

static void lose(void)
{
    touched(16 * KIB);
}

static void lose_unevenly(void)
{
    touched(8 * KIB + below(16 * KIB));
}

static void lose_every_tenth(void)
{
    if (step % 10 == 9)
        touched(10 * KIB);
}

static void lose_by_chance(void)
{
    if (!below(10))
        touched(10 * KIB);
}

static void lose_on_one_level(void)
{
    if (level == 1)
        touched(6 * KIB);
}

static void lose_late(void)
{
    if (step >= planned / 2)
        touched(4 * KIB);
}

static void append(void)
{
    static char *vector;
    if (!vector || !(step & (step + 1)))
        escaped = vector = realloc(vector, 2 * (step + 1) * KIB);
    memset(vector + step * KIB, 1, KIB);
}

static void use_up_pool(void)
{
    static char *pool;
    pool = pool ? pool : malloc((size_t)SLOTS * 32 * KIB);
    escaped = memset(pool + step * 32 * KIB, 1, 32 * KIB);
}

static void lose_mapping(void)
{
    map_touched(16 * KIB);
}

static void lose_descriptor(void)
{
    if (step % 5 == 0)
        open("/dev/null", O_RDONLY);
}

static void lose_thread(void)
{
    if (step % 4 == 0)
        start_thread(wait_for_ever);
}

static void forget_join(void)
{
    start_thread(return_at_once);
}

static void forget_child(void)
{
    if (step % 4 == 0)
        start_child();
}

#define HABIT(name) \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*practise)(void);
} habits[] = {
    HABIT(scratch),
    HABIT(cache),
    HABIT(slow_cache),
    HABIT(uneven_cache),
    HABIT(random_eviction),
    HABIT(memo),
    HABIT(sessions),
    HABIT(high_water),
    HABIT(collector),
    HABIT(flushed_log),
    HABIT(levels),
    HABIT(late_subsystem),
    HABIT(fragmenter),
    HABIT(warming_pool),
    HABIT(workers),
    HABIT(connections),
    HABIT(helpers),
    HABIT(lose_little),
    HABIT(lose),
    HABIT(lose_unevenly),
    HABIT(lose_every_tenth),
    HABIT(lose_by_chance),
    HABIT(lose_on_one_level),
    HABIT(lose_late),
    HABIT(append),
    HABIT(use_up_pool),
    HABIT(lose_mapping),
    HABIT(lose_descriptor),
    HABIT(lose_thread),
    HABIT(forget_join),
    HABIT(forget_child),
};

static void practise(const char *name)
{
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (!strcmp(name, habits[i].name)) {
            habits[i].practise();
            return;
        }
    fprintf(stderr, "no habit is called %s\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    planned = atol(argv[1]);
    long tick_ms = atol(argv[2]);
    srand48(atol(argv[3]));
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char line[32]; step < SLOTS && (tick_ms || fgets(line, sizeof line, stdin)); step++) {
        level = tick_ms ? step % 3 : atol(line);
        for (int i = 4; i < argc; i++)
            practise(argv[i]);
        if (tick_ms)
            usleep(1000 * tick_ms);
        else
            puts("done");
    }
    return 0;
}
