/* Ctrl-C, Ctrl-Break and the closing of the console, which libuv calls SIGHUP. */
#include "store/base/os/service_manager.h"

#include "store/base/loop.h"
#include "store/base/memory.h"

static const int signal_numbers[] = { SIGINT, SIGBREAK, SIGHUP };

struct service_manager {
    service_manager_listener listener;
    uv_signal_t signals[PL_COUNT(signal_numbers)];
    size_t open_handles;
};

/* The Task Scheduler, which starts a daemon here, takes no reports. */
void service_manager_report(daemon_state state)
{
    (void)state;
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    const service_manager_listener *listener = &((service_manager *)handle->data)->listener;
    listener->stop(listener->context);
}

service_manager *service_manager_open(uv_loop_t *loop, service_manager_listener listener)
{
    service_manager *manager = PL_NEW(service_manager);
    manager->listener = listener;
    manager->open_handles = PL_COUNT(signal_numbers);
    for (size_t i = 0; i < PL_COUNT(signal_numbers); i++) {
        uv_signal_init(loop, &manager->signals[i]);
        manager->signals[i].data = manager;
        uv_signal_start(&manager->signals[i], on_signal, signal_numbers[i]);
        uv_unref((uv_handle_t *)&manager->signals[i]);
    }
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
}
