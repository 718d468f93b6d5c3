/* A program's output, by its number, and patterns on other text. */
#include "scenarios/native/native.h"

#include "store/base/text.h"

static const pattern *check_awaited(lua_State *L)
{
    pl_error err;
    const pattern *p = inbox_await(native_check_output(L)->lines, native_check_text(L, 2), &err);
    if (!p)
        native_raise(L, &err);
    return p;
}

static int await_line(lua_State *L)
{
    check_awaited(L);
    return 0;
}

/* take_line(program, pattern): the captures, or nothing yet. */
static int take_line(lua_State *L)
{
    const pattern *p = check_awaited(L);
    span line;
    if (!inbox_take(native_check_output(L)->lines, &line))
        return 0;
    native_push_captures(L, p, line);
    return 1;
}

static int discard(lua_State *L)
{
    inbox_discard(native_check_output(L)->lines);
    return 0;
}

static int stop_keeping(lua_State *L)
{
    inbox_stop_keeping(native_check_output(L)->lines);
    return 0;
}

static int fail_on(lua_State *L)
{
    pl_error err;
    bool added = inbox_fail_on(native_check_output(L)->lines, native_check_text(L, 2), &err);
    return added ? 0 : native_raise(L, &err);
}

/* match(text, pattern): the captures, or nothing. */
static int match(lua_State *L)
{
    span text;
    text.bytes = luaL_checklstring(L, 1, &text.size);
    pl_error err;
    const pattern *p = pattern_cached(&native_scenario(L)->patterns, native_check_text(L, 2), &err);
    if (!p)
        return native_raise(L, &err);
    if (!pattern_matches(p, text, NULL, 0))
        return 0;
    native_push_captures(L, p, text);
    return 1;
}

/* Text that is safe to show on a terminal. */
static int clean(lua_State *L)
{
    size_t size;
    const char *bytes = luaL_checklstring(L, 1, &size);
    PL_AUTO char *text = pl_text_block(bytes, size);
    lua_pushstring(L, text);
    return 1;
}

void native_add_output(lua_State *L)
{
    static const luaL_Reg functions[] = {
        { "await_line", await_line }, { "take_line", take_line },
        { "discard", discard },       { "stop_keeping", stop_keeping },
        { "fail_on", fail_on },       { "match", match },
        { "clean", clean },           { 0 },
    };
    luaL_setfuncs(L, functions, 0);
}
