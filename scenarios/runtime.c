#include "scenarios/runtime.h"

#include <string.h>

#include "scenarios/native/native.h"
#include "scenarios/scenario.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

extern const char lua_steps[], lua_programs[], lua_workspace[], lua_window[], lua_shell[],
    lua_channels[], lua_measuring[], lua_standard[], lua_hooks[], lua_flags[];

static void set_text(lua_State *L, const char *key, const char *text)
{
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void set_number(lua_State *L, const char *key, double value)
{
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

static void set_boolean(lua_State *L, const char *key, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

static void set_list(lua_State *L, const char *key, const pl_strings *strings)
{
    lua_newtable(L);
    for (size_t i = 0; i < strings->count; i++) {
        lua_pushstring(L, strings->items[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, key);
}

static void load(lua_State *L, const char *source, const char *name)
{
    if (luaL_loadbufferx(L, source, strlen(source), name, "t") != LUA_OK)
        lua_error(L);
}

/* As `lua` does, passes over a first line that starts with #. */
static void load_script(lua_State *L, const pl_workload *w)
{
    const char *source = w->script_source;
    if (*source == '#')
        source += strcspn(source, "\n");
    load(L, source, lua_pushfstring(L, "@%s", w->script_path));
    lua_remove(L, -2);
}

static void push_options(lua_State *L, const scenario_options *options)
{
    const pl_workload *w = options->workload;
    lua_newtable(L);
    set_text(L, "ready", w->ready);
    set_text(L, "send", w->send);
    set_text(L, "key", w->key);
    set_text(L, "expect", w->expect);
    set_text(L, "cycle_command", w->cycle_command);
    set_list(L, "levels", &w->levels);
    set_list(L, "command", &w->command);
    set_boolean(L, "pty", w->pty == PL_ON);
    set_boolean(L, "watching", options->watching);
    set_number(L, "hold", w->hold_s);
    set_number(L, "timeout", w->timeout_s);
    set_number(L, "max_gauges", PL_MAX_GAUGES);
    set_text(L, "idle_level", PL_IDLE_LEVEL);
    set_text(L, "null_device", os_null_device);
    set_text(L, "path", w->script_path);
    set_text(L, "source", w->script_source ? w->script_source : "");
    set_list(L, "parameters", &w->parameters);
    lua_pushinteger(L, w->seed);
    lua_setfield(L, -2, "seed");
    if (w->script_source)
        load_script(L, w);
    else
        load(L, lua_flags, INTERPRETER_OWN_CHUNK);
    lua_setfield(L, -2, "script");
}

/* Each file of lua/ is called with the native functions, the options, and a table through which it
 * shares with the later ones. The last returns the hooks. */
int runtime_build(lua_State *L)
{
    const scenario_options *options = lua_touserdata(L, 1);
    lua_settop(L, 0);
    lua_newtable(L);
    native_add_host_calls(L);
    native_add_programs(L);
    native_add_output(L);
    native_add_shell(L);
    native_add_streams(L);
    native_add_datagrams(L);
    native_add_http(L);
    native_add_json(L);
    native_add_workspace(L);
    push_options(L, options);
    lua_newtable(L);

    const char *const files[] = { lua_steps,    lua_programs,  lua_workspace, lua_window, lua_shell,
                                  lua_channels, lua_measuring, lua_standard,  lua_hooks };
    for (size_t i = 0; i < PL_COUNT(files); i++) {
        lua_settop(L, 3);
        load(L, files[i], INTERPRETER_OWN_CHUNK);
        for (int argument = 1; argument <= 3; argument++)
            lua_pushvalue(L, argument);
        lua_call(L, 3, 1);
    }
    return 1;
}
