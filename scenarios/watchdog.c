#include "scenarios/watchdog.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "store/model/run.h"

/* The readings are committed by another thread, and the keeper stops the target. */
static void give_up(int signal_number)
{
    (void)signal_number;
    static const char message[] = "plateau: one call of the script into Lua's library outlasted "
                                  "--timeout; is it a string pattern that backtracks?\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(PL_EXIT_ERROR);
}

void watchdog_allow(double cpu_s)
{
    static timer_t timer;
    static bool made;
    if (!made) {
        signal(SIGVTALRM, give_up);
        struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM };
        made = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    }
    if (made)
        timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = (time_t)cpu_s }, NULL);
}
