/* plateau-symbols: resolves the addresses of one module. protocol.h describes how it is called. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "probes/symbols/linux/reader/debug_files.h"
#include "probes/symbols/linux/reader/lookup.h"
#include "probes/symbols/protocol.h"
#include "store/base/text.h"

static char *hint_for(const wanted_module *wanted, const module_files *files)
{
    const char *name = pl_file_name(wanted->path);
    char *why = files->mismatch ? pl_format("%s belongs to another build of %s, so it was not used",
                                            files->mismatch, name)
                : files->rebuilt ? pl_format("%s has been rebuilt since it was loaded", name)
                : !files->module ? pl_format("%s cannot be read", wanted->path)
                                 : pl_format("%s has no debug information", name);
    char *hint = *wanted->build_id
                     ? pl_format("%s. Build it with -g, or put its debug file (build id %s) in a "
                                 "folder and run: plateau report --debug-dir FOLDER",
                                 why, wanted->build_id)
                     : pl_format("%s. Build it with -g -Wl,--build-id and run it again.", why);
    free(why);
    return hint;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("plateau runs this program itself\n", stderr);
        return 2;
    }
    setrlimit(RLIMIT_CPU, &(struct rlimit){ SYMBOLS_MAX_CPU_S, SYMBOLS_MAX_CPU_S });
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });

    lookups list = lookups_read();

    wanted_module wanted = { argv[1], argv[2], SYMBOLS_MODULE_FD, argv + 3 };
    module_files files = module_files_find(&wanted);
    Elf *fullest = files.debug ? files.debug : files.module;
    lookup_symbols(files.module, &list);
    lookup_symbols(files.debug, &list);
    Dwarf *dwarf = fullest ? dwarf_begin_elf(fullest, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        lookup_scopes(dwarf, &list);

    char *hint = dwarf ? NULL : hint_for(&wanted, &files);
    int status = lookups_answer(&list, hint);
    free(hint);
    dwarf_end(dwarf);
    module_files_close(&files);
    return status;
}
