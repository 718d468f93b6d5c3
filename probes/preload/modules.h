/* The program and its libraries. One that is loaded again keeps its number. Needs the lock. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

/* False when the table is full. */
bool modules_number(const struct dl_find_object *object, uint32_t *number);
/* Forgets one module that is no longer loaded, and tells where it was. False when there is none. */
bool modules_next_unloaded(uintptr_t *start, uintptr_t *end);
