#include "probes/process/linux/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store/base/memory.h"
#include "store/base/text.h"
#include "store/base/units.h"

enum { FORKED_WITHOUT_EXEC = 0x40 }; /* PF_FORKNOEXEC */
enum {
    FIELD_STATE = 3,
    FIELD_FLAGS = 9,
    FIELD_THREADS = 20,
    FIELD_START = 22,
    FIELD_WAIT_STATUS = 52
}; /* proc(5) */

bool procfs_read(int folder_fd, const char *name, pl_buffer *text)
{
    int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    text->size = 0;
    char chunk[8192];
    ssize_t size;
    while ((size = read(fd, chunk, sizeof chunk)) > 0)
        pl_buffer_add(text, chunk, size);
    pl_buffer_add(text, "", 0);
    int failure = errno;
    close(fd);
    errno = failure;
    return size == 0;
}

const char *procfs_next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end && end[1] ? end + 1 : NULL;
}

double procfs_quantity(const char *text)
{
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)*text))
        return NAN;
    char *unit;
    double number = (double)strtoull(text, &unit, 10);
    if (pl_starts_with(unit, " kB") || pl_starts_with(unit, " KiB"))
        return number * PL_KIB;
    return pl_starts_with(unit, " MiB") ? number * PL_MIB : number;
}

double procfs_value(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return procfs_quantity(at + strlen(key));
    return NAN;
}

double procfs_value_or_zero(const char *text, const char *key)
{
    return fmax(procfs_value(text, key), 0);
}

bool procfs_each_number(int folder_fd, const char *name,
                        void (*visit)(int folder_fd, const char *entry, void *context),
                        void *context)
{
    int fd = openat(folder_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    for (struct dirent *entry; (entry = readdir(folder));)
        if (isdigit((unsigned char)entry->d_name[0]))
            visit(fd, entry->d_name, context);
    closedir(folder);
    return true;
}

char *procfs_executable(int folder_fd, const char *link)
{
    static const char replaced[] = " (deleted)";
    char path[PATH_MAX];
    ssize_t length = readlinkat(folder_fd, link, path, sizeof path - 1);
    if (length <= 0)
        return NULL;
    path[length] = 0;
    return pl_copy(path, length - (pl_ends_with(path, replaced) ? strlen(replaced) : 0));
}

bool procfs_parse_stat(const char *text, procfs_stat *stat)
{
    /* The name before this may hold spaces and brackets of its own. */
    const char *at = strrchr(text, ')');
    int field = FIELD_STATE;
    for (; at && (at = strchr(at, ' ')); field++) {
        at++;
        if (field == FIELD_STATE)
            stat->state = *at;
        else if (field == FIELD_FLAGS)
            stat->forked = strtoull(at, NULL, 10) & FORKED_WITHOUT_EXEC;
        else if (field == FIELD_THREADS)
            stat->threads = (int)strtol(at, NULL, 10);
        else if (field == FIELD_START)
            stat->start_ticks = strtoull(at, NULL, 10);
        else if (field == FIELD_WAIT_STATUS)
            stat->wait_status = (int)strtol(at, NULL, 10);
    }
    return field > FIELD_START;
}
