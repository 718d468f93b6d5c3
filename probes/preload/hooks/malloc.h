/* What operator new and delete share with the malloc family. */
#pragma once

#include "probes/preload/unwind/unwind.h"

/* An alignment of 0 is malloc's own. */
void *malloc_from(call_site site, size_t size, size_t alignment);
void malloc_release(void *block);
