/* The modules of a process, with their symbols and debug information, each read when first needed.
 */
#pragma once

#include <elfutils/libdwfl.h>

#include "probes/holders/linux/marker/process_image.h"

typedef struct {
    uint64_t start, end;
    const char *name;
} module_symbol;

typedef PL_LIST(module_symbol) module_symbols; /* by start */

/* A function or a variable, by the addresses of the file. */
typedef struct {
    uint64_t start, end;
    void *entry; /* for dwarf_die_addr_die */
} module_entry;

typedef PL_LIST(module_entry) module_entries; /* by start */

typedef struct {
    char *path;
    int fd;
    Dwfl_Module *handle;
    uint64_t bias;
    size_t tls_id; /* or 0 */

    bool sought_debug_file, has_symbols, has_entries;
    module_symbols symbols, thread_symbols; /* the second by their offsets in the module's block */
    Dwarf *dwarf;                           /* or NULL */
    module_entries functions, variables, thread_variables;
    module_entries library_ranges; /* of the entries within the standard library's namespaces */
    pl_index type_names;
    PL_LIST(void *) types; /* the definitions, beside their names */
} module;

typedef struct {
    Dwfl *dwfl;
    PL_LIST(module *) list;
} modules;

modules modules_open(const image *copy);
module *modules_at(const modules *all, uint64_t address);                              /* or NULL */
module *modules_named(const modules *all, const char *path);                           /* or NULL */
const module_symbol *module_symbol_at(module *m, uint64_t address, bool thread_local); /* or NULL */

/* debug_index.c */
void module_read_entries(module *m);
/* Of the list that module_read_entries has filled: the last that starts at or before the address.
 */
const module_entry *module_entry_before(const module_entries *entries, uint64_t address);
/* The function at an address of the file, then each scope within it that holds the address. */
typedef PL_LIST(Dwarf_Die) scope_list;
scope_list module_scopes_at(module *m, uint64_t address);
