#include "probes/heap/linux/mappings.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_ended(pid_t thread)
{
    char path[32], target;
    snprintf(path, sizeof path, "/proc/%d/exe", thread);
    return readlink(path, &target, 1) < 0 && errno == ENOENT;
}

pid_t mappings_living_thread(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = has_ended(pid) ? opendir(path) : NULL;
    if (!threads)
        return pid;
    pid_t living = pid;
    for (const struct dirent *entry; living == pid && (entry = readdir(threads));)
        if (atoi(entry->d_name) && !has_ended(atoi(entry->d_name)))
            living = atoi(entry->d_name);
    closedir(threads);
    return living;
}

bool mappings_open(mappings *maps, pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", mappings_living_thread(pid));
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
