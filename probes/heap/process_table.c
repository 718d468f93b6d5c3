#include "probes/heap/process_table.h"

#include <errno.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <unistd.h>

#include "probes/heap/doorbell.h"

/* Callers that no reading has taken up. Past this many the earliest is let go, to be found again if
 * it still lives: a caller that went unanswered would wait. */
#define MAX_UNLISTED 64

bool process_table_open(process_table *table, bool abort_over_budget, pl_error *err)
{
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return pl_fail_errno(err, errno, "name the probe's socket");
    *table = (process_table){ .doorbell = random[0] | 1,
                              .secret = random[1] | 1,
                              .abort_over_budget = abort_over_budget,
                              .lock = PTHREAD_MUTEX_INITIALIZER };
    return true;
}

/* Steps through the machine's segments that look like the probe's; start with a position of -1.
 * Returns the next one's id, or -1. */
static int next_segment(int *position, struct shmid_ds *status)
{
    if (*position < 0)
        *position = shmctl(0, SHM_INFO, (struct shmid_ds *)&(struct shm_info){ 0 }) + 1;
    while (*position > 0) {
        int segment = shmctl(--*position, SHM_STAT, status);
        if (segment >= 0 && wire_is_segment_size(status->shm_segsz) &&
            status->shm_perm.__key == IPC_PRIVATE)
            return segment;
    }
    return -1;
}

/* A process that is killed just as it makes its segment has not yet marked it removed. */
static void remove_orphans(void)
{
    struct shmid_ds status;
    for (int position = -1, segment; (segment = next_segment(&position, &status)) >= 0;)
        if (!status.shm_nattch && status.shm_perm.cuid == geteuid() && status.shm_cpid > 0 &&
            kill(status.shm_cpid, 0) != 0 && errno == ESRCH)
            shmctl(segment, IPC_RMID, NULL);
}

void process_table_close(process_table *table)
{
    PL_EACH (process, table->attached) {
        wire_header *header = (*process)->header;
        header->doorbell = 0;
        header->abort_over_budget = false;
        doorbell_answer(*process, header->posted);
        probed_detach(*process);
    }
    PL_CLEAR(table->attached);
    remove_orphans();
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
    pthread_mutex_lock(&table->lock);
    table->epoch = epoch % HEAP_PROBE_EPOCHS;
    PL_EACH (process, table->attached)
        stamp(*process, table->epoch);
    pthread_mutex_unlock(&table->lock);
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
        doorbell_answer(process, header->taken);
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
static void limit_unlisted(process_table *table)
{
    size_t unlisted = 0, kept = 0;
    PL_EACH (process, table->attached)
        unlisted += (*process)->unlisted;
    PL_EACH (process, table->attached) {
        if ((*process)->unlisted && unlisted-- > MAX_UNLISTED)
            probed_detach(*process);
        else
            table->attached.items[kept++] = *process;
    }
    table->attached.count = kept;
}

/* What is attached by its secret may be let go at any time, so only a reading gets it back. */
static probed_process *attach(process_table *table, int segment, const struct shmid_ds *status,
                              bool by_secret)
{
    pthread_mutex_lock(&table->lock);
    probed_process *process = NULL;
    PL_EACH (known, table->attached)
        if ((*known)->segment == segment)
            process = *known;
    if (!process && (process = probed_attach(segment, status->shm_cpid, status->shm_segsz))) {
        process->unlisted = true;
        if ((by_secret && process->header->secret != table->secret) || !take_over(table, process)) {
            probed_detach(process);
            process = NULL;
        }
    }
    if (process)
        process->unlisted &= by_secret;
    limit_unlisted(table);
    pthread_mutex_unlock(&table->lock);
    return by_secret ? NULL : process;
}

void process_table_admit(process_table *table, pid_t pid)
{
    struct shmid_ds status;
    for (int position = -1, segment; (segment = next_segment(&position, &status)) >= 0;)
        if (status.shm_cpid == pid)
            attach(table, segment, &status, true);
}

static int by_pid(const void *a, const void *b)
{
    return PL_ORDER(((const heap_process *)a)->pid, ((const heap_process *)b)->pid);
}

/* Notes that a process is probed, by clearing its start among those that are wanted. */
static void claim(probed_process *process, process_changes *found)
{
    heap_process *wanted =
        found->unprobed.count
            ? bsearch(&(heap_process){ .pid = process->pid }, found->unprobed.items,
                      found->unprobed.count, sizeof *wanted, by_pid)
            : NULL;
    process->current = wanted && probed_is_mapped(process);
    if (process->current)
        wanted->start_ticks = UINT64_MAX;
}

static void drop_claimed(process_changes *found)
{
    size_t kept = 0;
    PL_EACH (wanted, found->unprobed)
        if (wanted->start_ticks != UINT64_MAX)
            found->unprobed.items[kept++] = *wanted;
    found->unprobed.count = kept;
}

static void attach_new_processes(process_table *table, process_changes *found)
{
    struct shmid_ds status;
    for (int position = -1, segment; (segment = next_segment(&position, &status)) >= 0;) {
        if (!bsearch(&(heap_process){ .pid = status.shm_cpid }, found->unprobed.items,
                     found->unprobed.count, sizeof(heap_process), by_pid))
            continue;
        probed_process *process = attach(table, segment, &status, false);
        if (process)
            claim(process, found);
    }
    drop_claimed(found);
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
        bool ended = !process->current && !probed_is_mapped(process);
        if (any_current)
            process->counted = process->current;
        else if (!process->listed && ended && !found->counted.count)
            process->counted = true;
        process->unlisted &= !process->counted;
        if (process->counted)
            PL_PUSH(found->counted, process);
        if (ended && !process->counted)
            PL_PUSH(found->dropped, process);
        else
            table->attached.items[kept++] = process;
    }
    table->attached.count = kept;
}

void process_table_update(process_table *table, const heap_process *processes, size_t count,
                          process_changes *found)
{
    found->counted.count = found->dropped.count = found->unprobed.count = 0;
    for (size_t i = 0; i < count; i++)
        PL_PUSH(found->unprobed, processes[i]);
    PL_SORT(found->unprobed, by_pid);

    pthread_mutex_lock(&table->lock);
    PL_EACH (process, table->attached) {
        claim(*process, found);
        (*process)->unlisted &= !(*process)->current;
    }
    pthread_mutex_unlock(&table->lock);
    drop_claimed(found);
    if (found->unprobed.count)
        attach_new_processes(table, found);

    pthread_mutex_lock(&table->lock);
    classify_processes(table, found);
    pthread_mutex_unlock(&table->lock);
}
