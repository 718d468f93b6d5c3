/* The malloc family, mappings and thread stacks. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/targets/probe/stage.h"

#define PAGE ((size_t)getpagesize())
#define MIB ((size_t)1 << 20)

static void *held[100000];
static size_t held_count;
static volatile size_t too_much = PTRDIFF_MAX;

static void hold(void *block, size_t alignment)
{
    CHECK(block && (uintptr_t)block % alignment == 0);
    held[held_count++] = block;
}

ACT(malloc)
{
    hold(malloc(number), 8);
}

ACT(calloc)
{
    hold(calloc(number, 3), 8);
}

ACT(realloc)
{
    hold(realloc(held[--held_count], number), 8);
}

ACT(realloc_nothing)
{
    hold(realloc(NULL, number), 8);
}

ACT(reallocarray)
{
    hold(reallocarray(held[--held_count], number, 5), 8);
}

ACT(memalign)
{
    hold(memalign(256, number), 256);
}

ACT(aligned_alloc)
{
    hold(aligned_alloc(64, number), 64);
}

ACT(posix_memalign)
{
    void *block;
    CHECK(posix_memalign(&block, 1024, number) == 0);
    hold(block, 1024);
}

ACT(valloc)
{
    hold(valloc(number), PAGE);
}

ACT(pvalloc)
{
    hold(pvalloc(number), PAGE);
}

ACT(strdup)
{
    hold(strdup("nine byte"), 8);
}

/* Of each size from 0 to 49, so that the smallest lie as close as the allocator can put them. */
ACT(tiny)
{
    for (long i = 0; i < 50 * number; i++)
        hold(malloc(i % 50), 8);
}

ACT(fail)
{
    void *block = NULL;
    errno = 0;
    CHECK(!malloc(too_much) && errno == ENOMEM);
    CHECK(!calloc(too_much, 4));
    CHECK(!realloc(held[held_count - 1], too_much));
    errno = 0;
    CHECK(!reallocarray(held[held_count - 1], too_much, 4) && errno == ENOMEM);
    CHECK(posix_memalign(&block, 3, 100) == EINVAL && !block);
}

ACT(free_all)
{
    free(NULL);
    while (held_count)
        free(held[--held_count]);
}

static char *region;

static char *map(void *wanted, size_t size, int flags, int file)
{
    char *mapped = mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, file, 0);
    CHECK(mapped != MAP_FAILED);
    return mapped;
}

ACT(map)
{
    region = map(NULL, number * PAGE - 100, MAP_ANONYMOUS, -1);
}

ACT(unmap_page)
{
    CHECK(munmap(region + number * PAGE, 1) == 0);
}

ACT(unmap_first)
{
    CHECK(munmap(region, number * PAGE) == 0);
}

ACT(map_over_first)
{
    map(region, number * PAGE, MAP_ANONYMOUS | MAP_FIXED, -1);
}

ACT(map_file_over_first)
{
    int file = open("/proc/self/exe", O_RDONLY);
    map(region, number * PAGE, MAP_FIXED, file);
    close(file);
}

ACT(remap_from_8)
{
    region = mremap(region, 8 * PAGE, number * PAGE, MREMAP_MAYMOVE);
    CHECK(region != MAP_FAILED);
}

ACT(reserve)
{
    region = mmap(NULL, number * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(region != MAP_FAILED);
}

ACT(reserve_tib_writable)
{
    map(NULL, number * MIB * MIB, MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

ACT(commit_first)
{
    CHECK(mprotect(region, number * PAGE, PROT_READ | PROT_WRITE) == 0);
}

ACT(decommit_page)
{
    CHECK(mprotect(region + number * PAGE, 1, PROT_NONE) == 0);
}

ACT(fail_to_map)
{
    CHECK(mmap(NULL, too_much, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    CHECK(munmap(region + 1, PAGE) != 0 && errno == EINVAL);
    CHECK(mremap(region + 1, PAGE, 2 * PAGE, 0) == MAP_FAILED && errno == EINVAL);
}

ACT(sbrk)
{
    CHECK(sbrk(number * (intptr_t)PAGE) != MAP_FAILED);
}

static pthread_t threads[16];
static size_t thread_count;
static sem_t may_end, has_started;
static _Atomic pid_t thread_ids[16];

static void *wait_to_end(void *id)
{
    *(_Atomic pid_t *)id = gettid();
    sem_post(&has_started);
    sem_wait(&may_end);
    return id;
}

static void start_thread(long mib, int detach_state)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, mib * MIB);
    pthread_attr_setdetachstate(&attributes, detach_state);
    CHECK(pthread_create(&threads[thread_count], &attributes, wait_to_end,
                         &thread_ids[thread_count]) == 0);
    thread_count++;
    sem_wait(&has_started);
}

ACT(thread)
{
    start_thread(number, PTHREAD_CREATE_JOINABLE);
}

ACT(detached_thread)
{
    start_thread(number, PTHREAD_CREATE_DETACHED);
}

static void *park(void *unused)
{
    pause();
    return unused;
}

ACT(lose_thread)
{
    CHECK(pthread_create(&(pthread_t){ 0 }, NULL, park, NULL) == 0);
}

ACT(end_threads)
{
    for (size_t i = 0; i < thread_count; i++)
        if (thread_ids[i])
            sem_post(&may_end);
    for (size_t i = 0; i < thread_count; thread_ids[i++] = 0)
        while (thread_ids[i] && tgkill(getpid(), thread_ids[i], 0) == 0)
            usleep(100);
}

ACT(join)
{
    void *result;
    CHECK(pthread_join(threads[number], &result) == 0 && result == &thread_ids[number]);
}

ACT(try_join)
{
    CHECK(pthread_tryjoin_np(threads[number], NULL) == (thread_ids[number] ? EBUSY : 0));
}

ACT(detach)
{
    CHECK(pthread_detach(threads[number]) == 0);
}

static void *plugin;

ACT(load_plugin)
{
    CHECK((plugin = dlopen(stage_plugin_path(), RTLD_NOW)));
}

ACT(leak_in_plugin)
{
    ((void (*)(size_t))stage_keep(dlsym(plugin, "plugin_leak")))(number);
}

ACT(unload_plugin)
{
    CHECK(dlclose(plugin) == 0);
}

/* These touch memory for each line of the ledger, in MiB. */

ACT(touch_malloc)
{
    for (long i = 0; i < number * 256; i++)
        hold(memset(stage_keep(malloc(4096)), 1, 4096), 8);
}

ACT(free_every_other)
{
    for (size_t i = 0; i < held_count; i += 2) {
        free(held[i]);
        held[i] = NULL;
    }
}

ACT(touch_half_a_mapping)
{
    char *mapped = map(NULL, 2 * number * MIB, MAP_ANONYMOUS, -1);
    madvise(mapped, 2 * number * MIB, MADV_NOHUGEPAGE);
    memset(mapped, 1, number * MIB);
}

ACT(touch_static)
{
    static char data[4 * MIB];
    memset(stage_keep(data), 1, sizeof data);
}

ACT(touch_stack)
{
    char data[2 * MIB];
    memset(stage_keep(data), 1, sizeof data);
}

/* By the system call itself, which no heap counts. */
ACT(touch_unseen)
{
    long mapped = syscall(SYS_mmap, NULL, number * MIB, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0L);
    CHECK(mapped != -1);
}
