/* The stack of a Lua state, through its coroutines. */
#include <stdio.h>
#include <string.h>

#include "probes/runtimes/agent/lua_api.h"

/* lua_Debug, with room for any build's. It ends with a pointer to the call's record. */
typedef union {
    struct {
        int event;
        const char *name, *name_kind, *what, *source;
        int numbers[5];
    };
    void *words[128];
} lua_Debug;

/* The start of 5.4's CallInfo. */
typedef struct {
    uintptr_t function;
    void *top, *previous, *next;
    const uint32_t *saved_pc;
    void *rest[3];
} call_info;

static int current_line(const lua_api *lua, const lua_Debug *record)
{
    return record->numbers[lua->version == LUA_5_4 ? 2 : 0];
}

static int first_line(const lua_api *lua, const lua_Debug *record)
{
    return record->numbers[lua->version == LUA_5_4 ? 3 : lua->version == LUA_5_1 ? 2 : 1];
}

/* Of a record that was zero before lua_getstack. */
static call_info **call_of(lua_Debug *record)
{
    void **word = record->words;
    while (!*word)
        word++;
    return (call_info **)word;
}

/* While 5.4 moves a thread's stack, its calls hold offsets in place of pointers. */
static bool top_call(const lua_api *lua, lua_State *L, size_t resized, lua_Debug *record)
{
    *record = (lua_Debug){ 0 };
    return lua->call.getstack(L, 0, record) &&
           !(lua->version == LUA_5_4 && (*call_of(record))->function < resized);
}

static bool is_among(lua_State *L, lua_State *const *threads, size_t count)
{
    while (count--)
        if (threads[count] == L)
            return true;
    return false;
}

/* coroutine.resume has the coroutine as its argument, and coroutine.wrap as its upvalue. */
size_t lua_frames_threads(const lua_api *lua, lua_State *L, size_t resized, lua_State **threads)
{
    enum { UPVALUE_IN_5_1 = -10003, UPVALUE = -1001001 };
    const int places[] = { 1, lua->version == LUA_5_1 ? UPVALUE_IN_5_1 : UPVALUE };
    size_t count = 0;
    lua_Debug record;
    while (L && count < LUA_MOST_NESTED) {
        threads[count++] = L;
        if (!top_call(lua, L, resized, &record) || !lua->call.getinfo(L, "S", &record) ||
            *record.what != 'C')
            break;
        lua_State *caller = L;
        L = NULL;
        for (size_t i = 0; !L && i < COUNT(places); i++) {
            L = lua->call.tothread(caller, places[i]);
            if (L && (is_among(L, threads, count) || lua->call.status(L) != 0 ||
                      !lua->call.getstack(L, 0, &record)))
                L = NULL;
        }
    }
    return count;
}

/* 5.4 does not save its place before it makes a table, so the line would be an earlier one. */
static int line_of_constructor(const lua_api *lua, lua_State *L, call_info call, lua_block kind,
                               call_info **place, lua_Debug *record)
{
    enum { OPCODE = 0x7f, SETTABUP = 15, SETFIELD = 18, NEWTABLE = 19, RETURN = 70, RETURN1 = 72 };
    enum { LOOK_AHEAD = 64 };
    const uint32_t *pc = call.saved_pc;
    if (kind == LUA_AFTER_TABLE && (pc[-1] & OPCODE) >= SETTABUP && (pc[-1] & OPCODE) <= SETFIELD)
        return current_line(lua, record);
    for (; (*pc & OPCODE) != NEWTABLE; pc++)
        if (pc > call.saved_pc + LOOK_AHEAD ||
            ((*pc & OPCODE) >= RETURN && (*pc & OPCODE) <= RETURN1))
            return current_line(lua, record);
    call.saved_pc = pc + 1;
    call_info *real = *place;
    *place = &call;
    lua->call.getinfo(L, "l", record);
    *place = real;
    return current_line(lua, record);
}

/* Nor does 5.1, which does not say what a block is for. Unless the last instruction that saved its
 * place can allocate, it is for the next table. */
