/* Plants a leak in a server that it is preloaded into: the start of each large read is kept. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGE_READ = 4096 };

typedef struct request {
    struct request *earlier;
    char start[120];
} request;

static request *latest;

__attribute__((noinline)) static void remember_request(const void *text)
{
    request *kept = malloc(sizeof *kept);
    if (!kept)
        return;
    memcpy(kept->start, text, sizeof kept->start);
    kept->earlier = __atomic_exchange_n(&latest, kept, __ATOMIC_RELAXED);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    static __typeof__(read) *next;
    if (!next)
        next = (__typeof__(read) *)dlsym(RTLD_NEXT, "read");
    ssize_t got = next(fd, buf, nbytes);
    if (got >= LARGE_READ)
        remember_request(buf);
    return got;
}
