/* An engine that uses Lua as a shared library. It keeps data of its own in the allocator's context,
 * runs the script as a coroutine, and makes and closes a state of its own before it. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

static int context;

static void *allocate(void *given, void *block, size_t old_size, size_t size)
{
    (void)old_size;
    if (given != &context)
        abort();
    if (size)
        return realloc(block, size);
    free(block);
    return NULL;
}

int main(int argc, char **argv)
{
    lua_close(luaL_newstate());
    lua_State *L = lua_newstate(allocate, &context);
    void *kept;
    lua_getallocf(L, &kept);
    if (argc != 3 || kept != &context)
        return 2;
    luaL_openlibs(L);
    lua_newtable(L);
    lua_pushstring(L, argv[2]);
    lua_rawseti(L, -2, 1);
    lua_setglobal(L, "arg");
    lua_State *script = lua_newthread(L);
    int results, failed = luaL_loadfile(script, argv[1]) || lua_resume(script, L, 0, &results);
    lua_close(L);
    return failed;
}
