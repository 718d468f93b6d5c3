#include "probes/heap/blind_spots.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "probes/heap/linux/mappings.h"
#include "store/base/text.h"

#define MAX_SENTENCES 32
#define FORKED_WITHOUT_EXEC 0x40 /* PF_FORKNOEXEC, in the flags of /proc/PID/stat */
/* A process that has loaded the probe and is still not recording after this many has failed to. */
#define READINGS_TO_START 64

/* Takes the sentence. */
static void add_sentence(blind_spots *spots, char *sentence)
{
    size_t reported = spots->reported.entries.count;
    if (reported < MAX_SENTENCES &&
        pl_index_add(&spots->reported, sentence, strlen(sentence)) == reported)
        PL_PUSH(spots->pending, pl_text_line(sentence));
    free(sentence);
}

static void add_sentence_about(blind_spots *spots, pid_t pid, const char *what)
{
    char link[32], path[PATH_MAX] = "A process";
    snprintf(link, sizeof link, "/proc/%d/exe", mappings_living_thread(pid));
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length > 0)
        path[length] = '\0';
    add_sentence(spots, pl_format("%s %s", pl_file_name(path), what));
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

static bool is_fork_without_exec(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    pl_buffer stat = { 0 };
    unsigned flags = FORKED_WITHOUT_EXEC;
    const char *fields = pl_buffer_read_text(&stat, path, 4096, &(pl_error){ 0 }) && stat.bytes
                             ? strrchr(stat.bytes, ')')
                             : NULL;
    if (fields)
        sscanf(fields, ") %*c %*d %*d %*d %*d %*d %u", &flags);
    pl_buffer_clear(&stat);
    return flags & FORKED_WITHOUT_EXEC;
}

typedef struct {
    bool readable, has_libc, has_probe, has_segment;
} loaded_parts;

static loaded_parts parts_of(pid_t pid)
{
    mappings maps;
    loaded_parts parts = { .readable = mappings_open(&maps, pid) };
    if (!parts.readable)
        return parts;
    while (mappings_next(&maps)) {
        const char *file = pl_file_name(maps.name);
        parts.has_libc |= pl_starts_with(file, "libc.so") || pl_starts_with(file, "ld-musl");
        parts.has_probe |= pl_starts_with(file, "libplateau-probe");
        parts.has_segment |= pl_starts_with(file, "SYSV00000000");
    }
    mappings_close(&maps);
    return parts;
}

/* NULL while it may just be starting. The loader maps what is preloaded before it maps libc. */
static const char *why_unprobed(const blind_spots *spots, const unprobed_process *process)
{
    bool forked = is_fork_without_exec(process->pid);
    if (forked && spots->launched)
        return NULL; /* it is about to exec, or has not allocated, or is as its parent was */
    program_kind kind = kind_of(process->pid);
    if (kind.is_go)
        return "is a Go program, whose heap the probe cannot see: only its process memory was "
               "measured.";
    if (kind.is_32_bit)
        return "is a 32-bit program and cannot load the probe: only its process memory was "
               "measured.";
    loaded_parts parts = parts_of(process->pid);
    if (kind.is_static && !parts.has_probe)
        return "is statically linked and cannot load the probe: only its process memory was "
               "measured.";
    if (parts.has_libc && !parts.has_probe)
        return spots->launched ? "did not load the probe, as after env -i or in a set-user-id "
                                 "program: only its process memory was measured."
                               : "was started without the probe: only its process memory was "
                                 "measured, not its heaps or call stacks.";
    if (process->readings < READINGS_TO_START)
        return NULL;
    if (!parts.readable)
        return "is closed to this user and the probe was not found in it: its heaps were not seen.";
    if (parts.has_segment)
        return "has the probe, but another plateau is reading it, or it is of another version, "
               "user or IPC namespace: its heaps were not seen.";
    return forked ? NULL
                  : "loaded the probe, which could not get shared memory: its heaps were not seen.";
}

