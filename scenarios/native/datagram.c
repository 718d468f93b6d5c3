/* UDP sockets with one peer. Unread datagrams wait in the kernel, which bounds them. */
#include "scenarios/native/native.h"
#include "store/base/loop.h"

typedef struct {
    uv_udp_t socket;
    scenario *owner;
    pl_buffer datagram; /* without bytes until one has come */
} peer;

static const channel_type peer_type;

static void close_peer(void *channel)
{
    peer *p = channel;
    pl_buffer_clear(&p->datagram);
    uv_close((uv_handle_t *)&p->socket, loop_free_owner);
}

/* udp(host, port) */
static int open_peer(lua_State *L)
{
    struct sockaddr_storage address = native_check_address(L, 1);
    void **slot = native_new_channel(L, &peer_type);
    peer *p = *slot = PL_NEW(peer);
    *p = (peer){ .owner = native_scenario(L), .socket.data = p };
    uv_udp_init(p->owner->loop, &p->socket);
    int failure = uv_udp_connect(&p->socket, (struct sockaddr *)&address);
    return failure ? luaL_error(L, "cannot open a UDP socket: %s", uv_strerror(failure)) : 1;
}

/* send(bytes): whether it has gone. A refusal is about an earlier datagram, so try again. */
static int send_datagram(lua_State *L)
{
    peer *p = native_check_channel(L, &peer_type);
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    uv_buf_t buffer = uv_buf_init((char *)bytes, size);
    int sent = uv_udp_try_send(&p->socket, &buffer, 1, NULL);
    if (sent < 0 && sent != UV_ECONNREFUSED && sent != UV_EAGAIN)
        return luaL_error(L, "cannot send a datagram: %s", uv_strerror(sent));
    lua_pushboolean(L, sent >= 0);
    return 1;
}

static void on_received(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer,
                        const struct sockaddr *sender, unsigned flags)
{
    (void)flags;
    peer *p = socket->data;
    if (size < 0 || !sender)
        return;
    pl_buffer_add(&p->datagram, buffer->base, size);
    uv_udp_recv_stop(socket);
    scenario_wake(p->owner);
}

/* The next datagram, or nothing yet. */
static int take(lua_State *L)
{
    peer *p = native_check_channel(L, &peer_type);
    if (!p->datagram.bytes) {
        uv_udp_recv_start(&p->socket, loop_read_buffer, on_received);
        return 0;
    }
    lua_pushlstring(L, p->datagram.bytes, p->datagram.size);
    pl_buffer_clear(&p->datagram);
    return 1;
}

static const luaL_Reg methods[] = { { "send", send_datagram }, { "take", take }, { 0 } };
static const channel_type peer_type = { "UDP socket", methods, close_peer };

void native_add_datagrams(lua_State *L)
{
    lua_pushcfunction(L, open_peer);
    lua_setfield(L, -2, "udp");
}
