#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "probes/heap/linux/namespaces.h"
#include "probes/heap/transport.h"
#include "probes/wire/linux/doorbell_address.h"
#include "store/base/loop.h"

#define MAX_CALLERS 32
#define MAX_EVENTS_AT_ONCE 128
#define ANY_LISTENER (-1)
#define SOCKET_KIND (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

/* An abstract socket belongs to one network namespace, so each of the target's has its own. */
typedef struct {
    uint32_t namespace; /* 0 for ours */
    int fd;
    PL_LIST(int) pids; /* it goes with the last of these */
} listener;

struct doorbell {
    uv_poll_t poll;
    int events; /* an epoll descriptor */
    uint64_t name;
    uv_mutex_t lock; /* for the listeners */
    PL_LIST(listener) listeners;
    PL_LIST(int) callers; /* those that have yet to hang up */
    doorbell_callback *rang;
    void *context;
};

static bool watch(const doorbell *bell, int fd, bool listens)
{
    struct epoll_event event = { .events = listens ? EPOLLIN : EPOLLRDHUP,
                                 .data.fd = listens ? ANY_LISTENER : fd };
    return epoll_ctl(bell->events, EPOLL_CTL_ADD, fd, &event) == 0;
}

static pid_t hang_up(doorbell *bell, int caller)
{
    struct ucred peer = { 0 };
    getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    epoll_ctl(bell->events, EPOLL_CTL_DEL, caller, NULL);
    close(caller);
    PL_KEEP_IF(other, bell->callers, *other != caller);
    return peer.pid;
}

static int accept_caller(doorbell *bell)
{
    int caller = -1;
    uv_mutex_lock(&bell->lock);
    PL_EACH (each, bell->listeners)
        if (caller < 0)
            caller = accept4(each->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    uv_mutex_unlock(&bell->lock);
    return caller;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    doorbell *bell = poll->data;
    struct epoll_event event;
    for (int i = 0; i < MAX_EVENTS_AT_ONCE && epoll_wait(bell->events, &event, 1, 0) == 1; i++) {
        int caller = event.data.fd;
        if (caller == ANY_LISTENER) {
            caller = accept_caller(bell);
            if (caller < 0)
                return;
            PL_PUSH(bell->callers, caller);
            if (watch(bell, caller, false) && bell->callers.count <= MAX_CALLERS)
                continue;
            caller = bell->callers.items[0];
        }
        bell->rang(bell->context, hang_up(bell, caller));
    }
}

static void make_socket(void *fd)
{
    *(int *)fd = socket(AF_UNIX, SOCKET_KIND, 0);
}

/* Takes the socket. */
static bool add_listener(doorbell *bell, uint32_t namespace, int fd)
{
    struct sockaddr_un address;
    socklen_t length = wire_doorbell_address(bell->name, &address);
    if (fd < 0)
        return false;
    PL_PUSH(bell->listeners, (listener){ .namespace = namespace, .fd = fd });
    return bind(fd, (struct sockaddr *)&address, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
           watch(bell, fd, true);
}

static void close_listener(doorbell *bell, listener *closed)
{
    epoll_ctl(bell->events, EPOLL_CTL_DEL, closed->fd, NULL);
    close(closed->fd);
    free(closed->pids.items);
}

static void drop_unused_listeners(doorbell *bell)
{
    size_t kept = 0;
    PL_EACH (each, bell->listeners) {
        size_t living = 0;
        PL_EACH (pid, each->pids)
            if (kill(*pid, 0) == 0)
                each->pids.items[living++] = *pid;
        each->pids.count = living;
        if (each->namespace && !living)
            close_listener(bell, each);
        else
            bell->listeners.items[kept++] = *each;
    }
    bell->listeners.count = kept;
}

void doorbell_extend_to(doorbell *bell, int pid)
{
    uint32_t namespace = namespace_if_foreign(pid, "net");
    if (!namespace)
        return;
    uv_mutex_lock(&bell->lock);
    drop_unused_listeners(bell);
    size_t i = 0;
    while (i < bell->listeners.count && bell->listeners.items[i].namespace != namespace)
        i++;
    int fd = -1, namespace_fd = i < bell->listeners.count ? -1 : namespace_open(pid, "net");
    if (namespace_fd >= 0) {
        namespace_call(namespace_fd, make_socket, &fd);
        close(namespace_fd);
        add_listener(bell, namespace, fd);
    }
    if (i < bell->listeners.count)
        PL_PUSH(bell->listeners.items[i].pids, pid);
    uv_mutex_unlock(&bell->lock);
}

static void close_sockets(doorbell *bell)
{
    PL_EACH (caller, bell->callers)
        close(*caller);
    PL_CLEAR(bell->callers);
    PL_EACH (each, bell->listeners)
        close_listener(bell, each);
    PL_CLEAR(bell->listeners);
    uv_mutex_destroy(&bell->lock);
    close(bell->events);
}

doorbell *doorbell_open(uv_loop_t *loop, uint64_t name, doorbell_callback *rang, void *context,
                        pl_error *err)
{
    doorbell *bell = PL_NEW(doorbell);
    *bell = (doorbell){ .poll.data = bell, .name = name, .rang = rang, .context = context };
    uv_mutex_init(&bell->lock);
    bell->events = epoll_create1(EPOLL_CLOEXEC);
    if (bell->events >= 0 && add_listener(bell, 0, socket(AF_UNIX, SOCKET_KIND, 0)) &&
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