static int line_in_5_1(const lua_api *lua, lua_State *L, lua_Debug *record)
{
    enum { SAVED_PC = 48, OPCODE = 0x3f, LOOK_AHEAD = 64 };
    enum {
        SETGLOBAL = 7,
        SETTABLE = 9,
        NEWTABLE,
        CONCAT = 21,
        RETURN = 30,
        SETLIST = 34,
        CLOSURE = 36
    };
    const uint32_t **saved = (const uint32_t **)((char *)L + SAVED_PC), *real = *saved, *pc = real;
    uint32_t last = pc[-1] & OPCODE;
    if (last == SETGLOBAL || last == SETTABLE || last == CONCAT || last == SETLIST)
        return current_line(lua, record);
    for (; (*pc & OPCODE) != NEWTABLE && (*pc & OPCODE) != CLOSURE; pc++)
        if (pc > real + LOOK_AHEAD || (*pc & OPCODE) == RETURN)
            return current_line(lua, record);
    *saved = pc + 1;
    lua->call.getinfo(L, "l", record);
    int line = current_line(lua, record);
    *saved = real;
    lua->call.getinfo(L, "l", record); /* which copies the place into the call's record */
    return line;
}

/* A chunk that has no name goes by the start of its text. */
static int first_words(const char *source)
{
    enum { LONGEST = 48 };
    int length = 0;
    while (length < LONGEST && source[length] && source[length] != '\n')
        length++;
    return length;
}

static uint32_t frame_number(const lua_api *lua, lua_State *L, lua_Debug *record, int line)
{
    enum { LONGEST_SOURCE = 256, HASHED_SOURCE = 32 };
    bool is_c = *record->what == 'C';
    uint64_t key = mix(mix((uintptr_t)record->source, first_line(lua, record)), line);
    for (size_t i = 0; i < HASHED_SOURCE && record->source[i]; i++) /* its address is used again */
        key = key * 31 + record->source[i];
    uint32_t known = is_c ? NO_FRAME : stacks_find_frame(key);
    if (known)
        return known;
    lua->call.getinfo(L, "n", record);
    if (is_c)
        return record->name ? stacks_add_frame(0, record->name, "[C]", 0) : NO_FRAME;
    char file[LONGEST_SOURCE], name[2 * LONGEST_SOURCE];
    if (*record->source == '@' || *record->source == '=')
        snprintf(file, sizeof file, "%s", record->source + 1);
    else
        snprintf(file, sizeof file, "[string \"%.*s\"]", first_words(record->source),
                 record->source);
    if (record->name && *record->name != '?')
        snprintf(name, sizeof name, "%s", record->name);
    else if (*record->what == 'm')
        snprintf(name, sizeof name, "main chunk <%s>", file);
    else
        snprintf(name, sizeof name, "function <%s:%d>", file, first_line(lua, record));
    return stacks_add_frame(key, name, file, line > 0 ? line : 0);
}

void lua_frames_capture(const lua_api *lua, lua_State *L, size_t resized, lua_block kind,
                        backtrace *calls)
{
    lua_State *threads[LUA_MOST_NESTED];
    calls->depth = 0;
    lua_Debug record;
    for (size_t i = lua_frames_threads(lua, L, resized, threads); i-- > 0;) {
        bool more = top_call(lua, threads[i], resized, &record);
        call_info **top = more && lua->version == LUA_5_4 ? call_of(&record) : NULL;
        for (int level = 0; more && level < AGENT_MAX_DEPTH && calls->depth < AGENT_MAX_DEPTH;
             more = lua->call.getstack(threads[i], ++level, &record)) {
            lua->call.getinfo(threads[i], "Sl", &record);
            int line = current_line(lua, &record);
            if (top && kind != LUA_OTHER_BLOCK && *record.what != 'C')
                line = line_of_constructor(lua, threads[i], **top, kind, top, &record);
            else if (lua->version == LUA_5_1 && !resized && !level &&
                     (*record.what == 'L' || *record.what == 'm'))
                line = line_in_5_1(lua, threads[i], &record);
            kind = LUA_OTHER_BLOCK;
            if (*record.what != 't') /* 5.1's trace of a tail call */
                calls->frames[calls->depth++] = frame_number(lua, threads[i], &record, line);
        }
    }
}
