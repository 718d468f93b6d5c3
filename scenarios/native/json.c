/* JSON to and from Lua values. */
#include "scenarios/native/native.h"

#include <jansson.h>

enum { MAX_DEPTH = 100, MAX_VALUES = 1000000 };
#define ARRAY_MARK "json.array" /* a metatable, which tells [] from {} */

typedef struct {
    lua_State *L;
    size_t values;
    pl_error err;
} json_encoder;

static json_t *encode_value(json_encoder *e, int depth);

static json_t *refuse(json_encoder *e, const char *what)
{
    pl_fail(&e->err, "JSON cannot hold %s", what);
    return NULL;
}

static bool is_marked_array(lua_State *L)
{
    if (!lua_getmetatable(L, -1))
        return false;
    luaL_getmetatable(L, ARRAY_MARK);
    bool marked = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return marked;
}

/* With a key and its value on top of the stack. */
static bool encode_member(json_encoder *e, json_t *container, int depth)
{
    lua_State *L = e->L;
    size_t size = json_array_size(container);
    lua_Unsigned index = lua_isinteger(L, -2) ? (lua_Unsigned)lua_tointeger(L, -2) - 1 : size;
    if (json_is_array(container) ? index >= size : lua_type(L, -2) != LUA_TSTRING)
        return refuse(e, "a table that is neither a list nor keyed by strings alone");
    json_t *value = encode_value(e, depth + 1);
    if (!value)
        return false;
    if (json_is_array(container))
        return !json_array_set_new(container, index, value);
    return !json_object_set_new(container, lua_tostring(L, -2), value) ||
           refuse(e, "a key that is not UTF-8");
}

static json_t *encode_table(json_encoder *e, int depth)
{
    lua_State *L = e->L;
    size_t size = lua_rawlen(L, -1);
    if (depth > MAX_DEPTH || size > MAX_VALUES || !lua_checkstack(L, 4))
        return refuse(e, "a table that is this large or deep, or that contains itself");
    json_t *container = size || is_marked_array(L) ? json_array() : json_object();
    for (size_t i = 0; i < size; i++)
        json_array_append_new(container, json_null());
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (!encode_member(e, container, depth)) {
            json_decref(container);
            return NULL;
        }
    }
    return container;
}

/* Raises no Lua error, which would leak what has been built. */
static json_t *encode_value(json_encoder *e, int depth)
{
    lua_State *L = e->L;
    json_t *value;
    if (++e->values > MAX_VALUES)
        return refuse(e, "more than a million values");
    switch (lua_type(L, -1)) {
    case LUA_TNIL:
    case LUA_TLIGHTUSERDATA:
        return json_null();
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(L, -1));
    case LUA_TNUMBER:
        value = lua_isinteger(L, -1) ? json_integer(lua_tointeger(L, -1))
                                     : json_real(lua_tonumber(L, -1));
        return value ? value : refuse(e, "a number that is not finite");
    case LUA_TSTRING:
        value = json_stringn(lua_tostring(L, -1), lua_rawlen(L, -1));
        return value ? value : refuse(e, "a string that is not UTF-8");
    case LUA_TTABLE:
        return encode_table(e, depth);
    default:
        return refuse(e, "a function, coroutine or userdata");
    }
}

static int encode(lua_State *L)
{
    lua_settop(L, 1);
    json_encoder e = { .L = L };
    json_t *value = encode_value(&e, 0);
    if (!value)
        return native_raise(L, &e.err);
    PL_AUTO char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    json_decref(value);
    lua_pushstring(L, text);
    return 1;
}

static void push_value(lua_State *L, json_t *value)
{
    const char *key;
    size_t index;
    json_t *member;
    luaL_checkstack(L, 3, "JSON is nested too deeply");
    if (json_is_object(value)) {
        lua_newtable(L);
        json_object_foreach (value, key, member) {
            push_value(L, member);
            lua_setfield(L, -2, key);
        }
    } else if (json_is_array(value)) {
        lua_newtable(L);
        luaL_setmetatable(L, ARRAY_MARK);
        json_array_foreach (value, index, member) {
            push_value(L, member);
            lua_rawseti(L, -2, (lua_Integer)index + 1);
        }
    } else if (json_is_string(value)) {
        lua_pushlstring(L, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        lua_pushinteger(L, json_integer_value(value));
    } else if (json_is_real(value)) {
        lua_pushnumber(L, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(L, json_is_true(value));
    } else {
        lua_pushlightuserdata(L, NULL);
    }
}

static void release_value(void *value)
{
    json_decref(value);
}

static int decode(lua_State *L)
{
    static const luaL_Reg no_methods[] = { { 0 } };
    static const channel_type holder = { "JSON value", no_methods, release_value };
    size_t size, flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    const char *text = luaL_checklstring(L, 1, &size);
    void **slot = native_new_channel(L, &holder); /* in case Lua runs out of memory */
    lua_toclose(L, -1);
    json_error_t problem;
    *slot = json_loadb(text, size, flags, &problem);
    if (!*slot)
        return luaL_error(L, "bad JSON: %s", problem.text);
    push_value(L, *slot);
    return 1;
}

static int array(lua_State *L)
{
    if (lua_isnoneornil(L, 1)) {
        lua_settop(L, 0);
        lua_newtable(L);
    }
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 1);
    luaL_setmetatable(L, ARRAY_MARK);
    return 1;
}

void native_add_json(lua_State *L)
{
    static const luaL_Reg functions[] = {
        { "encode", encode }, { "decode", decode }, { "array", array }, { 0 }
    };
    luaL_newmetatable(L, ARRAY_MARK);
    lua_pop(L, 1);
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_pushlightuserdata(L, NULL);
    lua_setfield(L, -2, "null");
    lua_setfield(L, -2, "json");
}
