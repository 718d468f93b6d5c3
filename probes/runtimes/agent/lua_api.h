/* The part of Lua's interface that is the same from 5.1 to 5.4 and in LuaJIT. */
#pragma once

#include "probes/runtimes/agent/stacks.h"

typedef struct lua_State lua_State;
typedef void *lua_Alloc(void *context, void *block, size_t old_size, size_t size);
typedef void lua_Hook(lua_State *L, void *record);
typedef int lua_CFunction(lua_State *L);

enum { LUA_JIT = 1, LUA_5_1 = 501, LUA_5_2, LUA_5_3, LUA_5_4 };
enum { LUA_TTABLE = 5, LUA_TTHREAD = 8 };

/* In the order in which plateau.h lists them. */
#define LUA_FUNCTION_NAMES                                                           \
    "lua_getallocf\0lua_setallocf\0lua_gc\0lua_gethook\0lua_sethook\0lua_getstack\0" \
    "lua_getinfo\0lua_tothread\0lua_status\0lua_createtable\0lua_pushcclosure\0"     \
    "lua_setfield\0lua_setmetatable\0"

typedef struct {
    lua_Alloc *(*getallocf)(lua_State *, void **context);
    void (*setallocf)(lua_State *, lua_Alloc *, void *context);
    int (*gc)(lua_State *, int what, ...);
    lua_Hook *(*gethook)(lua_State *);
    void (*sethook)(lua_State *, lua_Hook *, int mask, int count);
    int (*getstack)(lua_State *, int level, void *record);
    int (*getinfo)(lua_State *, const char *what, void *record);
    lua_State *(*tothread)(lua_State *, int index);
    int (*status)(lua_State *);
    void (*createtable)(lua_State *, int, int);
    void (*pushcclosure)(lua_State *, lua_CFunction *, int upvalues);
    void (*setfield)(lua_State *, int index, const char *key);
    int (*setmetatable)(lua_State *, int index);
    void *(*newuserdata)(lua_State *, size_t); /* of 5.1 and LuaJIT alone */
} lua_functions;

typedef struct {
    lua_functions call;
    int version;
} lua_api;

/* Counts a state's heap from now until it is closed. */
void lua_heap_attach(const lua_api *lua, lua_State *L);
/* What the program had given for an allocator that is one of ours; any other is returned as it is.
 */
lua_Alloc *lua_heap_original(lua_Alloc *allocator);

/* The coroutine that C code has resumed on this thread, or NULL. */
extern __thread lua_State *lua_resumed __attribute__((tls_model("initial-exec")));

enum { LUA_MOST_NESTED = 8 };

/* These only read, and so may be called within the allocator. They are not for LuaJIT. */

/* Lists this thread and the coroutines that are running within it, innermost last. */
size_t lua_frames_threads(const lua_api *lua, lua_State *L, size_t resized, lua_State **threads);
/* What is being allocated: `resized` is the size of a block that is about to move, or 0. */
typedef enum { LUA_NEW_TABLE, LUA_AFTER_TABLE, LUA_OTHER_BLOCK } lua_block;
void lua_frames_capture(const lua_api *lua, lua_State *L, size_t resized, lua_block kind,
                        backtrace *calls);
