/* HTTP requests. Each has a connection of its own, so that no idle one holds up a server's reload
 * or counts among its descriptors. */
#include "scenarios/native/native.h"

#include <string.h>

#include "store/base/work/transfers.h"

enum { MAX_BODY_BYTES = 16 << 20 };

typedef struct {
    transfer transfer;
    transfers *network;
    scenario *owner;
    struct curl_slist *headers;
    pl_buffer head, body;
    bool finished;
    CURLcode outcome;
    char cause[CURL_ERROR_SIZE];
} http_request;

static const channel_type request_type;

static void on_finished(transfer *t, CURLcode outcome)
{
    http_request *r = (http_request *)t;
    r->finished = true;
    r->outcome = outcome;
    scenario_wake(r->owner);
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
    PL_AUTO http_request *r = channel;
    if (!r->finished)
        transfers_cancel(r->network, &r->transfer);
    curl_easy_cleanup(r->transfer.easy);
    transfers_close(r->network);
    curl_slist_free_all(r->headers);
    pl_buffer_clear(&r->head);
    pl_buffer_clear(&r->body);
}

static void configure(http_request *r)
{
    CURL *easy = r->transfer.easy;
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(easy, CURLOPT_PROXY, ""); /* the target itself is what we drive */
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, r->headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, r->cause);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &r->body);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &r->head);
}

/* http(method, url, header lines, body) */
static int start_request(lua_State *L)
{
    const char *method = native_check_text(L, 1), *url = native_check_text(L, 2);
    native_check_list(L, 3);
    size_t size;
    /* Strict servers want a length with these, even if it is 0. */
    bool uploads = !strcmp(method, "POST") || !strcmp(method, "PUT") || !strcmp(method, "PATCH");
    const char *body = luaL_optlstring(L, 4, uploads ? "" : NULL, &size);
    void **slot = native_new_channel(L, &request_type);
    http_request *r = *slot = PL_NEW(http_request);
    r->owner = native_scenario(L);
    r->network = transfers_open(r->owner->loop);
    CURL *easy = transfers_new_handle(r->network);
    r->transfer = (transfer){ easy, on_finished };
    pl_strings headers = native_copy_list(L, 3);
    PL_EACH (header, headers)
        r->headers = curl_slist_append(r->headers, *header);
    pl_strings_clear(&headers);
    configure(r);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)!strcmp(method, "HEAD"));
    if (body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)size);
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
    }
    transfers_start(r->network, &r->transfer);
    return 1;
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

/* The status, head and body; or false, the kind of failure and its cause; or nothing yet. */
static int result(lua_State *L)
{
    http_request *r = native_check_channel(L, &request_type);
    if (!r->finished)
        return 0;
    if (r->outcome == CURLE_WRITE_ERROR)
        return luaL_error(L, "the response is larger than %s", pl_bytes(MAX_BODY_BYTES).text);
    if (r->outcome) {
        lua_pushboolean(L, false);
        lua_pushstring(L, failure_kind(r->outcome));
        lua_pushstring(L, *r->cause ? r->cause : curl_easy_strerror(r->outcome));
        return 3;
    }
    long status = 0;
    curl_easy_getinfo(r->transfer.easy, CURLINFO_RESPONSE_CODE, &status);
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
