#include "probes/process/linux/wrappers.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/text.h"

enum { MOST_RELAYS = 4 };

static bool is_among(const char *program, const char *const *names)
{
    while (*names && strcmp(program, *names) != 0)
        names++;
    return *names;
}

bool process_is_utility(const char *program)
{
    static const char *const names[] = { "sleep", "cat",  "tee",    "head", "tail", "grep",
                                         "sed",   "awk",  "gawk",   "mawk", "cut",  "uniq",
                                         "tr",    "date", "logger", "gzip", NULL };
    return is_among(program, names);
}

static bool is_wrapper(const process *p)
{
    static const char *const launchers[] = { "sh",      "dash",   "bash",    "zsh",  "ksh",
                                             "busybox", "env",    "timeout", "time", "flock",
                                             "xargs",   "script", NULL };
    const char *program = p->executable ? pl_file_name(p->executable) : "";
    return is_among(program, launchers) || process_is_utility(program);
}

bool wrappers_are_alone(const process_tree *tree)
{
    PL_EACH (member, tree->members)
        if (member->has_memory && member->executable && !is_wrapper(member))
            return false;
    const process *largest = process_tree_largest(tree);
    return largest && is_wrapper(largest);
}

/* Its inode, or 0 if that descriptor is no pipe. */
static ino_t pipe_of(pid_t pid, int fd)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    struct stat info;
    return stat(path, &info) == 0 && S_ISFIFO(info.st_mode) ? info.st_ino : 0;
}

/* What a program writes is its output, which its logger may be slow to take. */
static bool has_only_wrappers_upstream(const process_tree *tree, ino_t pipe, int depth)
{
    PL_EACH (member, tree->members) {
        if (pipe_of(member->pid, STDOUT_FILENO) != pipe)
            continue;
        ino_t input = pipe_of(member->pid, STDIN_FILENO);
        if (!is_wrapper(member) || !depth ||
            (input && !has_only_wrappers_upstream(tree, input, depth - 1)))
            return false;
    }
    return true;
}

static bool is_relayed(const process_tree *tree, ino_t pipe)
{
    PL_EACH (member, tree->members)
        if (pipe_of(member->pid, STDOUT_FILENO) == pipe)
            return has_only_wrappers_upstream(tree, pipe, MOST_RELAYS);
    return false;
}

pid_t wrappers_relayed_reader(const process_tree *tree)
{
    bool has_wrapper = false;
    PL_EACH (member, tree->members)
        has_wrapper = has_wrapper || is_wrapper(member);
    ino_t tried = 0; /* workers inherit one */
    PL_EACH (member, tree->members) {
        ino_t input = has_wrapper && !is_wrapper(member) ? pipe_of(member->pid, STDIN_FILENO) : 0;
        if (input && input != tried && is_relayed(tree, tried = input))
            return member->pid;
    }
    return 0;
}

size_t process_unread_input(int pid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, STDIN_FILENO);
    int fd = pipe_of(pid, STDIN_FILENO) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    int waiting = 0;
    if (fd >= 0) {
        ioctl(fd, FIONREAD, &waiting);
        close(fd);
    }
    return waiting;
}
