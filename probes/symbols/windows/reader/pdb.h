/* PDB files, through the system's dbghelp.dll. */
#pragma once

#include "probes/symbols/windows/reader/pe_file.h"

/* Fills an id as in module_id.h. False if it is no PDB file. */
bool pdb_read_id(const char *path, uint8_t *id);
/* module may be empty. NULL if dbghelp cannot read the file. It stays open. */
HANDLE pdb_open(const char *path, const pe_file *module);
/* The variable or function at an offset in the module, and its start; or NULL. The caller frees it.
 */
char *pdb_symbol_at(HANDLE session, uint64_t offset, uint64_t *start);
bool pdb_lookup_scopes(const char *path, const pe_file *module, lookups *list); /* as pdb_open */
