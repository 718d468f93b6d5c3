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

typedef struct {
    int socket; /* -1 for a shell command, and once plateau is gone */
    int signals;
    pid_t child;
    int child_status;
    bool child_ended, tree_ended;
    bool stopping;
    int64_t kill_at_ms;
} keeper;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void tell(const keeper *k, keeper_message message)
{
    if (k->socket >= 0)
        send(k->socket, &message, sizeof message, MSG_NOSIGNAL);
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

static void stop(keeper *k, int grace_ms)
{
    int64_t deadline = now_ms() + grace_ms;
    if (!k->stopping && grace_ms)
        signal_descendants(getpid(), SIGTERM, 0);
    if (!k->stopping || deadline < k->kill_at_ms)
        k->kill_at_ms = deadline;
    k->stopping = true;
}

static bool has_children(void)
{
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void reap(keeper *k)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == k->child) {
            k->child_ended = true;
            k->child_status = status;
        }
        /* While the target lives, the orphans of its helpers are of no interest. */
        if (k->child_ended && !k->stopping)
            tell(k, (keeper_message){ KEEPER_REAPED, pid, status, has_children() });
    }
    k->tree_ended = !has_children();
}

static void take_signal(keeper *k)
{
    struct signalfd_siginfo info;
    if (read(k->signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGCHLD)
        reap(k);
    else
        stop(k, KEEPER_ORPHAN_GRACE_MS);
}

static void take_order(keeper *k)
{
    char order;
    if (read(k->socket, &order, 1) == 1) {
        stop(k, order == KEEPER_ORDER_KILL ? 0 : KEEPER_GRACE_MS);
        return;
    }
    k->socket = -1;
    stop(k, KEEPER_ORPHAN_GRACE_MS);
}

static void keep(keeper *k, bool until_tree_ends)
{
    while (!k->tree_ended && (until_tree_ends || k->stopping || !k->child_ended)) {
        int wait_ms = k->stopping ? (int)(k->kill_at_ms - now_ms()) : -1;
        if (k->stopping && wait_ms <= 0) {
            signal_descendants(getpid(), SIGKILL, 0);
            wait_ms = KILL_AGAIN_MS;
        }
        struct pollfd ready[] = { { k->signals, POLLIN, 0 }, { k->socket, POLLIN, 0 } };
        poll(ready, 2, wait_ms);
        if (ready[0].revents)
            take_signal(k);
        if (ready[1].revents)
            take_order(k);
    }
}

static bool read_environment(void)
{
    FILE *stream = fdopen(fcntl(KEEPER_SOCKET_FD, F_DUPFD_CLOEXEC, 0), "r");
    if (!stream)
        return false;
    setvbuf(stream, NULL, _IONBF, 0); /* orders follow on the same socket */
    clearenv();
    ssize_t length;
    char *entry = NULL;
    for (; (length = getdelim(&entry, &(size_t){ 0 }, 0, stream)) > 1; entry = NULL)
        putenv(entry);
    free(entry);
    fclose(stream);
    return length == 1;
}

/* Returns 0, or the errno of a failed start. */
static int start_child(keeper *k, char **command)
{
    int report[2], failure = 0;
    if (pipe2(report, O_CLOEXEC) != 0 || (k->child = fork()) < 0)
        return errno;
    if (k->child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* should the keeper itself be killed */
        setsid();
        if (k->socket >= 0 && isatty(STDIN_FILENO))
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
static void let_go_of_streams(void)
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

static int keep_shell(keeper *k, char *command)
{
    pid_t parent = getppid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent || start_child(k, (char *[]){ "/bin/sh", "-c", command, NULL }))
        return CANNOT_START;
    let_go_of_streams();
    keep(k, false);
    /* What the command left in the background ends with it, or nothing would ever stop it. */
    if (!k->tree_ended)
        stop(k, KEEPER_ORPHAN_GRACE_MS);
    keep(k, true);
    int status = k->child_status;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int keep_target(keeper *k, char **command)
{
    k->socket = KEEPER_SOCKET_FD;
    if (fcntl(k->socket, F_SETFD, FD_CLOEXEC) != 0 || !read_environment())
        return CANNOT_START;
    int failure = start_child(k, command);
    let_go_of_streams();
    tell(k,
         (keeper_message){ failure ? KEEPER_START_FAILED : KEEPER_STARTED, k->child, failure, 0 });
    if (failure)
        return CANNOT_START;
    keep(k, true);
    return 0;
}

int main(int argc, char **argv)
{
    bool shell = argc == 3 && !strcmp(argv[1], "--shell");
    /* Files that plateau inherited, or that a script opened, are none of the target's. */
    closefrom(KEEPER_SOCKET_FD + !shell);
    keeper k = { .socket = -1, .signals = open_signals() };
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (shell)
        return keep_shell(&k, argv[2]);
    if (argc >= 3 && !strcmp(argv[1], "--target"))
        return keep_target(&k, argv + 2);
    fputs("This program is started by plateau.\n", stderr);
    return 2;
}
