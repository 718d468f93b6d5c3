/* TCP and unix socket connections. */
#include <string.h>

#include "scenarios/native/native.h"
#include "store/base/loop.h"

/* With this much unread, the peer has to wait for the script. */
enum { MAX_UNREAD_BYTES = 16 << 20 };
enum { MAX_SOCKET_PATH_BYTES = 107 };

typedef struct {
    scenario *owner; /* NULL once it is closed */
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
        uv_pipe_t pipe;
    };
    uv_connect_t connecting;
    bool connected;
    int failure; /* the libuv code that ended it, or 0 */
    pl_buffer received, visible;
    size_t consumed;
    uint64_t received_at_ms;
} connection;

static const channel_type connection_type;

static span unread(const connection *c)
{
    return (span){ c->received.bytes + c->consumed, c->received.size - c->consumed };
}

static void report(void *context, int code)
{
    connection *c = context;
    if (code < 0 && !c->failure)
        c->failure = code;
    if (c->owner)
        scenario_wake(c->owner);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    connection *c = stream->data;
    if (size > 0) {
        pl_buffer_add(&c->received, buffer->base, size);
        c->received_at_ms = uv_now(stream->loop);
    }
    if (unread(c).size >= MAX_UNREAD_BYTES)
        uv_read_stop(stream);
    report(c, size < 0 ? (int)size : 0);
}

static void consume(connection *c, size_t size)
{
    bool was_full = unread(c).size >= MAX_UNREAD_BYTES;
    c->consumed += size;
    if (c->consumed > c->received.size / 2) {
        pl_buffer_consume(&c->received, c->consumed);
        c->consumed = 0;
    }
    if (was_full && unread(c).size < MAX_UNREAD_BYTES)
        uv_read_start(&c->stream, loop_read_buffer, on_read);
}

static void on_connected(uv_connect_t *request, int code)
{
    connection *c = request->data;
    c->connected = !code && c->owner;
    report(c, c->connected ? uv_read_start(&c->stream, loop_read_buffer, on_read) : code);
}

static void on_closed(uv_handle_t *handle)
{
    PL_AUTO connection *c = handle->data;
    pl_buffer_clear(&c->received);
    pl_buffer_clear(&c->visible);
}

static void close_connection(void *channel)
{
    connection *c = channel;
    c->owner = NULL;
    uv_close(&c->handle, on_closed);
}

static connection *push_connection(lua_State *L)
{
    void **slot = native_new_channel(L, &connection_type);
    connection *c = *slot = PL_NEW(connection);
    c->owner = native_scenario(L);
    c->handle.data = c->connecting.data = c;
    pl_buffer_add_text(&c->received, "");
    return c;
}

/* tcp(host, port) */
static int connect_tcp(lua_State *L)
{
    struct sockaddr_storage address = native_check_address(L, 1);
    connection *c = push_connection(L);
    uv_tcp_init(c->owner->loop, &c->tcp);
    uv_tcp_nodelay(&c->tcp, true);
    c->failure = uv_tcp_connect(&c->connecting, &c->tcp, (struct sockaddr *)&address, on_connected);
    return 1;
}

/* unix(path) */
static int connect_unix(lua_State *L)
{
    const char *path = native_check_text(L, 1);
    if (strlen(path) > MAX_SOCKET_PATH_BYTES)
        return luaL_error(L, "the path is too long for a unix socket: %s", path);
    connection *c = push_connection(L);
    uv_pipe_init(c->owner->loop, &c->pipe, false);
    uv_pipe_connect(&c->connecting, &c->pipe, path, on_connected);
    return 1;
}

static int connected(lua_State *L)
{
    const connection *c = native_check_channel(L, &connection_type);
    lua_pushboolean(L, c->connected);
    return 1;
}

/* Why nothing more will come, or nothing. */
static int failure(lua_State *L)
{
    const connection *c = native_check_channel(L, &connection_type);
    if (!c->failure)
        return 0;
    lua_pushstring(L, c->failure == UV_EOF ? "closed by the other side" : uv_strerror(c->failure));
    return 1;
}

static int write_bytes(lua_State *L)
{
    connection *c = native_check_channel(L, &connection_type);
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    loop_write(&c->stream, bytes, size, report);
    return 0;
}

static int all_written(lua_State *L)
{
    connection *c = native_check_channel(L, &connection_type);
    lua_pushboolean(L, !uv_stream_get_write_queue_size(&c->stream));
    return 1;
}

/* take(size): that many bytes, or nothing yet. With no size, whatever has come. */
static int take(lua_State *L)
{
    connection *c = native_check_channel(L, &connection_type);
    span bytes = unread(c);
    lua_Integer size = luaL_optinteger(L, 2, bytes.size ? (lua_Integer)bytes.size : 1);
    if (!lua_isnoneornil(L, 2) && (size < 0 || size > MAX_UNREAD_BYTES))
        return luaL_error(L, "one read takes 0 to %d bytes", MAX_UNREAD_BYTES);
    if (bytes.size < (size_t)size)
        return 0;
    lua_pushlstring(L, bytes.bytes, size);
    consume(c, size);
    return 1;
}

/* The next whole line, with its ending. */
static bool next_line(const connection *c, span *line)
{
    *line = unread(c);
    const char *end = memchr(line->bytes, '\n', line->size);
    if (end)
        line->size = end + 1 - line->bytes;
    return end || line->size >= MAX_UNREAD_BYTES || (line->size && c->failure);
}

static span without_ending(span line)
{
    for (const char *ending = "\n\r"; *ending; ending++)
        line.size -= line.size && line.bytes[line.size - 1] == *ending;
    return line;
}

static int take_line(lua_State *L)
{
    connection *c = native_check_channel(L, &connection_type);
    span line;
    if (!next_line(c, &line))
        return 0;
    lua_pushlstring(L, line.bytes, without_ending(line).size);
    consume(c, line.size);
    return 1;
}

/* take_match(pattern): consumes lines up to a matching one and gives its captures, or nothing yet.
 * A line without an end is treated as in the target's output. */
static int take_match(lua_State *L)
{
    connection *c = native_check_channel(L, &connection_type);
    pl_error err;
    const pattern *p = pattern_cached(&c->owner->patterns, native_check_text(L, 2), &err);
    if (!p)
        return native_raise(L, &err);
    bool quiet = uv_now(c->owner->loop) - c->received_at_ms >= INBOX_QUIET_TICKS * INBOX_TICK_MS;
    for (;;) {
        span line;
        bool whole = next_line(c, &line);
        if (!line.size || !(whole || quiet || pattern_is_prompt(p)))
            return 0;
        c->visible.size = 0;
        inbox_add_visible(&c->visible, without_ending(line));
        span text = { c->visible.bytes, c->visible.size };
        bool matches = pattern_matches(p, text, NULL, 0);
        if (!matches && !whole)
            return 0;
        consume(c, line.size);
        if (matches) {
            native_push_captures(L, p, text);
            return 1;
        }
    }
}

static const luaL_Reg methods[] = {
    { "connected", connected },
    { "failure", failure },
    { "write", write_bytes },
    { "all_written", all_written },
    { "take", take },
    { "take_line", take_line },
    { "take_match", take_match },
    { 0 },
};
static const channel_type connection_type = { "connection", methods, close_connection };

void native_add_streams(lua_State *L)
{
    static const luaL_Reg functions[] = { { "tcp", connect_tcp }, { "unix", connect_unix }, { 0 } };
    luaL_setfuncs(L, functions, 0);
}
