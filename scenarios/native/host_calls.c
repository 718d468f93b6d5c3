/* Time, and the calls to the host. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "scenarios/native/native.h"
#include "store/model/series.h"

enum { MAX_DETAIL_BYTES = 240, MAX_NAME_BYTES = 200 };

static int now(lua_State *L)
{
    lua_pushnumber(L, (double)uv_hrtime() / 1e9);
    return 1;
}

/* wait(seconds, listening) */
static int wait_for(lua_State *L)
{
    if (lua_isyieldable(L))
        scenario_set_alarm(native_scenario(L), luaL_checknumber(L, 1), lua_toboolean(L, 2));
    return interpreter_suspend(L);
}

static int parse_duration(lua_State *L)
{
    double seconds;
    pl_error err;
    if (!pl_parse_duration(native_check_text(L, 1), &seconds, &err))
        return native_raise(L, &err);
    lua_pushnumber(L, seconds);
    return 1;
}

static int show_duration(lua_State *L)
{
    lua_pushstring(L, pl_duration(luaL_checknumber(L, 1)).text);
    return 1;
}

/* raise(end, message): an ordinary error, which ends the run in this way unless it is caught. */
static int raise_as(lua_State *L)
{
    scenario *s = native_scenario(L);
    s->raised_end = pl_end_named(luaL_checkstring(L, 1));
    const char *message = luaL_checkstring(L, 2);
    free(s->raised_message);
    s->raised_message = pl_copy(message, strnlen(message, MAX_NAME_BYTES));
    return lua_error(L);
}

static int synchronize(lua_State *L)
{
    return native_ask(L, &(scenario_message){ .kind = HOST_SYNC });
}

static int begin_cycle(lua_State *L)
{
    return native_ask(L,
                      &(scenario_message){ HOST_CYCLE_BEGAN, .number = native_scenario(L)->cycle });
}

static const char *check_name(lua_State *L)
{
    const char *name = native_check_text(L, 1);
    if (!*name || strlen(name) > MAX_NAME_BYTES)
        luaL_error(L, "a name or label must have 1 to %d bytes", MAX_NAME_BYTES);
    return name;
}

static int level(lua_State *L)
{
    return native_ask(L, &(scenario_message){ HOST_LEVEL, .name = check_name(L) });
}

static int phase(lua_State *L)
{
    return native_ask(L, &(scenario_message){ HOST_PHASE, .name = check_name(L) });
}

static int mark(lua_State *L)
{
    return native_ask(L, &(scenario_message){ HOST_MARK, .name = check_name(L) });
}

/* gauge(name, value, unit, decides) */
static int gauge(lua_State *L)
{
    const char *name = check_name(L), *unit = luaL_checkstring(L, 3);
    double value = luaL_checknumber(L, 2);
    luaL_argcheck(L, isfinite(value), 2, "not a finite number");
    if (strcmp(pl_unit_name(pl_unit_named(unit)), unit) != 0)
        return luaL_error(L, "a gauge's unit is bytes, count or percent, not '%s'", unit);
    return native_ask(L, &(scenario_message){ HOST_GAUGE, .number = pl_unit_named(unit),
                                              .value = value, .flag = lua_toboolean(L, 4),
                                              .name = name });
}

static int snapshot(lua_State *L)
{
    native_ask(L, &(scenario_message){ HOST_SNAPSHOT, .name = check_name(L) });
    native_scenario(L)->snapshot_open = lua_tointeger(L, -1);
    return 0;
}

static int snapshot_taken(lua_State *L)
{
    lua_pushboolean(L, !native_scenario(L)->snapshot_open);
    return 1;
}

/* Escaped, and if long, cut short with a hash of the whole: equal details mean equal actions. */
static char *printable(const char *bytes, size_t size)
{
    static const char special[] = "\n\r\t\\", letters[] = "nrt\\";
    pl_buffer text = { 0 };
    size_t at = 0;
    for (; at < size && text.size < MAX_DETAIL_BYTES; at++) {
        const char *escape = bytes[at] ? strchr(special, bytes[at]) : NULL;
        if (escape)
            pl_buffer_printf(&text, "\\%c", letters[escape - special]);
        else if (bytes[at] >= ' ' && bytes[at] < 0x7f)
            pl_buffer_add(&text, bytes + at, 1);
        else
            pl_buffer_printf(&text, "\\x%02x", (unsigned char)bytes[at]);
    }
    if (at < size)
        pl_buffer_printf(&text, "... (%zu bytes, %016" PRIx64 ")", size,
                         pl_hash(PL_HASH_START, bytes, size));
    return pl_buffer_take(&text);
}

/* action(kind, bytes, awaited_program) */
static int action(lua_State *L)
{
    const scenario *s = native_scenario(L);
    size_t size;
    const char *kind = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &size);
    int32_t awaited = (int32_t)luaL_optinteger(L, 3, 0);
    PL_AUTO char *detail = printable(bytes, size);
    int32_t cycle = s->stage == STAGE_TEARDOWN ? PL_NO_CYCLE : s->cycle;
    scenario_notify(s, &(scenario_message){ HOST_ACTION, awaited, cycle, .name = kind,
                                            .text = span_of_text(detail) });
    return 0;
}

void native_add_host_calls(lua_State *L)
{
    static const luaL_Reg functions[] = {
        { "now", now },
        { "wait", wait_for },
        { "pass_on", interpreter_pass_on },
        { "overran", interpreter_overran },
        { "abort", interpreter_abort },
        { "parse_duration", parse_duration },
        { "show_duration", show_duration },
        { "raise", raise_as },
        { "synchronize", synchronize },
        { "begin_cycle", begin_cycle },
        { "level", level },
        { "phase", phase },
        { "mark", mark },
        { "gauge", gauge },
        { "snapshot", snapshot },
        { "snapshot_taken", snapshot_taken },
        { "action", action },
        { 0 },
    };
    luaL_setfuncs(L, functions, 0);
}