void blind_spots_check_unprobed(blind_spots *spots, const heap_process *processes, size_t count)
{
    __typeof__(spots->unprobed) now = { 0 };
    size_t old = 0;
    for (size_t i = 0; i < count; i++) {
        unprobed_process process = { .pid = processes[i].pid };
        for (; old < spots->unprobed.count && spots->unprobed.items[old].pid <= process.pid; old++)
            if (spots->unprobed.items[old].pid == process.pid)
                process = spots->unprobed.items[old];
        process.readings++;
        /* Ever more rarely: at 2 readings, 4, 8... One alone may have met it in mid-exec. */
        bool due = process.readings > 1 && !(process.readings & (process.readings - 1));
        const char *why = due && !process.settled ? why_unprobed(spots, &process) : NULL;
        if (why)
            add_sentence_about(spots, process.pid, why);
        process.settled |= why != NULL;
        PL_PUSH(now, process);
    }
    free(spots->unprobed.items);
    spots->unprobed = now;
}

void blind_spots_check_losses(blind_spots *spots, uint32_t wire_flags)
{
    static const struct {
        uint32_t flag;
        const char *sentence;
    } losses[] = {
        { WIRE_LOST_STACKS, "The probe's table of call stacks filled up: later stacks were cut "
                            "short or counted without frames. The heaps' totals are whole." },
        { WIRE_LOST_BLOCKS,
          "The probe ran short of memory and missed some allocations: the series of "
          "each heap that it could no longer count ends there." },
        { WIRE_LOST_LOCK,
          "The probe could not get its lock, which a stopped or interrupted thread held, "
          "and missed some calls: the heaps' totals may be off." },
        { WIRE_LOST_THREADS, "The probe had no room for some threads, and missed what they "
                             "allocated and freed." },
        { WIRE_LOST_NAMES, "There were more custom heaps or gauges than the probe has room for: "
                           "the later ones were not recorded." },
        { WIRE_LOST_CALLS, "Some calls of plateau_cycle came faster than they were read, and were "
                           "not counted." },
    };
    for (size_t i = 0; i < PL_COUNT(losses); i++)
        if (wire_flags & ~spots->losses_reported & losses[i].flag)
            PL_PUSH(spots->pending, pl_strdup(losses[i].sentence));
    spots->losses_reported |= wire_flags;
}

void blind_spots_check_probed(blind_spots *spots, probed_process *process)
{
    uint32_t flags = process->header->flags;
    blind_spots_check_losses(spots, flags);
    uint32_t fresh = flags & ~process->flags_seen;
    bool first_check = !process->examined;
    process->examined = true;
    process->flags_seen |= flags;
    if (fresh & WIRE_OWN_MALLOC)
        add_sentence_about(
            spots, process->pid,
            "has a malloc of its own that the probe cannot see (a built-in allocator or "
            "sanitizer, or one preloaded ahead of it): heap/malloc leaves it out.");
    if (fresh & WIRE_SANDBOXED)
        add_sentence_about(
            spots, process->pid,
            "installed a seccomp filter, so the probe stopped, and its heaps were not seen. If the "
            "filter allows the probe's system calls, set " WIRE_SECCOMP_VARIABLE "=1.");
    if (fresh & WIRE_SANITIZED)
        add_sentence_about(
            spots, process->pid,
            "is built with AddressSanitizer, whose quarantine keeps freed memory: its process "
            "memory can grow for a long time without a leak.");
    if (first_check && !(flags & WIRE_FORKED) && kind_of(process->pid).is_go)
        add_sentence_about(
            spots, process->pid,
            "is a Go program: the probe sees what its C code allocates, not Go's own heap.");
    if (first_check && process->foreign_stamps)
        add_sentence_about(
            spots, process->pid,
            "was read by another plateau before: blocks from that time may be given wrong "
            "ages.");
}

void blind_spots_check_heap(blind_spots *spots, const char *series, const heap_statistics *heap)
{
    if (heap->unmatched_frees)
        add_sentence(spots,
                     pl_format("Some frees reported to %s matched no live block, and were only "
                               "counted: its allocations may not all be reported.",
                               series));
}

void blind_spots_note_unreadable(blind_spots *spots, pid_t pid)
{
    add_sentence_about(
        spots, pid,
        "does not let plateau read its memory (it is not dumpable, or Yama forbids it): its "
        "malloc stacks have totals, but no ages.");
}

void blind_spots_take(blind_spots *spots, pl_strings *sentences)
{
    PL_EACH (sentence, spots->pending)
        PL_PUSH(*sentences, *sentence);
    spots->pending.count = 0;
}

void blind_spots_clear(blind_spots *spots)
{
    pl_index_clear(&spots->reported);
    pl_strings_clear(&spots->pending);
    PL_CLEAR(spots->unprobed);
}
