/* plateau-symbols: resolves the addresses of one module. wire.h describes how it is called. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "probes/symbols/linux/reader/debug_files.h"
#include "probes/symbols/linux/reader/lookup.h"
#include "probes/symbols/linux/reader/protocol.h"
#include "store/base/text.h"

enum { MAX_CPU_S = 300, MAX_TEXT = 2000 };

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

static void put_field(const char *text)
{
    if (text)
        fwrite(text, 1, strnlen(text, MAX_TEXT), stdout);
    putchar('\0');
}

static bool is_mangled(const char *name)
{
    return name && pl_starts_with(name, "_Z");
}

/* Rust ends a name in a hash that changes from build to build. */
static void cut_rust_hash(char *name)
{
    enum { DIGITS = 16 };
    size_t length = strlen(name), suffix = strlen("::h") + DIGITS;
    if (length > suffix && pl_starts_with(name + length - suffix, "::h") &&
        strspn(name + length - DIGITS, "0123456789abcdef") == DIGITS)
        name[length - suffix] = '\0';
}

/* Without a symbol's version, or the suffix of a compiler's copy such as .constprop.0. */
static void put_symbol(const char *symbol)
{
    static const char *const suffixes[] = { "@",     ".constprop", ".isra", ".part",
                                            ".cold", ".lto_priv",  ".llvm." };
    char *name = pl_strdup(symbol ? symbol : "");
    for (size_t i = 0; i < PL_COUNT(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
    char *demangled = is_mangled(name) ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (demangled)
        cut_rust_hash(demangled);
    put_field(demangled ? demangled : name);
    free(demangled);
    free(name);
}

static void put_lookup(lookup *l)
{
    if (!l->scopes.count && l->symbol)
        PL_PUSH(l->scopes, (scope){ 0 });
    printf("%zu%c", l->scopes.count, '\0');
    for (size_t i = l->scopes.count; i-- > 0;) {
        const scope *s = &l->scopes.items[i];
        if (is_mangled(s->linkage_name))
            put_symbol(s->linkage_name);
        else if (!i && (!s->name || is_mangled(l->symbol)))
            put_symbol(l->symbol); /* only the symbol has a static function's namespace */
        else
            put_field(s->name);
        put_field(s->file);
        printf("%d%c", s->line > 0 ? s->line : 0, '\0');
    }
}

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

static int by_address(const void *a, const void *b)
{
    return PL_ORDER(((const lookup *)a)->address, ((const lookup *)b)->address);
}

static int by_order(const void *a, const void *b)
{
    return PL_ORDER(((const lookup *)a)->order, ((const lookup *)b)->order);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("plateau runs this program itself\n", stderr);
        return 2;
    }
    setrlimit(RLIMIT_CPU, &(struct rlimit){ MAX_CPU_S, MAX_CPU_S });
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });

    lookups list = { 0 };
    /* A return address may already belong to the next line, or the next function. */
    for (uint64_t address; fread(&address, sizeof address, 1, stdin) == 1;)
        PL_PUSH(list, (lookup){ .address = address - 1, .order = list.count });
    PL_SORT(list, by_address);

    wanted_module wanted = { argv[1], argv[2], SYMBOLS_MODULE_FD, argv + 3 };
    module_files files = module_files_find(&wanted);
    Elf *fullest = files.debug ? files.debug : files.module;
    lookup_symbols(files.module, &list);
    lookup_symbols(files.debug, &list);
    Dwarf *dwarf = fullest ? dwarf_begin_elf(fullest, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        lookup_scopes(dwarf, &list);

    char *hint = dwarf ? NULL : hint_for(&wanted, &files);
    put_field(hint);
    PL_SORT(list, by_order);
    PL_EACH (l, list) {
        put_lookup(l);
        PL_CLEAR(l->scopes);
    }
    free(hint);
    PL_CLEAR(list);
    dwarf_end(dwarf);
    module_files_close(&files);
    return fflush(stdout) != 0;
}
