#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "probes/process/linux/procfs.h"
#include "probes/process/pid_file.h"
#include "probes/process/search.h"
#include "store/base/text.h"

enum { TITLE_BYTES = 15 };

typedef struct named_process {
    pid_t pid, parent;
    bool ours;
    char *title, *program;  /* the kernel's short name; its executable, or NULL */
    pl_buffer command_line; /* only where the title may have been cut short */
} named_process;

static void list_process(int proc_fd, const char *entry, void *context)
{
    process_search *search = context;
    char path[32], link[32];
    snprintf(link, sizeof link, "%s/exe", entry);
    snprintf(path, sizeof path, "%s/stat", entry);
    PL_AUTO pl_buffer text = { 0 };
    struct stat folder;
    bool present = procfs_read(proc_fd, path, &text) && fstatat(proc_fd, entry, &folder, 0) == 0;
    /* 42 (title) S 1 ... */
    const char *first = present && text.size ? strchr(text.bytes, '(') : NULL;
    const char *last = first ? strrchr(first, ')') : NULL;
    pid_t pid = (pid_t)strtol(entry, NULL, 10);
    if (last && strlen(last) > 4 && last[2] != 'Z' && pid != getpid()) {
        PL_PUSH(search->processes,
                (named_process){ .pid = pid,
                                 .parent = (pid_t)strtol(last + 4, NULL, 10),
                                 .ours = !geteuid() || folder.st_uid == geteuid(),
                                 .title = pl_copy(first + 1, last - first - 1),
                                 .program = procfs_executable(proc_fd, link) });
        snprintf(path, sizeof path, "%s/cmdline", entry);
        if (last - first - 1 == TITLE_BYTES)
            procfs_read(proc_fd, path, &PL_LAST(search->processes).command_line);
    }
}

static bool has_name(const named_process *p, const char *name)
{
    if (!strcmp(p->title, name) || (p->program && !strcmp(pl_file_name(p->program), name)))
        return true;
    /* The kernel cuts a long name short, but the command line has all of it. */
    const pl_buffer *words = &p->command_line;
    return words->size && !strncmp(p->title, name, TITLE_BYTES) &&
           memmem(words->bytes, words->size, name, strlen(name) + 1);
}

static bool parent_has_name(const process_search *search, const named_process *child,
                            const char *name)
{
    PL_EACH (p, search->processes)
        if (p->pid == child->parent)
            return p->ours == child->ours && has_name(p, name);
    return false;
}

static pid_t find_by_name(process_search *search, const char *name, pl_error *err)
{
    if (!search->processes.count && !procfs_each_number(AT_FDCWD, "/proc", list_process, search))
        return pl_fail_errno(err, errno, "list the processes");
    pid_t ours = 0, foreign = 0;
    PL_EACH (p, search->processes) {
        if (!has_name(p, name) || parent_has_name(search, p, name))
            continue;
        if (p->ours && ours)
            return pl_fail(err, "processes %d and %d are both named '%s'; use a pid file", ours,
                           p->pid, name);
        *(p->ours ? &ours : &foreign) = p->pid;
    }
    if (!ours && foreign)
        pl_fail(err, "process %d, named '%s', belongs to another user", foreign, name);
    else if (!ours)
        pl_fail(err, "no process is named '%s'", name);
    return ours;
}

static double start_time_of(const procfs_stat *stat)
{
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return (double)(time(NULL) - uptime.tv_sec) +
           (double)stat->start_ticks / (double)sysconf(_SC_CLK_TCK);
}

static pid_t find_by_file(const char *path, pl_error *err)
{
    pid_file file;
    if (!pid_file_read(path, &file, err))
        return 0;
    PL_AUTO char *stat_path = pl_format("/proc/%d/stat", file.pid);
    PL_AUTO pl_buffer text = { 0 };
    procfs_stat process = { 0 };
    bool running = procfs_read(AT_FDCWD, stat_path, &text) &&
                   procfs_parse_stat(text.bytes, &process) &&
                   (process.state != 'Z' || process.threads > 1);
    return pid_file_check(&file, running, start_time_of(&process), err);
}

int process_search_find(process_search *search, const char *name, const char *pid_path,
                        pl_error *err)
{
    return name ? find_by_name(search, name, err) : find_by_file(pid_path, err);
}

void process_search_clear(process_search *search)
{
    PL_EACH (p, search->processes) {
        free(p->title);
        free(p->program);
        pl_buffer_clear(&p->command_line);
    }
    PL_CLEAR(search->processes);
}
