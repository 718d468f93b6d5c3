/* The functions that the probe stands in front of: whichever the process would have used. */
#pragma once

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "probes/preload/probe_state.h"

/* The aliases with 64 in their names are the same functions on a 64-bit system. syscall comes
 * first, because it stands in for others while they are looked up. */
// clang-format off
#define NEXT_SYSTEM_FUNCTIONS(X)                                                             \
    X(syscall) X(mmap) X(munmap) X(mremap) X(mprotect) X(mlockall) X(sbrk) X(pthread_create) \
    X(pthread_join) X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np)    \
    X(pthread_detach) X(dlclose) X(exit) X(setrlimit) X(prlimit) X(prctl) X(sigaction)       \
    X(signal) X(_exit) X(quick_exit)
#define NEXT_FUNCTIONS(X)                                                                    \
    NEXT_SYSTEM_FUNCTIONS(X) X(malloc) X(free) X(calloc) X(realloc) X(memalign)              \
    X(aligned_alloc) X(posix_memalign) X(valloc) X(pvalloc)
// clang-format on

#define NEXT_FIELD(name) __typeof__(name) *(name);
typedef struct {
    NEXT_FUNCTIONS(NEXT_FIELD)
} next_functions;

/* Filled by the time that probe_enter lets a thread in, or next_resolve returns true. */
extern next_functions next;

/* False for a call that comes from the look-up itself. */
bool next_resolve(void);
/* For functions that the look-up never calls. */
#define NEXT(name) (next_resolve(), next.name)

void *next_look_up(const char *name); /* or NULL */
/* False with musl, or glibc before 2.35: every hook then only passes its call on. */
bool next_is_supported(void);

/* Whether code is part of the library that provides malloc; or of that, or one that was added. */
bool next_is_malloc(const void *code);
bool next_is_allocator(const void *code);
void next_add_allocator(void *code);
uint32_t next_allocator_flags(void);
/* Whether the program, or a library ahead of the probe, defines a function of its own. */
bool next_is_replaced(const char *name);
