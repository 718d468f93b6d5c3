/* Does as it is told: first by each argument, then by each line of input, which it answers with
 * "done". An order is a word of the table below and a number. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long cycle;
static void *volatile kept;

static void *touched(long bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    kept = block;
    return memset(kept, 1, bytes);
}

static void *mapped(long bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    return pages;
}

static void sleep_for_ever(void)
{
    for (;;)
        pause();
}

static void churn(long bytes)
{
    free(touched(bytes));
}

static void leak(long bytes)
{
    touched(bytes);
}

static void *latest_held;

static void hold(long mebibytes)
{
    latest_held = mapped(mebibytes << 20);
}

static void release(long mebibytes)
{
    munmap(latest_held, mebibytes << 20);
}

static void fill_cache(long entries)
{
    static void *cache[1024];
    free(cache[cycle % entries]);
    cache[cycle % entries] = touched(64 << 10);
}

static void leak_descriptors(long count)
{
    while (count--)
        open("/dev/null", O_RDONLY);
}

static void leak_shared_memory(long bytes)
{
    static int fd;
    if (!fd)
        fd = memfd_create("frames", 0);
    if (fallocate(fd, 0, 0, (cycle + 1) * bytes) != 0)
        abort();
}

static void free_lazily(long bytes)
{
    madvise(mapped(bytes), bytes, MADV_FREE);
}

static void leak_in_child(long bytes)
{
    static int orders[2], replies[2];
    if (!orders[1]) {
        if (pipe(orders) != 0 || pipe(replies) != 0)
            abort();
        if (fork() == 0) {
            close(orders[1]); /* so that it ends with its parent */
            while (read(orders[0], &bytes, sizeof bytes) > 0 && touched(bytes) &&
                   write(replies[1], "", 1) == 1)
                continue;
            _exit(0);
        }
    }
    if (write(orders[1], &bytes, sizeof bytes) < 0 || read(replies[0], &bytes, 1) != 1)
        abort();
}

static void fork_idlers(long count)
{
    while (count--)
        if (fork() == 0)
            sleep_for_ever();
}

static void fork_and_reap(long count)
{
    for (long i = 0; i < count; i++)
        if (fork() == 0)
            _exit(0);
    while (wait(NULL) > 0)
        continue;
}

/* Leaves a grandchild in a session of its own that ignores SIGTERM, and writes its pid to a file.
 */
static void leave_stubborn_grandchild(long unused)
{
    (void)unused;
    signal(SIGTERM, SIG_IGN);
    if (fork() == 0) {
        setsid();
        pid_t grandchild = fork();
        if (grandchild == 0)
            sleep_for_ever();
        dprintf(open("grandchild", O_WRONLY | O_CREAT, 0600), "%d\n", grandchild);
        _exit(0);
    }
    wait(NULL);
    signal(SIGTERM, SIG_DFL);
}

static void daemonize(long unused)
{
    (void)unused;
    if (daemon(1, 1) != 0)
        abort();
}

static void flood(long lines)
{
    while (lines--)
        fputs("the quick brown fox jumps over the lazy dog, again and again and again\n", stdout);
}

static void crash_in(long when)
{
    if (cycle == when) {
        puts("last words");
        fflush(stdout);
        raise(SIGSEGV);
    }
}

__attribute__((noinline)) static void die_of_a_bug(void)
{
    *(volatile char *)kept = 0; // NOLINT(clang-analyzer-core.NullDereference)
}

/* Its worker lives through this many cycles, and is replaced when it has crashed. */
static void replace_crashed_worker(long lifetime)
{
    static int orders[2];
    if (cycle % lifetime == 1) {
        if (pipe(orders) != 0)
            abort();
        if (fork() == 0) {
            kept = NULL;
            if (read(orders[0], &lifetime, 1) == 1)
                die_of_a_bug();
            _exit(0);
        }
    } else if (cycle % lifetime == 0) {
        if (write(orders[1], "", 1) != 1 || wait(NULL) < 0)
            abort();
        close(orders[0]);
        close(orders[1]);
    }
}

/* The child is gone before any reading can find it. */
static void crash_in_brief_child(long when)
{
    if (cycle == when && fork() == 0) {
        kept = NULL;
        die_of_a_bug();
    }
    wait(NULL);
}

/* As a crash reporter does: it insists on the default action, and restores it when it is done. */
static void restore_default(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_crashes(long unused)
{
    (void)unused;
    struct sigaction before;
    if (sigaction(SIGABRT, NULL, &before) != 0 || before.sa_handler != SIG_DFL ||
        signal(SIGSEGV, restore_default) != SIG_DFL)
        exit(1);
}

static void smash_stack(long unused)
{
    (void)unused;
    volatile long *frame = __builtin_frame_address(0);
    frame[0] = frame[1] = 8;
    abort();
}

static void crash_after_reply(long when)
{
    if (cycle == when) {
        puts("done");
        fflush(stdout);
        abort();
    }
}

static void abort_at_signal(int number)
{
    (void)number;
    abort();
}

static void crash_on_term(long unused)
{
    (void)unused;
    signal(SIGTERM, abort_at_signal);
}

/* One of its idlers is replaced, so pages are shared in a new way at each reading. */
static void replace_idler(long mebibytes)
{
    static pid_t idler;
    if (idler) {
        kill(idler, SIGKILL);
        wait(NULL);
    }
    hold(mebibytes);
    if ((idler = fork()) == 0)
        sleep_for_ever();
}

static void hang_in(long when)
{
    if (cycle == when)
        sleep_for_ever();
}

static void exit_in(long when)
{
    if (cycle == when)
        exit(0);
}

static void complain_in(long when)
{
    if (cycle == when)
        puts("error: no such level");
}

static void *obey_input(void *unused);

static void leave_main_thread(long unused)
{
    (void)unused;
    pthread_t thread;
    pthread_create(&thread, NULL, obey_input, NULL);
    pthread_exit(NULL);
}

static const struct {
    const char *word;
    void (*act)(long number);
} orders[] = {
    { "churn", churn },
    { "leak", leak },
    { "hold", hold },
    { "release", release },
    { "cache", fill_cache },
    { "descriptors", leak_descriptors },
    { "memfd", leak_shared_memory },
    { "lazy", free_lazily },
    { "child", leak_in_child },
    { "idlers", fork_idlers },
    { "forks", fork_and_reap },
    { "stubborn", leave_stubborn_grandchild },
    { "daemonize", daemonize },
    { "flood", flood },
    { "crash", crash_in },
    { "respawn", replace_crashed_worker },
    { "brief", crash_in_brief_child },
    { "handler", handle_crashes },
    { "smash", smash_stack },
    { "parting", crash_after_reply },
    { "touchy", crash_on_term },
    { "prefork", replace_idler },
    { "hang", hang_in },
    { "exit", exit_in },
    { "complain", complain_in },
    { "headless", leave_main_thread },
};

static void obey(const char *order)
{
    size_t length = strcspn(order, " \n");
    for (size_t i = 0; i < sizeof orders / sizeof orders[0]; i++)
        if (strlen(orders[i].word) == length && !strncmp(orders[i].word, order, length)) {
            orders[i].act(strtol(order + length, NULL, 10));
            return;
        }
    abort();
}

static void *obey_input(void *unused)
{
    puts("ready");
    char line[128];
    for (fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
        cycle++;
        obey(line);
        puts("done");
    }
    exit(0);
    return unused;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    obey_input(NULL);
}
