/* What a script needs to give its target a place of its own. */
#include <errno.h>
#include <string.h>

#include "scenarios/native/native.h"
#include "store/base/loop.h"
#include "store/base/os/files.h"

enum { PORT_ATTEMPTS = 20 };

static int private_directory(lua_State *L)
{
    scenario *s = native_scenario(L);
    pl_error err;
    if (!s->directory && !(s->directory = os_make_temporary_folder(&err)))
        return native_raise(L, &err);
    lua_pushstring(L, s->directory);
    return 1;
}

static int make_directory(lua_State *L)
{
    const char *path = native_check_text(L, 1);
    if (!os_make_folder(path, OS_SHARED))
        return luaL_error(L, "cannot make %s: %s", path, strerror(errno));
    return 0;
}

static int current_directory(lua_State *L)
{
    char *path = os_current_folder();
    if (!path)
        return luaL_error(L, "cannot name the current directory: %s", strerror(errno));
    lua_pushstring(L, path);
    free(path);
    return 1;
}

/* A port that TCP and UDP could both bind just now, or a libuv error. */
static int try_port(uv_loop_t *loop)
{
    uv_tcp_t *tcp = PL_NEW(uv_tcp_t);
    uv_udp_t *udp = PL_NEW(uv_udp_t);
    uv_tcp_init(loop, tcp->data = tcp);
    uv_udp_init(loop, udp->data = udp);
    struct sockaddr_in address;
    struct sockaddr *any = (struct sockaddr *)&address;
    uv_ip4_addr("127.0.0.1", 0, &address);
    int failure = uv_tcp_bind(tcp, any, 0);
    failure = failure ? failure : uv_tcp_getsockname(tcp, any, &(int){ sizeof address });
    failure = failure ? failure : uv_udp_bind(udp, any, 0);
    uv_close((uv_handle_t *)tcp, loop_free_owner);
    uv_close((uv_handle_t *)udp, loop_free_owner);
    return failure ? failure : ntohs(address.sin_port);
}

static int free_port(lua_State *L)
{
    int port = -1;
    for (int attempt = 0; port < 0 && attempt < PORT_ATTEMPTS; attempt++)
        port = try_port(native_scenario(L)->loop);
    lua_pushinteger(L, port);
    return port < 0 ? luaL_error(L, "cannot find a free port: %s", uv_strerror(port)) : 1;
}

void native_add_workspace(lua_State *L)
{
    static const luaL_Reg functions[] = {
        { "private_directory", private_directory },
        { "make_directory", make_directory },
        { "current_directory", current_directory },
        { "free_port", free_port },
        { 0 },
    };
    luaL_setfuncs(L, functions, 0);
}
