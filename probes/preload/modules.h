/* The program and its libraries. One that is loaded again keeps its number. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t start, end;
    uintptr_t bias;           /* what was added to the addresses of its file */
    const void *unwind_table; /* or NULL */
    const void *handle;       /* the loader's record of it */
} loaded_object;

/* False for an address outside every module. It takes no lock. */
bool modules_locate(uintptr_t address, loaded_object *object);

/* These two need the lock. */

/* False when the table is full. */
bool modules_number(const loaded_object *object, uint32_t *number);
/* Forgets one module that is no longer loaded, and tells where it was. False when there is none. */
bool modules_next_unloaded(uintptr_t *start, uintptr_t *end);
