#include "scenarios/runtime.h"

#include <string.h>

#include "scenarios/native/native.h"
#include "store/base/text.h"

extern const char lua_steps[], lua_target[], lua_shell[], lua_channels[], lua_measuring[],
    lua_standard[], lua_hooks[], lua_flags[];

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
    for (size_t i = 0; strings && i < strings->count; i++) {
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
static void load_script(lua_State *L, const pl_script *script)
{
    const char *source = script->source;
    if (*source == '#')
        source += strcspn(source, "\n");
    load(L, source, lua_pushfstring(L, "@%s", script->path));
    lua_remove(L, -2);
}

static void push_options(lua_State *L, const scenario_options *options)
{
    const scenario_flags *flags = &options->flags;
    lua_newtable(L);
    set_text(L, "ready", flags->ready);
    set_text(L, "send", flags->send);
    set_text(L, "expect", flags->expect);
    set_text(L, "cycle_command", flags->cycle_command);
    set_list(L, "levels", flags->levels);
    set_list(L, "command", flags->command);
    set_boolean(L, "pty", flags->pty);
    set_boolean(L, "watching", flags->watching);
    set_number(L, "hold", flags->hold_s);
    set_number(L, "timeout", options->timeout_s);
    set_number(L, "most_gauges", PL_MOST_GAUGES);
    set_text(L, "idle_level", PL_IDLE_LEVEL);
    set_text(L, "path", options->script->path);
    set_text(L, "source", options->script->source ? options->script->source : "");
    set_list(L, "parameters", &options->script->parameters);
    lua_pushinteger(L, options->script->seed);
    lua_setfield(L, -2, "seed");
    if (options->script->source)
        load_script(L, options->script);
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
    native_add_host(L);
    native_add_output(L);
    native_add_shell(L);
    native_add_streams(L);
    native_add_datagrams(L);
    native_add_http(L);
    native_add_json(L);
    native_add_workspace(L);
    push_options(L, options);
    lua_newtable(L);

    const char *const files[] = { lua_steps,     lua_target,   lua_shell, lua_channels,
                                  lua_measuring, lua_standard, lua_hooks };
    for (size_t i = 0; i < PL_COUNT(files); i++) {
        lua_settop(L, 3);
        load(L, files[i], INTERPRETER_OWN_CHUNK);
        for (int argument = 1; argument <= 3; argument++)
            lua_pushvalue(L, argument);
        lua_call(L, 3, 1);
    }
    return 1;
}
