#include "probes/preload/settings.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "probes/preload/originals.h"
#include "probes/preload/proc_lines.h"

probe_settings settings;

/* Not getenv, which some programs replace with one that allocates. */
static const char *variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return *entry + length + 1;
    return "";
}

static bool note_filters(const char *line, void *count)
{
    /* The mode comes first, and stands in for the count before Linux 5.9. */
    if (!strncmp(line, "Seccomp", strlen("Seccomp"))) {
        line = strchr(line, ':') + 2;
        *(uint64_t *)count = proc_number(&line, 10);
    }
    return true;
}

/* A filter cannot be read back, and trying a system call may be fatal. So only those filters are
 * trusted that the launcher runs under too or, without one, that cover a whole container. */
static bool filters_are_trusted(bool launched, uint64_t trusted)
{
    uint64_t filters = 0;
    if (!proc_each_line("/proc/self/status", note_filters, &filters))
        filters = next.prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0 ? UINT64_MAX : 0;
    if (filters && !launched)
        proc_each_line("/proc/1/status", note_filters, &trusted);
    return filters <= trusted;
}

bool settings_read(void)
{
    const char *host = variable(WIRE_HOST_VARIABLE), *mode = variable(WIRE_MODE_VARIABLE);
    settings.doorbell = proc_number(&host, 16);
    settings.secret = proc_number(&host, 16);
    settings.flags = next_allocator_flags() | (strcmp(mode, "counts") ? WIRE_WITH_STACKS : 0);
    settings.may_gate = strcmp(mode, "full");
    settings.zeroes =
        settings.flags & WIRE_WITH_STACKS && strcmp(variable(WIRE_ZEROING_VARIABLE), "0") != 0;
    const char *reader = variable(WIRE_READER_VARIABLE);
    settings.reader = proc_number(&reader, 16);
    settings.reader_namespace = proc_number(&reader, 16);
    settings.records_under_seccomp = *variable(WIRE_SECCOMP_VARIABLE);
    return settings.records_under_seccomp ||
           filters_are_trusted(settings.doorbell, proc_number(&host, 16));
}

/* In another namespace, that number is another process's. */
void settings_admit_reader(void)
{
    struct stat own;
    if (settings.reader &&
        next.syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &own, 0) == 0 &&
        own.st_ino == settings.reader_namespace)
        next.prctl(PR_SET_PTRACER, settings.reader, 0, 0, 0);
}
