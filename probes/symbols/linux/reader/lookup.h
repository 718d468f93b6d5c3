/* Looks up many addresses in one pass over a file. */
#pragma once

#include <elfutils/libdw.h>

#include "store/base/memory.h"

/* Its strings are borrowed from the file; any may be NULL. */
typedef struct {
    const char *name, *linkage_name;
    const char *file;
    int line;
} scope;

typedef struct {
    uint64_t address; /* within the call instruction */
    size_t order;     /* in which it was asked for */
    const char *symbol;
    PL_LIST(scope) scopes; /* the function, then each one inlined into the one before */
} lookup;

typedef PL_LIST(lookup) lookups; /* by address */

/* From the symbol tables. A lookup keeps the symbol that it has. elf may be NULL. */
void lookup_symbols(Elf *elf, lookups *list);
void lookup_scopes(Dwarf *dwarf, lookups *list);
