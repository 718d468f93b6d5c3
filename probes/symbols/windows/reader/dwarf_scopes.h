/* The DWARF that MinGW and clang put into a program, through libdwarf. */
#pragma once

#include "probes/symbols/windows/reader/image.h"

/* Looks up all the addresses in one pass. False if the file cannot be read. */
bool dwarf_lookup_scopes(const image *pe, lookups *list);
