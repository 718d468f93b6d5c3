#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/targets/stacks/planted.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static NAMED void *xmalloc(size_t size)
{
    return use(malloc(size), 1);
}

static NAMED void draw_particles(void)
{
    static void *in_flight[64];
    for (int i = 0; i < 7000; i++) {
        void **slot = &in_flight[random_below(64)];
        free(*slot);
        *slot = xmalloc(16 + random_below(2000));
    }
}

static NAMED void register_listener(void)
{
    use(xmalloc(48), 48);
}

static void behind_a_wrapper(int number, const char *level)
{
    draw_particles();
    register_listener();
}

/* Neither its name nor a block in flight gives this wrapper away. */
static NAMED void *obtain(size_t size)
{
    return use(malloc(size), 1);
}

#define TIDY_CALLER(name)           \
    static NAMED void name(void)    \
    {                               \
        free(obtain(sizeof #name)); \
    }
TIDY_CALLER(step_physics)
TIDY_CALLER(mix_audio)
TIDY_CALLER(poll_network)

static NAMED void add_observer(void)
{
    use(obtain(56), 56);
}

static void behind_a_plain_wrapper(int number, const char *level)
{
    step_physics();
    mix_audio();
    poll_network();
    add_observer();
}

/* So many are in flight that their number swings by more than a night's leak. */
static NAMED void handle_packet(int number, const char *level)
{
    static void *queue[4096];
    static unsigned queued;
    while (queued)
        free(queue[--queued]);
    for (unsigned i = 0, kept = random_below(2000); i < 2000; i++) {
        void *packet = use(malloc(96), 96);
        if (!random_below(1000))
            continue;
        if (i < kept)
            queue[queued++] = packet;
        else
            free(packet);
    }
}

static NAMED void forget_session(int number, const char *level)
{
    use(malloc(200), 200);
}

static NAMED void append_history(int number, const char *level)
{
    static char *history;
    history = use(realloc(history, (size_t)number * 1000), (size_t)number * 1000);
}

static NAMED void push_sample(int number, const char *level)
{
    static char *samples;
    static size_t capacity;
    if ((size_t)number * 4096 > capacity) {
        capacity = capacity ? 2 * capacity : 4096;
        samples = use(realloc(samples, capacity), capacity);
    }
}

static NAMED void lose_echo(void)
{
    use(malloc(3000), 3000);
}

/* Like a vector, it touches its room only as it fills. */
static NAMED void record_frame(int number, const char *level)
{
    enum { FRAME = 16384 };
    static char *frames;
    static int capacity;
    if (number > capacity) {
        capacity = capacity ? 2 * capacity : 1;
        frames = realloc(frames, (size_t)capacity * FRAME);
    }
    if (getenv("PLANTED_ECHO"))
        lose_echo();
    use(frames + (size_t)(number - 1) * FRAME, FRAME);
}

static NAMED void retry_login(int number, const char *level)
{
    if (number > 150)
        use(malloc(512), 512);
}

static inline __attribute__((always_inline)) void make_label(void)
{
    use(malloc(80), 80);
}

static NAMED void build_menu(int number, const char *level)
{
    make_label();
}

static NAMED void plant_tree(int number, const char *level)
{
    if (!strcmp(level, "swamp"))
        use(malloc(3000), 3000);
}

static void run_plugin(int number, const char *level)
{
    void *plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
    if (!plugin)
        abort();
    void (*run)(void) = (void (*)(void))dlsym(plugin, "plugin_run");
    run();
    dlclose(plugin);
}

static NAMED void serve_job(void)
{
    use(malloc(640), 640);
}

static void ask_worker(int number, const char *level)
{
    static int ends[2];
    char byte = 0;
    if (number == 1) {
        require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
        if (fork() == 0) {
            close(ends[0]);
            while (read(ends[1], &byte, 1) == 1) {
                serve_job();
                require(write(ends[1], &byte, 1) == 1, "answer");
            }
            _exit(0);
        }
    }
    require(write(ends[0], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1, "ask the worker");
}

static void play_sound(int number, const char *level)
{
    mixer_add_voice();
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static NAMED void start_download(int number, const char *level)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    require(pthread_create(&thread, &attributes, do_nothing, NULL) == 0, "pthread_create");
    pthread_attr_destroy(&attributes);
}

/* Each of its 1,024 paths is taken too seldom to stand out. */
static NAMED void intern_symbol(void)
{
    use(malloc(64), 64);
}

static void parse(unsigned path, int depth);

static NAMED void parse_list(unsigned path, int depth)
{
    parse(path, depth);
    use(&path, 1);
}

static NAMED void parse_table(unsigned path, int depth)
{
    parse(path, depth);
    use(&depth, 2);
}

static NAMED void parse(unsigned path, int depth)
{
    if (depth)
        (path & 1 ? parse_list : parse_table)(path >> 1, depth - 1);
    else
        intern_symbol();
    use(&path, 1);
}

static void parse_scripts(int number, const char *level)
{
    for (int i = 0; i < 3; i++)
        parse(random_below(1024), 10);
}

static void **journal;

static void close_journal(void)
{
    for (void **next; journal; journal = next) {
        next = *journal;
        free(journal);
    }
}

/* Reachable all along, and freed when the program ends itself. */
static NAMED void write_journal(int number, const char *level)
{
    void **entry = use(malloc(4000), 4000);
    *entry = journal;
    journal = entry;
    if (number == 1)
        atexit(close_journal);
}

static void exit_at_300(int number, const char *level)
{
    if (number == 300)
        exit(0);
}

static void die_at_300(int number, const char *level)
{
    if (number == 300)
        raise(SIGKILL);
}

/* A full cache of unequal entries, which forgets to free one in 200. */
static NAMED void evict_carelessly(int number, const char *level)
{
    static void *entries[1000];
    static size_t next;
    for (int i = 0; i < 50; i++) {
        void **slot = &entries[next++ % 1000];
        if (random_below(200))
            free(*slot);
        *slot = use(malloc(1024 + random_below(63 * 1024)), 1);
    }
}

static NAMED void burst_at_the_end(int number, const char *level)
{
    if (number > 280)
        use(malloc(1 << 20), 1 << 20);
}

static NAMED void open_in_unequal_steps(int number, const char *level)
{
    static const int counts[] = { 10, 30, 4, 12 };
    for (int i = 0; number % 70 == 20 && number < 280 && i < counts[number / 70]; i++)
        require(dup(0) >= 0, "dup");
}

const behaviour leaks[] = {
    { "careless-cache", evict_carelessly },
    { "burst", burst_at_the_end },
    { "unequal-steps", open_in_unequal_steps },
    { "wrapper", behind_a_wrapper },
    { "plain-wrapper", behind_a_plain_wrapper },
    { "hot-site", handle_packet },
    { "steady", forget_session },
    { "realloc", append_history },
    { "doubling", push_sample },
    { "vector", record_frame },
    { "halfway", retry_login },
    { "inlined", build_menu },
    { "one-level", plant_tree },
    { "plugin", run_plugin },
    { "worker", ask_worker },
    { "mmap-heap", play_sound },
    { "unjoined", start_download },
    { "spread", parse_scripts },
    { "freed-at-exit", write_journal },
    { "exit", exit_at_300 },
    { "die", die_at_300 },
    { 0 },
};
