/* Behaviour that is bounded, and that looks more or less like a leak. */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/targets/generated/habits.h"

static NAMED void scratch(size_t bytes, double share)
{
    void *blocks[50];
    for (size_t i = 0; i < 50; i++)
        blocks[i] = xmalloc(16 + below((long)bytes / 100));
    for (size_t i = 0; i < 50; i++)
        free(blocks[i]);
}

static NAMED void cache(size_t bytes, double share)
{
    static void *slots[SLOTS];
    REPLACE(&slots[cycle % cycles_in(share)], bytes / cycles_in(share));
}

static NAMED void uneven_cache(size_t bytes, double share)
{
    static void *slots[SLOTS];
    REPLACE(&slots[cycle % cycles_in(share)], 1 + below(2 * (long)bytes / cycles_in(share)));
}

/* All but a fiftieth of the slots have been hit by `share` of the run. */
static NAMED void random_eviction(size_t bytes, double share)
{
    long count = 5 * cycles_in(share);
    static void *slots[SLOTS];
    for (int i = 0; i < 20; i++)
        REPLACE(&slots[below(count)], 64 + below(2 * (long)bytes / count));
}

/* A full queue of unequal frames, each of which stays for `share` of the run. */
static NAMED void replay(size_t bytes, double share)
{
    static void *frames[SLOTS];
    long count = cycles_in(share);
    for (long i = cycle ? cycle + count : 0; i <= cycle + count; i++)
        REPLACE(&frames[i % count], 1 + below(2 * (long)bytes / count));
}

static NAMED void memo(size_t bytes, double share)
{
    long count = 3 * cycles_in(share);
    static void *slots[SLOTS];
    for (int i = 0; i < 12; i++) {
        void **slot = &slots[below(count)];
        *slot = *slot ? *slot : xmalloc(bytes / count);
    }
}

static NAMED void sessions(size_t bytes, double share)
{
    static void *slots[64];
    for (int i = 0; i < 8; i++)
        REPLACE(&slots[below(64)], below(2) * bytes / 32);
}

static NAMED void largest_request(size_t bytes, double share)
{
    static void *buffer;
    static size_t capacity;
    size_t needed = (size_t)(-(double)bytes / 20 * log(1 - drand48())) + 1;
    if (needed > capacity)
        REPLACE(&buffer, capacity = needed);
}

/* It keeps as many objects as were ever in use, and demand has a memory. */
static NAMED void object_pool(size_t bytes, double share)
{
    static double demand = 500;
    static long held;
    static void *volatile newest;
    double pull = 10 / (double)cycles_in(share);
    demand += fmin(pull, 1) * (500 - demand) + (double)(below(101) - 50);
    for (; (double)held < demand; held++) {
        void **object = xmalloc(sizeof *object + bytes / 1000);
        *object = newest;
        newest = object;
    }
}

static NAMED void rebuilt_table(size_t bytes, double share)
{
    static void *rows[100];
    for (size_t i = 0; i < 100; i++)
        REPLACE(&rows[i], bytes / 400);
}

static NAMED void capped_vector(size_t bytes, double share)
{
    static void *buffer;
    static size_t capacity;
    size_t size = (size_t)((double)bytes * fmin(1, (double)(cycle + 1) / cycles_in(share / 2)));
    if (size > capacity)
        REPLACE(&buffer, capacity = 2 * size);
}

static NAMED void collector(size_t bytes, double share)
{
    static void *garbage[SLOTS];
    static long count;
    long most = 5 * cycles_in(share / 3);
    for (long i = 2 + below(7); i > 0; i--)
        garbage[count++] = xmalloc(bytes / most);
    if (count > most)
        while (count)
            free(garbage[--count]);
}

static NAMED void flushed_log(size_t bytes, double share)
{
    static void *lines[SLOTS];
    long length = cycles_in(share / 2);
    for (long i = 0; cycle % length == 0 && i < length; i++)
        REPLACE(&lines[i], 0);
    lines[cycle % length] = xmalloc(bytes / length);
}

static NAMED void levels(size_t bytes, double share)
{
    static void *assets[30];
    for (long i = 0; i < 30; i++)
        REPLACE(&assets[i], i < 10 * (level + 1) ? bytes / 60 : 0);
}

