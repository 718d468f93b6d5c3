/* Preloaded into plateau: a kernel that does not tell how another's child has ended. */
#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PIDFD_REQUESTS = 0xff };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int ioctl(int fd, unsigned long request, ...)
{
    va_list more;
    va_start(more, request);
    void *argument = va_arg(more, void *);
    va_end(more);
    if (_IOC_TYPE(request) != PIDFD_REQUESTS)
        return (int)syscall(SYS_ioctl, fd, request, argument);
    errno = ENOTTY;
    return -1;
}
