/* Tells plateau about a program's own allocators, counters and cycles. For C and C++, with nothing
 * to link: without the probe every call does nothing, and with PLATEAU_DISABLE defined it compiles
 * to nothing. Any thread may call. Copy this file into your project (MIT licence). */
#ifndef PLATEAU_H
#define PLATEAU_H

#include <stddef.h>
#include <stdint.h>

#if defined(PLATEAU_DISABLE) || !(defined(_WIN64) || (defined(__linux__) && defined(__GNUC__)))
#define PLATEAU_CALL_(call)
#else
#ifdef __GNUC__
#define PLATEAU_KEEP_FRAME_() __asm__ __volatile__("")
#else
#define PLATEAU_KEEP_FRAME_() (plateau_looked_ = plateau_looked_)
#endif

#define PLATEAU_CALL_(call)                                         \
    do {                                                            \
        const struct plateau_calls *calls_ = plateau_find_calls_(); \
        if (calls_)                                                 \
            calls_->call;                                           \
        PLATEAU_KEEP_FRAME_(); /* keeps the caller on the stack */  \
    } while (0)

#if defined(__cplusplus) && __cplusplus >= 201103L
#define PLATEAU_NULL_ nullptr
#else
#define PLATEAU_NULL_ NULL
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What the probe exports. Its layout never changes: later calls will come in a table of their own.
 */
struct plateau_calls {
    void (*record_alloc)(uint16_t, const void *, size_t, uint64_t);
    void (*record_free)(uint16_t, const void *, size_t, uint64_t);
    void (*heap_name)(uint16_t, const char *);
    void (*heap_budget)(uint16_t, size_t);
    void (*heap_reset)(uint16_t);
    void (*gauge)(const char *, int64_t);
    void (*cycle)(const char *);
};

#if defined(_WIN64)
/* As <windows.h> declares them, which would bring in much else. */
#ifdef NO_STRICT
typedef void *plateau_module_;
#else
typedef struct HINSTANCE__ *plateau_module_;
#endif
__declspec(dllimport) plateau_module_ __stdcall GetModuleHandleW(const wchar_t *);
__declspec(dllimport) long long(__stdcall *__stdcall GetProcAddress(plateau_module_,
                                                                    const char *))(void);
__declspec(dllimport) unsigned long __stdcall GetLastError(void);
__declspec(dllimport) void __stdcall SetLastError(unsigned long);

static volatile int plateau_looked_;

static __inline const struct plateau_calls *plateau_find_calls_(void)
{
    static const struct plateau_calls *volatile calls;
    if (!plateau_looked_) {
        unsigned long error = GetLastError();
        plateau_module_ probe = GetModuleHandleW(L"plateau-probe.dll");
        union {
            long long(__stdcall *symbol)(void);
            const struct plateau_calls *(*find)(void);
        } found;
        found.symbol = probe ? GetProcAddress(probe, "plateau_calls_1") : PLATEAU_NULL_;
        calls = found.symbol ? found.find() : PLATEAU_NULL_;
        plateau_looked_ = 1;
        SetLastError(error);
    }
    return calls;
}
#elif defined(__PIC__)
const struct plateau_calls *plateau_calls_1(void) __attribute__((weak, visibility("default")));

static __inline__ const struct plateau_calls *plateau_find_calls_(void)
{
    return plateau_calls_1 ? plateau_calls_1() : PLATEAU_NULL_;
}
#else
/* In code with a fixed position the linker would settle a weak symbol for good. */
void *plateau_dlsym_(void *, const char *) __asm__("dlsym") __attribute__((weak));

static __inline__ const struct plateau_calls *plateau_find_calls_(void)
{
    static const struct plateau_calls *calls;
    static int known;
    static __thread int looking; /* dlsym may allocate, and so come back here */
    if (!__atomic_load_n(&known, __ATOMIC_ACQUIRE) && !looking) {
        const struct plateau_calls *(*find)(void);
        void *symbol;
        looking = 1;
        symbol = plateau_dlsym_ ? plateau_dlsym_(PLATEAU_NULL_, "plateau_calls_1") : PLATEAU_NULL_;
        __builtin_memcpy(&find, &symbol, sizeof find);
        __atomic_store_n(&calls, find ? find() : PLATEAU_NULL_, __ATOMIC_RELAXED);
        __atomic_store_n(&known, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&calls, __ATOMIC_RELAXED);
}
#endif

#ifdef __cplusplus
}
#endif
#endif

