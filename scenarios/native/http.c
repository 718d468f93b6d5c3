/* HTTP requests. Each has a connection of its own, so that no idle one holds up a server's reload
 * or counts among its descriptors. */
#include "scenarios/native/native.h"

#include <curl/curl.h>
#include <string.h>

enum { MAX_BODY_BYTES = 16 << 20 };

typedef struct {
    scenario *owner;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    pl_buffer head, body;
    char cause[CURL_ERROR_SIZE];
} request;

typedef struct {
    uv_poll_t poll;
    curl_socket_t socket;
} watcher;

static const channel_type request_type;

static void on_socket_event(uv_poll_t *poll, int status, int events)
{
    request *r = poll->data;
    int running, ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                         (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0) |
                         (status < 0 ? CURL_CSELECT_ERR : 0);
    curl_multi_socket_action(r->multi, ((watcher *)poll)->socket, ready, &running);
    scenario_wake(r->owner);
}

static void free_watcher(uv_handle_t *poll)
{
    free(poll);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *assigned)
{
    (void)easy;
    request *r = context;
    watcher *w = assigned;
    if (what == CURL_POLL_REMOVE) {
        if (w)
            uv_close((uv_handle_t *)&w->poll, free_watcher);
        return 0;
    }
    if (!w) {
        w = PL_NEW(watcher);
        w->socket = socket;
        uv_poll_init_socket(r->owner->loop, &w->poll, socket);
        w->poll.data = r;
        curl_multi_assign(r->multi, socket, w);
    }
    int events = (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0);
    uv_poll_start(&w->poll, events, on_socket_event);
    return 0;
}

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    pl_buffer *buffer = context;
    if (buffer->size + size * count > MAX_BODY_BYTES)
        return 0;
    pl_buffer_add(buffer, bytes, size * count);
    return size * count;
}

static void close_request(void *channel)
{
    request *r = channel;
    curl_multi_remove_handle(r->multi, r->easy);
    curl_easy_cleanup(r->easy);
    curl_multi_cleanup(r->multi);
    curl_slist_free_all(r->headers);
    pl_buffer_clear(&r->head);
    pl_buffer_clear(&r->body);
    free(r);
}

static void configure(request *r)
{
    curl_easy_setopt(r->easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(r->easy, CURLOPT_PROXY, ""); /* the target itself is what we drive */
    curl_easy_setopt(r->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(r->easy, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(r->easy, CURLOPT_HTTPHEADER, r->headers);
    curl_easy_setopt(r->easy, CURLOPT_ERRORBUFFER, r->cause);
    curl_easy_setopt(r->easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(r->easy, CURLOPT_WRITEDATA, &r->body);
    curl_easy_setopt(r->easy, CURLOPT_HEADERDATA, &r->head);
    curl_multi_setopt(r->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(r->multi, CURLMOPT_SOCKETDATA, r);
}

/* http(method, url, header lines, body) */
static int start_request(lua_State *L)
{
    const char *method = native_check_text(L, 1), *url = native_check_text(L, 2);
    native_check_list(L, 3);
    size_t size;
    const char *body = luaL_optlstring(L, 4, NULL, &size);
    void **slot = native_new_channel(L, &request_type);
    request *r = *slot = PL_NEW(request);
    *r = (request){ native_scenario(L), .multi = curl_multi_init(), .easy = curl_easy_init() };
    pl_strings headers = native_copy_list(L, 3);
    PL_EACH (header, headers)
        r->headers = curl_slist_append(r->headers, *header);
    pl_strings_clear(&headers);
    configure(r);
    curl_easy_setopt(r->easy, CURLOPT_URL, url);
    curl_easy_setopt(r->easy, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(r->easy, CURLOPT_NOBODY, (long)!strcmp(method, "HEAD"));
    if (body) {
        curl_easy_setopt(r->easy, CURLOPT_POSTFIELDSIZE, (long)size);
        curl_easy_setopt(r->easy, CURLOPT_COPYPOSTFIELDS, body);
    }
    CURLMcode code = curl_multi_add_handle(r->multi, r->easy);
    return code ? luaL_error(L, "cannot start a request: %s", curl_multi_strerror(code)) : 1;
}

static const char *failure_kind(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        return "refused";
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
        return "dropped";
    default:
        return "unusable";
    }
}

/* The status, head and body; or false, the kind of failure and its cause; or nothing yet. Asking
 * also runs curl's timers, so ask now and then. */
static int result(lua_State *L)
{
    request *r = native_check_channel(L, &request_type);
    int count;
    curl_multi_socket_action(r->multi, CURL_SOCKET_TIMEOUT, 0, &count);
    const CURLMsg *done = curl_multi_info_read(r->multi, &count);
    if (!done)
        return 0;
    if (done->data.result == CURLE_WRITE_ERROR)
        return luaL_error(L, "the response is larger than %s", pl_bytes(MAX_BODY_BYTES).text);
    if (done->data.result) {
        lua_pushboolean(L, false);
        lua_pushstring(L, failure_kind(done->data.result));
        lua_pushstring(L, *r->cause ? r->cause : curl_easy_strerror(done->data.result));
        return 3;
    }
    long status = 0;
    curl_easy_getinfo(r->easy, CURLINFO_RESPONSE_CODE, &status);
    lua_pushinteger(L, status);
    lua_pushlstring(L, r->head.bytes, r->head.size);
    lua_pushlstring(L, r->body.bytes, r->body.size);
    return 3;
}

static const luaL_Reg methods[] = { { "result", result }, { 0 } };
static const channel_type request_type = { "request", methods, close_request };

void native_add_http(lua_State *L)
{
    lua_pushcfunction(L, start_request);
    lua_setfield(L, -2, "http");
}
