#include "probes/heap/mappings.h"

#include <stdlib.h>
#include <string.h>

bool mappings_open(mappings *maps, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    *maps = (mappings){ .file = fopen(path, "re") };
    return maps->file;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE NAME */
bool mappings_next(mappings *maps)
{
    if (getline(&maps->line, &maps->line_capacity, maps->file) <= 0)
        return false;
    char *at;
    maps->start = strtoull(maps->line, &at, 16);
    maps->end = strtoull(at + 1, &at, 16);
    maps->private_and_writable = at[2] == 'w' && at[4] == 'p';
    for (int field = 0; field < 4; field++) {
        at += strspn(at, " ");
        at += strcspn(at, " \n");
    }
    at += strspn(at, " ");
    at[strcspn(at, "\n")] = '\0';
    maps->name = at;
    return true;
}

void mappings_close(mappings *maps)
{
    fclose(maps->file);
    free(maps->line);
}
