/* last_words HANDLER CAUSE EXIT: installs handlers in one way, meets a signal, and leaves with
 * status 7 by one of the calls that exit. */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS = 7, PAGE = 4096, HANDLER_STACK_BYTES = 4096 };

static char **words;
static jmp_buf recovery;
static volatile bool recovers;
static void (*volatile no_function)(void);
static char *volatile no_memory;

static bool is(const char *word)
{
    return !strcmp(words[1], word) || !strcmp(words[2], word) || !strcmp(words[3], word);
}

// NOLINTBEGIN(bugprone-signal-handler): as crash handlers do
static void leave(void)
{
    if (is("exit"))
        exit(STATUS);
    if (is("_Exit"))
        _Exit(STATUS);
    if (is("quick_exit"))
        quick_exit(STATUS);
    if (is("errx"))
        errx(STATUS, "crashed");
    if (is("syscall"))
        syscall(SYS_exit_group, STATUS);
    _exit(STATUS);
}

static void on_signal(int number)
{
    if (recovers)
        longjmp(recovery, 1); /* which leaves the signal blocked */
    if (is("reset"))
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    if (is("unblocking"))
        sigprocmask(SIG_SETMASK, &none, NULL);
    leave();
}
// NOLINTEND(bugprone-signal-handler)

/* A small one, with a guard page beneath. */
static void use_alternate_stack(void)
{
    size_t size = sysconf(_SC_MINSIGSTKSZ) + HANDLER_STACK_BYTES;
    char *pages = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(pages + PAGE, size, PROT_READ | PROT_WRITE) != 0 ||
        sigaltstack(&(stack_t){ .ss_sp = pages + PAGE, .ss_size = size }, NULL) != 0)
        _exit(1);
}

static void install(int number)
{
    struct sigaction wanted = { .sa_handler = on_signal }, found;
    wanted.sa_flags = is("nodefer") ? SA_NODEFER : is("onstack") ? SA_ONSTACK : 0;
    if (is("masked") || is("onstack"))
        sigfillset(&wanted.sa_mask);
    if (is("signal"))
        signal(number, on_signal);
    else if (is("sysv"))
        sysv_signal(number, on_signal);
    else
        sigaction(number, &wanted, NULL);
    if (sigaction(number, NULL, &found) != 0 || found.sa_handler != on_signal ||
        found.sa_flags & SA_SIGINFO)
        _exit(1);
}

__attribute__((noinline)) static void write_to_nowhere(void)
{
    *no_memory = 0;
}

static int overflow(volatile char *above)
{
    volatile char frame[256] = { *above };
    return no_memory ? 0 : overflow(frame) + frame[1];
}

/* By a system call that libc does not see. */
static void allow_only_exits(void)
{
#ifdef __x86_64__
    struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };
    struct sock_fprog filter = { 4, rules };
    long call = SYS_seccomp;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(&filter)
                     : "rcx", "r11", "memory");
    if (call != 0)
        _exit(1);
#endif
}

int main(int argc, char **argv)
{
    words = argv;
    if (argc != 4)
        return 1;
    if (is("onstack"))
        use_alternate_stack();
    for (const int *number = (int[]){ SIGSEGV, SIGABRT, SIGBUS, SIGTERM, 0 }; *number; number++)
        install(*number);
    int status;
    if (is("overflow") && fork() != 0) /* in a worker, which has yet to enter the probe */
        _exit(wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    recovers = is("recovery") || is("recovery-then-term");
    if (!setjmp(recovery) && (is("null") || recovers))
        write_to_nowhere();
    recovers = false;
    if (is("jump"))
        no_function();
    if (is("overflow"))
        overflow("");
    if (is("abort"))
        abort();
    if (is("bus"))
        raise(SIGBUS);
    sigset_t all;
    sigfillset(&all);
    if (is("term") || is("recovery-then-term")) {
        sigprocmask(SIG_UNBLOCK, &all, NULL);
        raise(SIGTERM);
    }
    if (is("coroutine")) /* whose stack ends in an address that is none */
        ((volatile long *)__builtin_frame_address(0))[1] = 8;
    if (is("blocked"))
        sigprocmask(SIG_BLOCK, &all, NULL);
    if (is("confined"))
        allow_only_exits();
    leave();
}
