/* What a program does to its whole process that the probe must know of. */
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "probes/preload/hooks/crashes.h"
#include "probes/preload/hooks/descriptors.h"
#include "probes/preload/originals.h"
#include "probes/preload/stacks.h"

/* libseccomp finds out what the kernel can do by requests that must fail: those are passed over. */
static void before_system_call(long number, const long *arguments)
{
    if (UNLIKELY(number == SYS_exit_group))
        crashes_before_exit();
    bool confines = number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP &&
                    ((int)arguments[1] == SECCOMP_MODE_STRICT || arguments[2]);
    if (number == SYS_seccomp)
        confines = ((int)arguments[0] == SECCOMP_SET_MODE_STRICT && !(int)arguments[1]) ||
                   ((int)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2]);
    if (UNLIKELY(confines)) {
        crashes_stop_watching();
        probe_enter_sandbox();
    }
}

/* As libc does, this takes as many as there can be, whether or not they were passed. */
#define TAKE_ARGUMENTS(arguments, last_named)                     \
    va_list more;                                                 \
    va_start(more, last_named);                                   \
    for (size_t i = 0; i < sizeof(arguments) / sizeof(long); i++) \
        (arguments)[i] = va_arg(more, long);                      \
    va_end(more)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED void exit(int status)
{
    crashes_before_exit();
    probe_freeze();
    NEXT(exit)(status);
    __builtin_unreachable();
}

EXPORTED void quick_exit(int status)
{
    crashes_before_exit();
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _exit(int status)
{
    crashes_before_exit();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void _Exit(int status) __attribute__((alias("_exit"), nothrow, leaf));

EXPORTED int dlclose(void *library)
{
    int result = NEXT(dlclose)(library);
    if (probe_is_recording())
        stacks_forget_unloaded_code();
    return result;
}

EXPORTED int prctl(int option, ...)
{
    long a[4];
    TAKE_ARGUMENTS(a, option);
    before_system_call(SYS_prctl, (long[]){ option, a[0], a[1] });
    return NEXT(prctl)(option, a[0], a[1], a[2], a[3]);
}

EXPORTED long syscall(long number, ...)
{
    long a[6];
    TAKE_ARGUMENTS(a, number);
    before_system_call(number, a);
    descriptors_before_system_call(number, a);
    long result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    descriptors_after_system_call(number, result, CALL_SITE);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
