#include "daemon/schedule/notify.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long long take_number(const char *variable, long long fallback)
{
    const char *text = getenv(variable);
    long long number = text ? strtoll(text, NULL, 10) : fallback;
    unsetenv(variable);
    return number;
}

notifier notifier_from_environment(void)
{
    notifier n = { .address.sun_family = AF_UNIX };
    const char *path = getenv("NOTIFY_SOCKET");
    if (path && *path && strlen(path) < sizeof n.address.sun_path) {
        memcpy(n.address.sun_path, path, strlen(path));
        if (*path == '@')
            n.address.sun_path[0] = 0;
        n.address_size = offsetof(struct sockaddr_un, sun_path) + strlen(path);
    }
    unsetenv("NOTIFY_SOCKET");
    long long half_ms = take_number("WATCHDOG_USEC", 0) / 2000;
    if (take_number("WATCHDOG_PID", getpid()) == getpid() && half_ms > 0)
        n.watchdog_ms = half_ms;
    return n;
}

void notify(const notifier *n, const char *state)
{
    int fd = n->address_size ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
    if (fd < 0)
        return;
    sendto(fd, state, strlen(state), 0, (const struct sockaddr *)&n->address, n->address_size);
    close(fd);
}
