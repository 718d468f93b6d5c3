#include "probes/heap/loader.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"
#include "probes/heap/linux/namespaces.h"
#include "probes/process/linux/procfs.h"
#include "probes/wire/wire.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

/* A process that has loaded the probe and is still not recording after this many has failed to. */
#define READINGS_TO_START 64

struct probe_loader {
    char *preload; /* the library's path as LD_PRELOAD can take it */
    int library_fd;
};

probe_loader *loader_open(const char *library, pl_error *err)
{
    int fd = open(library, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        pl_fail_errno(err, errno, "open the probe %s", library);
        return NULL;
    }
    /* ld.so splits LD_PRELOAD at spaces and colons, expands $, and has no way to quote. */
    char *preload = *library == '/' && !strpbrk(library, " :$")
                        ? pl_strdup(library)
                        : pl_format("/proc/%d/fd/%d", getpid(), fd);
    return pl_copy(&(probe_loader){ preload, fd }, sizeof(probe_loader));
}

void loader_close(probe_loader *loader)
{
    if (!loader)
        return;
    close(loader->library_fd);
    free(loader->preload);
    free(loader);
}

static void prepend_to_variable(pl_strings *environment, const char *name, const char *value)
{
    const char *rest = os_environment_get(environment, name);
    PL_AUTO char *assignment =
        rest && *rest ? pl_format("%s=%s:%s", name, value, rest) : pl_format("%s=%s", name, value);
    os_environment_set(environment, assignment);
}

