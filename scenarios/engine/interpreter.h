/* A Lua state that runs one call at a time, in slices, so that no script holds up the loop. */
#pragma once

#include <lua.h>

#include "store/base/error.h"

typedef struct interpreter interpreter;

typedef enum {
    INTERPRETER_RETURNED,
    INTERPRETER_WAITS,  /* by interpreter_suspend */
    INTERPRETER_PAUSED, /* its slice is over; resume it soon */
    INTERPRETER_FAILED,
} interpreter_outcome;

/* The chunk name of plateau's own Lua code. Errors are reported where the script called it. */
#define INTERPRETER_OWN_CHUNK "=plateau"

/* A call may compute for timeout_s in all. */
interpreter *interpreter_open(double timeout_s, void *owner);
void interpreter_close(interpreter *in);
void *interpreter_owner(lua_State *L);

/* Runs build, protected, with the argument as a light userdata. It returns the table of hooks. */
bool interpreter_prepare(interpreter *in, lua_CFunction build, void *argument, pl_error *err);
/* Sets up the call of a hook, which interpreter_resume then runs. */
void interpreter_begin(interpreter *in, const char *hook, lua_Integer argument);
/* When the hook returns, *result is whether it returned a true value. */
interpreter_outcome interpreter_resume(interpreter *in, bool *result, pl_error *err);
/* Drops the call under way, if any, and closes its to-be-closed variables. */
void interpreter_abandon(interpreter *in);

/* For C functions: `return interpreter_suspend(L)`. */
int interpreter_suspend(lua_State *L);
/* A Lua function, for just after one of the script's own coroutines has yielded. If the yield was
 * ours it is passed on, and the result is true: resume that coroutine again. */
int interpreter_pass_on(lua_State *L);
/* A Lua function: whether the call under way has run out of time. */
int interpreter_overran(lua_State *L);
/* abort(message): ends the call under way with an error that pcall cannot keep back. */
int interpreter_abort(lua_State *L);
