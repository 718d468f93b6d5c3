/* Signals, and systemd as sd_notify(3) describes it. */
#include "store/base/os/service_manager.h"

#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "store/base/loop.h"
#include "store/base/memory.h"

static const int signal_numbers[] = { SIGINT, SIGTERM, SIGHUP };

struct service_manager {
    service_manager_listener listener;
    uv_signal_t signals[PL_COUNT(signal_numbers)];
    uv_timer_t watchdog;
    size_t open_handles;
};

static void notify(const char *state)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const char *path = getenv("NOTIFY_SOCKET");
    size_t length = path ? strlen(path) : 0;
    if (!length || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, path, length);
    if (*path == '@')
        address.sun_path[0] = 0;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    sendto(fd, state, strlen(state), 0, (const struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + length);
    close(fd);
}

void service_manager_report(daemon_state state)
{
    static const char *const texts[] = { "READY=1\nSTATUS=", "RELOADING=1",
                                         "READY=1\nSTATUS=The last reload was refused",
                                         "STOPPING=1" };
    notify(texts[state]);
}

static void on_watchdog(uv_timer_t *watchdog)
{
    (void)watchdog;
    notify("WATCHDOG=1");
}

static void on_signal(uv_signal_t *handle, int number)
{
    const service_manager_listener *listener = &((service_manager *)handle->data)->listener;
    if (number != SIGHUP)
        listener->stop(listener->context);
    else if (listener->reload)
        listener->reload(listener->context);
}

static long long number_in(const char *variable, long long fallback)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : fallback;
}

service_manager *service_manager_open(uv_loop_t *loop, service_manager_listener listener)
{
    service_manager *manager = PL_NEW(service_manager);
    manager->listener = listener;
    manager->open_handles = PL_COUNT(signal_numbers) + 1;
    for (size_t i = 0; i < PL_COUNT(signal_numbers); i++) {
        uv_signal_init(loop, &manager->signals[i]);
        manager->signals[i].data = manager;
        uv_signal_start(&manager->signals[i], on_signal, signal_numbers[i]);
        uv_unref((uv_handle_t *)&manager->signals[i]);
    }
    uv_timer_init(loop, &manager->watchdog);
    manager->watchdog.data = manager;
    uv_unref((uv_handle_t *)&manager->watchdog);
    long long half_ms = number_in("WATCHDOG_USEC", 0) / 2000;
    if (listener.reload && half_ms > 0 && number_in("WATCHDOG_PID", getpid()) == getpid())
        uv_timer_start(&manager->watchdog, on_watchdog, 0, half_ms);
    return manager;
}

static void on_closed(uv_handle_t *handle)
{
    if (!--((service_manager *)handle->data)->open_handles)
        loop_free_owner(handle);
}

void service_manager_close(service_manager *manager)
{
    for (size_t i = 0; i < PL_COUNT(signal_numbers); i++)
        uv_close((uv_handle_t *)&manager->signals[i], on_closed);
    uv_close((uv_handle_t *)&manager->watchdog, on_closed);
    signal(SIGHUP, SIG_IGN); /* the last commit is still to come */
}
