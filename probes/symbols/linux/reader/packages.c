/* It reads dpkg's lists itself: dpkg-query takes most of a second, for every library of every run.
 */
#include "probes/symbols/linux/reader/packages.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "store/base/memory.h"
#include "store/base/text.h"

/* Where /bin and /lib are links into /usr, a file has two names. */
static const char *past_usr(const char *path)
{
    return pl_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
}

static bool lists(const char *list, const char *path)
{
    FILE *file = fopen(list, "re");
    bool found = false;
    for (char line[4096]; file && !found && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        found = !strcmp(past_usr(line), past_usr(path));
    }
    if (file)
        fclose(file);
    return found;
}

static char *owner_among(const char *prefix, int length, const char *path)
{
    char *pattern = pl_format("/var/lib/dpkg/info/%.*s*.list", length, prefix), *owner = NULL;
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; !owner && i < found.gl_pathc; i++)
        if (lists(found.gl_pathv[i], path)) {
            const char *name = pl_file_name(found.gl_pathv[i]);
            owner = pl_copy(name, PL_MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
        }
    globfree(&found);
    free(pattern);
    return owner;
}

char *package_with_debug_file(const char *path)
{
    enum { LIKELY_LETTERS = 4 }; /* most packages begin like their files */
    if (!pl_starts_with(path, "/usr/") && !pl_starts_with(path, "/lib") && !strstr(path, "bin/"))
        return NULL;
    PL_AUTO char *owner = owner_among(pl_file_name(path), LIKELY_LETTERS, path);
    owner = owner ? owner : owner_among("", 0, path);
    char *package =
        owner ? pl_format("%s-%s", owner, strcmp(owner, "libc6") ? "dbgsym" : "dbg") : NULL;
    return package;
}
