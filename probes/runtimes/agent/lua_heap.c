/* A Lua state's heap: stands in front of its allocator. When plateau asks, the next allocation sets
 * a hook, and the hook collects. */
#include <errno.h>

#include "probes/runtimes/agent/heap.h"
#include "probes/runtimes/agent/lua_api.h"

enum { MOST_STATES = 256, LEAST_INTERVAL = 256, CPU_NS_PER_SAMPLE = 60000 };
enum { COLLECTION_NS_PER_BYTE = 3 }; /* where it cannot be timed */
enum { GC_RESTART = 1, GC_COLLECT, GC_KIB, GC_BYTES, GC_SET_STEP = 7, GC_IS_RUNNING = 9 };
enum { ON_RETURN = 2, ON_COUNT = 8, REGISTRY_IN_5_1 = -10000 };
/* Offsets within 5.1's lua_State and global_State. */
enum { STATE_TYPE = 8, STATE_GLOBAL = 32, GLOBAL_THRESHOLD = 112, GLOBAL_BYTES = 120 };

typedef struct state {
    lua_Alloc *original;
    lua_State *main; /* NULL once it is closed */
    int64_t bytes;
    bool made_table, collection_due, hurried;
    /* While LuaJIT's collector is hurried: */
    int own_step;
    int64_t least_bytes;
    script_heap heap;
    lua_api lua;
    uint32_t answered;
    _Atomic bool taken;
} state;

/* Programs keep their own data in the allocator's context, and a callback gets no other. So each
 * state has functions of its own. */
typedef struct {
    lua_Alloc *allocate;
    lua_Hook *hook;
    lua_CFunction *finalize;
} callbacks;

static state states[MOST_STATES];
static const callbacks callbacks_of[MOST_STATES];
static agent_mailbox *const box = &agent.mailboxes[AGENT_LUA];

__thread lua_State *lua_resumed;

static char *global_of(lua_State *L)
{
    return *(char **)((char *)L + STATE_GLOBAL);
}

static int64_t counted_bytes(const lua_api *lua, lua_State *L)
{
    return 1024ll * lua->call.gc(L, GC_KIB, 0) + lua->call.gc(L, GC_BYTES, 0);
}

/* LuaJIT passes for 5.1, which keeps its global state right after the main thread. */
static bool is_plain_5_1(const lua_api *lua, lua_State *L)
{
    enum { NEAR = 512 };
    return ((char *)L)[STATE_TYPE] == LUA_TTHREAD && (size_t)(global_of(L) - (char *)L) < NEAR &&
           *(int64_t *)(global_of(L) + GLOBAL_BYTES) == counted_bytes(lua, L);
}

/* A collection would hide the leak of a program that has stopped its collector, and in 5.1 would
 * start that again. */
static bool collector_runs(const lua_api *lua, lua_State *L)
{
    if (lua->version == LUA_5_1)
        return *(size_t *)(global_of(L) + GLOBAL_THRESHOLD) < SIZE_MAX / 2;
    return lua->call.gc(L, GC_IS_RUNNING, 0) != 0;
}

/* A state that has let a request pass counts with all that it has. */
static void count_idle_states(void)
{
    for (state *s = states; s < states + MOST_STATES; s++)
        if (s->main && box->asked - s->answered > 1)
            heap_set_live(&s->heap, s->bytes);
}

static void answer(state *s, int64_t live_bytes, uint64_t cost_ns)
{
    s->collection_due = false;
    s->answered = s->heap.noticed;
    count_idle_states();
    heap_answer(&s->heap, live_bytes, cost_ns);
    if (s->lua.version != LUA_JIT)
        heap_catch_up(&s->heap, CPU_NS_PER_SAMPLE);
}

/* LuaJIT's compiled code calls no hook, so its collector is made to take a step at its next chance.
 * A step of 0 has no limit. */
static void hurry_collector(state *s)
{
    if (!collector_runs(&s->lua, s->main))
        return;
    s->own_step = s->lua.call.gc(s->main, GC_SET_STEP, 0);
    s->hurried = true;
    s->least_bytes = s->bytes;
    s->lua.call.gc(s->main, GC_RESTART, 0);
}

