/* The programs that a script launches, and their windows. The first argument is a program's number,
 * except to `launch`. */
#include "scenarios/native/native.h"

#include "store/base/os/spawn.h"

static int32_t check_program(lua_State *L)
{
    return (int32_t)luaL_checkinteger(L, 1);
}

static const char *optional_text(lua_State *L, int argument)
{
    return lua_isnoneornil(L, argument) ? NULL : native_check_text(L, argument);
}

/* launch(command, environment, directory, pty, role, is_helper) */
static int launch(lua_State *L)
{
    scenario *s = native_scenario(L);
    native_check_list(L, 1);
    native_check_list(L, 2);
    bool is_helper = lua_toboolean(L, 6);
    scenario_message request = { is_helper ? HOST_LAUNCH_HELPER : HOST_LAUNCH,
                                 .flag = lua_toboolean(L, 4), .name = optional_text(L, 5),
                                 .text = span_of_text(optional_text(L, 3)) };
    request.command = native_copy_list(L, 1);
    request.environment = native_copy_list(L, 2);
    int64_t program = 0;
    pl_error err;
    bool launched =
        s->host.call(s->host.context, &request, &program, &err) &&
        (program == PROGRAM_TARGET || scenario_add_output(s, (int32_t)program, !is_helper, &err));
    pl_strings_clear(&request.command);
    pl_strings_clear(&request.environment);
    lua_pushinteger(L, program);
    return launched ? 1 : native_raise(L, &err);
}

static int pid(lua_State *L)
{
    return native_ask(L, &(scenario_message){ HOST_PID, .program = check_program(L) });
}

/* write(program, bytes, echoed): how much waits to be sent. */
static int write_input(lua_State *L)
{
    program_output *output = native_check_output(L);
    span text;
    text.bytes = luaL_checklstring(L, 2, &text.size);
    if (lua_toboolean(L, 3))
        inbox_ignore_echo(output->lines, text.bytes, text.size);
    return native_ask(L, &(scenario_message){ HOST_WRITE, output->program, .text = text });
}

static int send_signal(lua_State *L)
{
    int number = os_signal_named(luaL_checkstring(L, 2));
    if (!number)
        return luaL_error(L, "there is no signal '%s' on this system", lua_tostring(L, 2));
    return native_ask(L, &(scenario_message){ HOST_SIGNAL, check_program(L), .number = number });
}

static int stop(lua_State *L)
{
    return native_ask(L, &(scenario_message){ HOST_STOP, .program = check_program(L) });
}

static int is_gone(lua_State *L)
{
    const program_output *output = scenario_output(native_scenario(L), check_program(L));
    lua_pushboolean(L, !output || output->gone);
    return 1;
}

/* window(program, request, text, x, y) */
static int window(lua_State *L)
{
    scenario_message request = { HOST_WINDOW,
                                 check_program(L),
                                 luaL_optinteger(L, 4, 0),
                                 luaL_optnumber(L, 5, 0),
                                 .name = native_check_text(L, 2),
                                 .text = span_of_text(optional_text(L, 3)) };
    native_scenario(L)->window_requests++;
    return native_ask(L, &request);
}

/* The outcome and its cause, or nothing yet. */
static int window_outcome(lua_State *L)
{
    const scenario *s = native_scenario(L);
    lua_pushstring(L, s->window_outcome);
    lua_pushstring(L, s->window_cause);
    return s->window_requests ? 0 : 2;
}

void native_add_programs(lua_State *L)
{
    static const luaL_Reg functions[] = {
        { "launch", launch },
        { "pid", pid },
        { "write", write_input },
        { "signal", send_signal },
        { "stop", stop },
        { "is_gone", is_gone },
        { "window", window },
        { "window_outcome", window_outcome },
        { 0 },
    };
    luaL_setfuncs(L, functions, 0);
    lua_pushinteger(L, PROGRAM_TARGET);
    lua_setfield(L, -2, "TARGET");
}
