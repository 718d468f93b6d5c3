/* The DWARF that MinGW and clang put into a program, through libdwarf. */
#pragma once

#include "probes/symbols/windows/reader/pe_file.h"

/* Looks up all the addresses in one pass. False if the file cannot be read. */
bool dwarf_lookup_scopes(const pe_file *pe, lookups *list);
