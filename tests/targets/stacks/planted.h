/* The behaviours of the program `planted`. Each is one cycle's work. */
#pragma once

#include <stddef.h>

/* Keeps a function on the stack under its own name. */
#define NAMED __attribute__((noinline))

typedef struct {
    const char *name;
    void (*cycle)(int number, const char *level);
} behaviour;

/* Each ends with one that has no name. */
extern const behaviour leaks[];   /* a call stack is to blame */
extern const behaviour hidden[];  /* no call stack of malloc's shows them */
extern const behaviour masked[];  /* only the ages of their blocks tell */
extern const behaviour bounded[]; /* they only look like leaks */

/* Writes to the block and hides it from the optimiser. Returns it. */
void *use(void *block, size_t size);
unsigned random_below(unsigned bound);
void *map_pages(size_t size, int flags, int fd);
void require(int condition, const char *what);

void mixer_add_voice(void); /* in a library with a heap of its own */
