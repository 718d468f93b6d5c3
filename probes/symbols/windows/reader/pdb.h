/* PDB files, through the system's dbghelp.dll. */
#pragma once

#include "probes/symbols/windows/reader/image.h"

/* Fills an id as in module_id.h. False if it is no PDB file. */
bool pdb_read_id(const char *path, uint8_t *id);
/* module may be empty. False if dbghelp cannot read the file. */
bool pdb_lookup_scopes(const char *path, const image *module, lookups *list);
