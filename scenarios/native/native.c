#include "scenarios/native/native.h"

#include <string.h>

typedef struct {
    const channel_type *type;
    void *channel;
} channel_object;

scenario *native_scenario(lua_State *L)
{
    return interpreter_owner(L);
}

int native_raise(lua_State *L, const pl_error *err)
{
    lua_pushstring(L, err->message);
    return lua_error(L);
}

int native_ask(lua_State *L, const scenario_message *message)
{
    const scenario_host *host = &native_scenario(L)->host;
    int64_t result = 0;
    pl_error err;
    if (!host->call(host->context, message, &result, &err))
        return native_raise(L, &err);
    lua_pushinteger(L, result);
    return 1;
}

program_output *native_check_output(lua_State *L)
{
    program_output *output = scenario_output(native_scenario(L), (int32_t)luaL_checkinteger(L, 1));
    if (!output)
        luaL_error(L, "that program ended too long ago");
    return output;
}

const char *native_check_text(lua_State *L, int argument)
{
    size_t size;
    const char *text = luaL_checklstring(L, argument, &size);
    luaL_argcheck(L, strlen(text) == size, argument, "contains a zero byte");
    return text;
}

void native_check_list(lua_State *L, int argument)
{
    luaL_checktype(L, argument, LUA_TTABLE);
    for (lua_Unsigned i = 1; i <= lua_rawlen(L, argument); i++) {
        if (lua_rawgeti(L, argument, (lua_Integer)i) != LUA_TSTRING ||
            strlen(lua_tostring(L, -1)) != lua_rawlen(L, -1))
            luaL_error(L, "arguments, variables and headers must be text without zero bytes");
        lua_pop(L, 1);
    }
}

pl_strings native_copy_list(lua_State *L, int argument)
{
    pl_strings strings = { 0 };
    for (lua_Unsigned i = 1; i <= lua_rawlen(L, argument); i++) {
        lua_rawgeti(L, argument, (lua_Integer)i);
        pl_strings_add(&strings, lua_tostring(L, -1));
        lua_pop(L, 1);
    }
    return strings;
}

struct sockaddr_storage native_check_address(lua_State *L, int argument)
{
    const char *host = native_check_text(L, argument);
    lua_Integer port = luaL_checkinteger(L, argument + 1);
    struct sockaddr_storage address = { 0 };
    if (port < 1 || port > UINT16_MAX)
        luaL_error(L, "%I is no port number", port);
    if (uv_ip4_addr(host, (int)port, (struct sockaddr_in *)&address) &&
        uv_ip6_addr(host, (int)port, (struct sockaddr_in6 *)&address))
        luaL_error(L, "'%s' is not an IP address or localhost", host);
    return address;
}

void native_push_captures(lua_State *L, const pattern *p, span line)
{
    span groups[REGEX_MAX_GROUPS + 1] = { line };
    size_t count = p->groups;
    if (count > REGEX_MAX_GROUPS)
        luaL_error(L, "a pattern may have %d groups at most", REGEX_MAX_GROUPS);
    if (count)
        pattern_matches(p, line, groups, count + 1);
    lua_createtable(L, (int)count, 0);
    for (size_t i = count ? 1 : 0; i <= count; i++) {
        lua_pushlstring(L, groups[i].bytes, groups[i].size);
        lua_rawseti(L, -2, i ? (lua_Integer)i : 1);
    }
}

static int close_channel(lua_State *L)
{
    channel_object *object = lua_touserdata(L, 1);
    if (object->channel)
        object->type->close(object->channel);
    object->channel = NULL;
    return 0;
}

void **native_new_channel(lua_State *L, const channel_type *type)
{
    static const luaL_Reg closers[] = {
        { "close", close_channel }, { "__close", close_channel }, { "__gc", close_channel }, { 0 }
    };
    channel_object *object = lua_newuserdatauv(L, sizeof *object, 0);
    *object = (channel_object){ .type = type };
    if (luaL_newmetatable(L, type->name)) {
        luaL_setfuncs(L, type->methods, 0);
        luaL_setfuncs(L, closers, 0);
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -2);
    return &object->channel;
}

void *native_check_channel(lua_State *L, const channel_type *type)
{
    channel_object *object = luaL_checkudata(L, 1, type->name);
    if (!object->channel)
        luaL_error(L, "the script has closed this %s", type->name);
    return object->channel;
}
