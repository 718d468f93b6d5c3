/* What a script needs to give its target a place of its own. */
#include "scenarios/native/native.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PORT_ATTEMPTS = 20 };

static int private_directory(lua_State *L)
{
    scenario *s = native_scenario(L);
    if (!s->directory) {
        char parent[PATH_MAX] = "";
        uv_os_tmpdir(parent, &(size_t){ sizeof parent });
        char *path = pl_format("%s/plateau-XXXXXX", parent);
        s->directory = mkdtemp(path) ? realpath(path, NULL) : NULL;
        int code = errno;
        free(path);
        if (!s->directory)
            return luaL_error(L, "cannot make a directory in %s: %s", parent, strerror(code));
    }
    lua_pushstring(L, s->directory);
    return 1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void native_remove_directory(const char *path)
{
    if (path)
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int make_directory(lua_State *L)
{
    const char *path = native_check_text(L, 1);
    if (mkdir(path, 0777) && errno != EEXIST)
        return luaL_error(L, "cannot make %s: %s", path, strerror(errno));
    return 0;
}

static int current_directory(lua_State *L)
{
    char path[PATH_MAX];
    if (!getcwd(path, sizeof path))
        return luaL_error(L, "cannot name the current directory: %s", strerror(errno));
    lua_pushstring(L, path);
    return 1;
}

/* Binds for a moment, and fills in a port of 0. */
static bool can_bind(int type, struct sockaddr_in *address)
{
    int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool bound = !bind(fd, (struct sockaddr *)address, sizeof *address) &&
                 !getsockname(fd, (struct sockaddr *)address, &(socklen_t){ sizeof *address });
    close(fd);
    return bound;
}

static int free_port(lua_State *L)
{
    for (int attempt = 0; attempt < PORT_ATTEMPTS; attempt++) {
        struct sockaddr_in address;
        uv_ip4_addr("127.0.0.1", 0, &address);
        if (can_bind(SOCK_STREAM, &address) && can_bind(SOCK_DGRAM, &address)) {
            lua_pushinteger(L, ntohs(address.sin_port));
            return 1;
        }
    }
    return luaL_error(L, "cannot find a free port: %s", strerror(errno));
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
