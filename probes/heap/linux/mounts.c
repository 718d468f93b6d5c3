/* A container may show a file at another path than ours. Both are mounts of one file system. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "probes/heap/linux/namespaces.h"
#include "probes/heap/loader.h"
#include "probes/process/linux/procfs.h"
#include "store/base/text.h"

/* Blanks are written as a backslash and three octal digits. */
static void unescape(char *text)
{
    char *to = text;
    for (const char *at = text; *at; at++) {
        unsigned code;
        bool escaped = *at == '\\' && strlen(at) > 3 && sscanf(at + 1, "%3o", &code) == 1;
        *to++ = escaped ? (char)code : *at;
        at += 3 * escaped;
    }
    *to = '\0';
}

/* Appends the path as each of a process's mounts moves it: from its mount point into its file
 * system, or the other way. */
static void add_moved(const char *mountinfo, const char *path, bool inwards, pl_strings *moved)
{
    PL_AUTO pl_buffer text = { 0 };
    char ends[2][4096]; /* the root within the file system, and the mount point */
    for (const char *line = procfs_read(AT_FDCWD, mountinfo, &text) ? text.bytes : NULL; line;
         line = procfs_next_line(line)) {
        if (sscanf(line, "%*s %*s %*s %4095s %4095s", ends[0], ends[1]) != 2)
            continue;
        char *from = ends[inwards], *to = ends[!inwards];
        unescape(from);
        unescape(to);
        size_t length = strcmp(from, "/") ? strlen(from) : 0;
        if (!strncmp(path, from, length) && (path[length] == '/' || !path[length]))
            PL_PUSH(*moved, pl_format("%s%s", strcmp(to, "/") ? to : "", path + length));
    }
}

char *loader_own_path(int pid, const char *path)
{
    char *theirs = pl_format("/proc/%d/root%s", pid, path), mountinfo[32];
    snprintf(mountinfo, sizeof mountinfo, "/proc/%d/mountinfo", pid);
    struct stat wanted, found;
    PL_AUTO_OF(pl_strings) inner = { 0 }, ours = { 0 };
    if (namespace_if_foreign(pid, "mnt") && stat(theirs, &wanted) == 0) {
        pl_strings_add(&ours, path);
        add_moved(mountinfo, path, true, &inner);
    }
    PL_EACH (each, inner)
        add_moved("/proc/self/mountinfo", *each, false, &ours);
    char *own = NULL;
    PL_EACH (each, ours)
        if (!own && stat(*each, &found) == 0 && found.st_dev == wanted.st_dev &&
            found.st_ino == wanted.st_ino)
            own = pl_strdup(*each);
    free(theirs);
    return own ? own : pl_strdup(path);
}
