/* Preloaded into plateau: once the file "step" exists the date is an hour later, and once the file
 * "suspend" exists the machine has slept for two. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_REALTIME && access("step", F_OK) == 0)
        tp->tv_sec += 3600;
    if ((clock_id == CLOCK_REALTIME || clock_id == CLOCK_BOOTTIME) && access("suspend", F_OK) == 0)
        tp->tv_sec += 7200;
    return result;
}
