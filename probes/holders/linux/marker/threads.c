#include "probes/holders/linux/marker/threads.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/base/index.h"
#include "store/base/os/files.h"

enum { STOP_TIMEOUT_S = 5 }; /* a thread in an uninterruptible wait keeps the others stopped */

static bool get_registers(pid_t thread, uintptr_t set, void *into, size_t size)
{
    return ptrace(PTRACE_GETREGSET, thread, set, &(struct iovec){ into, size }) == 0;
}

#if defined(__x86_64__)

/* These fail with EINTR after any stop, which a program without signal handlers need not expect.
 * The kernel restarts a call that has this result instead, unless a handler is about to run. */
static void restart_interrupted_call(pid_t thread, struct user_regs_struct *r)
{
    enum { ERESTARTNOHAND = 514, SYS_EPOLL_PWAIT2 = 441 };
    static const unsigned calls[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  SYS_EPOLL_PWAIT2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
        SYS_read,       SYS_readv,        SYS_recvfrom,       SYS_recvmsg,         SYS_recvmmsg,
        SYS_write,      SYS_writev,       SYS_sendto,         SYS_sendmsg,         SYS_connect,
    };
    for (size_t i = 0; i < PL_COUNT(calls); i++)
        if (r->orig_rax == calls[i] && (int64_t)r->rax == -EINTR) {
            r->rax = (uint64_t)-ERESTARTNOHAND;
            ptrace(PTRACE_SETREGS, thread, NULL, r);
        }
}

static bool read_registers(stopped_thread *thread)
{
    struct user_regs_struct r;
    struct user_fpregs_struct vectors;
    if (!get_registers(thread->id, NT_PRSTATUS, &r, sizeof r) ||
        !get_registers(thread->id, NT_PRFPREG, &vectors, sizeof vectors))
        return false;
    const uint64_t numbered[THREAD_REGISTERS] = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                  r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                  r.r12, r.r13, r.r14, r.r15, r.rip };
    memcpy(thread->registers, numbered, sizeof numbered);
    memcpy(thread->registers + THREAD_REGISTERS, vectors.xmm_space, sizeof vectors.xmm_space);
    thread->program_counter = r.rip;
    thread->thread_pointer = r.fs_base;
    restart_interrupted_call(thread->id, &r);
    return true;
}

#elif defined(__aarch64__)

static bool read_registers(stopped_thread *thread)
{
    struct user_regs_struct r;
    struct user_fpsimd_struct vectors;
    if (!get_registers(thread->id, NT_PRSTATUS, &r, sizeof r) ||
        !get_registers(thread->id, NT_PRFPREG, &vectors, sizeof vectors))
        return false;
    memcpy(thread->registers, r.regs, sizeof r.regs);
    memcpy(thread->registers + THREAD_REGISTERS, vectors.vregs, sizeof vectors.vregs);
    thread->registers[STACK_POINTER] = r.sp;
    thread->program_counter = r.pc;
    return get_registers(thread->id, NT_ARM_TLS, &thread->thread_pointer, sizeof(uint64_t));
}

#else

static bool read_registers(stopped_thread *thread)
{
    (void)thread;
    errno = ENOTSUP;
    return false;
}

#endif

static bool has_ended(pid_t thread)
{
    char path[32], target;
    snprintf(path, sizeof path, "/proc/%d/exe", thread);
    return readlink(path, &target, 1) < 0 && errno == ENOENT;
}

/* Interrupts those that are not in `seen`. */
static bool interrupt_new(pid_t pid, pl_index *seen, stopped_threads *threads, pl_error *err)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    pl_strings ids = { 0 };
    bool ok = os_list_folder(folder, &ids) || pl_fail(err, "it has ended");
    PL_EACH (name, ids) {
        pid_t id = atoi(*name);
        size_t count = seen->entries.count;
        if (!ok || pl_index_add(seen, &id, sizeof id) < count)
            continue;
        if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0) {
            ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
            PL_PUSH(*threads, (stopped_thread){ .id = id });
        } else if (errno == EPERM && !has_ended(id)) {
            ok =
                pl_fail(err, "the system does not let plateau pause it, or a debugger is attached");
        }
    }
    pl_strings_clear(&ids);
    return ok;
}

/* Drops those that end instead. */
static bool await_stops(stopped_threads *threads, size_t first, pl_error *err)
{
    bool ok = true;
    size_t kept = first;
    for (size_t i = first; i < threads->count; i++) {
        stopped_thread thread = threads->items[i];
        int status;
        if (waitpid(thread.id, &status, __WALL) < 0 || !WIFSTOPPED(status))
            continue;
        thread.signal = status >> 16 ? 0 : WSTOPSIG(status);
        if (!read_registers(&thread) && errno != ESRCH)
            ok = pl_fail_errno(err, errno, "read its registers");
        threads->items[kept++] = thread;
    }
    threads->count = kept;
    return ok;
}

bool threads_stop(pid_t pid, stopped_threads *threads, pl_error *err)
{
    PL_AUTO_OF(pl_index) seen = { 0 };
    bool ok = true;
    alarm(STOP_TIMEOUT_S);
    /* Until a listing shows no thread that was started meanwhile. */
    for (size_t listed = SIZE_MAX; ok && listed != seen.entries.count;) {
        size_t first = threads->count;
        listed = seen.entries.count;
        ok = interrupt_new(pid, &seen, threads, err);
        ok &= await_stops(threads, first, err);
    }
    alarm(0);
    return ok && (threads->count || pl_fail(err, "it has ended"));
}

void threads_resume(const stopped_threads *threads)
{
    PL_EACH (thread, *threads)
        ptrace(PTRACE_DETACH, thread->id, NULL, (uintptr_t)thread->signal);
}
