/* usage: keeper [fork] WAY...   Each line of input is one cycle, which keeps or loses a block in
 * each of these ways. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

enum { SLOTS = 100000, CACHE_ENTRIES = 150 };

typedef struct Voice {
    struct Voice *next;
    char samples[200];
} Voice;

typedef struct {
    int count;
    Voice *playing, *finished;
} Mixer;

Mixer *g_mixer; /* made before any fork */
uintptr_t g_words[SLOTS], g_ends[SLOTS];
char g_packed[SLOTS];
Voice *g_cache[CACHE_ENTRIES];
static void *volatile sink;
static int cycle, poller;

/* Its name keeps it out of the headline. */
static NAMED Voice *list_prepend(Voice *next)
{
    Voice *voice = malloc(sizeof *voice);
    voice->next = next;
    sink = voice;
    sink = NULL;
    return voice;
}

NAMED void finish(void)
{
    Voice *played = g_mixer->playing;
    g_mixer->playing = list_prepend(NULL);
    if (played) {
        played->next = g_mixer->finished;
        g_mixer->finished = played;
    }
}

NAMED void lose(void)
{
    list_prepend(NULL);
}

/* One stack both fills a large cache and loses a little. */
NAMED void mixed(void)
{
    for (volatile int i = 0; i < 20; i++) {
        Voice *voice = list_prepend(g_mixer->finished);
        g_mixer->finished = i || cycle % 4 ? voice : g_mixer->finished;
    }
}

NAMED void cache(void)
{
    free(g_cache[cycle % CACHE_ENTRIES]);
    g_cache[cycle % CACHE_ENTRIES] = list_prepend(NULL);
}

NAMED void tagged(void)
{
    g_words[cycle] = (uintptr_t)list_prepend(NULL) | 0xfff9ull << 48 | 3;
}

NAMED void past_the_end(void)
{
    g_ends[cycle] = (uintptr_t)(list_prepend(NULL) + 1);
}

NAMED void packed(void)
{
    Voice *voice = list_prepend(NULL);
    memcpy(g_packed + 1 + 10 * cycle, &voice, sizeof voice);
}

NAMED void mapped(void)
{
    static Voice **table;
    if (!table)
        table = mmap(NULL, SLOTS * sizeof *table, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    table[cycle] = list_prepend(NULL);
}

NAMED void in_file(void)
{
    static Voice **table;
    if (!table) {
        int file = fileno(tmpfile());
        if (ftruncate(file, SLOTS * sizeof *table) != 0)
            abort();
        table = mmap(NULL, SLOTS * sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    table[cycle] = list_prepend(NULL);
}

/* Several leaks come through this one function. */
NAMED Voice *load_voice(Voice *next)
{
    Voice *voice = list_prepend(next);
    voice->samples[0] = 1;
    return voice;
}

NAMED void greet(void)
{
    load_voice(NULL)->samples[1] = 1;
}

NAMED void shout(void)
{
    load_voice(NULL)->samples[2] = 1;
}

NAMED void queue_up(void)
{
    g_mixer->playing = load_voice(g_mixer->playing);
}

NAMED void archive(void)
{
    g_mixer->finished = load_voice(g_mixer->finished);
}

/* Two kinds of lost rings, which nothing but their stacks tells apart in a stripped program. */
NAMED void rings(void)
{
    Voice *ring = sink = calloc(1, 300);
    ring->next = calloc(1, 400);
    ring->next->next = ring;
    ring = sink = calloc(1, 500);
    ring->next = calloc(1, 600);
    ring->next->next = ring;
    fflush(stdout); /* so that the compiler keeps those stores */
    sink = NULL;
}

NAMED void polled(void)
{
    static int source = -1;
    static uintptr_t hidden = UINTPTR_MAX;
    Voice *head = list_prepend((Voice *)~hidden);
    hidden = ~(uintptr_t)head;
    int operation = source < 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    source = source < 0 ? eventfd(0, 0) : source;
    epoll_ctl(poller, operation, source, &(struct epoll_event){ EPOLLIN, { .ptr = head } });
}

/* Like many servers, it does not expect its wait to be interrupted. */
static void *wait_in_epoll(void *unused)
{
    epoll_wait(poller, &(struct epoll_event){ 0 }, 1, -1);
    abort();
    return unused;
}

NAMED void uninitialised(void)
{
    char *volatile block = malloc(100);
    memset(block, 'x', 100);
    free(block);
    block = malloc(100);
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch)
    printf("%s\n", *(volatile char *)(block + 50) ? "stale" : "clear");
    free(block);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } ways[] = { { "finish", finish },   { "lose", lose },
                 { "mixed", mixed },     { "cache", cache },
                 { "tagged", tagged },   { "past_the_end", past_the_end },
                 { "packed", packed },   { "mapped", mapped },
                 { "polled", polled },   { "uninitialised", uninitialised },
                 { "in_file", in_file }, { "greet", greet },
                 { "shout", shout },     { "queue_up", queue_up },
                 { "archive", archive }, { "rings", rings } };
    g_mixer = calloc(1, sizeof *g_mixer);
    if (argc > 1 && !strcmp(argv[1], "fork") && fork())
        return wait(NULL) < 0;
    poller = epoll_create1(0);
    pthread_create(&(pthread_t){ 0 }, NULL, wait_in_epoll, NULL);
    char line[64];
    for (puts("ready"); fflush(stdout), fgets(line, sizeof line, stdin); puts("done"), cycle++)
        for (int word = 1; word < argc; word++)
            for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
                if (!strcmp(argv[word], ways[i].name))
                    ways[i].act();
    return 0;
}
