#include "probes/heap/process_table.h"

#include <string.h>

#include "store/base/os/system.h"

/* Callers that no reading has taken up. Past this many the earliest is detached, to be found again
 * if it still lives: a caller that went unanswered would wait. */
#define MAX_UNCLAIMED 64
/* A period lasts one of this many parts of a process's life so far, and at most that long. A leak
 * at a hot call site loses the callers of two periods' blocks. */
#define PERIOD_PARTS 64
#define LONGEST_PERIOD_S 5

void process_table_open(process_table *table, bool abort_over_budget)
{
    *table = (process_table){ .doorbell = os_random() | 1,
                              .secret = os_random() | 1,
                              .abort_over_budget = abort_over_budget };
    uv_mutex_init(&table->lock);
}

void process_table_close(process_table *table)
{
    PL_EACH (process, table->attached) {
        wire_header *header = (*process)->header;
        header->doorbell = 0;
        header->abort_over_budget = false;
        probed_answer(*process, header->posted);
        probed_detach(*process);
    }
    PL_CLEAR(table->attached);
    uv_mutex_destroy(&table->lock);
    transport_remove_orphans();
}

static void stamp(const probed_process *process, uint32_t epoch)
{
    wire_header *header = process->header;
    uint32_t stamp = process->stamp_base + epoch + 1;
    if (stamp > header->highest_stamp)
        header->highest_stamp = stamp;
    header->stamp = stamp;
}

void process_table_set_epoch(process_table *table, uint32_t epoch)
{
    uv_mutex_lock(&table->lock);
    table->epoch = epoch % HEAP_PROBE_EPOCHS;
    PL_EACH (process, table->attached)
        stamp(*process, table->epoch);
    uv_mutex_unlock(&table->lock);
}

void process_table_tick(process_table *table)
{
    double now_s = os_time_s(OS_CLOCK_AWAKE);
    uv_mutex_lock(&table->lock);
    PL_EACH (each, table->attached) {
        probed_process *process = *each;
        process->ticks++;
        if (process->ticks - process->period_tick <= process->ticks / PERIOD_PARTS &&
            now_s - process->period_s < LONGEST_PERIOD_S)
            continue;
        process->period_tick = process->ticks;
        process->period_s = now_s;
        process->header->period++;
    }
    uv_mutex_unlock(&table->lock);
}

/* Needs the lock. A process has one reader at a time, or they would fight over its epoch. */
static bool take_over(process_table *table, probed_process *process)
{
    wire_header *header = process->header;
    uint64_t earlier = header->doorbell;
    if (earlier != table->doorbell) {
        if (earlier && doorbell_is_alive(earlier))
            return false;
        header->taken = header->posted; /* those calls were not for us */
        probed_answer(process, header->taken);
        header->flags &= ~WIRE_LOST_CALLS;
        uint32_t highest = header->highest_stamp;
        process->foreign_stamps = highest > WIRE_HIGHEST_STAMP - HEAP_PROBE_EPOCHS;
        process->stamp_base = process->foreign_stamps ? 0 : highest;
    }
    process->first_epoch = table->epoch;
    process->serial = ++table->serials;
    header->abort_over_budget = table->abort_over_budget;
    stamp(process, table->epoch);
    header->doorbell = table->doorbell;
    PL_PUSH(table->attached, process);
    return true;
}

/* Needs the lock. */
static void limit_unclaimed(process_table *table)
{
    size_t unclaimed = 0, kept = 0;
    PL_EACH (process, table->attached)
        unclaimed += (*process)->unclaimed;
    PL_EACH (process, table->attached) {
        if ((*process)->unclaimed && unclaimed-- > MAX_UNCLAIMED)
            probed_detach(*process);
        else
            table->attached.items[kept++] = *process;
    }
    table->attached.count = kept;
}

/* What is attached by its secret may be detached at any time, so only a reading gets it back. */
static probed_process *attach(process_table *table, const heap_segment *segment, bool by_secret)
{
    uv_mutex_lock(&table->lock);
    probed_process *process = NULL;
    PL_EACH (known, table->attached)
        if ((*known)->segment.id == segment->id)
            process = *known;
    if (!process && (process = probed_attach(segment))) {
        process->unclaimed = true;
        if ((by_secret && process->header->secret != table->secret) || !take_over(table, process)) {
            probed_detach(process);
            process = NULL;
        }
    }
    if (process)
        process->unclaimed &= by_secret;
    limit_unclaimed(table);
    uv_mutex_unlock(&table->lock);
    return by_secret ? NULL : process;
}

void process_table_admit(process_table *table, int pid)
{
    heap_segments segments = transport_list_segments(&pid, 1);
    PL_EACH (segment, segments)
        if (segment->pid == pid)
            attach(table, segment, true);
    free(segments.items);
}

static int by_pid(const void *a, const void *b)
{
    return PL_ORDER(*(const int *)a, *(const int *)b);
}

static int *find_pid(const pid_list *pids, int pid)
{
    return pids->count ? bsearch(&pid, pids->items, pids->count, sizeof pid, by_pid) : NULL;
}

/* Takes a process that is in the tree, and probed, off the list of the unprobed. */
static void claim(probed_process *process, pid_list *unprobed)
{
    int *listed = find_pid(unprobed, process->segment.pid);
    process->current = listed && transport_is_in_use(&process->segment);
    if (process->current)
        memmove(listed, listed + 1,
                (unprobed->items + --unprobed->count - listed) * sizeof *listed);
}

static void attach_new_processes(process_table *table, pid_list *unprobed)
{
    heap_segments segments = transport_list_segments(unprobed->items, unprobed->count);
    PL_EACH (segment, segments) {
        probed_process *process =
            find_pid(unprobed, segment->pid) ? attach(table, segment, false) : NULL;
        if (process)
            claim(process, unprobed);
    }
    free(segments.items);
}

/* One that lives on outside the tree stays attached, so that its calls are answered. */
static void classify_processes(process_table *table, process_changes *found)
{
    bool any_current = false;
    PL_EACH (process, table->attached)
        any_current |= (*process)->current;
    size_t kept = 0;
    PL_EACH (each, table->attached) {
        probed_process *process = *each;
        process->listed |= process->current;
        bool ended = !process->current && !transport_is_in_use(&process->segment);
        if (any_current)
            process->counted = process->current;
        else if (!process->listed && ended && !found->counted.count)
            process->counted = true;
        process->unclaimed &= !process->counted;
        if (process->counted)
            PL_PUSH(found->counted, process);
        if (ended && !process->counted)
            PL_PUSH(found->dropped, process);
        else
            table->attached.items[kept++] = process;
    }
    table->attached.count = kept;
}

void process_table_update(process_table *table, const pid_list *processes, process_changes *found)
{
    found->counted.count = found->dropped.count = found->unprobed.count = 0;
    PL_EACH (pid, *processes)
        PL_PUSH(found->unprobed, *pid);
    PL_SORT(found->unprobed, by_pid);

    uv_mutex_lock(&table->lock);
    PL_EACH (process, table->attached) {
        claim(*process, &found->unprobed);
        (*process)->unclaimed &= !(*process)->current;
    }
    uv_mutex_unlock(&table->lock);
    if (found->unprobed.count)
        attach_new_processes(table, &found->unprobed);

    uv_mutex_lock(&table->lock);
    classify_processes(table, found);
    uv_mutex_unlock(&table->lock);
}