#ifdef __GNUC__
#define PLATEAU_INLINE_ static __inline__ __attribute__((always_inline, unused))
#elif defined(_MSC_VER)
#define PLATEAU_INLINE_ static __forceinline
#else
#define PLATEAU_INLINE_ static inline
#endif

/* A block was handed out. You choose the heap's number; the metadata is kept and shown as it is. */
PLATEAU_INLINE_ void plateau_record_alloc(uint16_t heap, const void *address, size_t size,
                                          uint64_t metadata)
{
    (void)heap, (void)address, (void)size, (void)metadata;
    PLATEAU_CALL_(record_alloc(heap, address, size, metadata));
}

/* A block was given back. A size of 0 means all of it; less than its size leaves the rest live. */
PLATEAU_INLINE_ void plateau_record_free(uint16_t heap, const void *address, size_t size,
                                         uint64_t metadata)
{
    (void)heap, (void)address, (void)size, (void)metadata;
    PLATEAU_CALL_(record_free(heap, address, size, metadata));
}

/* Its series becomes heap/NAME, instead of heap/custom-NUMBER. The name is copied. */
PLATEAU_INLINE_ void plateau_heap_name(uint16_t heap, const char *name)
{
    (void)heap, (void)name;
    PLATEAU_CALL_(heap_name(heap, name));
}

/* The most that the heap may hold, even for a moment. 0 lifts the budget. */
PLATEAU_INLINE_ void plateau_heap_budget(uint16_t heap, size_t bytes)
{
    (void)heap, (void)bytes;
    PLATEAU_CALL_(heap_budget(heap, bytes));
}

/* An arena freed everything at once. */
PLATEAU_INLINE_ void plateau_heap_reset(uint16_t heap)
{
    (void)heap;
    PLATEAU_CALL_(heap_reset(heap));
}

/* Sets the series gauge/NAME. */
PLATEAU_INLINE_ void plateau_gauge(const char *name, int64_t value)
{
    (void)name, (void)value;
    PLATEAU_CALL_(gauge(name, value));
}

/* A program that drives itself ends a cycle. The level may be NULL. Returns once plateau has taken
 * its reading, and within two seconds in any case. */
PLATEAU_INLINE_ void plateau_cycle(const char *level)
{
    (void)level;
    PLATEAU_CALL_(cycle(level));
}

/* Shows plateau the heap of a state of a Lua that is linked into the program: 5.1 to 5.4, or
 * LuaJIT. Include Lua's headers first, and call it once for each new state. */
#if defined(PLATEAU_DISABLE) || !defined(__linux__) || !defined(__GNUC__)
#define plateau_watch_lua(state) ((void)(state))
#elif defined(LUA_VERSION_NUM) && LUA_VERSION_NUM >= 501
typedef void (*plateau_function_)(void);
typedef void plateau_lua_call_(lua_State *, int, const plateau_function_ *);
extern
#ifdef __cplusplus
    "C"
#endif
    void *
    plateau_look_up_(void *, const char *) __asm__("dlsym") __attribute__((weak));

PLATEAU_INLINE_ void plateau_watch_lua(lua_State *state)
{
    static const plateau_function_ functions[14] = {
        (plateau_function_)lua_getallocf,
        (plateau_function_)lua_setallocf,
        (plateau_function_)lua_gc,
        (plateau_function_)lua_gethook,
        (plateau_function_)lua_sethook,
        (plateau_function_)lua_getstack,
        (plateau_function_)lua_getinfo,
        (plateau_function_)lua_tothread,
        (plateau_function_)lua_status,
        (plateau_function_)lua_createtable,
        (plateau_function_)lua_pushcclosure,
        (plateau_function_)lua_setfield,
        (plateau_function_)lua_setmetatable,
#if LUA_VERSION_NUM == 501
        (plateau_function_)lua_newuserdata
#endif
    };
    plateau_lua_call_ *watch;
    void *symbol =
        plateau_look_up_ ? plateau_look_up_(PLATEAU_NULL_, "plateau_lua_1") : PLATEAU_NULL_;
    __builtin_memcpy(&watch, &symbol, sizeof watch);
    if (watch)
        watch(state, LUA_VERSION_NUM, functions);
}
#endif

#endif
