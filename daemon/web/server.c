#include "daemon/web/server.h"

#include <errno.h>
#include <malloc.h>
#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "daemon/web/access.h"
#include "daemon/web/pages.h"

enum { MAX_CONNECTIONS = 64, IDLE_TIMEOUT_S = 20 };

struct web_server {
    web_setup setup;
    web_settings settings;
    char *db_path, *url;
    struct MHD_Daemon *http;
    pthread_mutex_t making_page; /* one at a time, which bounds the memory */

    /* A request's thread asks the loop for the status, and waits. */
    uv_async_t ask;
    pthread_mutex_t asking, lock;
    pthread_cond_t answered;
    json_t *status;
    bool closing;
};

static void on_asked(uv_async_t *ask)
{
    web_server *web = ask->data;
    json_t *status = web->setup.status(web->setup.context);
    pthread_mutex_lock(&web->lock);
    web->status = status;
    pthread_cond_signal(&web->answered);
    pthread_mutex_unlock(&web->lock);
}

/* NULL once the server is closing. */
static json_t *fetch_status(web_server *web)
{
    pthread_mutex_lock(&web->asking);
    pthread_mutex_lock(&web->lock);
    uv_async_send(&web->ask);
    while (!web->status && !web->closing)
        pthread_cond_wait(&web->answered, &web->lock);
    json_t *status = web->status;
    web->status = NULL;
    pthread_mutex_unlock(&web->lock);
    pthread_mutex_unlock(&web->asking);
    return status;
}

static page make_page(web_server *web, const char *path)
{
    bool from_store = page_reads_store(path);
    if (from_store)
        pthread_mutex_lock(&web->making_page);
    json_t *status = fetch_status(web);
    page made = status ? page_at(path, status, web->db_path)
                       : error_page(MHD_HTTP_SERVICE_UNAVAILABLE, "plateau is stopping");
    json_decref(status);
    if (from_store) {
        malloc_trim(0); /* or this thread's arena keeps a night's readings */
        pthread_mutex_unlock(&web->making_page);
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
        { "X-Content-Type-Options", "nosniff" },
        { "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; script-src "
                                     "'unsafe-inline'; img-src data:; frame-ancestors 'none'" },
        { "Refresh", made.refresh_s },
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

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    return send_page(connection, choose_page(context, connection, path, method));
}

static char *url_of(const struct sockaddr_storage *address)
{
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo((const struct sockaddr *)address, sizeof *address, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return pl_format(address->ss_family == AF_INET6 ? "http://[%s]:%s/" : "http://%s:%s/", host,
                     port);
}

static int listen_at(struct sockaddr_storage address, char **url, pl_error *err)
{
    int fd = socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
              bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(fd, MAX_CONNECTIONS) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address }) == 0;
    int failure = errno;
    *url = url_of(&address);
    if (ok)
        return fd;
    pl_fail_errno(err, failure, "serve %s", *url);
    if (fd >= 0)
        close(fd);
    return -1;
}

web_server *web_open(const web_setup *setup, pl_error *err)
{
    web_server *web = PL_NEW(web_server);
    *web = (web_server){ .setup = *setup,
                         .settings = web_settings_copy(setup->settings),
                         .db_path = pl_strdup(setup->db_path),
                         .making_page = PTHREAD_MUTEX_INITIALIZER,
                         .ask.data = web,
                         .asking = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .answered = PTHREAD_COND_INITIALIZER };
    uv_async_init(setup->loop, &web->ask, on_asked);
    int fd = listen_at(web->settings.address, &web->url, err);
    if (fd >= 0) {
        web->http = MHD_start_daemon(
            MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
            NULL, on_request, web, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
            (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
            MHD_OPTION_END);
        if (web->http)
            return web;
        pl_fail(err, "cannot start the web server at %s", web->url);
    }
    web_close(web);
    return NULL;
}

const char *web_url(const web_server *web)
{
    return web->url;
}

static void free_server(uv_handle_t *ask)
{
    web_server *web = ask->data;
    web_settings_clear(&web->settings);
    free(web->db_path);
    free(web->url);
    free(web);
}

void web_close(web_server *web)
{
    if (!web)
        return;
    pthread_mutex_lock(&web->lock);
    web->closing = true;
    pthread_cond_signal(&web->answered);
    pthread_mutex_unlock(&web->lock);
    if (web->http)
        MHD_stop_daemon(web->http);
    uv_close((uv_handle_t *)&web->ask, free_server);
}
