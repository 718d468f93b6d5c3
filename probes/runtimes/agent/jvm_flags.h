/* HotSpot's options, found through the tables that it exports for debuggers. */
#pragma once

#include <stdint.h>

/* Where an option of type uintx has its value; or NULL. */
uintptr_t *jvm_flags_find(void *library, const char *name);
