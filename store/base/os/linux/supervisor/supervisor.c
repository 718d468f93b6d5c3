#include "store/base/os/linux/supervisor/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CANNOT_START = 127, KILL_AGAIN_MS = 20, MAX_TREE_DEPTH = 256 };
enum { LEFTOVER_GRACE_MS = 1000 }; /* for the end of a pipeline, or a short background job */

typedef struct {
    int socket; /* -1 once plateau is gone */
    int signals;
    pid_t child;
    int child_status;
    bool child_ended, tree_ended;
    bool stops_with_child, stopping;
    int64_t kill_at_ms;
    int64_t stop_at_ms; /* what the child has left behind; or 0 */
} supervisor;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void report(const supervisor *s, supervisor_message message)
{
    message.sender = getpid();
    if (s->socket >= 0)
        send(s->socket, &message, sizeof message, MSG_NOSIGNAL);
}

static void signal_descendants(pid_t parent, int number, int depth);

static void signal_children_of_thread(pid_t parent, const char *thread, int number, int depth)
{
    char path[320];
    snprintf(path, sizeof path, "/proc/%d/task/%s/children", parent, thread);
    FILE *list = fopen(path, "re");
    if (!list)
        return;
    char *pids = NULL;
    ssize_t length = getline(&pids, &(size_t){ 0 }, list);
    fclose(list);
    pid_t child;
    for (char *at = pids; length > 0 && (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        /* Its children first: once it dies they are no longer listed under it. */
        signal_descendants(child, number, depth + 1);
        kill(child, number);
        kill(child, SIGCONT);
    }
    free(pids);
}

/* What lies too deep, or is born meanwhile, is inherited and met in a later round. */
static void signal_descendants(pid_t parent, int number, int depth)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", parent);
    DIR *threads = depth < MAX_TREE_DEPTH ? opendir(path) : NULL;
    if (!threads)
        return;
    for (struct dirent *entry; (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            signal_children_of_thread(parent, entry->d_name, number, depth);
    closedir(threads);
}

static void stop(supervisor *s, stop_manner manner)
{
    int grace_ms = (int[])SUPERVISOR_GRACES_MS[manner];
    int64_t deadline = now_ms() + grace_ms;
    if (!s->stopping && grace_ms)
        signal_descendants(getpid(), SIGTERM, 0);
    if (!s->stopping || deadline < s->kill_at_ms)
        s->kill_at_ms = deadline;
    s->stopping = true;
}

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void reap(supervisor *s)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == s->child) {
            s->child_ended = true;
            s->child_status = status;
        }
        if (!s->stops_with_child)
            report(s, (supervisor_message){ SUPERVISOR_REAPED, pid, status, has_children(), 0 });
    }
    s->tree_ended = !has_children();
    if (s->stops_with_child && s->child_ended && !s->stop_at_ms)
        s->stop_at_ms = now_ms() + LEFTOVER_GRACE_MS;
}

static void take_signal(supervisor *s)
{
    struct signalfd_siginfo info;
    if (read(s->signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGCHLD)
        reap(s);
    else
        stop(s, STOP_QUICKLY);
}

static void take_order(supervisor *s)
{
    char order;
    if (read(s->socket, &order, 1) == 1) {
        stop(s, (stop_manner)order);
        return;
    }
    s->socket = -1;
    stop(s, STOP_QUICKLY);
}

static void supervise(supervisor *s)
{
    while (!s->tree_ended) {
        if (!s->stopping && s->stop_at_ms && now_ms() >= s->stop_at_ms) {
            report(s,
                   (supervisor_message){ SUPERVISOR_REAPED, s->child, s->child_status, true, 0 });
            stop(s, STOP_QUICKLY);
        }
        int wait_ms = s->stopping     ? (int)(s->kill_at_ms - now_ms())
                      : s->stop_at_ms ? KILL_AGAIN_MS
                                      : -1;
        if (s->stopping && wait_ms <= 0) {
            signal_descendants(getpid(), SIGKILL, 0);
            wait_ms = KILL_AGAIN_MS;
        }
        struct pollfd ready[] = { { s->signals, POLLIN, 0 }, { s->socket, POLLIN, 0 } };
        poll(ready, 2, wait_ms);
        if (ready[0].revents)
            take_signal(s);
        if (ready[1].revents)
            take_order(s);
    }
}

static bool read_environment(void)
{
    size_t size;
    if (recv(SUPERVISOR_SOCKET_FD, &size, sizeof size, MSG_WAITALL) != sizeof size)
        return false;
    static char *block; /* becomes the environment */
    block = malloc(size + 1);
    if (!block || (size && recv(SUPERVISOR_SOCKET_FD, block, size, MSG_WAITALL) != (ssize_t)size))
        return false;
    clearenv();
    for (char *entry = block; entry < block + size; entry += strlen(entry) + 1)
        putenv(entry);
    return true;
}

/* Returns 0, or the errno of a failed start. */
static int start_child(supervisor *s, char **command)
{
    int report[2], failure = 0;
    if (pipe2(report, O_CLOEXEC) != 0 || (s->child = fork()) < 0)
        return errno;
    if (s->child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* should the supervisor itself be killed */
        setsid();
        if (!s->stops_with_child && isatty(STDIN_FILENO))
            ioctl(STDIN_FILENO, TIOCSCTTY, 0);
        execvp(command[0], command);
        failure = errno;
        _exit(write(report[1], &failure, sizeof failure) < 0 ? EXIT_FAILURE : CANNOT_START);
    }
    close(report[1]);
    if (read(report[0], &failure, sizeof failure) < 0)
        failure = errno;
    close(report[0]);
    return failure;
}

/* Our copies would keep the target's pipes open after it has closed them. */
static void release_streams(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    close(null);
}

static int open_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

static int exit_status(const supervisor *s)
{
    int status = s->child_status;
    return WIFSIGNALED(status) ? SHELL_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Returns in the lower of the two processes. The upper inherits the tree if that one is killed. */
static void start_backup(const supervisor *lower)
{
    supervisor s = { .socket = -1, .signals = lower->signals, .stops_with_child = true };
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if ((s.child = fork()) <= 0)
        return;
    close(lower->socket);
    release_streams();
    supervise(&s);
    exit(exit_status(&s));
}

int main(int argc, char **argv)
{
    /* Files that plateau inherited, or that a script opened, are not the program's. */
    closefrom(SUPERVISOR_SOCKET_FD + 1);
    if (argc < 3 || fcntl(SUPERVISOR_SOCKET_FD, F_SETFD, FD_CLOEXEC) != 0 || !read_environment()) {
        fputs("This program is started by plateau.\n", stderr);
        return CANNOT_START;
    }
    supervisor s = { .socket = SUPERVISOR_SOCKET_FD,
                     .signals = open_signals(),
                     .stops_with_child = !strcmp(argv[1], "--process") };
    if (!s.stops_with_child)
        start_backup(&s);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int failure = start_child(&s, argv + 2);
    release_streams();
    report(&s, (supervisor_message){ failure ? SUPERVISOR_START_FAILED : SUPERVISOR_STARTED,
                                     s.child, failure, 0, 0 });
    if (failure)
        return CANNOT_START;
    supervise(&s);
    return exit_status(&s);
}
