/* Losses that other comings and goings hide in the curve, and healthy programs that look alike. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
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
    for (int i = 0; i < 20 && number % 20 == 0 && number <= 180; i++)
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

static NAMED void serve_clients(int number, const char *level)
{
    static int clients[220];
    static unsigned count;
    unsigned wanted = 20 + random_below(200);
    for (; count < wanted; count++)
        clients[count] = open("/dev/null", O_RDONLY);
    for (; count > wanted; count--)
        close(clients[count - 1]);
    if (number % 12 == 0)
        require(open("/dev/null", O_RDONLY) >= 0, "open");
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
    { "inverted-pointers", keep_inverted },
    { "two-generations", keep_two_generations },
    { "large-then-small", load_large_then_small },
    { 0 },
};
