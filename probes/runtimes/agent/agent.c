#include "probes/runtimes/agent/agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define POLL_NS 10000000

extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *library);

agent_header agent = { .magic = AGENT_MAGIC };

static atomic_flag locked;

void agent_lock(void)
{
    while (atomic_flag_test_and_set_explicit(&locked, memory_order_acquire))
        sched_yield();
}

void agent_unlock(void)
{
    atomic_flag_clear_explicit(&locked, memory_order_release);
}

void *agent_map(size_t size)
{
    int saved = errno;
    void *pages = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != MAP_FAILED)
        madvise(pages, size, MADV_NOHUGEPAGE); /* most tables stay nearly empty */
    errno = saved;
    return pages == MAP_FAILED ? NULL : pages;
}

void agent_unmap(void *pages, size_t size)
{
    if (pages)
        syscall(SYS_munmap, pages, size);
}

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

uint64_t agent_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t agent_cpu_ns(void)
{
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

agent_moment agent_now(void)
{
    return (agent_moment){ agent_now_ns(), agent_cpu_ns() };
}

uint64_t agent_cost_ns(agent_moment began)
{
    uint64_t passed = agent_now_ns() - began.now_ns, used = agent_cpu_ns() - began.cpu_ns;
    return used < passed ? used : passed;
}

static void (*servers[AGENT_RUNTIMES])(void);

static void *poll_mailbox(void *context)
{
    agent_mailbox *box = context;
    for (uint32_t served = 0;; nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL))
        if (box->asked != served) {
            served = box->asked;
            servers[box - agent.mailboxes]();
        }
    return NULL;
}

void agent_start_thread(agent_runtime runtime, void (*serve)(void))
{
    if (!pthread_create || !pthread_sigmask || !pthread_detach)
        return;
    servers[runtime] = serve;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, poll_mailbox, &agent.mailboxes[runtime]) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Or the program would find the message. The second call frees it. */
void agent_forget_error(void)
{
    dlerror();
    dlerror();
}

void *agent_find(void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found)
        agent_forget_error();
    return found;
}

bool agent_find_functions(void *library, const char *names, void *functions)
{
    for (void **function = functions; *names; names += strlen(names) + 1)
        if (!(*function++ = agent_find(library, names)))
            return false;
    return true;
}

const char *agent_program_name(void)
{
    static char path[PATH_MAX];
    if (!*path && readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return "";
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

const char *agent_path(void)
{
    static char path[PATH_MAX];
    Dl_info self;
    return dladdr(&agent, &self) ? realpath(self.dli_fname, path) : NULL;
}

bool agent_is_supported(void)
{
    return dlsym && dlopen && dladdr && __register_atfork;
}

static void resume_in_child(void)
{
    agent.pid = getpid();
    agent_unlock();
}

__attribute__((constructor)) static void start(void)
{
    if (!agent_is_supported())
        return;
    int saved = errno;
    agent.pid = getpid();
    __register_atfork(agent_lock, agent_unlock, resume_in_child, NULL);
    jvm_start();
    node_start();
    python_start();
    lua_start();
    errno = saved;
}
