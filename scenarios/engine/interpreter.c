#include "scenarios/engine/interpreter.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#include "store/base/memory.h"
#include "store/base/os/system.h"
#include "store/base/text.h"
#include "store/base/units.h"

enum { MAX_MEMORY_BYTES = 256 << 20, INSTRUCTIONS_PER_CHECK = 1000 };
#define SLICE_S 0.005

struct interpreter {
    lua_State *main, *thread;
    int hooks; /* a reference into the registry */
    void *owner;
    size_t memory_bytes;
    int arguments; /* for the first resume of a call */
    double timeout_s, computed_s, slice_began_s;
    bool suspended, paused; /* the yield under way is ours; it only ends a slice */
    bool overran;
    pl_error overrun;
};

static interpreter *interpreter_of(lua_State *L)
{
    return *(interpreter **)lua_getextraspace(L);
}

void *interpreter_owner(lua_State *L)
{
    return interpreter_of(L)->owner;
}

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    interpreter *in = context;
    size_t total = in->memory_bytes - (block ? old_size : 0) + size;
    if (total > MAX_MEMORY_BYTES)
        return NULL;
    in->memory_bytes = total;
    if (size)
        return pl_resize(block, size, 1);
    free(block);
    return NULL;
}

/* The length of a leading "file:line: ", or 0. */
static size_t position_length(const char *message)
{
    for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && pl_starts_with(colon + 1 + digits, ": "))
            return colon + digits + 3 - message;
    }
    return 0;
}

/* Leads the message with the innermost line of the user's own files, unless it names one. */
static void locate(lua_State *L, const char *message, pl_error *err)
{
    while (pl_starts_with(message, INTERPRETER_OWN_CHUNK ":" + 1) && position_length(message))
        message += position_length(message);
    pl_fail(err, "%s", message);
    lua_Debug frame, innermost = { 0 };
    for (int level = 0; level < 100 && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.source[0] != '@')
            continue;
        if (pl_starts_with(message, frame.short_src) && position_length(message))
            return;
        if (!innermost.source)
            innermost = frame;
    }
    if (innermost.source)
        pl_fail_within(err, "%s:%d", innermost.short_src, innermost.currentline);
}

static void describe_error(lua_State *L, int status, pl_error *err)
{
    char text[80];
    if (status == LUA_ERRMEM)
        snprintf(text, sizeof text, "the script uses more than %s",
                 pl_bytes(MAX_MEMORY_BYTES).text);
    else
        snprintf(text, sizeof text, "error raised with a %s value", luaL_typename(L, -1));
    bool has_text = status != LUA_ERRMEM && lua_type(L, -1) == LUA_TSTRING;
    locate(L, has_text ? lua_tostring(L, -1) : text, err);
}

static void check_time(lua_State *L, lua_Debug *event)
{
    (void)event;
    interpreter *in = interpreter_of(L);
    double slice_s = os_time_s(OS_CLOCK_AWAKE) - in->slice_began_s;
    if (!in->overran && in->computed_s + slice_s > in->timeout_s) {
        char message[160];
        snprintf(message, sizeof message,
                 "the script computed for more than %s (--timeout); does it loop forever?",
                 pl_duration(in->timeout_s).text);
        locate(L, message, &in->overrun);
        in->overran = true;
    }
    if (in->suspended || (slice_s < SLICE_S && !in->overran))
        return;
    if (lua_isyieldable(L)) {
        in->suspended = in->paused = true;
        lua_yield(L, 0);
    } else if (in->overran) {
        /* Under a C function, such as table.sort. Failing at each instruction gets past pcall. */
        lua_sethook(L, check_time, LUA_MASKCOUNT, 1);
        luaL_error(L, "out of time");
    }
}

interpreter *interpreter_open(double timeout_s, void *owner)
{
    interpreter *in = PL_NEW(interpreter);
    in->timeout_s = timeout_s;
    in->owner = owner;
    in->main = lua_newstate(allocate, in);
    *(interpreter **)lua_getextraspace(in->main) = in;
    luaL_openlibs(in->main);
    in->thread = lua_newthread(in->main); /* anchored on the main stack */
    return in;
}

void interpreter_close(interpreter *in)
{
    lua_close(in->main);
    free(in);
}

bool interpreter_prepare(interpreter *in, lua_CFunction build, void *argument, pl_error *err)
{
    lua_pushcfunction(in->main, build);
    lua_pushlightuserdata(in->main, argument);
    int status = lua_pcall(in->main, 1, 1, 0);
    if (status != LUA_OK) {
        describe_error(in->main, status, err);
        return false;
    }
    in->hooks = luaL_ref(in->main, LUA_REGISTRYINDEX);
    return true;
}

static void start_clock(interpreter *in)
{
    in->computed_s = 0;
    in->slice_began_s = os_time_s(OS_CLOCK_AWAKE);
    in->overran = in->suspended = false;
    lua_sethook(in->thread, check_time, LUA_MASKCOUNT, INSTRUCTIONS_PER_CHECK);
}

void interpreter_begin(interpreter *in, const char *hook, lua_Integer argument)
{
    start_clock(in);
    lua_settop(in->thread, 0);
    lua_rawgeti(in->thread, LUA_REGISTRYINDEX, in->hooks);
    lua_getfield(in->thread, 1, hook);
    lua_remove(in->thread, 1);
    lua_pushinteger(in->thread, argument);
    in->arguments = 1;
}

interpreter_outcome interpreter_resume(interpreter *in, bool *result, pl_error *err)
{
    int results;
    in->suspended = in->paused = false;
    in->slice_began_s = os_time_s(OS_CLOCK_AWAKE);
    int status = lua_resume(in->thread, NULL, in->arguments, &results);
    in->computed_s += os_time_s(OS_CLOCK_AWAKE) - in->slice_began_s;
    in->arguments = 0;
    if (in->overran) {
        *err = in->overrun;
    } else if (status == LUA_OK) {
        *result = results && lua_toboolean(in->thread, -results);
        return INTERPRETER_RETURNED;
    } else if (status != LUA_YIELD) {
        describe_error(in->thread, status, err);
    } else if (in->suspended) {
        return in->paused ? INTERPRETER_PAUSED : INTERPRETER_WAITS;
    } else {
        locate(in->thread, "attempt to yield from outside a coroutine", err);
    }
    return INTERPRETER_FAILED;
}

void interpreter_abandon(interpreter *in)
{
    start_clock(in);
    lua_resetthread(in->thread);
}

int interpreter_suspend(lua_State *L)
{
    if (!lua_isyieldable(L))
        return luaL_error(L, "cannot wait inside a function that Lua's own library calls back");
    interpreter_of(L)->suspended = true;
    return lua_yield(L, 0);
}

static int return_true(lua_State *L, int status, lua_KContext context)
{
    (void)status, (void)context;
    lua_pushboolean(L, true);
    return 1;
}

int interpreter_pass_on(lua_State *L)
{
    interpreter *in = interpreter_of(L);
    if (!in->suspended)
        return 0;
    if (lua_isyieldable(L))
        return lua_yieldk(L, 0, 0, return_true);
    bool may_go_on = in->paused && !in->overran;
    in->suspended = in->paused = false;
    return may_go_on ? return_true(L, LUA_OK, 0) : interpreter_suspend(L);
}

int interpreter_abort(lua_State *L)
{
    interpreter *in = interpreter_of(L);
    if (!in->overran)
        locate(L, luaL_checkstring(L, 1), &in->overrun);
    in->overran = true;
    return lua_error(L);
}

int interpreter_overran(lua_State *L)
{
    lua_pushboolean(L, interpreter_of(L)->overran);
    return 1;
}
