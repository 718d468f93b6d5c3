#include "probes/preload/redirect/thunks.h"

#include <stdarg.h>
#include <string.h>

#include "probes/preload/lock.h"
#include "probes/preload/modules.h"

#define REGISTER_ARGUMENTS 6

// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
                         EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
/* The numbers are octal. */
#define EACH_THUNK(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) \
                      SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
// clang-format on
#define MAX_THUNKS 512

static thunk thunks[MAX_THUNKS];
static size_t thunk_count;

static __attribute__((noinline)) uintptr_t dispatch(const thunk *through, call_site site,
                                                    uintptr_t first, va_list rest)
{
    hooked_call call;
    call.through = through;
    call.site = site;
    call.arguments[0] = 0;
    call.arguments[1] = first;
#pragma GCC unroll 16
    for (size_t i = 2; i <= THUNK_MAX_ARGUMENTS; i++)
        call.arguments[i] = i <= through->argument_count ? va_arg(rest, uintptr_t) : 0;
    return through->row->handle(&call);
}

/* Variadic, so that it reads no more of the caller's stack than the arguments take. */
#define DEFINE_THUNK(number)                                                  \
    static uintptr_t thunk_##number(uintptr_t first, ...)                     \
    {                                                                         \
        va_list rest;                                                         \
        va_start(rest, first);                                                \
        uintptr_t result = dispatch(&thunks[number], CALL_SITE, first, rest); \
        va_end(rest);                                                         \
        return result;                                                        \
    }
EACH_THUNK(DEFINE_THUNK)

#define NAME_THUNK(number) thunk_##number,
static uintptr_t (*const code[MAX_THUNKS])(uintptr_t, ...) = { EACH_THUNK(NAME_THUNK) };

/* The one that exists; else an unused one; else one whose library has been unloaded. */
static size_t place_for(const hook *row, const void *real)
{
    size_t place = 0;
    while (place < thunk_count && (thunks[place].row != row || thunks[place].real != real))
        place++;
    loaded_object object;
    for (size_t i = 0; place == MAX_THUNKS && i < MAX_THUNKS; i++)
        if (thunks[i].is_in_module && !modules_locate((uintptr_t)thunks[i].real, &object))
            place = i;
    return place;
}

void *thunk_for(const hook *row, void *real, const void *companion)
{
    loaded_object object = { 0 };
    thunk made = { .row = row, .real = real, .companion = companion };
    made.is_in_module = modules_locate((uintptr_t)real, &object);
    if (!real || (uintptr_t)thunks - object.start < object.end - object.start || !lock_take())
        return real;
    size_t count = strlen(row->arguments), place = place_for(row, real);
    made.argument_count = count < REGISTER_ARGUMENTS ? REGISTER_ARGUMENTS : count;
    for (size_t i = 0; i < count; i++)
        if (row->arguments[i] != '-')
            made.positions[row->arguments[i] - 'a'] = i + 1;
    if (place < MAX_THUNKS) {
        thunks[place] = made;
        thunk_count += place == thunk_count;
    } else {
        probe_flag(WIRE_LOST_HOOKS);
    }
    lock_release();
    return place < MAX_THUNKS ? (void *)code[place] : real;
}
