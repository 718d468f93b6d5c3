/* allocbench FRAMES: prints the nanoseconds that a malloc and its free take, that far down a stack.
 * Its blocks have mixed sizes, and come by several paths. */
#include <stdio.h>

#include "puppet.h"

enum { SLOTS = 4096, PAIRS = 4000, ROUNDS = 300, PATHS = 4 };

static void *blocks[SLOTS];
static unsigned state = 1;

static KEEP void replace_block(void)
{
    state = state * 1664525 + 1013904223;
    void **slot = &blocks[(state >> 20) % SLOTS];
    free(*slot);
    *slot = malloc(8 + (state >> 8) % 256);
}

#define PATH(name)              \
    static KEEP void name(void) \
    {                           \
        replace_block();        \
        kept = (void *)(name);  \
    }
PATH(first)
PATH(second)
PATH(third)
PATH(fourth)

static KEEP void descend(int frames)
{
    static void (*const paths[PATHS])(void) = { first, second, third, fourth };
    if (frames)
        descend(frames - 1);
    for (int i = 0; !frames && i < PAIRS; i++)
        paths[state >> 30]();
    kept = NULL;
}

int main(int argc, char **argv)
{
    enum { OTHER_FRAMES = 9 }; /* malloc, the two above, main, and four of the start-up code */
    LARGE_INTEGER frequency, start, end;
    QueryPerformanceFrequency(&frequency);
    double least_s = 1e9;
    for (int round = 0; argc > 1 && round < ROUNDS; round++) {
        QueryPerformanceCounter(&start);
        descend(strtol(argv[1], NULL, 10) - OTHER_FRAMES);
        QueryPerformanceCounter(&end);
        double seconds = (double)(end.QuadPart - start.QuadPart) / (double)frequency.QuadPart;
        least_s = seconds < least_s ? seconds : least_s;
    }
    printf("%.1f\n", 1e9 * least_s / PAIRS);
    return 0;
}
