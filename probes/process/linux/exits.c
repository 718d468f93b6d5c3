/* A pidfd tells when its process ends. The status is in /proc until the parent collects it, and
 * since Linux 6.15 it stays with the pidfd after that. */
#include "probes/process/exits.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probes/process/linux/procfs.h"
#include "store/base/loop.h"
#include "store/base/os/linux/wait_status.h"
#include "store/base/text.h"

enum { MAX_WATCHED = 4096, RENAME_EVERY = 64 };

/* The first version of the kernel's pidfd_info, which older headers lack. */
typedef struct {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t wait_status;
} kernel_process_info;

#define GET_PROCESS_INFO _IOWR(0xff, 11, kernel_process_info)
#define INFO_HAS_STATUS 8

typedef struct {
    uv_poll_t poll;
    exit_watch *watch;
    int pid, fd;
    uint64_t times_added;
    char program[64]; /* empty if the process is closed to us */
} watched_process;

struct exit_watch {
    uv_loop_t *loop;
    exit_callback *exited;
    void *context;
    PL_LIST(watched_process *) processes; /* by pid */
};

exit_watch *exit_watch_open(uv_loop_t *loop, exit_callback *exited, void *context)
{
    return pl_copy(&(exit_watch){ loop, exited, .context = context }, sizeof(exit_watch));
}

/* Where it is in the list, or belongs. */
static size_t position_of(const exit_watch *watch, int pid)
{
    return PL_PARTITION_POINT(process, watch->processes, (*process)->pid < pid);
}

static bool read_stat(int folder_fd, const char *entry, procfs_stat *stat)
{
    PL_AUTO char *path = pl_format("%s/stat", entry);
    PL_AUTO pl_buffer text = { 0 };
    bool read = procfs_read(folder_fd, path, &text) && procfs_parse_stat(text.bytes, stat);
    return read;
}

static process_exit how_it_ended(const watched_process *p)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d", p->pid);
    procfs_stat stat;
    bool is_zombie = read_stat(AT_FDCWD, folder, &stat) && stat.state == 'Z';
    kernel_process_info info = { .mask = INFO_HAS_STATUS };
    if (ioctl(p->fd, GET_PROCESS_INFO, &info) == 0 && info.mask & INFO_HAS_STATUS)
        return exit_of_wait_status(info.wait_status);
    /* /proc shows 0 for a process that is closed to us. */
    if (is_zombie && (stat.wait_status || *p->program))
        return exit_of_wait_status(stat.wait_status);
    return (process_exit){ .kind = EXIT_UNKNOWN };
}

static void release(watched_process *p)
{
    uv_close((uv_handle_t *)&p->poll, loop_free_owner);
    close(p->fd);
}

static void on_ended(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    watched_process *p = poll->data;
    exit_watch *watch = p->watch;
    process_exit how = how_it_ended(p);
    size_t at = position_of(watch, p->pid);
    watched_process **items = watch->processes.items;
    memmove(items + at, items + at + 1, (--watch->processes.count - at) * sizeof(void *));
    release(p);
    watch->exited(watch->context, p->pid, *p->program ? p->program : "a process", &how);
}

static watched_process *find_or_add(exit_watch *watch, int pid)
{
    size_t at = position_of(watch, pid), count = watch->processes.count;
    if (at < count && watch->processes.items[at]->pid == pid)
        return watch->processes.items[at];
    int fd = count < MAX_WATCHED ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    if (fd < 0)
        return NULL;
    watched_process *p = PL_NEW(watched_process);
    *p = (watched_process){ .poll.data = p, .watch = watch, .pid = pid, .fd = fd };
    uv_poll_init(watch->loop, &p->poll, fd);
    uv_poll_start(&p->poll, UV_READABLE, on_ended);
    PL_PUSH(watch->processes, p);
    watched_process **items = watch->processes.items;
    memmove(items + at + 1, items + at, (count - at) * sizeof(void *));
    return items[at] = p;
}

/* Again and again, as a launcher may replace itself by another program. */
static void read_name(watched_process *p)
{
    uint64_t times = ++p->times_added;
    if (times & (times - 1) && times % RENAME_EVERY)
        return;
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", p->pid);
    PL_AUTO char *path = procfs_executable(AT_FDCWD, link);
    if (path)
        snprintf(p->program, sizeof p->program, "%s", pl_file_name(path));
}

void exit_watch_add(exit_watch *watch, const pid_list *processes)
{
    PL_EACH (pid, *processes) {
        watched_process *p = find_or_add(watch, *pid);
        if (p)
            read_name(p);
    }
}

void exit_watch_poll(exit_watch *watch)
{
    for (size_t i = watch->processes.count; i--;) {
        watched_process *p = watch->processes.items[i];
        if (poll(&(struct pollfd){ p->fd, POLLIN, 0 }, 1, 0) == 1)
            on_ended(&p->poll, 0, 0);
    }
}

static void note_busy_thread(int folder_fd, const char *entry, void *busy)
{
    procfs_stat stat;
    if (!*(bool *)busy && read_stat(folder_fd, entry, &stat))
        *(bool *)busy = stat.state == 'R' || stat.state == 'D';
}

bool exit_watch_any_busy(const exit_watch *watch)
{
    bool busy = false;
    for (size_t i = 0; !busy && i < watch->processes.count; i++) {
        char threads[32];
        snprintf(threads, sizeof threads, "/proc/%d/task", watch->processes.items[i]->pid);
        procfs_each_number(AT_FDCWD, threads, note_busy_thread, &busy);
    }
    return busy;
}

void exit_watch_close(exit_watch *watch)
{
    PL_EACH (p, watch->processes)
        release(*p);
    free(watch->processes.items);
    free(watch);
}
