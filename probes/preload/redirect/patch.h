/* Redirects the functions that a loaded library defines. Its symbol table is changed, so that every
 * later look-up finds the replacement, in whatever scope; and so are the references to them that
 * the loader has bound already. Needs the loader's lock. */
#pragma once

#include "probes/preload/elf_object.h"

/* Gives the function that is to stand for a real one, or that one itself. */
typedef void *replacer(const void *context, void *real);

/* False for a library that is still being loaded. */
bool patch_begin(const elf_object *library);
void patch_definitions(const char *name, replacer *replace, const void *context);
void patch_end(void);
