/* Stand-ins for other libraries' functions, made at run time. Each passes its call to a handler.
 * They serve any function whose arguments and result are integers or pointers. */
#pragma once

#include "probes/preload/unwind/unwind.h"

#define THUNK_MAX_ARGUMENTS 11
#define THUNK_LETTERS 26

typedef struct hooked_call hooked_call;

typedef struct {
    const char *name;
    uintptr_t (*handle)(const hooked_call *call);
    /* A small letter for each argument that the handler wants, and a dash for each other one. Past
     * the sixth, all must be listed. */
    const char *arguments;
} hook;

typedef struct {
    const hook *row;
    void *real;
    const void *companion; /* another function of the same library that the handler needs */
    bool is_in_module;     /* else `real` is generated code */
    uint8_t argument_count;
    uint8_t positions[THUNK_LETTERS]; /* from 1; 0 for a letter that is not used */
} thunk;

struct hooked_call {
    const thunk *through;
    call_site site;
    uintptr_t arguments[1 + THUNK_MAX_ARGUMENTS];
};

HOT bool call_has(const hooked_call *call, char letter)
{
    return call->through->positions[letter - 'a'];
}

/* 0 if the function has no such argument. Only the bits of its declared type mean anything. */
HOT uintptr_t call_argument(const hooked_call *call, char letter)
{
    return call->arguments[call->through->positions[letter - 'a']];
}

HOT uintptr_t call_real(const hooked_call *call)
{
    const uintptr_t *a = call->arguments;
    return ((uintptr_t(*)(uintptr_t, ...))call->through->real)(a[1], a[2], a[3], a[4], a[5], a[6],
                                                               a[7], a[8], a[9], a[10], a[11]);
}

/* Returns `real` itself if it is NULL or the probe's own, or, with the loss flagged, when there is
 * no room. It takes the lock. A forked child keeps the thunks. */
void *thunk_for(const hook *row, void *real, const void *companion);
