/* Builds the world that a script sees, from native/ and lua/, and compiles the script. */
#pragma once

#include <lua.h>

/* For interpreter_prepare, with the scenario_options as its argument. */
int runtime_build(lua_State *L);
