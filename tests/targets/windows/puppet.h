/* What the puppet's files and its two DLLs share. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

/* Keeps the optimiser from dropping a block or a frame. */
static void *volatile kept __attribute__((unused));

typedef struct {
    const char *word;
    void (*act)(long number);
} order;

extern const order heap_orders[]; /* ends with one that has no word */
extern long cycle;

void *middleware_make_tree(void);
void middleware_release_tree(void *tree);
void play_level(void);
void spawn_actors(long count);
