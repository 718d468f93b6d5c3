#include "probes/heap/doorbell.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_CALLERS 32
#define SOCKET_KIND (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

static bool watch(const doorbell *bell, int fd, uint32_t events)
{
    struct epoll_event event = { .events = events, .data.fd = fd };
    return epoll_ctl(bell->events, EPOLL_CTL_ADD, fd, &event) == 0;
}

bool doorbell_open(doorbell *bell, uint64_t name, pl_error *err)
{
    struct sockaddr_un address;
    socklen_t length = wire_doorbell_address(name, &address);
    *bell = (doorbell){ epoll_create1(EPOLL_CLOEXEC), socket(AF_UNIX, SOCKET_KIND, 0), { 0 } };
    if (bell->events >= 0 && bell->listener >= 0 &&
        bind(bell->listener, (struct sockaddr *)&address, length) == 0 &&
        listen(bell->listener, SOMAXCONN) == 0 && watch(bell, bell->listener, EPOLLIN))
        return true;
    pl_fail_errno(err, errno, "open the probe's socket");
    doorbell_close(bell);
    return false;
}

void doorbell_close(doorbell *bell)
{
    PL_EACH (caller, bell->callers)
        close(*caller);
    PL_CLEAR(bell->callers);
    close(bell->listener);
    close(bell->events);
}

static pid_t hang_up(doorbell *bell, int caller)
{
    struct ucred peer = { 0 };
    getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    epoll_ctl(bell->events, EPOLL_CTL_DEL, caller, NULL);
    close(caller);
    size_t kept = 0;
    PL_EACH (other, bell->callers)
        if (*other != caller)
            bell->callers.items[kept++] = *other;
    bell->callers.count = kept;
    return peer.pid;
}

bool doorbell_next_ring(doorbell *bell, pid_t *pid)
{
    struct epoll_event event;
    while (epoll_wait(bell->events, &event, 1, 0) == 1) {
        int caller = event.data.fd;
        if (caller == bell->listener) {
            caller = accept4(bell->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
            if (caller < 0)
                return false;
            PL_PUSH(bell->callers, caller);
            if (watch(bell, caller, EPOLLRDHUP) && bell->callers.count <= MAX_CALLERS)
                continue;
            caller = bell->callers.items[0];
        }
        *pid = hang_up(bell, caller);
        return true;
    }
    return false;
}

bool doorbell_is_alive(uint64_t name)
{
    struct sockaddr_un address;
    socklen_t length = wire_doorbell_address(name, &address);
    int bell = socket(AF_UNIX, SOCKET_KIND, 0);
    bool alive = connect(bell, (struct sockaddr *)&address, length) == 0 || errno != ECONNREFUSED;
    close(bell);
    return alive;
}

void doorbell_answer(const probed_process *process, uint32_t call)
{
    _Atomic uint32_t *answered = &process->header->answered;
    if ((int32_t)(call - *answered) <= 0)
        return;
    *answered = call;
    syscall(SYS_futex, answered, FUTEX_WAKE, INT32_MAX);
}
