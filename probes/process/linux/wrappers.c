#include "probes/process/linux/wrappers.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/text.h"

bool process_is_utility(const char *program)
{
    static const char *const names[] = { "sleep", "cat",   "tee",   "tail",  "grep",
                                         "sed",   "tr",    "date",  "env",   "timeout",
                                         "time",  "flock", "xargs", "logger" };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(program, names[i]))
            return true;
    return false;
}

static bool is_wrapper(const process *p)
{
    static const char *const shells[] = { "sh", "dash", "bash", "zsh", "ksh", "busybox" };
    const char *program = p->executable ? pl_file_name(p->executable) : "";
    for (size_t i = 0; i < sizeof shells / sizeof *shells; i++)
        if (!strcmp(program, shells[i]))
            return true;
    return process_is_utility(program);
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
static bool is_relayed(const process_tree *tree, ino_t pipe)
{
    bool relayed = false;
    PL_EACH (member, tree->members) {
        if (pipe_of(member->pid, STDOUT_FILENO) != pipe)
            continue;
        if (!is_wrapper(member))
            return false;
        relayed = true;
    }
    return relayed;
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
