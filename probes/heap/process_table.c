#include "probes/heap/process_table.h"

#include <errno.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <unistd.h>

#include "probes/heap/doorbell.h"

/* Callers that no reading has taken up. Past this many the earliest is let go, to be found again if
 * it still lives: a caller that went unanswered would wait. */
#define MAX_STRANGERS 64

bool roster_open(roster *members, bool abort_over_budget, pl_error *err)
{
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return pl_fail_errno(err, errno, "name the probe's socket");
    *members = (roster){ .doorbell = random[0] | 1,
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

void roster_close(roster *members)
{
    PL_EACH (process, members->attached) {
        wire_header *header = (*process)->header;
        header->doorbell = 0;
        header->abort_over_budget = false;
        doorbell_answer(*process, header->posted);
        guest_detach(*process);
    }
    PL_CLEAR(members->attached);
    remove_orphans();
}

static void stamp(const guest *process, uint32_t epoch)
{
    wire_header *header = process->header;
    uint32_t stamp = process->stamp_base + epoch + 1;
    if (stamp > header->highest_stamp)
        header->highest_stamp = stamp;
    header->stamp = stamp;
}

void roster_set_epoch(roster *members, uint32_t epoch)
{
    pthread_mutex_lock(&members->lock);
    members->epoch = epoch % HEAP_PROBE_EPOCHS;
    PL_EACH (process, members->attached)
        stamp(*process, members->epoch);
    pthread_mutex_unlock(&members->lock);
}

/* Needs the lock. A process has one reader at a time, or they would fight over its epoch. */
static bool take_over(roster *members, guest *process)
{
    wire_header *header = process->header;
    uint64_t earlier = header->doorbell;
    if (earlier != members->doorbell) {
        if (earlier && doorbell_is_alive(earlier))
            return false;
        header->taken = header->posted; /* those calls were not for us */
        doorbell_answer(process, header->taken);
        header->flags &= ~WIRE_LOST_CALLS;
        uint32_t highest = header->highest_stamp;
        process->foreign_stamps = highest > WIRE_HIGHEST_STAMP - HEAP_PROBE_EPOCHS;
        process->stamp_base = process->foreign_stamps ? 0 : highest;
    }
    process->first_epoch = members->epoch;
    process->serial = ++members->serials;
    header->abort_over_budget = members->abort_over_budget;
    stamp(process, members->epoch);
    header->doorbell = members->doorbell;
    PL_PUSH(members->attached, process);
    return true;
}

/* Needs the lock. */
static void limit_strangers(roster *members)
{
    size_t strangers = 0, kept = 0;
    PL_EACH (process, members->attached)
        strangers += (*process)->stranger;
    PL_EACH (process, members->attached) {
        if ((*process)->stranger && strangers-- > MAX_STRANGERS)
            guest_detach(*process);
        else
            members->attached.items[kept++] = *process;
    }
    members->attached.count = kept;
}

/* What is attached by its secret may be let go at any time, so only a reading gets it back. */
static guest *attach(roster *members, int segment, const struct shmid_ds *status, bool by_secret)
{
    pthread_mutex_lock(&members->lock);
    guest *process = NULL;
    PL_EACH (known, members->attached)
        if ((*known)->segment == segment)
            process = *known;
    if (!process && (process = guest_attach(segment, status->shm_cpid, status->shm_segsz))) {
        process->stranger = true;
        if ((by_secret && process->header->secret != members->secret) ||
            !take_over(members, process)) {
            guest_detach(process);
            process = NULL;
        }
    }
    if (process)
        process->stranger &= by_secret;
    limit_strangers(members);
    pthread_mutex_unlock(&members->lock);
    return by_secret ? NULL : process;
}

void roster_admit(roster *members, pid_t pid)
{
    struct shmid_ds status;
    for (int position = -1, segment; (segment = next_segment(&position, &status)) >= 0;)
        if (status.shm_cpid == pid)
            attach(members, segment, &status, true);
}

static int by_pid(const void *a, const void *b)
{
    return PL_ORDER(((const heap_process *)a)->pid, ((const heap_process *)b)->pid);
}

/* Notes that a process is probed, by clearing its start among those that are wanted. */
static void claim(guest *process, roll_call *roll)
{
    heap_process *wanted =
        roll->unprobed.count ? bsearch(&(heap_process){ .pid = process->pid }, roll->unprobed.items,
                                       roll->unprobed.count, sizeof *wanted, by_pid)
                             : NULL;
    process->current = wanted && guest_is_mapped(process);
    if (process->current)
        wanted->start_ticks = UINT64_MAX;
}

static void drop_claimed(roll_call *roll)
{
    size_t kept = 0;
    PL_EACH (wanted, roll->unprobed)
        if (wanted->start_ticks != UINT64_MAX)
            roll->unprobed.items[kept++] = *wanted;
    roll->unprobed.count = kept;
}

static void find_newcomers(roster *members, roll_call *roll)
{
    struct shmid_ds status;
    for (int position = -1, segment; (segment = next_segment(&position, &status)) >= 0;) {
        if (!bsearch(&(heap_process){ .pid = status.shm_cpid }, roll->unprobed.items,
                     roll->unprobed.count, sizeof(heap_process), by_pid))
            continue;
        guest *process = attach(members, segment, &status, false);
        if (process)
            claim(process, roll);
    }
    drop_claimed(roll);
}

/* One that lives on outside the tree stays attached, so that its calls are answered. */
static void sort_out(roster *members, roll_call *roll)
{
    bool any_current = false;
    PL_EACH (process, members->attached)
        any_current |= (*process)->current;
    size_t kept = 0;
    PL_EACH (each, members->attached) {
        guest *process = *each;
        process->listed |= process->current;
        bool ended = !process->current && !guest_is_mapped(process);
        if (any_current)
            process->counted = process->current;
        else if (!process->listed && ended && !roll->counted.count)
            process->counted = true;
        process->stranger &= !process->counted;
        if (process->counted)
            PL_PUSH(roll->counted, process);
        if (ended && !process->counted)
            PL_PUSH(roll->dropped, process);
        else
            members->attached.items[kept++] = process;
    }
    members->attached.count = kept;
}

void roster_update(roster *members, const heap_process *processes, size_t count, roll_call *roll)
{
    roll->counted.count = roll->dropped.count = roll->unprobed.count = 0;
    for (size_t i = 0; i < count; i++)
        PL_PUSH(roll->unprobed, processes[i]);
    PL_SORT(roll->unprobed, by_pid);

    pthread_mutex_lock(&members->lock);
    PL_EACH (process, members->attached) {
        claim(*process, roll);
        (*process)->stranger &= !(*process)->current;
    }
    pthread_mutex_unlock(&members->lock);
    drop_claimed(roll);
    if (roll->unprobed.count)
        find_newcomers(members, roll);

    pthread_mutex_lock(&members->lock);
    sort_out(members, roll);
    pthread_mutex_unlock(&members->lock);
}
