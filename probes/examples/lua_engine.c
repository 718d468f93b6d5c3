/* An engine with Lua linked into it. One line shows plateau the script's heap:
 *
 *     cc -g -I probes/include $(pkg-config --cflags lua5.4) probes/examples/lua_engine.c \
 *         -l:liblua5.4.a -lm -o lua_engine
 *     plateau run --cycles 400 -- ./lua_engine --leak
 */
#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include <plateau.h> /* after Lua's headers */

static const char script[] = "local leaks, listeners = ..., {}\n"
                             "local function subscribe(actor)\n"
                             "  listeners[#listeners + 1] = string.rep(actor.name, 40)\n"
                             "end\n"
                             "function load_level()\n"
                             "  if not leaks then listeners = {} end\n"
                             "  for id = 1, 20 do subscribe { name = 'actor' .. id } end\n"
                             "end\n";

int main(int argc, char **argv)
{
    lua_State *L = luaL_newstate();
    plateau_watch_lua(L);
    luaL_openlibs(L);

    if (luaL_loadbuffer(L, script, strlen(script), "@game.lua"))
        return 1;
    lua_pushboolean(L, argc > 1 && !strcmp(argv[1], "--leak"));
    lua_call(L, 1, 0);
    for (;;) {
        lua_getglobal(L, "load_level");
        lua_call(L, 0, 0);
        plateau_cycle(NULL);
    }
}
