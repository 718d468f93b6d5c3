#include "probes/preload/hooks/limits.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "probes/preload/lock.h"
#include "probes/preload/originals.h"
#include "probes/preload/private_pages.h"
#include "probes/preload/proc_lines.h"
#include "probes/preload/segment.h"
#include "probes/preload/shadow.h"

#define LONGEST_WAIT_MS 4000

static PER_PROCESS _Atomic uint32_t withdrawing; /* threads that are trying to */
static PER_PROCESS _Atomic bool withdrawn;

static void before_limit(int resource, const struct rlimit *limit)
{
    if (resource == RLIMIT_AS && limit && probe_is_recording() && lock_take()) {
        segment_fit_limit(limit->rlim_cur);
        lock_release();
    }
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static bool would_fit_alone(size_t size)
{
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
        return false;
    if (size <= probe_header->virtual_bytes)
        return true;
    size -= probe_header->virtual_bytes;
    long trial = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    return trial != -1 && syscall(SYS_munmap, trial, size) == 0;
}

static void withdraw(void)
{
    if (!probe_stop_for_good() || !lock_take())
        return;
    probe_header->newest_batch = 0;
    pages_unmap_all(shadow_branches, sizeof shadow_branches);
    segment_fit_limit(0);
    withdrawn = true;
    lock_close();
}

bool limits_make_room(size_t size)
{
    int error = errno;
    if (probe_is_recording() && would_fit_alone(size)) {
        withdrawing++;
        withdraw();
        withdrawing--;
    }
    for (int waited_ms = 0; withdrawing && waited_ms < LONGEST_WAIT_MS; waited_ms++)
        syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 }, NULL);
    errno = error;
    /* Each thread gets one more try: it may have failed just before another made room. */
    static THREAD_LOCAL bool retried;
    if (!withdrawn || retried)
        return false;
    return retried = true;
}

static bool lock_mapping(const char *line, void *flags)
{
    bool is_kernels = strstr(line, "[v"); /* [vdso], [vvar], [vsyscall] */
    uintptr_t start = proc_number(&line, 16), size = proc_number(&line, 16) - start;
    if (is_kernels || pages_are_own(start))
        return true;
    /* Filling fails where a mapping cannot be read, which mlockall does not mind either. */
    if (syscall(SYS_mlock2, start, size, MLOCK_ONFAULT) != 0)
        return false;
    if (!(*(int *)flags & MCL_ONFAULT))
        syscall(SYS_mlock, start, size);
    return true;
}

/* mlockall would charge the probe's reserved address space to the limit, or fill it. */
static bool lock_all_but_the_probe(int flags)
{
    if (flags & MCL_FUTURE && next.mlockall(flags & ~MCL_CURRENT) != 0)
        return false;
    if (proc_each_line("/proc/self/maps", lock_mapping, &flags))
        return true;
    munlockall();
    return false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED int mlockall(int flags)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return NEXT(mlockall)(flags);
    bool locked = false;
    int error = errno;
    if (lock_take()) {
        pages_stay_unlocked();
        locked =
            (flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT && lock_all_but_the_probe(flags);
        lock_release();
    }
    errno = error;
    probe_leave(thread);
    return locked ? 0 : next.mlockall(flags);
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    before_limit(resource, limit);
    return NEXT(setrlimit)(resource, limit);
}

EXPORTED int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
                     struct rlimit *old_limit)
{
    if (!pid || (probe_is_recording() && pid == getpid()))
        before_limit(resource, limit);
    return NEXT(prlimit)(pid, resource, limit, old_limit);
}

EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    before_limit(resource, (const struct rlimit *)limit);
    return NEXT(setrlimit)(resource, (const struct rlimit *)limit);
}

EXPORTED int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
                       struct rlimit64 *old_limit)
{
    if (!pid || (probe_is_recording() && pid == getpid()))
        before_limit(resource, (const struct rlimit *)limit);
    return NEXT(prlimit)(pid, resource, (const struct rlimit *)limit, (struct rlimit *)old_limit);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
