/* The C functions that the files of lua/ build on. Only `wait` yields: the others start something
 * or say how it stands, and channels call scenario_wake when that changes. */
#pragma once

#include <lauxlib.h>

#include "scenarios/engine/state.h"

/* Each adds its functions to the table on top of the stack. */
void native_add_host_calls(lua_State *L);
void native_add_programs(lua_State *L);
void native_add_output(lua_State *L);
void native_add_shell(lua_State *L);
void native_add_streams(lua_State *L);
void native_add_datagrams(lua_State *L);
void native_add_http(lua_State *L);
void native_add_json(lua_State *L);
void native_add_workspace(lua_State *L);

scenario *native_scenario(lua_State *L);
int native_raise(lua_State *L, const pl_error *err);
/* Pushes the host's answer, or raises its error. */
int native_ask(lua_State *L, const scenario_message *message);
/* The output of the program whose number is the first argument. */
program_output *native_check_output(lua_State *L);
/* A string argument without zero bytes. */
const char *native_check_text(lua_State *L, int argument);
/* Raises an error unless the argument is a list of such strings, so that copying it cannot. */
void native_check_list(lua_State *L, int argument);
pl_strings native_copy_list(lua_State *L, int argument);
/* A numeric host and a port, from this argument and the next. */
struct sockaddr_storage native_check_address(lua_State *L, int argument);
/* Pushes a list of the groups of a matching line, or of the line alone if the pattern has none. */
void native_push_captures(lua_State *L, const pattern *p, span line);

/* A kind of channel. Lua holds only a pointer to one, since libuv needs it for longer. */
typedef struct {
    const char *name;
    const luaL_Reg *methods;
    /* Runs once: at the method `close`, or when Lua collects it. After it, leave the scenario
     * alone. */
    void (*close)(void *channel);
} channel_type;

/* Pushes an object, and returns where to put its channel. */
void **native_new_channel(lua_State *L, const channel_type *type);
/* The channel in the first argument, which must be open. */
void *native_check_channel(lua_State *L, const channel_type *type);