static NAMED void late_subsystem(size_t bytes, double share)
{
    if (cycle == cycles_in(share + 0.15))
        xmalloc(bytes);
}

/* What start-up loaded is let go little by little. */
static NAMED void draining(size_t bytes, double share)
{
    static void *slots[SLOTS];
    long count = cycles_in(2 * share);
    for (long i = 0; !cycle && i < count; i++)
        slots[i] = xmalloc(bytes / count);
    if (cycle < count)
        free(slots[cycle]);
}

/* Small lasting blocks pin the holes that large passing ones leave, until the holes are enough. */
static NAMED void fragmenter(size_t bytes, double share)
{
    static void *pins[40];
    void *passing[8];
    for (size_t i = 0; i < 8; i++) {
        passing[i] = xmalloc(1 + below((long)bytes / 100));
        REPLACE(&pins[below(40)], 2000);
    }
    for (size_t i = 0; i < 8; i++)
        free(passing[i]);
}

static NAMED void warming_pool(size_t bytes, double share)
{
    static char *pool;
    size_t chunk = bytes / cycles_in(share);
    pool = pool ? pool : malloc(bytes);
    memset(pool + cycle % cycles_in(share) * chunk, 1, chunk);
}

static void *handle_request(void *bytes)
{
    for (int i = 0; i < 4; i++)
        free(xmalloc(1 + below((long)bytes / 100)));
    return NULL;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static NAMED void thread_pool(size_t bytes, double share)
{
    pthread_t thread;
    if (cycle < cycles_in(share / 2) && cycle % 8 == 0)
        pthread_create(&thread, NULL, idle, NULL);
    pthread_create(&thread, NULL, handle_request, (void *)bytes);
    pthread_join(thread, NULL);
}

static NAMED void connections(size_t bytes, double share)
{
    static int fds[40];
    for (int i = 0; i < 3; i++) {
        int *fd = &fds[below(40)];
        if (*fd)
            close(*fd);
        *fd = below(3) ? open("/dev/null", O_RDONLY) : 0;
    }
}

static NAMED void helpers(size_t bytes, double share)
{
    pid_t child = cycle % 4 ? -1 : fork();
    if (!child)
        _exit(!xmalloc(bytes / 100));
    if (child > 0)
        waitpid(child, NULL, 0);
}

static NAMED void serve_and_lose(size_t size)
{
    xmalloc(size);
}

/* The worker does leak, and is replaced before that adds up. */
static NAMED void recycled_worker(size_t bytes, double share)
{
    static int requests[2], replies[2];
    static pid_t worker;
    long life = cycles_in(share / 2);
    char leave = cycle % life == life - 1;
    if (!cycle && (pipe(requests) || pipe(replies)))
        abort();
    if (!worker && !(worker = fork())) {
        close(requests[1]);
        while (read(requests[0], &leave, 1) > 0 && !leave) {
            serve_and_lose(bytes / life);
            if (write(replies[1], "", 1) < 0)
                break;
        }
        _exit(0);
    }
    if (write(requests[1], &leave, 1) < 0 ||
        (leave ? waitpid(worker, NULL, 0) : read(replies[0], &(char){ 0 }, 1)) < 0)
        abort();
    worker = leave ? 0 : worker;
}

const habit habits[] = {
    { "scratch", scratch },
    { "cache", cache },
    { "uneven_cache", uneven_cache },
    { "random_eviction", random_eviction },
    { "memo", memo },
    { "sessions", sessions },
    { "largest_request", largest_request },
    { "object_pool", object_pool },
    { "replay", replay },
    { "rebuilt_table", rebuilt_table },
    { "capped_vector", capped_vector },
    { "collector", collector },
    { "flushed_log", flushed_log },
    { "levels", levels },
    { "late_subsystem", late_subsystem },
    { "draining", draining },
    { "fragmenter", fragmenter },
    { "warming_pool", warming_pool },
    { "thread_pool", thread_pool },
    { "connections", connections },
    { "helpers", helpers },
    { "recycled_worker", recycled_worker },
    { 0 },
};
