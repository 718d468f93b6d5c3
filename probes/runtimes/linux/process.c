#include "probes/runtimes/process.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"
#include "probes/process/linux/procfs.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

const char *const process_no_access = NULL;

/* Many programs are linked with a Lua, a Python or a Ruby that they never start, so those are known
 * by their interpreters, or by what they load once they run. */
static const struct {
    const char *prefix;
    pl_runtime runtime;
    bool is_program;
} signs[] = {
    { "libjvm.so", PL_RUNTIME_JVM, false },  { "libcoreclr.so", PL_RUNTIME_DOTNET, false },
    { "libmono", PL_RUNTIME_MONO, false },   { "mono-sgen", PL_RUNTIME_MONO, true },
    { "mono-boehm", PL_RUNTIME_MONO, true }, { "encdb.so", PL_RUNTIME_RUBY, false },
    { "ruby", PL_RUNTIME_RUBY, true },       { "node", PL_RUNTIME_V8, true },
    { "libnode.so", PL_RUNTIME_V8, false },  { "python", PL_RUNTIME_PYTHON, true },
    { "lua", PL_RUNTIME_LUA, true },         { "luajit", PL_RUNTIME_LUA, true },
    { "nodejs", PL_RUNTIME_V8, true },       { "love", PL_RUNTIME_LUA, true },
};

/* A program's name may end in its version: python3.11, luajit-2.1. */
static void note_file(process_survey *found, const char *file, bool is_program)
{
    for (size_t i = 0; i < PL_COUNT(signs); i++)
        if (pl_starts_with(file, signs[i].prefix) &&
            (!signs[i].is_program ||
             (is_program && strchr("0123456789-", file[strlen(signs[i].prefix)]))))
            found->hosts[signs[i].runtime] = true;
}

static bool read_file(int pid, const char *name, pl_buffer *text)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return procfs_read(AT_FDCWD, path, text);
}

static void read_identity(int pid, process_survey *found)
{
    PL_AUTO pl_buffer text = { 0 };
    procfs_stat stat = { .forked = true };
    if (read_file(pid, "stat", &text))
        procfs_parse_stat(text.bytes, &stat);
    found->forked = stat.forked;
    found->own_pid = pid;
    char *ids = read_file(pid, "status", &text) ? strstr(text.bytes, "\nNSpid:") : NULL;
    for (ids = ids ? ids + strlen("\nNSpid:") : NULL; ids && *ids == '\t';)
        found->own_pid = (int)strtol(ids, &ids, 10);
}

process_survey process_survey_of(int pid)
{
    process_survey found = { .hosts[PL_RUNTIME_GO] = loader_is_go_program(pid) };
    mappings maps;
    if (!mappings_open(&maps, pid))
        return found;
    PL_AUTO char *program = loader_program_name(pid);
    note_file(&found, program, true);
    while (mappings_next(&maps)) {
        const char *file = pl_file_name(maps.name);
        address_range range = { maps.start, maps.end - maps.start };
        note_file(&found, file, false);
        if (!maps.private_and_writable)
            continue;
        if (pl_starts_with(file, PLATEAU_AGENT_LIBRARY))
            found.agent_data = range;
        else if (!found.data.size && pl_starts_with(file, program))
            found.data = range;
        else if (!*file && range.start == found.data.start + found.data.size)
            found.data.size += range.size;
    }
    mappings_close(&maps);
    read_identity(pid, &found);
    return found;
}

double process_private_bytes(int pid)
{
    PL_AUTO pl_buffer text = { 0 };
    double resident = 0, shared = 0;
    if (read_file(mappings_living_thread(pid), "statm", &text))
        sscanf(text.bytes, "%*f %lf %lf", &resident, &shared);
    return (resident - shared) * getpagesize();
}

struct process_memory {
    int fd;
};

process_memory *process_memory_open(int pid, bool for_writing)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", mappings_living_thread(pid));
    process_memory memory = { open(path, (for_writing ? O_RDWR : O_RDONLY) | O_CLOEXEC) };
    return memory.fd < 0 ? NULL : pl_copy(&memory, sizeof memory);
}

void process_memory_close(process_memory *memory)
{
    if (memory)
        close(memory->fd);
    free(memory);
}

bool process_memory_read(process_memory *memory, uint64_t address, void *bytes, size_t size)
{
    return pread(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}

bool process_memory_write(process_memory *memory, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}

probe_loader *process_agent_loader(void)
{
    PL_AUTO char *library = os_install_path(PLATEAU_AGENT_LIBRARY);
    probe_loader *loader = loader_open(library, &(pl_error){ 0 });
    return loader;
}
