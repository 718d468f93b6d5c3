/* The three ways to a Lua state: the functions of a shared library that make one, LUA_INIT for the
 * stand-alone interpreters, and plateau.h for a Lua that is linked into its program. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probes/preload/elf_object.h"
#include "probes/runtimes/agent/lua_api.h"

static void attach(lua_api *lua, lua_State *L)
{
    if (lua->version >= LUA_5_1 && lua->version <= LUA_5_4)
        lua_heap_attach(lua, L);
    else if (!agent.mailboxes[AGENT_LUA].state)
        agent.mailboxes[AGENT_LUA].state = AGENT_UNKNOWN_VERSION;
}

/* 0 if it is not known. lua_version came with 5.2, and changed its type in 5.4. */
static int version_of(void *library, lua_State *L)
{
    void *version = agent_find(library, "lua_version");
    if (agent_find(library, "lua_setfenv"))
        return LUA_5_1;
    if (version && agent_find(library, "lua_newuserdatauv"))
        return (int)((double (*)(lua_State *))version)(L);
    return version ? (int)*((const double *(*)(lua_State *))version)(L) : 0;
}

static void attach_through(void *library, lua_State *L)
{
    lua_api lua = { .call.newuserdata = agent_find(library, "lua_newuserdata") };
    if (agent_find_functions(library, LUA_FUNCTION_NAMES, &lua.call))
        lua.version = version_of(library, L);
    attach(&lua, L);
}

/* A shared library */

/* The module that holds this address, which then stays loaded; or NULL. */
static void *module_of(const void *code)
{
    Dl_info place;
    void *module = agent_is_supported() && dladdr(code, &place)
                       ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;
    if (!module && dlerror)
        agent_forget_error();
    return module;
}

static void *search_later_objects(const char *name)
{
    const struct link_map *map = &_r_debug ? _r_debug.r_map : NULL;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    void *found = NULL;
    while (!found && map && (map = map->l_next)) {
        elf_object object = elf_object_of(map);
        found = elf_function(&object, name);
    }
    return found;
}

/* What the caller would have been bound to. A plug-in's Lua is not in the global scope. */
static void *find_original(const char *name, const void *ours, const void *caller, bool *is_global)
{
    void *found = dlsym ? agent_find(RTLD_NEXT, name) : NULL, *module;
    *is_global = found;
    if (!found && (module = module_of(caller)))
        found = agent_find(module, name);
    return found && found != ours ? found : search_later_objects(name);
}

static lua_State *adopt(const void *maker, lua_State *L)
{
    void *library = L ? module_of(maker) : NULL;
    if (library)
        attach_through(library, L);
    return L;
}

EXPORTED lua_State *luaL_newstate(void)
{
    lua_State *(*make)(void) = find_original("luaL_newstate", luaL_newstate,
                                             __builtin_return_address(0), &(bool){ false });
    return make ? adopt(make, make()) : NULL;
}

/* The third argument is that of later versions. */
EXPORTED lua_State *lua_newstate(lua_Alloc *allocator, void *context, uintptr_t seed)
{
    lua_State *(*make)(lua_Alloc *, void *, uintptr_t) =
        find_original("lua_newstate", lua_newstate, __builtin_return_address(0), &(bool){ false });
    return make ? adopt(make, make(lua_heap_original(allocator), context, seed)) : NULL;
}

typedef int resume_function(lua_State *L, uintptr_t second, uintptr_t third, uintptr_t fourth);

/* Its arguments differ by version. It catches every error, so it always returns. */
EXPORTED int lua_resume(lua_State *L, uintptr_t second, uintptr_t third, uintptr_t fourth)
{
    static resume_function *_Atomic global;
    static __thread struct {
        void *caller;
        resume_function *resume;
    } latest __attribute__((tls_model("initial-exec")));
    resume_function *resume = global;
    void *caller = __builtin_return_address(0);
    if (!resume) {
        bool is_global = false;
        if (latest.caller != caller)
            latest.resume = find_original("lua_resume", lua_resume, caller, &is_global);
        latest.caller = caller;
        resume = latest.resume;
        global = is_global ? resume : NULL;
    }
    lua_State *outer = lua_resumed;
    lua_resumed = L;
    int status = resume(L, second, third, fourth);
    lua_resumed = outer;
    return status;
}

/* plateau.h */

EXPORTED void plateau_lua_1(lua_State *L, int version, void (*const *functions)(void))
{
    lua_api lua = { .version = version };
    memcpy(&lua.call, functions, sizeof lua.call);
    if (agent_is_supported())
        attach(&lua, L);
}

/* The stand-alone interpreters */

static const char *init_variable;
static char *own_init; /* the user's NAME=VALUE, or NULL */

static char *assignment_of(const char *name)
{
    char *value = getenv(name);
    return value ? value - strlen(name) - 1 : NULL;
}

/* Returns the user's own LUA_INIT, for the chunk to run. */
EXPORTED int plateau_lua_init(lua_State *L)
{
    const char *(*pushstring)(lua_State *, const char *) = dlsym(RTLD_DEFAULT, "lua_pushstring");
    if (own_init)
        putenv(own_init);
    else
        unsetenv(init_variable);
    attach_through(RTLD_DEFAULT, L);
    pushstring(L, getenv(init_variable));
    return 1;
}

void lua_start(void)
{
    static char chunk[8192];
    const char *path;
    if (strncmp(agent_program_name(), "lua", 3) != 0 || !strncmp(agent_program_name(), "luac", 4) ||
        !agent_find(RTLD_DEFAULT, "luaopen_package") || !(path = agent_path()) ||
        strstr(path, "]==]"))
        return;
    /* From 5.2 on, a variable with the version in its name comes first. */
    init_variable = agent_find(RTLD_DEFAULT, "lua_setfenv")         ? "LUA_INIT"
                    : agent_find(RTLD_DEFAULT, "lua_newuserdatauv") ? "LUA_INIT_5_4"
                    : agent_find(RTLD_DEFAULT, "lua_rotate")        ? "LUA_INIT_5_3"
                                                                    : "LUA_INIT_5_2";
    if (!getenv(init_variable))
        init_variable = "LUA_INIT";
    own_init = assignment_of(init_variable);
    snprintf(chunk, sizeof chunk,
             "%s=local attach = package.loadlib([==[%s]==], 'plateau_lua_init') "
             "local own = attach and attach() "
             "if own and own:sub(1, 1) == '@' then dofile(own:sub(2)) "
             "elseif own then assert((loadstring or load)(own, '=%s'))() end",
             init_variable, path, init_variable);
    putenv(chunk);
}