static void stop_hurrying(state *s)
{
    int step = s->hurried ? s->lua.call.gc(s->main, GC_SET_STEP, s->own_step) : 0;
    if (step) /* the program has set another since */
        s->lua.call.gc(s->main, GC_SET_STEP, step);
    s->hurried = false;
}

/* A coroutine inherits the hook of the thread that made it, and a thread may not run again for
 * long. So the hook also fires when nothing is due. */
static __attribute__((noinline)) void on_hook(lua_State *L, state *s)
{
    s->lua.call.sethook(L, NULL, 0, 0);
    stop_hurrying(s);
    if (!s->collection_due)
        return;
    s->collection_due = false;
    int saved = errno;
    agent_moment began = agent_now();
    /* An object with a finalizer is freed by the collection after the one that finalizes it. */
    for (int i = 0; i < 2 && collector_runs(&s->lua, L); i++)
        s->lua.call.gc(L, GC_COLLECT, 0);
    answer(s, s->bytes, agent_cost_ns(began));
    errno = saved;
}

static lua_State *outermost_running(const state *s)
{
    const lua_api *lua = &s->lua;
    /* The coroutine may be another state's. From 5.2 on, the global state comes a word earlier. */
    size_t offset = lua->version == LUA_5_1 ? STATE_GLOBAL : STATE_GLOBAL - sizeof(void *);
    lua_State *resumed = lua_resumed;
    bool ours =
        resumed && *(void **)((char *)resumed + offset) == *(void **)((char *)s->main + offset);
    return ours ? resumed : s->main;
}

/* A hook of the program's own is left in place, and that state then counts as idle. */
static __attribute__((noinline)) void take_request(state *s, size_t resized)
{
    lua_State *threads[LUA_MOST_NESTED] = { s->main }; /* LuaJIT has one hook for all */
    size_t count = s->lua.version == LUA_JIT
                       ? 1
                       : lua_frames_threads(&s->lua, outermost_running(s), resized, threads);
    heap_notice(&s->heap);
    s->collection_due = true;
    while (count--)
        if (!s->lua.call.gethook(threads[count]))
            s->lua.call.sethook(threads[count], callbacks_of[s - states].hook, ON_COUNT | ON_RETURN,
                                1);
    if (s->lua.version == LUA_JIT && s->lua.call.gethook(s->main) == callbacks_of[s - states].hook)
        hurry_collector(s);
}

/* If the hook has not fired by the next request, the least since that step is the answer. */
static __attribute__((noinline)) void await_hook(state *s)
{
    s->least_bytes = s->bytes < s->least_bytes ? s->bytes : s->least_bytes;
    if (box->asked == s->heap.noticed)
        return;
    stop_hurrying(s);
    heap_notice(&s->heap);
    answer(s, s->least_bytes, (uint64_t)s->least_bytes * COLLECTION_NS_PER_BYTE);
}

static void release(state *s)
{
    s->main = NULL;
    heap_close(&s->heap);
    s->taken = false;
}

HOT void note_freed(state *s, void *block, size_t size)
{
    s->bytes -= (int64_t)size;
    sample *found = heap_find(&s->heap, (uintptr_t)block);
    if (UNLIKELY(found))
        heap_remove(&s->heap, found);
}

HOT void *reallocate(state *s, void *context, void *block, size_t old_size, size_t size)
{
    s->made_table = old_size == LUA_TTABLE;
    void *made = s->original(context, block, old_size, size);
    if (UNLIKELY(!made))
        return NULL;
    if (block)
        note_freed(s, block, old_size);
    s->bytes += (int64_t)size;
    return made;
}

/* Lua's frames can be read until the block moves. LuaJIT's cannot, so it is never sampled. */
EXPORTED __attribute__((noinline)) void *MANAGED(lua_sampled)(state *s, void *context, void *block,
                                                              size_t old_size, size_t size)
{
    int64_t weight = heap_weigh(&s->heap, size);
    heap_pace(&s->heap, CPU_NS_PER_SAMPLE);
    lua_block kind = block                        ? LUA_OTHER_BLOCK
                     : old_size == LUA_TTABLE     ? LUA_NEW_TABLE
                     : !old_size && s->made_table ? LUA_AFTER_TABLE
                                                  : LUA_OTHER_BLOCK;
    backtrace calls;
    lua_frames_capture(&s->lua, outermost_running(s), block ? old_size : 0, kind, &calls);
    void *made = reallocate(s, context, block, old_size, size);
    if (made)
        heap_add(&s->heap, (uintptr_t)made, size, weight, &calls);
    return made;
}