void loader_prepare_environment(const probe_loader *loader, pl_strings *environment)
{
    prepend_to_variable(environment, "LD_PRELOAD", loader->preload);
    os_file_info own;
    PL_AUTO char *reader = pl_format(WIRE_READER_VARIABLE "=%x:%" PRIx64, getpid(),
                                     os_describe("/proc/self/ns/pid", &own) ? own.number : 0);
    os_environment_set(environment, reader);
    /* Else a program built with AddressSanitizer refuses to start after any preloaded library. */
    prepend_to_variable(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

static unsigned filters_of(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    PL_AUTO pl_buffer text = { 0 };
    double count = 0;
    if (procfs_read(AT_FDCWD, path, &text) &&
        isnan(count = procfs_value(text.bytes, "Seccomp_filters:")))
        count = procfs_value_or_zero(text.bytes, "Seccomp:"); /* as the probe does */
    return (unsigned)count;
}

unsigned loader_own_filters(void)
{
    return filters_of(getpid());
}

char *loader_program_name(int pid)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", mappings_living_thread(pid));
    PL_AUTO char *path = procfs_executable(AT_FDCWD, link);
    char *name = pl_strdup(path ? pl_file_name(path) : "A process");
    return name;
}

typedef struct {
    bool is_static, is_go, is_32_bit;
} program_kind;

static bool has_section(int file, const Elf64_Ehdr *elf, const char *name)
{
    Elf64_Shdr table;
    char names[4096];
    if (pread(file, &table, sizeof table, elf->e_shoff + elf->e_shstrndx * sizeof table) !=
        sizeof table)
        return false;
    ssize_t size = pread(file, names, table.sh_size < sizeof names ? table.sh_size : sizeof names,
                         table.sh_offset);
    return size > 0 && memmem(names, size, name, strlen(name) + 1);
}

static program_kind kind_of(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", mappings_living_thread(pid));
    int file = open(path, O_RDONLY | O_CLOEXEC);
    program_kind kind = { 0 };
    Elf64_Ehdr elf;
    if (file < 0)
        return kind;
    if (pread(file, &elf, sizeof elf, 0) == sizeof elf) {
        kind.is_32_bit = elf.e_ident[EI_CLASS] != ELFCLASS64;
        kind.is_static = !kind.is_32_bit;
        Elf64_Phdr segment;
        for (size_t i = 0; kind.is_static && i < elf.e_phnum; i++)
            if (pread(file, &segment, sizeof segment, elf.e_phoff + i * sizeof segment) > 0)
                kind.is_static = segment.p_type != PT_INTERP;
        kind.is_go = !kind.is_32_bit && has_section(file, &elf, ".go.buildinfo");
    }
    close(file);
    return kind;
}

bool loader_is_go_program(int pid)
{
    return kind_of(pid).is_go;
}

static bool is_fork_without_exec(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    PL_AUTO pl_buffer text = { 0 };
    procfs_stat stat = { .forked = true };
    if (procfs_read(AT_FDCWD, path, &text))
        procfs_parse_stat(text.bytes, &stat);
    return stat.forked;
}

typedef struct {
    bool readable, has_libc, has_musl, has_probe, has_segment;
} loaded_parts;

static loaded_parts parts_of(pid_t pid)
{
    mappings maps;
    loaded_parts parts = { .readable = mappings_open(&maps, pid) };
    if (!parts.readable)
        return parts;
    while (mappings_next(&maps)) {
        const char *file = pl_file_name(maps.name);
        parts.has_libc |= pl_starts_with(file, "libc.so") || pl_starts_with(file, "libc-2.");
        parts.has_musl |= pl_starts_with(file, "ld-musl") || !strcmp(file, "libc.so");
        parts.has_probe |= pl_starts_with(file, "libplateau-probe");
        parts.has_segment |= pl_starts_with(file, "SYSV00000000");
    }
    mappings_close(&maps);
    return parts;
}

static const char *how_to_add_probe(void)
{
    static _Thread_local char sentence[1024];
    PL_AUTO char *library = os_install_path("libplateau-probe.so");
    snprintf(sentence, sizeof sentence,
             "was started without the probe: only its process memory was measured, not its heaps "
             "or call stacks. To add it, start the program with LD_PRELOAD=%s",
             library);
    return sentence;
}

/* ld.so maps what is preloaded before it maps libc. */
const char *loader_why_unprobed(int pid, bool launched, unsigned readings)
{
    bool forked = is_fork_without_exec(pid);
    if (forked && launched)
        return NULL; /* it is about to exec, or has not allocated, or is as its parent was */
    program_kind kind = kind_of(pid);
    if (kind.is_go)
        return NULL; /* probes/runtimes reads it, or says why not */
    if (kind.is_32_bit)
        return "is a 32-bit program and cannot load the probe: only its process memory was "
               "measured.";
    loaded_parts parts = parts_of(pid);
    if (kind.is_static && !parts.has_probe)
        return "is statically linked and cannot load the probe: only its process memory was "
               "measured.";
    if (parts.has_musl)
        return "uses musl, and the probe needs glibc: only its process memory was measured.";
    if (parts.has_libc && !parts.has_probe && launched && namespace_if_foreign(pid, "mnt"))
        return "did not load the probe: only its process memory was measured. Its container must "
               "keep LD_PRELOAD and show the file that it names, as bwrap --ro-bind does.";
    if (parts.has_probe && !parts.has_segment && filters_of(pid) > loader_own_filters())
        return "was started under a seccomp filter, so the probe stayed out, and its heaps were "
               "not "
               "seen. If the filter allows the probe's system calls, set " WIRE_SECCOMP_VARIABLE
               "=1.";
    if (parts.has_libc && !parts.has_probe)
        return launched ? "did not load the probe, as after env -i or in a set-user-id "
                          "program: only its process memory was measured."
                        : how_to_add_probe();
    if (readings < READINGS_TO_START)
        return NULL;
    if (!parts.readable)
        return "is closed to this user and the probe was not found in it: its heaps were not seen.";
    if (parts.has_segment)
        return "has the probe, but another plateau is reading it, or it is of another version "
               "or user: its heaps were not seen.";
    return forked ? NULL
                  : "loaded the probe, which needs glibc 2.35 or later and System V shared memory: "
                    "its heaps were not seen.";
}

const char *loader_heap_name(const char *name)
{
    return name;
}

char *loader_crash_cause(const char *posted)
{
    return pl_text_line(posted);
}
