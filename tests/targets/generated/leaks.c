#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/targets/generated/generated.h"

enum { NODE = PAGE };

static void *get(size_t size)
{
    return route_resize(NULL, 0, size);
}

static void lose_blocks(size_t amount)
{
    get(amount);
}

static void lose_nodes(size_t amount)
{
    static size_t owed;
    size_t size = route_granule() > 1 ? NODE : 200;
    for (owed += amount; owed >= size; owed -= size)
        get(size);
}

static void resize_buffer(size_t amount)
{
    static void *buffer;
    static size_t size;
    buffer = route_resize(buffer, size, size + amount);
    size += amount;
}

static void *copy_into(void *old, size_t old_size, size_t size)
{
    void *larger = get(size);
    if (old)
        route_resize(old, old_size, 0);
    return larger;
}

static void copy_buffer(size_t amount)
{
    static void *buffer;
    static size_t size;
    buffer = copy_into(buffer, size, size + amount);
    size += amount;
}

static void append(size_t amount, double factor)
{
    static void *buffer;
    static size_t size, capacity;
    size += amount;
    if (size <= capacity)
        return;
    size_t larger = ((size_t)((double)size * factor) + PAGE - 1) / PAGE * PAGE;
    buffer = copy_into(buffer, capacity, larger);
    capacity = larger;
}

static void double_vector(size_t amount)
{
    append(amount, 2);
}

static void extend_vector(size_t amount)
{
    append(amount, 1.5);
}

static void triple_table(size_t amount)
{
    append(amount, 3);
}

static void quadruple_table(size_t amount)
{
    append(amount, 4);
}

/* Entries, and buckets that double. */
static void fill_hash_table(size_t amount)
{
    lose_nodes(amount - amount / 4);
    append(amount / 4, 2);
}

/* Every block is young, and there are more of them each time. */
static void rebuild_more(size_t amount)
{
    static void *rows[SLOTS];
    static size_t size, count;
    for (size += amount; count;)
        route_resize(rows[--count], 8 * NODE, 0);
    while (count < size / (8 * NODE))
        rows[count++] = get(8 * NODE);
}

/* Every block is young, there are always as many, and each is larger than the last time. */
static void rebuild_larger(size_t amount)
{
    enum { ROWS = 40 };
    static void *rows[ROWS];
    static size_t sizes[ROWS], size;
    size += amount;
    for (size_t i = 0; i < ROWS; i++) {
        size_t wanted = size / ROWS + 1;
        rows[i] = copy_into(rows[i], sizes[i], wanted);
        sizes[i] = wanted;
    }
}

/* Served oldest first, and at two thirds of the rate at which it is fed. */
static void fall_behind(size_t amount)
{
    static void *queue[SLOTS];
    static size_t head, tail, owed;
    for (owed += amount; owed >= NODE; owed -= NODE) {
        for (int i = 0; i < 3; i++)
            queue[tail++ % SLOTS] = get(NODE);
        for (int i = 0; i < 2; i++)
            route_resize(queue[head++ % SLOTS], NODE, 0);
    }
}

/* A queue of unequal entries, all soon replaced, whose limit creeps up. */
static void creep(size_t amount, size_t entry, size_t first_limit, size_t replaced)
{
    static void *queue[SLOTS];
    static size_t sizes[SLOTS], head, tail, lost;
    size_t limit = first_limit + (lost += amount) / entry;
    for (size_t until = head + replaced; tail && head < until; head++)
        route_resize(queue[head % SLOTS], sizes[head % SLOTS], 0);
    for (; tail < head + limit; tail++)
        queue[tail % SLOTS] = get(sizes[tail % SLOTS] = 1 + below(2 * (long)entry));
}

static void raise_limit(size_t amount)
{
    creep(amount, 150 * KIB, 400, 30);
}

static void raise_short_limit(size_t amount)
{
    creep(amount, 800 * KIB, 8, 1);
}

/* Requests of one size, a few of which are in flight. Now and then one is stuck. */
static void stick_requests(size_t amount)
{
    enum { REQUEST = 512 * KIB };
    static void *requests[SLOTS];
    static size_t stuck, count, lost;
    while (count > stuck)
        route_resize(requests[--count], REQUEST, 0);
    stuck = (lost += amount) / REQUEST;
    for (size_t wanted = stuck + 3 + below(8); count < wanted;)
        requests[count++] = get(REQUEST);
}

static void use_up_pool(size_t amount)
{
    static char *pool;
    if (!pool) {
        size_t size = (size_t)1 << 30;
        pool = malloc(size);
        madvise(pool - (size_t)pool % PAGE, size, MADV_NOHUGEPAGE);
    }
    pool = (char *)memset(pool, 1, amount) + amount;
}

static void extend_memfd(size_t amount)
{
    static int fd;
    static size_t size;
    fd = fd ? fd : memfd_create("frames", 0);
    if (fallocate(fd, 0, 0, (off_t)(size += amount)) != 0)
        abort();
}

/* No process that lives on has touched the pages. */
static void fill_shared_in_worker(size_t amount)
{
    static char *end;
    if (!end)
        end = mmap(NULL, (size_t)64 << 20, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t worker = fork();
    if (!worker)
        _exit(!memset(end, 1, amount));
    waitpid(worker, NULL, 0);
    end += amount;
}

static void lose_in_child(size_t amount)
{
    static int requests[2], replies[2];
    if (!requests[1]) {
        if (pipe(requests) || pipe(replies))
            abort();
        if (!fork()) {
            close(requests[1]);
            while (read(requests[0], &amount, sizeof amount) > 0 && get(amount) &&
                   write(replies[1], "", 1) > 0)
                continue;
            _exit(0);
        }
    }
    if (write(requests[1], &amount, sizeof amount) < 0 || read(replies[0], &amount, 1) < 0)
        abort();
}

/* These lose so many, not so much. */

static void lose_descriptors(size_t count)
{
    while (count--)
        open("/dev/null", O_RDONLY);
}

static void lose_as_pool_shrinks(size_t count)
{
    static int pool[100], left = -1;
    for (int i = 0; left < 0 && i < 100; i++)
        pool[i] = eventfd(0, 0);
    left = left < 0 ? 100 : left;
    for (size_t i = 0; i < count; i++)
        close(pool[--left]);
    lose_descriptors(count);
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static void lose_threads(size_t count)
{
    while (count--)
        pthread_create(&(pthread_t){ 0 }, NULL, wait_for_ever, NULL);
}

static void forget_children(size_t count)
{
    while (count--)
        if (!fork())
            _exit(0);
}

const leak leaks[] = {
    { "blocks", lose_blocks },
    { "list", lose_nodes },
    { "resize", resize_buffer },
    { "copy", copy_buffer },
    { "doubling", double_vector },
    { "vector", extend_vector },
    { "tripling", triple_table },
    { "quadrupling", quadruple_table },
    { "hash_table", fill_hash_table },
    { "rebuilt_more", rebuild_more },
    { "rebuilt_larger", rebuild_larger },
    { "queue", fall_behind },
    { "creeping_limit", raise_limit },
    { "short_queue", raise_short_limit },
    { "stuck_requests", stick_requests },
    { "pool", use_up_pool },
    { "memfd", extend_memfd },
    { "shared_by_workers", fill_shared_in_worker },
    { "child", lose_in_child },
    { "descriptors", lose_descriptors },
    { "descriptors_for_pool", lose_as_pool_shrinks },
    { "threads", lose_threads },
    { "zombies", forget_children },
    { 0 },
};
