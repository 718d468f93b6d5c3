#include "daemon/web/http_server.h"

#include <errno.h>
#include <microhttpd.h>
#include <string.h>

#include "daemon/web/access.h"
#include "daemon/web/pages.h"
#include "report/render/page/frame.h"
#include "store/base/os/system.h"

/* A connection that has been dropped still counts until its thread has ended. */
enum { MAX_IDLE_CONNECTIONS = 64, MAX_CONNECTIONS = 256, IDLE_TIMEOUT_S = 20 };
enum { SHUT_BOTH_WAYS = 2 };

struct web_server {
    web_setup setup;
    web_settings settings;
    char *db_path, *url;
    struct MHD_Daemon *http;
    uv_mutex_t making_page; /* one at a time, which bounds the memory */

    /* A request's thread asks the loop for the status, and waits. */
    uv_async_t ask;
    uv_mutex_t asking, lock;
    uv_cond_t answered;
    service_status status;
    bool has_status, closing;
    PL_LIST(struct MHD_Connection *) idle; /* that have made no request, oldest first; under lock */
};

static void on_asked(uv_async_t *ask)
{
    web_server *web = ask->data;
    service_status status = web->setup.status(web->setup.context);
    uv_mutex_lock(&web->lock);
    web->status = status;
    web->has_status = true;
    uv_cond_signal(&web->answered);
    uv_mutex_unlock(&web->lock);
}

/* False once the server is closing. */
static bool fetch_status(web_server *web, service_status *status)
{
    uv_mutex_lock(&web->asking);
    uv_mutex_lock(&web->lock);
    uv_async_send(&web->ask);
    while (!web->has_status && !web->closing)
        uv_cond_wait(&web->answered, &web->lock);
    bool fetched = web->has_status;
    *status = fetched ? web->status : (service_status){ 0 };
    web->has_status = false;
    uv_mutex_unlock(&web->lock);
    uv_mutex_unlock(&web->asking);
    return fetched;
}

static page make_page(web_server *web, const char *path)
{
    bool from_store = page_reads_store(path);
    if (from_store)
        uv_mutex_lock(&web->making_page);
    service_status status;
    page made = fetch_status(web, &status)
                    ? page_at(path, &status, web->db_path)
                    : error_page(MHD_HTTP_SERVICE_UNAVAILABLE, "plateau is stopping");
    service_status_clear(&status);
    if (from_store) {
        os_trim_memory();
        uv_mutex_unlock(&web->making_page);
    }
    return made;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* As a bearer token, or as the password that a browser asks for. */
static bool has_token(const web_server *web, struct MHD_Connection *connection)
{
    char *password = NULL, *user = MHD_basic_auth_get_username_password(connection, &password);
    bool ok = access_token_matches(&web->settings, password) ||
              access_bearer_matches(&web->settings, header(connection, "Authorization"));
    MHD_free(user);
    MHD_free(password);
    return ok;
}

static page choose_page(web_server *web, struct MHD_Connection *connection, const char *path,
                        const char *method)
{
    if (!access_host_is_ours(&web->settings, header(connection, "Host")))
        return error_page(MHD_HTTP_FORBIDDEN, "unknown host name; add it with listen-host");
    if (web->settings.token && !has_token(web, connection))
        return error_page(MHD_HTTP_UNAUTHORIZED,
                          "give the token, as a bearer token or as the password");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return error_page(MHD_HTTP_METHOD_NOT_ALLOWED, "the dashboard is read-only");
    return make_page(web, path);
}

static enum MHD_Result send_page(struct MHD_Connection *connection, page made)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(made.body), made.body, MHD_RESPMEM_MUST_FREE);
    const char *const headers[][2] = {
        { "Content-Type", made.type },
        { "Cache-Control", "no-store" },
        { "Connection", "close" },
        { "X-Content-Type-Options", "nosniff" },
        { "Content-Security-Policy", FRAME_POLICY FRAME_LIVE_POLICY "; frame-ancestors 'none'" },
        { "Allow", "GET, HEAD" },
        { "WWW-Authenticate",
          made.status == MHD_HTTP_UNAUTHORIZED ? "Basic realm=\"plateau\"" : NULL },
    };
    for (size_t i = 0; i < PL_COUNT(headers); i++)
        if (headers[i][1])
            MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, made.status, response);
    MHD_destroy_response(response);
    return result;
}

static void forget_idle(web_server *web, const struct MHD_Connection *connection)
{
    PL_KEEP_IF(idle, web->idle, *idle != connection);
}

/* Connections that say nothing make way for new ones, or they could shut out every client. */
static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)state;
    web_server *web = context;
    uv_mutex_lock(&web->lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        PL_PUSH(web->idle, connection);
    else
        forget_idle(web, connection);
    if (web->idle.count > MAX_IDLE_CONNECTIONS) {
        struct MHD_Connection *oldest = web->idle.items[0];
        shutdown(MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_BOTH_WAYS);
        forget_idle(web, oldest);
    }
    uv_mutex_unlock(&web->lock);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    web_server *web = context;
    uv_mutex_lock(&web->lock);
    forget_idle(web, connection);
    uv_mutex_unlock(&web->lock);
    return send_page(connection, choose_page(web, connection, path, method));
}

static bool start_server(web_server *web, pl_error *err)
{
    const char *ip = web->settings.ip;
    int port = web->settings.port;
    struct sockaddr_storage address;
    bool v6 = uv_ip4_addr(ip, port, (struct sockaddr_in *)&address) != 0 &&
              uv_ip6_addr(ip, port, (struct sockaddr_in6 *)&address) == 0;
    web->http =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                             MHD_USE_ITC | (v6 ? MHD_USE_DUAL_STACK : 0),
                         port, NULL, NULL, on_request, web, MHD_OPTION_SOCK_ADDR, &address,
                         MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, web,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S, MHD_OPTION_END);
    int failure = errno;
    if (web->http)
        port = MHD_get_daemon_info(web->http, MHD_DAEMON_INFO_BIND_PORT)->port;
    web->url = pl_format(v6 ? "http://[%s]:%d/" : "http://%s:%d/", ip, port);
    return web->http || pl_fail_errno(err, failure, "serve %s", web->url);
}

web_server *web_open(const web_setup *setup, pl_error *err)
{
    web_server *web = PL_NEW(web_server);
    *web = (web_server){ .setup = *setup,
                         .settings = web_settings_copy(setup->settings),
                         .db_path = pl_strdup(setup->db_path),
                         .ask.data = web };
    uv_mutex_init(&web->making_page);
    uv_mutex_init(&web->asking);
    uv_mutex_init(&web->lock);
    uv_cond_init(&web->answered);
    uv_async_init(setup->loop, &web->ask, on_asked);
    if (start_server(web, err))
        return web;
    web_close(web);
    return NULL;
}

const char *web_url(const web_server *web)
{
    return web->url;
}

static void free_server(uv_handle_t *ask)
{
    PL_AUTO web_server *web = ask->data;
    uv_mutex_destroy(&web->making_page);
    uv_mutex_destroy(&web->asking);
    uv_mutex_destroy(&web->lock);
    uv_cond_destroy(&web->answered);
    web_settings_clear(&web->settings);
    free(web->db_path);
    free(web->url);
    free(web->idle.items);
}

void web_close(web_server *web)
{
    if (!web)
        return;
    uv_mutex_lock(&web->lock);
    web->closing = true;
    uv_cond_signal(&web->answered);
    uv_mutex_unlock(&web->lock);
    if (web->http)
        MHD_stop_daemon(web->http);
    uv_close((uv_handle_t *)&web->ask, free_server);
}
