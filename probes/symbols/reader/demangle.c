#include "probes/symbols/reader/demangle.h"

#include <string.h>

#include "store/base/memory.h"
#include "store/base/text.h"

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);
char *rust_demangle(const char *name, int options); /* libiberty's; it leaves out the hashes */

bool is_mangled(const char *symbol)
{
    return symbol && (pl_starts_with(symbol, "_Z") || pl_starts_with(symbol, "_RN") ||
                      pl_starts_with(symbol, "_RI"));
}

char *demangle(const char *symbol)
{
    static const char *const suffixes[] = { "@",     ".constprop", ".isra", ".part",
                                            ".cold", ".lto_priv",  ".llvm." };
    char *name = pl_strdup(symbol), *plain = NULL;
    for (size_t i = 0; i < PL_COUNT(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
    if (!is_mangled(name))
        return name;
#ifdef PLATEAU_HAS_LIBIBERTY
    plain = rust_demangle(name, 0);
#endif
    plain = plain ? plain : __cxa_demangle(name, NULL, NULL, NULL);
    if (plain)
        free(name);
    return plain ? plain : name;
}
