#include "probes/heap/blind_spots.h"

#include <string.h>

#include "probes/heap/loader.h"
#include "store/base/text.h"

#define MAX_SENTENCES 32

/* Takes the sentence. */
static void add_sentence(blind_spots *spots, char *sentence)
{
    size_t reported = spots->reported.entries.count;
    if (reported < MAX_SENTENCES &&
        pl_index_add(&spots->reported, sentence, strlen(sentence)) == reported)
        PL_PUSH(spots->pending, pl_text_line(sentence));
    free(sentence);
}

static void add_sentence_about(blind_spots *spots, int pid, const char *what)
{
    PL_AUTO char *name = loader_program_name(pid);
    add_sentence(spots, pl_format("%s %s", name, what));
}

void blind_spots_check_unprobed(blind_spots *spots, const pid_list *processes)
{
    __typeof__(spots->unprobed) now = { 0 };
    size_t old = 0;
    PL_EACH (pid, *processes) {
        unprobed_process process = { .pid = *pid };
        for (; old < spots->unprobed.count && spots->unprobed.items[old].pid <= process.pid; old++)
            if (spots->unprobed.items[old].pid == process.pid)
                process = spots->unprobed.items[old];
        process.readings++;
        /* Ever more rarely: at 2 readings, 4, 8... One alone may have met it in mid-exec. */
        bool due = process.readings > 1 && !(process.readings & (process.readings - 1));
        const char *why = due && !process.explained
                              ? loader_why_unprobed(*pid, spots->launched, process.readings)
                              : NULL;
        if (why)
            add_sentence_about(spots, process.pid, why);
        process.explained |= why != NULL;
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
        { WIRE_LOST_HOOKS, "The probe could not intercept some functions of a library: its "
                           "descriptors, graphics objects or blocks may be miscounted." },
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
            spots, process->segment.pid,
            "has a malloc of its own that the probe cannot see (a built-in allocator or "
            "sanitizer, or one preloaded ahead of it): heap/malloc leaves it out.");
    if (fresh & WIRE_SANDBOXED)
        add_sentence_about(
            spots, process->segment.pid,
            "installed a seccomp filter, so the probe stopped, and its heaps were not seen. If the "
            "filter allows the probe's system calls, set " WIRE_SECCOMP_VARIABLE "=1.");
    if (fresh & WIRE_WITHDRAWN)
        add_sentence_about(
            spots, process->segment.pid,
            "reached its limit on memory (ulimit -v or -d), so the probe withdrew to make room, "
            "and its heaps were not seen from then on.");
    if (fresh & WIRE_SANITIZED)
        add_sentence_about(
            spots, process->segment.pid,
            "is built with AddressSanitizer, whose quarantine keeps freed memory: its process "
            "memory can grow for a long time without a leak.");
    if (first_check && process->foreign_stamps)
        add_sentence_about(
            spots, process->segment.pid,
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

void blind_spots_note_unreadable(blind_spots *spots, int pid)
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
