/* C++'s operator new and delete, by their mangled names. Those of jemalloc and its like bypass
 * malloc, so the probe must see them for itself.
 *
 * The standard library's and the allocators' operators are malloc and free with more to do on
 * failure. So the probe calls those, and leaves only failure to the real operator: no exception is
 * ever thrown while it is busy. If the program has replaced malloc or any form, the others may
 * depend on that, and every call is passed on. */
#include <errno.h>
#include <link.h>
#include <string.h>

#include "probes/preload/hooks/malloc.h"

/* X(name, the parameters after the first, their names, the alignment) */
#define NEW_FORMS(X, base)                                                        \
    X(base, (), (), 0)                                                            \
    X(base##RKSt9nothrow_t, (, const void *tag), (, tag), 0)                      \
    X(base##St11align_val_t, (, size_t alignment), (, alignment), alignment)      \
    X(base##St11align_val_tRKSt9nothrow_t, (, size_t alignment, const void *tag), \
      (, alignment, tag), alignment)
#define DELETE_FORMS(X, base)                \
    NEW_FORMS(X, base)                       \
    X(base##m, (, size_t size), (, size), 0) \
    X(base##mSt11align_val_t, (, size_t size, size_t alignment), (, size, alignment), 0)
#define ALL_NEW_FORMS(X) NEW_FORMS(X, _Znwm) NEW_FORMS(X, _Znam)
#define ALL_DELETE_FORMS(X) DELETE_FORMS(X, _ZdlPv) DELETE_FORMS(X, _ZdaPv)
#define SPREAD(...) __VA_ARGS__

#define AS_ENUMERATOR(name, ...) FORM##name,
#define AS_STRING(name, ...) #name,
enum { ALL_NEW_FORMS(AS_ENUMERATOR) ALL_DELETE_FORMS(AS_ENUMERATOR) FORM_COUNT };
static const char *const names[] = { ALL_NEW_FORMS(AS_STRING) ALL_DELETE_FORMS(AS_STRING) };
static const char *const runtimes[] = { "libstdc++.so.6", "libc++abi.so.1", "libc++.so.1" };

static void *passed_to[FORM_COUNT]; /* all NULL unless the program has operators of its own */
static bool own_malloc;
static _Atomic bool examined;

static bool is_standard(void *function)
{
    struct dl_find_object object;
    if (!function || next_is_allocator(function) || _dl_find_object(function, &object) != 0)
        return true;
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if (strstr(object.dlfo_link_map->l_name, runtimes[i]))
            return true;
    return false;
}

/* At start-up, so that no later call enters the loader; sooner if another library's needs it. */
__attribute__((constructor(START_FIRST))) static void examine_operators(void)
{
    if (examined)
        return;
    int error = errno;
    probe_thread *thread = probe_enter(); /* a look-up that fails allocates */
    void *found[FORM_COUNT];
    next_resolve();
    bool replaced = !next_is_supported() || next_is_replaced("malloc");
    own_malloc = replaced;
    for (size_t form = 0; form < FORM_COUNT; form++) {
        found[form] = next_look_up(names[form]);
        replaced = replaced || !is_standard(found[form]) || next_is_replaced(names[form]);
    }
    if (next_is_supported())
        dlerror();
    if (replaced)
        memcpy(passed_to, found, sizeof found);
    examined = true;
    if (thread)
        probe_leave(thread);
    errno = error;
}

HOT void *passed_on(size_t form)
{
    if (UNLIKELY(!examined))
        examine_operators();
    return passed_to[form];
}

/* A C program can load its C++ runtime late, and out of the probe's sight. */
static void *real_operator(size_t form)
{
    void *real = next_look_up(names[form]);
    for (size_t i = 0; !real && dlopen && i < sizeof runtimes / sizeof *runtimes; i++) {
        void *runtime = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);
        real = runtime ? dlsym(runtime, names[form]) : NULL;
    }
    if (!real && !strstr(names[form], "nothrow"))
        abort(); /* as an exception that nothing can throw would */
    return real;
}

HOT void *allocate(size_t size, size_t alignment, call_site site)
{
    if (!alignment)
        return UNLIKELY(own_malloc) ? malloc(size) : malloc_at(size, site);
    void *block;
    return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size)
               ? NULL
               : block;
}

#define DEFINE_NEW(name, parameters, arguments, alignment)                    \
    EXPORTED void *name(size_t size SPREAD parameters)                        \
    {                                                                         \
        __typeof__(name) *real = passed_on(FORM##name);                       \
        void *block = real ? NULL : allocate(size, alignment, CALL_SITE);     \
        if (UNLIKELY(!block) && (real || (real = real_operator(FORM##name)))) \
            block = real(size SPREAD arguments);                              \
        return block;                                                         \
    }

#define DEFINE_DELETE(name, parameters, arguments, unused) \
    EXPORTED void name(void *block SPREAD parameters)      \
    {                                                      \
        __typeof__(name) *real = passed_on(FORM##name);    \
        if (UNLIKELY(real))                                \
            real(block SPREAD arguments);                  \
        else if (UNLIKELY(own_malloc))                     \
            free(block);                                   \
        else                                               \
            free_recorded(block);                          \
    }

ALL_NEW_FORMS(DEFINE_NEW)
ALL_DELETE_FORMS(DEFINE_DELETE)
