#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "probes/heap/transport.h"
#include "probes/wire/linux/doorbell_address.h"
#include "store/base/loop.h"

#define MAX_CALLERS 32
#define MAX_EVENTS_AT_ONCE 128
#define SOCKET_KIND (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

struct doorbell {
    uv_poll_t poll;
    int events; /* an epoll descriptor */
    int listener;
    PL_LIST(int) callers; /* those that have yet to hang up */
    doorbell_callback *rang;
    void *context;
};

static bool watch(const doorbell *bell, int fd, uint32_t events)
{
    struct epoll_event event = { .events = events, .data.fd = fd };
    return epoll_ctl(bell->events, EPOLL_CTL_ADD, fd, &event) == 0;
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

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    doorbell *bell = poll->data;
    struct epoll_event event;
    for (int i = 0; i < MAX_EVENTS_AT_ONCE && epoll_wait(bell->events, &event, 1, 0) == 1; i++) {
        int caller = event.data.fd;
        if (caller == bell->listener) {
            caller = accept4(bell->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
            if (caller < 0)
                return;
            PL_PUSH(bell->callers, caller);
            if (watch(bell, caller, EPOLLRDHUP) && bell->callers.count <= MAX_CALLERS)
                continue;
            caller = bell->callers.items[0];
        }
        bell->rang(bell->context, hang_up(bell, caller));
    }
}

static void close_sockets(doorbell *bell)
{
    PL_EACH (caller, bell->callers)
        close(*caller);
    PL_CLEAR(bell->callers);
    close(bell->listener);
    close(bell->events);
}

doorbell *doorbell_open(uv_loop_t *loop, uint64_t name, doorbell_callback *rang, void *context,
                        pl_error *err)
{
    struct sockaddr_un address;
    socklen_t length = wire_doorbell_address(name, &address);
    doorbell *bell = PL_NEW(doorbell);
    *bell = (doorbell){ .poll.data = bell, .rang = rang, .context = context };
    bell->events = epoll_create1(EPOLL_CLOEXEC);
    bell->listener = socket(AF_UNIX, SOCKET_KIND, 0);
    if (bell->events >= 0 && bell->listener >= 0 &&
        bind(bell->listener, (struct sockaddr *)&address, length) == 0 &&
        listen(bell->listener, SOMAXCONN) == 0 && watch(bell, bell->listener, EPOLLIN) &&
        uv_poll_init(loop, &bell->poll, bell->events) == 0) {
        uv_poll_start(&bell->poll, UV_READABLE, on_readable);
        return bell;
    }
    pl_fail_errno(err, errno, "open the probe's socket");
    close_sockets(bell);
    free(bell);
    return NULL;
}

void doorbell_close(doorbell *bell)
{
    if (!bell)
        return;
    uv_close((uv_handle_t *)&bell->poll, loop_free_owner);
    close_sockets(bell);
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
