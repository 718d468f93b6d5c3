/* plateau-symbols: resolves the addresses of one module. protocol.h describes how it is called. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "probes/symbols/linux/reader/debug_files.h"
#include "probes/symbols/linux/reader/lookup.h"
#include "probes/symbols/linux/reader/packages.h"
#include "probes/symbols/protocol.h"
#include "store/base/text.h"

static void add_cause(pl_buffer *hint, const wanted_module *wanted, const module_files *files)
{
    const char *name = pl_file_name(wanted->path);
    if (files->mismatch)
        pl_buffer_printf(hint, "%s belongs to another build of %s, so it was not used",
                         files->mismatch, name);
    else if (files->rebuilt)
        pl_buffer_printf(hint, "%s has been rebuilt since it was loaded", name);
    else if (!files->module)
        pl_buffer_printf(hint, "%s cannot be read", wanted->path);
    else
        pl_buffer_printf(hint, "%s has no debug information", name);
    if (files->fetch_failure)
        pl_buffer_printf(hint, " (debuginfod: %s)", files->fetch_failure);
}

static char *hint_for(const wanted_module *wanted, const module_files *files)
{
    pl_buffer hint = { 0 };
    add_cause(&hint, wanted, files);
    PL_AUTO char *package =
        *wanted->build_id && !files->rebuilt ? package_with_debug_file(wanted->path) : NULL;
    if (package)
        pl_buffer_printf(&hint, ". Install %s, or set DEBUGINFOD_URLS, and run it again.", package);
    else if (*wanted->build_id)
        pl_buffer_printf(&hint,
                         ". Build it with -g, or put its debug file (build id %s) in a "
                         "folder and run: plateau report --debug-dir FOLDER",
                         wanted->build_id);
    else
        pl_buffer_add_text(&hint, ". Build it with -g -Wl,--build-id and run it again.");
    return pl_buffer_take(&hint);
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

    PL_AUTO char *hint = dwarf ? NULL : hint_for(&wanted, &files);
    int status = lookups_answer(&list, hint);
    dwarf_end(dwarf);
    module_files_close(&files);
    return status;
}
