/* What programs do that a careless probe would break. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/targets/probe/stage.h"

/* Fresh address space makes the probe take memory of its own. */
ACT(keep_errno)
{
    for (long i = 0; i < number; i++) {
        errno = EDOM;
        void *block = stage_keep(malloc(20000));
        CHECK(errno == EDOM);
        if (i % 2)
            free(block);
        CHECK(errno == EDOM);
    }
}

ACT(await_signal)
{
    sigset_t set;
    int caught;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    CHECK(sigwait(&set, &caught) == 0);
}

static void *serve(void *unused)
{
    (void)unused;
    stage_say("done");
    stage_serve();
}

ACT(end_first_thread)
{
    CHECK(pthread_create(&(pthread_t){ 0 }, NULL, serve, NULL) == 0);
    pthread_exit(NULL);
}

ACT(close_descriptors)
{
    closefrom(STDERR_FILENO + 1);
}

ACT(forbid_dumps)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}

static void confine(long fatal, int by_prctl)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fatal, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK((by_prctl ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
                    : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)) == 0);
}

ACT(forbid_madvise)
{
    confine(SYS_madvise, number);
}

ACT(forbid_reboot)
{
    confine(SYS_reboot, number);
}

/* As a sandbox's launcher does. The new program answers in its place. */
ACT(exec_forbidding)
{
    const long calls[] = { SYS_shmget, SYS_madvise, SYS_prctl, SYS_clone, SYS_socket, SYS_reboot };
    confine(calls[number], false);
    execl("/proc/self/exe", "actor", "answer", NULL);
    abort();
}

ACT(answer)
{
    stage_say("done");
}

static long locked_kib(void)
{
    char status[4096] = "";
    int file = open("/proc/self/status", O_RDONLY);
    CHECK(read(file, status, sizeof status - 1) > 0 && close(file) == 0);
    return strtol(strstr(status, "VmLck:") + strlen("VmLck:"), NULL, 10);
}

/* Without privilege, and within this many MiB. */
ACT(limit_locked_memory)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct sets[2];
    CHECK(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective &= ~CAP_TO_MASK(CAP_IPC_LOCK);
    CHECK(syscall(SYS_capset, &header, sets) == 0);
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ number << 20, number << 20 }) == 0);
}

ACT(lock_memory)
{
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0 && locked_kib() > 1024);
}

ACT(fail_to_lock_memory)
{
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) != 0 && errno == ENOMEM && locked_kib() == 0);
}

static void *take_small_blocks(void *mib)
{
    for (long i = 0; i < *(long *)mib * 8192; i++)
        stage_keep(malloc(120));
    return NULL;
}

/* This many MiB in each of four threads. */
ACT(fill_in_threads)
{
    pthread_t threads[4];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    mallopt(M_ARENA_MAX, 1);
    for (size_t i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], &small, take_small_blocks, &number) == 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

ACT(ask_about_seccomp)
{
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) != 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) != 0);
}

ACT(limit_address_space)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ number << 20, number << 20 }) == 0);
}

/* Leaves this many MiB free in malloc's heap, and no room for any new mapping. */
ACT(use_up_address_space)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    free(stage_keep(malloc(number << 20)));
    for (long step = 1 << 30; step >= getpagesize(); step /= 2)
        while (syscall(SYS_mmap, NULL, step, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L) != -1)
            ;
}

/* Takes blocks until malloc has no more, and checks that it gave at least this many MiB. */
ACT(exhaust_malloc)
{
    long taken = 0;
    for (void *block; (block = malloc(16384)); stage_keep(block))
        taken += 16384;
    CHECK(taken >> 20 >= number);
}
