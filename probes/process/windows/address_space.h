/* What a process has committed, by a walk over its regions. */
#pragma once

#include "store/base/os/windows/win32.h"

typedef struct {
    double private_bytes;
    double shared_bytes; /* in writable views of sections that no file backs */
    double mappings;     /* reservations, views and modules */
} address_space;

typedef PL_LIST(MEMORY_BASIC_INFORMATION) memory_regions;

/* Appends them, or fails with the last error set. */
bool address_space_list(HANDLE process, memory_regions *regions);
address_space address_space_of(HANDLE process); /* NAN if the walk was cut short */
