#include "store/base/work/transfers.h"

#include "store/base/loop.h"
#include "store/base/memory.h"

struct transfers {
    uv_timer_t timer;
    CURLM *multi; /* NULL until needed */
};

typedef struct {
    uv_poll_t poll;
    transfers *all;
    curl_socket_t socket;
} socket_watch;

static void advance(transfers *all, curl_socket_t socket, int events)
{
    int count;
    curl_multi_socket_action(all->multi, socket, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(all->multi, &count));) {
        CURLcode result = message->data.result;
        char *private;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        transfer *t = (transfer *)private;
        curl_multi_remove_handle(all->multi, t->easy);
        t->done(t, result);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    socket_watch *watch = poll->data;
    if (status < 0) /* curl finds the cause by trying */
        events = UV_READABLE | UV_WRITABLE;
    advance(watch->all, watch->socket,
            (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *context, void *attached)
{
    (void)easy;
    transfers *all = context;
    socket_watch *watch = attached;
    if (wanted == CURL_POLL_REMOVE) {
        if (watch)
            uv_close((uv_handle_t *)&watch->poll, loop_free_owner);
        return 0;
    }
    if (!watch) {
        watch = PL_NEW(socket_watch);
        *watch = (socket_watch){ .poll.data = watch, .all = all, .socket = socket };
        if (uv_poll_init_socket(all->timer.loop, &watch->poll, socket) != 0) {
            free(watch);
            return 0; /* the transfer will time out */
        }
        curl_multi_assign(all->multi, socket, watch);
    }
    uv_poll_start(&watch->poll,
                  (wanted & CURL_POLL_IN ? UV_READABLE : 0) |
                      (wanted & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_ready);
    return 0;
}

static void on_timeout(uv_timer_t *timer)
{
    advance(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *multi, long wait_ms, void *context)
{
    (void)multi;
    transfers *all = context;
    if (wait_ms < 0)
        uv_timer_stop(&all->timer);
    else /* at 0, a timer that sets itself again would keep the loop from polling */
        uv_timer_start(&all->timer, on_timeout, wait_ms ? wait_ms : 1, 0);
    return 0;
}

transfers *transfers_open(uv_loop_t *loop)
{
    transfers *all = PL_NEW(transfers);
    uv_timer_init(loop, &all->timer);
    all->timer.data = all;
    return all;
}

uv_loop_t *transfers_loop(const transfers *all)
{
    return all->timer.loop;
}

CURL *transfers_new_handle(transfers *all)
{
    if (!all->multi) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        all->multi = curl_multi_init();
        curl_multi_setopt(all->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
        curl_multi_setopt(all->multi, CURLMOPT_SOCKETDATA, all);
        curl_multi_setopt(all->multi, CURLMOPT_TIMERFUNCTION, set_timer);
        curl_multi_setopt(all->multi, CURLMOPT_TIMERDATA, all);
    }
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* never wait for a name lookup's thread */
#endif
    return easy;
}

void transfers_start(transfers *all, transfer *t)
{
    curl_easy_setopt(t->easy, CURLOPT_PRIVATE, t);
    curl_multi_add_handle(all->multi, t->easy);
}

void transfers_cancel(transfers *all, transfer *t)
{
    curl_multi_remove_handle(all->multi, t->easy);
}

void transfers_close(transfers *all)
{
    curl_multi_cleanup(all->multi);
    uv_close((uv_handle_t *)&all->timer, loop_free_owner);
}
