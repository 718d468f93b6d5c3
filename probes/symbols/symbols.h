/* Turns addresses within a program or library into functions, files and lines. Nothing is fetched
 * over the network unless DEBUGINFOD_URLS names a server. */
#pragma once

#include "store/model/profile.h"

/* A module's file, held open so that its symbols stay readable after a rebuild. */
typedef struct module_file module_file;

module_file *module_file_open(const char *path); /* NULL if it is missing */
void module_file_close(module_file *file);       /* accepts NULL */

typedef struct {
    const pl_module *module;
    const module_file *file;      /* NULL: the one that is at its path now */
    const pl_strings *debug_dirs; /* searched throughout, by build id; or NULL */
} symbols_source;

/* Gives frames to those of the locations, which have none, that can be resolved. Returns a hint as
 * in pl_module, which the caller frees, or NULL. It waits for the reader, perhaps for seconds. */
char *symbols_resolve(const symbols_source *source, pl_location *locations, size_t count);