/* Without a block, old_size is the type of the new object. */
EXPORTED __attribute__((noinline)) void *MANAGED(lua)(void *context, void *block, size_t old_size,
                                                      size_t size, state *s)
{
    if (UNLIKELY(!s->main))
        return s->original(context, block, old_size, size);
    if (!size) {
        lua_Alloc *original = s->original;
        if (block)
            note_freed(s, block, old_size);
        if (UNLIKELY((uintptr_t)s->main - (uintptr_t)block < old_size) && block)
            release(s);
        return original(context, block, old_size, 0);
    }
    if (UNLIKELY(s->hurried))
        await_hook(s);
    else if (UNLIKELY(box->asked != s->heap.noticed))
        take_request(s, block ? old_size : 0);
    void *made = heap_is_sampled(&s->heap, size)
                     ? MANAGED(lua_sampled)(s, context, block, old_size, size)
                     : reallocate(s, context, block, old_size, size);
    KEEP_FRAME();
    return made;
}

/* LuaJIT unmaps its arena only if it finds its own allocator in place. */
static __attribute__((noinline)) int on_closing(lua_State *L, state *s)
{
    void *context;
    if (s->lua.call.getallocf(L, &context) == callbacks_of[s - states].allocate) {
        s->lua.call.setallocf(L, s->original, context);
        release(s);
    }
    return 0;
}

static void await_closing(state *s)
{
    const lua_functions *call = &s->lua.call;
    call->newuserdata(s->main, 0);
    call->createtable(s->main, 0, 1);
    call->pushcclosure(s->main, callbacks_of[s - states].finalize, 0);
    call->setfield(s->main, -2, "__gc");
    call->setmetatable(s->main, -2);
    call->setfield(s->main, REGISTRY_IN_5_1, "plateau");
}

lua_Alloc *lua_heap_original(lua_Alloc *allocator)
{
    for (size_t i = 0; i < MOST_STATES; i++)
        if (allocator == callbacks_of[i].allocate)
            return states[i].original;
    return allocator;
}

void lua_heap_attach(const lua_api *lua, lua_State *L)
{
    void *context;
    lua_Alloc *original = lua->call.getallocf(L, &context);
    if (lua_heap_original(original) != original)
        return;
    state *s = states;
    while (s < states + MOST_STATES && atomic_exchange(&s->taken, true))
        s++;
    if (s == states + MOST_STATES) {
        box->missed = 1;
        return;
    }
    s->original = original;
    s->lua = *lua;
    if (lua->version == LUA_5_1 && !is_plain_5_1(lua, L))
        s->lua.version = LUA_JIT;
    heap_open(&s->heap, AGENT_LUA, LEAST_INTERVAL);
    s->answered = box->asked - 1;
    s->collection_due = s->hurried = false;
    s->main = L;
    if (s->lua.version == LUA_JIT) {
        s->heap.countdown = INT64_MAX;
        await_closing(s);
    }
    s->bytes = counted_bytes(lua, L);
    lua->call.setallocf(L, callbacks_of[s - states].allocate, context);
    box->state = AGENT_ATTACHED;
}

// clang-format off
#define SIXTEEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
                      X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EACH_STATE(X)                                                   \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3)     \
    SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7)     \
    SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb)     \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)

#define DEFINE(n)                                                                        \
    static void *allocate_##n(void *context, void *block, size_t old_size, size_t size)  \
        { return MANAGED(lua)(context, block, old_size, size, &states[n]); }             \
    static void hook_##n(lua_State *L, void *record) { (void)record; on_hook(L, &states[n]); } \
    static int finalize_##n(lua_State *L) { return on_closing(L, &states[n]); }
#define LIST(n) { allocate_##n, hook_##n, finalize_##n },
// clang-format on

EACH_STATE(DEFINE)
static const callbacks callbacks_of[MOST_STATES] = { EACH_STATE(LIST) };
