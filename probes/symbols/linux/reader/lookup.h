/* Looks up many addresses in one pass over a file. */
#pragma once

#include <elfutils/libdw.h>

#include "probes/symbols/reader/lookups.h"

/* From the symbol tables. A lookup keeps the symbol that it has. elf may be NULL. */
void lookup_symbols(Elf *elf, lookups *list);
void lookup_scopes(Dwarf *dwarf, lookups *list);
