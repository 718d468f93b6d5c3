/* The ways to get memory, from those that the probe sees to those that only the kernel does. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/targets/generated/generated.h"

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, WRITABLE = PROT_READ | PROT_WRITE };

typedef void *resizer(void *block, size_t old_size, size_t size);

static resizer *chosen;
static void *(*libc_realloc)(void *, size_t);
static long caller_count;
static bool one_site;
static volatile int calls; /* keeps each caller's frame on the stack */

static void *heap_realloc(void *block, size_t old_size, size_t size)
{
    (void)old_size;
    return realloc(block, size);
}

static void *unseen_realloc(void *block, size_t old_size, size_t size)
{
    (void)old_size;
    return libc_realloc(block, size);
}

static void *heap_mmap(void *block, size_t old_size, size_t size)
{
    if (!size)
        return munmap(block, old_size), NULL;
    return block ? mremap(block, old_size, size, MREMAP_MAYMOVE)
                 : mmap(NULL, size, WRITABLE, ANONYMOUS, -1, 0);
}

static void *raw_mmap(void *block, size_t old_size, size_t size)
{
    if (!size)
        return syscall(SYS_munmap, block, old_size), NULL;
    return (void *)(block ? syscall(SYS_mremap, block, old_size, size, MREMAP_MAYMOVE)
                          : syscall(SYS_mmap, NULL, size, WRITABLE, ANONYMOUS, -1, 0));
}

static NAMED void *leak_site(void *block, size_t old_size, size_t size)
{
    block = chosen(block, old_size, size);
    calls++;
    return block;
}

#define CALLER(n)                                                               \
    static NAMED void *leak_from_##n(void *block, size_t old_size, size_t size) \
    {                                                                           \
        block = (one_site ? leak_site : chosen)(block, old_size, size);         \
        calls += (n);                                                           \
        return block;                                                           \
    }
#define NAME(n) leak_from_##n,
#define FOUR(each, n) each(n##1) each(n##2) each(n##3) each(n##4)
#define SIXTEEN(each, n) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3) FOUR(each, n##4)
SIXTEEN(CALLER, 1)
SIXTEEN(CALLER, 2)
static resizer *const callers[] = { SIXTEEN(NAME, 1) SIXTEEN(NAME, 2) };

bool route_choose(const char *name, long count, bool share_one_site)
{
    chosen = !strcmp(name, "malloc")   ? heap_realloc
             : !strcmp(name, "unseen") ? unseen_realloc
             : !strcmp(name, "mmap")   ? heap_mmap
             : !strcmp(name, "raw")    ? raw_mmap
                                       : NULL;
    if (chosen == unseen_realloc)
        libc_realloc = (void *(*)(void *, size_t))dlsym(dlopen("libc.so.6", RTLD_NOW), "realloc");
    caller_count = count;
    one_site = share_one_site;
    return chosen && count >= 1 && count <= (long)(sizeof callers / sizeof *callers);
}

void *route_resize(void *block, size_t old_size, size_t size)
{
    char *resized = callers[below(caller_count)](block, old_size, size);
    if (size > old_size)
        memset(resized + old_size, 1, size - old_size);
    return resized;
}

size_t route_granule(void)
{
    return chosen == heap_mmap || chosen == raw_mmap ? PAGE : 1;
}
