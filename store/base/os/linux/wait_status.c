#include "store/base/os/linux/wait_status.h"

#include <string.h>
#include <sys/wait.h>

#include "store/base/os/linux/supervisor/supervisor.h"

process_exit exit_of_wait_status(int wait_status)
{
    bool signalled = WIFSIGNALED(wait_status);
    int number = signalled ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status) - SHELL_SIGNAL_BASE;
    bool fatal = number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE ||
                 number == SIGILL;
    process_exit how = { .kind = EXIT_NORMAL, .status = SHELL_SIGNAL_BASE + number };
    if (!signalled && !fatal && number != SIGKILL)
        return how;
    how.kind = number == SIGKILL ? EXIT_KILLED : EXIT_CRASH;
    how.fault = signalled && (fatal || number == SIGTRAP || number == SIGSYS);
    if (sigabbrev_np(number))
        snprintf(how.cause, sizeof how.cause, "SIG%s", sigabbrev_np(number));
    else
        snprintf(how.cause, sizeof how.cause, "signal %d", number);
    return how;
}
