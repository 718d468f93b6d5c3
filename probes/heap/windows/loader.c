#include "probes/heap/loader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "probes/wire/windows/injection.h"
#include "probes/wire/wire.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/os/windows/job.h"
#include "store/base/os/windows/launch.h"
#include "store/base/text.h"

#define LIBRARY_VARIABLE "PLATEAU_PROBE_LIBRARY"
#define ONLY_PROCESS_MEMORY ": only its process memory was measured."
/* A process that is still not recording after this many readings has failed to. */
#define READINGS_TO_START 64

struct probe_loader {
    char *library;
    char *copy_folder; /* or NULL */
};

static bool is_import_name(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at & 0x80)
            return false;
    return *path && strlen(path) < MAX_PATH;
}

/* Neither plateau's folder nor the user's temporary one need have a name in ASCII. */
static char *copy_library(probe_loader *loader, const char *library, pl_error *err)
{
    const char *parent = getenv("ProgramData");
    loader->copy_folder =
        pl_format("%s/plateau-%016" PRIx64, parent ? parent : "C:/ProgramData", os_random());
    char *copy = pl_format("%s/%s", loader->copy_folder, pl_file_name(library));
    if (is_import_name(copy) && os_make_folder(loader->copy_folder, OS_PRIVATE) &&
        CopyFileA(library, copy, TRUE))
        return copy;
    win32_fail(err, "copy the probe to %s, as it needs a path in ASCII", copy);
    free(copy);
    return NULL;
}

static void inject(HANDLE process, const pl_strings *environment)
{
    const char *library = os_environment_get(environment, LIBRARY_VARIABLE);
    const char *host = os_environment_get(environment, WIRE_HOST_VARIABLE);
    const char *mode = os_environment_get(environment, WIRE_MODE_VARIABLE);
    if (!library || !host || !mode)
        return;
    char *rest;
    wire_settings settings = { .doorbell = strtoull(host, &rest, 16),
                               .flags = strcmp(mode, "counts") ? WIRE_WITH_STACKS : 0 };
    const char *zeroing = os_environment_get(environment, WIRE_ZEROING_VARIABLE);
    settings.zeroes = settings.flags && (!zeroing || strcmp(zeroing, "0") != 0);
    settings.secret = strtoull(rest + (*rest == ':'), NULL, 16);
    snprintf(settings.library, sizeof settings.library, "%s", library);
    wire_inject(process, &settings); /* the readings tell why it failed */
}

probe_loader *loader_open(const char *library, pl_error *err)
{
    if (!os_can_read(library)) {
        pl_fail_errno(err, errno, "open the probe %s", library);
        return NULL;
    }
    probe_loader *loader = PL_NEW(probe_loader);
    loader->library =
        is_import_name(library) ? pl_strdup(library) : copy_library(loader, library, err);
    if (!loader->library) {
        loader_close(loader);
        return NULL;
    }
    for (char *at = loader->library; (at = strchr(at, '/'));)
        *at = '\\';
    launch_observe(inject);
    return loader;
}

void loader_close(probe_loader *loader)
{
    if (!loader)
        return;
    if (loader->copy_folder)
        os_remove_tree(loader->copy_folder);
    free(loader->copy_folder);
    free(loader->library);
    free(loader);
}

void loader_prepare_environment(const probe_loader *loader, pl_strings *environment)
{
    char *assignment = pl_format(LIBRARY_VARIABLE "=%s", loader->library);
    os_environment_set(environment, assignment);
    free(assignment);
}

unsigned loader_own_filters(void)
{
    return 0;
}

char *loader_program_name(int pid)
{
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    char *path = process ? job_program_of(process) : NULL;
    char *name = pl_strdup(path ? pl_file_name(path) : "A process");
    free(path);
    win32_close(process);
    return name;
}

/* Go's heap is VirtualAlloc memory here, which the probe sees. */
bool loader_is_go_program(int pid)
{
    (void)pid;
    return false;
}

static const char *explain(wire_obstacle obstacle, unsigned readings)
{
    switch (obstacle) {
    case WIRE_NOT_X64:
        return "is not an x64 program and cannot load the probe" ONLY_PROCESS_MEMORY;
    case WIRE_MANAGED:
        return "is a .NET Framework program and cannot load the probe" ONLY_PROCESS_MEMORY;
    case WIRE_NO_DYNAMIC_CODE:
        return "runs under a policy against dynamic code, which forbids the probe's "
               "hooks" ONLY_PROCESS_MEMORY;
    case WIRE_SIGNED_CODE_ONLY:
        return "runs under a policy that admits only Microsoft's DLLs" ONLY_PROCESS_MEMORY;
    case WIRE_CONFINED:
        return "runs in a sandbox or as another user, where the probe stays "
               "out" ONLY_PROCESS_MEMORY;
    case WIRE_UNREADABLE:
    case WIRE_NO_OBSTACLE:
        break;
    }
    if (readings < READINGS_TO_START)
        return NULL;
    return obstacle ? "is closed to this user and the probe was not found in it: its heaps were "
                      "not seen."
                    : "has no working probe: its parent had none, or this ntdll.dll cannot be "
                      "hooked (see plateau self-test)" ONLY_PROCESS_MEMORY;
}

const char *loader_why_unprobed(int pid, bool launched, unsigned readings)
{
    if (!launched)
        return "was started without the probe: only its process memory was measured, not its heaps "
               "or call stacks.";
    HANDLE process =
        OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid);
    wire_obstacle obstacle = process ? wire_obstacle_in(process) : WIRE_UNREADABLE;
    bool ended = process && WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
    win32_close(process);
    return ended ? NULL : explain(obstacle, readings);
}

const char *loader_heap_name(const char *name)
{
    return !strcmp(name, "mmap") ? "VirtualAlloc" : !strcmp(name, "fds") ? "handles" : name;
}

char *loader_crash_cause(const char *posted)
{
    return pl_strdup(job_exit_with(strtoul(posted, NULL, 16)).cause);
}

char *loader_own_path(int pid, const char *path)
{
    (void)pid;
    return pl_strdup(path);
}
