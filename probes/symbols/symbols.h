/* Turns addresses within a program or library into functions, files and lines. Nothing is fetched
 * over the network. */
#pragma once

#include "store/model/profile.h"

#define SYMBOLS_READER "plateau-symbols"

typedef struct {
    const char *reader; /* the path of SYMBOLS_READER */
    const pl_module *module;
    int fd;                       /* the module's file, from symbols_open; or -1 */
    const pl_strings *debug_dirs; /* searched throughout, by build id; or NULL */
} symbols_source;

/* Holding the file open keeps its symbols readable after a rebuild. Returns -1 if it is missing. */
int symbols_open(const char *path);

/* Gives frames to those of the locations, which have none, that can be resolved. Returns a hint as
 * in pl_module, which the caller frees, or NULL. It waits for the reader, perhaps for seconds. */
char *symbols_resolve(const symbols_source *source, pl_location *locations, size_t count);
