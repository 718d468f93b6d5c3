/* UDP sockets with one peer. Unread datagrams wait in the kernel, which bounds them. */
#include "scenarios/native/native.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DATAGRAM_BYTES = 65536 };

typedef struct {
    scenario *owner;
    int socket;
    uv_poll_t poll;
} peer;

static const channel_type peer_type;

static void on_closed(uv_handle_t *poll)
{
    free(poll->data);
}

static void close_peer(void *channel)
{
    peer *p = channel;
    uv_close((uv_handle_t *)&p->poll, on_closed);
    close(p->socket);
}

/* udp(host, port) */
static int open_peer(lua_State *L)
{
    struct sockaddr_storage address = native_check_address(L, 1);
    void **slot = native_new_channel(L, &peer_type);
    int fd = socket(address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return luaL_error(L, "cannot open a UDP socket: %s", strerror(errno));
    peer *p = *slot = PL_NEW(peer);
    *p = (peer){ .owner = native_scenario(L), .socket = fd, .poll.data = p };
    uv_poll_init(p->owner->loop, &p->poll, fd);
    if (connect(fd, (struct sockaddr *)&address, sizeof address))
        return luaL_error(L, "cannot aim a UDP socket: %s", strerror(errno));
    return 1;
}

/* send(bytes): whether it has gone. A refusal is news of an earlier datagram, so try again. */
static int send_datagram(lua_State *L)
{
    const peer *p = native_check_channel(L, &peer_type);
    size_t size;
    const char *bytes = luaL_checklstring(L, 2, &size);
    bool sent = send(p->socket, bytes, size, 0) >= 0;
    if (!sent && errno != ECONNREFUSED && errno != EAGAIN)
        return luaL_error(L, "cannot send a datagram: %s", strerror(errno));
    lua_pushboolean(L, sent);
    return 1;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    uv_poll_stop(poll);
    scenario_wake(((peer *)poll->data)->owner);
}

/* The next datagram, or nothing yet. */
static int take(lua_State *L)
{
    peer *p = native_check_channel(L, &peer_type);
    char bytes[MAX_DATAGRAM_BYTES];
    ssize_t size = recv(p->socket, bytes, sizeof bytes, 0);
    if (size < 0) {
        uv_poll_start(&p->poll, UV_READABLE, on_readable);
        return 0;
    }
    lua_pushlstring(L, bytes, size);
    return 1;
}

static const luaL_Reg methods[] = { { "send", send_datagram }, { "take", take }, { 0 } };
static const channel_type peer_type = { "UDP socket", methods, close_peer };

void native_add_datagrams(lua_State *L)
{
    lua_pushcfunction(L, open_peer);
    lua_setfield(L, -2, "udp");
}
