/* plateau-symbols: resolves the addresses of one module. protocol.h describes how it is called.
 * What it opens and allocates lasts until it exits. */
#include <string.h>

#include "probes/symbols/windows/reader/debug_files.h"
#include "probes/symbols/windows/reader/dwarf_scopes.h"
#include "probes/symbols/windows/reader/pdb.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

static char *hint_for(const wanted_module *wanted, const module_files *files)
{
    const char *name = pl_file_name(wanted->path);
    if (files->pdb)
        return pl_format("%s belongs to %s, but this system's dbghelp.dll cannot read it.",
                         files->pdb, name);
    if (files->dwarf.path)
        return pl_format("The debug information in %s is damaged.", files->dwarf.path);
    char *why = files->mismatch ? pl_format("%s belongs to another build of %s, so it was not used",
                                            files->mismatch, name)
                : files->rebuilt      ? pl_format("%s has been rebuilt since it was loaded", name)
                : !files->module.path ? pl_format("%s cannot be read", wanted->path)
                                      : pl_format("%s has no debug information", name);
    char *hint =
        strlen(wanted->build_id) == 2 * (size_t)WIRE_GUID_ID_SIZE
            ? pl_format("%s. Put its PDB or debug file (GUID and age %s) in a folder and run: "
                        "plateau report --debug-dir FOLDER",
                        why, wanted->build_id)
            : pl_format(
                  "%s. Build it with /Zi /DEBUG, or with -g -Wl,--build-id, and run it again.",
                  why);
    free(why);
    return hint;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("plateau runs this program itself\n", stderr);
        return 2;
    }
    os_make_binary(stdin);
    os_make_binary(stdout);
    lookups list = lookups_read();
    wanted_module wanted = { argv[1], argv[2], argv + 3 };
    module_files files = module_files_find(&wanted);
    pe_file_lookup_symbols(&files.dwarf, &list);
    pe_file_lookup_symbols(&files.module, &list);
    bool described = files.pdb ? pdb_lookup_scopes(files.pdb, &files.module, &list)
                               : files.dwarf.path && dwarf_lookup_scopes(&files.dwarf, &list);
    char *hint = described ? NULL : hint_for(&wanted, &files);
    int status = lookups_answer(&list, hint);
    free(hint);
    return status;
}
