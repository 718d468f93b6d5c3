/* What a program does to its whole process that the probe must know of. */
#include "probes/preload/lock.h"
#include "probes/preload/next.h"
#include "probes/preload/segment.h"
#include "probes/preload/stacks.h"

static void before_limit(int resource, const struct rlimit *limit)
{
    if (resource == RLIMIT_AS && limit && guest_is_recording() && lock_take()) {
        segment_fit_limit(limit->rlim_cur);
        lock_release();
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED void exit(int status)
{
    guest_freeze();
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORTED int dlclose(void *library)
{
    int result = NEXT(dlclose)(library);
    if (guest_is_recording())
        stacks_forget_unloaded_code();
    return result;
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    before_limit(resource, limit);
    return NEXT(setrlimit)(resource, limit);
}

EXPORTED int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit,
                     struct rlimit *old_limit)
{
    if (!pid || pid == getpid())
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
    if (!pid || pid == getpid())
        before_limit(resource, (const struct rlimit *)limit);
    return NEXT(prlimit)(pid, resource, (const struct rlimit *)limit, (struct rlimit *)old_limit);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
