#include "store/base/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "store/base/text.h"

const char os_null_device[] = "/dev/null";

void os_start(void)
{
    /* Or the first file that we open would be taken for a standard stream. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open(os_null_device, O_RDWR);
    mallopt(M_ARENA_MAX, 1); /* or each of the pool's threads keeps room for a night's readings */
    /* A closed pipe, or a file at its size limit, is an error to handle. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void os_trim_memory(void)
{
    malloc_trim(0);
}

double os_time_s(os_clock clock)
{
    static const clockid_t ids[] = { CLOCK_MONOTONIC, CLOCK_BOOTTIME, CLOCK_REALTIME,
                                     CLOCK_THREAD_CPUTIME_ID };
    struct timespec now;
    clock_gettime(ids[clock], &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int64_t os_utc_offset_s(int64_t unix_s)
{
    struct tm parts;
    return localtime_r(&(time_t){ unix_s }, &parts)->tm_gmtoff;
}

int os_errno_of(int system_code)
{
    return system_code;
}

void os_make_binary(FILE *stream)
{
    (void)stream;
}

bool os_reader_is_gone(int code)
{
    return code == EPIPE || code == EIO;
}

int os_terminal_columns(FILE *stream)
{
    struct winsize size = { 0 };
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return size.ws_col;
}

/* A pipe that has room at all has room for a page. */
void os_console_write(const char *text)
{
    struct pollfd out = { STDERR_FILENO, POLLOUT, 0 };
    if (poll(&out, 1, 0) == 1 && out.revents == POLLOUT)
        fputs(text, stderr);
}

int os_compare_variables(const char *a, const char *b, size_t length)
{
    return strncmp(a, b, length);
}

pl_strings os_environment(void)
{
    pl_strings environment = { 0 };
    for (char **entry = environ; *entry; entry++) /* these two are from systemd */
        if (!pl_starts_with(*entry, "NOTIFY_SOCKET=") && !pl_starts_with(*entry, "WATCHDOG_"))
            pl_strings_add(&environment, *entry);
    return environment;
}
