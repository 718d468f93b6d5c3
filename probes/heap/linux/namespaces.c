#include "probes/heap/linux/namespaces.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"

enum { STACK_BYTES = 64 << 10 };

static uint32_t number_of(int pid, const char *kind)
{
    char path[48];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint32_t namespace_if_foreign(int pid, const char *kind)
{
    uint32_t number = number_of(mappings_living_thread(pid), kind);
    return number == number_of(getpid(), kind) ? 0 : number;
}

int namespace_open(int pid, const char *kind)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", mappings_living_thread(pid), kind);
    return open(path, O_RDONLY | O_CLOEXEC);
}

typedef struct {
    int namespace_fd, owner_fd;
    void (*function)(void *context);
    void *context;
    bool entered;
} call;

/* A user who made a container is privileged within the user namespace that owns it. */
static int enter_and_call(void *context)
{
    call *c = context;
    c->entered = setns(c->namespace_fd, 0) == 0 ||
                 (setns(c->owner_fd, CLONE_NEWUSER) == 0 && setns(c->namespace_fd, 0) == 0);
    if (c->entered)
        c->function(c->context);
    return 0;
}

/* A thread cannot change its user namespace, so the call is made by a process that shares all else.
 */
bool namespace_call(int namespace_fd, void (*function)(void *context), void *context)
{
    _Alignas(16) char stack[STACK_BYTES];
    call c = { namespace_fd, ioctl(namespace_fd, NS_GET_USERNS), function, context, false };
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int child =
        clone(enter_and_call, stack + sizeof stack, CLONE_VM | CLONE_FILES | CLONE_VFORK, &c);
    if (child > 0)
        waitpid(child, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (c.owner_fd >= 0)
        close(c.owner_fd);
    return c.entered;
}
