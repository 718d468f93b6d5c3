/* Losses that other comings and goings hide in the curve, and healthy programs that look alike. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/targets/stacks/planted.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { CYCLES = 300, PAGE = 4096 };

/* Batches of uneven length. Each flush forgets one block in eight. */
static NAMED void queue_commands(int number, const char *level)
{
    static void *batch[20 * CYCLES];
    static int count;
    for (int i = 0; i < 20; i++)
        batch[count++] = use(malloc(PAGE), PAGE);
    for (int flushes = !random_below(30); flushes && count; batch[count] = NULL)
        if (--count % 8)
            free(batch[count]);
}

static NAMED void replace_rows(int number, const char *level)
{
    static void *rows[500];
    for (int i = 0; i < 200; i++) {
        void **row = &rows[random_below(500)];
        if (i || number % 10)
            free(*row);
        *row = use(malloc(16 + random_below(4000)), 16);
    }
}

static NAMED void load_intro(void **frames)
{
    for (int i = 0; i < CYCLES; i++)
        frames[i] = use(malloc(3000), 3000);
}

static NAMED void drop_frame(int number, const char *level)
{
    static void *frames[CYCLES];
    if (number == 1)
        load_intro(frames);
    free(frames[number - 1]);
    frames[number - 1] = NULL;
    use(malloc(3000), 3000);
}

static NAMED void lose_in_two_spells(int number, const char *level)
{
    if (number < 90 || (number > 135 && number < 216))
        use(malloc(7 * PAGE), 7 * PAGE);
}

static NAMED void lose_in_early_bursts(int number, const char *level)
{
    for (int i = 0; i < 20 && number % 22 == 0 && number < 160; i++)
        use(malloc(1000), 1000);
}

/* It follows the highest demand so far. An optimiser drops a table that is only written to. */
static NAMED void top_up_hidden_pool(int number, const char *level)
{
    static const int demand[CYCLES + 1] = { [1] = 500,   [70] = 530,  [135] = 575, [150] = 645,
                                            [205] = 660, [255] = 690, [270] = 750, [290] = 790 };
    static int count;
    for (; count < demand[number]; count++)
        use(malloc(1000), 1000);
}

static NAMED void open_clients(bool forgets_one)
{
    static int clients[220];
    static unsigned count;
    unsigned wanted = 20 + random_below(200);
    for (; count < wanted; count++)
        clients[count] = open("/dev/null", O_RDONLY);
    for (; count > wanted; count--)
        close(clients[count - 1]);
    count -= forgets_one;
}

static NAMED void serve_clients(int number, const char *level)
{
    open_clients(number % 12 == 0);
}

static NAMED void serve_clients_badly_later(int number, const char *level)
{
    open_clients(number > 200 && number % 6 == 0);
}

static void *await(void *dismissal)
{
    sem_wait(dismissal);
    return NULL;
}

static NAMED void hire_workers(int number, const char *level)
{
    static struct {
        pthread_t thread;
        sem_t dismissal;
    } workers[60], forgotten[CYCLES];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 * PAGE);
    static unsigned count;
    for (; count; count--) {
        sem_post(&workers[count - 1].dismissal);
        pthread_join(workers[count - 1].thread, NULL);
    }
    count = 1 + random_below(60);
    for (unsigned i = 0; i < count + (number > 200 && number % 8 == 0); i++) {
        __typeof__(*workers) *worker = i < count ? &workers[i] : &forgotten[number - 1];
        sem_init(&worker->dismissal, 0, 0);
        require(!pthread_create(&worker->thread, &small, await, &worker->dismissal), "hire");
    }
}

/* Resident memory and the heap both fall, as the log fills what it reserved. */
static NAMED void log_while_unloading(int number, const char *level)
{
    enum { ENTRY = 4 * PAGE, ASSET = 40 * PAGE, EVERY = 5 };
    static char *log, *assets[CYCLES / EVERY];
    for (int i = 0; number == 1 && i < CYCLES / EVERY; i++)
        assets[i] = use(malloc(ASSET), ASSET);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* or it would grow in two steps */
    log = log ? log : malloc((size_t)CYCLES * ENTRY);
    use(log + (size_t)(number - 1) * ENTRY, ENTRY);
    if (number % EVERY == 0)
        free(assets[number / EVERY - 1]);
}

/* A mark calls every one of these lost, and some live for half of the run. */
static NAMED void keep_inverted(int number, const char *level)
{
    static uintptr_t entries[400];
    for (unsigned i = 0; i < (number == 1 ? 400 : 3); i++) {
        uintptr_t *entry = &entries[number == 1 ? i : random_below(400)];
        free(*entry ? (void *)~*entry : NULL);
        *entry = ~(uintptr_t)use(malloc(2000), 2000);
    }
}

/* Each slot keeps the largest buffer that it ever needed, and large needs are rare. */
static NAMED void reuse_slots(int number, const char *level)
{
    static struct {
        void *text;
        size_t capacity;
    } slots[100];
    for (size_t i = 0; i < 100; i++) {
        size_t size = 128 * 1024;
        for (unsigned luck = random_below(100); luck; luck /= 2)
            size = size * 3 / 5;
        if (size > slots[i].capacity)
            slots[i].text = use(realloc(slots[i].text, slots[i].capacity = size), size);
    }
}

static NAMED void keep_two_generations(int number, const char *level)
{
    enum { GENERATION = 120 };
    static void *entries[2][GENERATION];
    void **current = entries[number / GENERATION % 2];
    for (int i = 0; number % GENERATION == 0 && i < GENERATION; i++) {
        free(current[i]);
        current[i] = NULL;
    }
    current[number % GENERATION] = use(malloc(8 * PAGE), 8 * PAGE);
}

static NAMED void load_large_then_small(int number, const char *level)
{
    static void *volatile assets[CYCLES];
    size_t size = number < CYCLES / 4 ? 25 * PAGE : 16;
    assets[number - 1] = use(malloc(size), size);
    require(assets[0] != NULL, "keep");
}

const behaviour masked[] = {
    { "batches", queue_commands },
    { "missed-free", replace_rows },
    { "beneath-drain", drop_frame },
    { "two-spells", lose_in_two_spells },
    { "early-bursts", lose_in_early_bursts },
    { "hidden-pool", top_up_hidden_pool },
    { "busy-descriptors", serve_clients },
    { "late-descriptors", serve_clients_badly_later },
    { "busy-threads", hire_workers },
    { "reserved-log", log_while_unloading },
    { "inverted-pointers", keep_inverted },
    { "high-water-slots", reuse_slots },
    { "two-generations", keep_two_generations },
    { "large-then-small", load_large_then_small },
    { 0 },
};
