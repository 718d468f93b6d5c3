/* HotSpot, from Java 11 on: a thread joins the running VM at plateau's first request, and uses its
 * tool interface. An option for the VM would have it print a line. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "probes/runtimes/agent/heap.h"
#include "probes/runtimes/agent/jvm_caches.h"
#include "probes/runtimes/agent/jvm_flags.h"
#include "probes/runtimes/agent/jvm_frames.h"
#include "probes/runtimes/agent/jvm_holders.h"

enum {
    LEAST_INTERVAL = 2048,
    CPU_NS_PER_SAMPLE = 250000,
    FIRST_SWEEP = 4096,
    LEAST_BUFFER = 128 << 10
};

static struct {
    int (*created_vms)(jvm_interface *vms, int room, int *count);
    int64_t (*total_memory)(void);
    int64_t (*free_memory)(void);
} hotspot;

static agent_mailbox *const box = &agent.mailboxes[AGENT_JVM];
static jvm_interface vm, tools;
static uintptr_t *most_free_percent; /* the option MaxHeapFreeRatio; or NULL */

/* Samples are weak references. */
static pthread_mutex_t samples_lock = PTHREAD_MUTEX_INITIALIZER;
static script_heap heap;
static jvm_interface holder; /* of that lock */
static size_t sweep_at = FIRST_SWEEP;

static void drop(uintptr_t reference)
{
    JNI(holder, DELETE_WEAK_REFERENCE, reference);
}

static bool drop_if_dead(uintptr_t reference)
{
    bool dead = (uint8_t)JNI(holder, IS_SAME_OBJECT, reference, NULL);
    if (dead)
        drop(reference);
    return dead;
}

static bool drop_if_cached(uintptr_t reference)
{
    bool cached = jvm_caches_hold(tools, reference);
    if (cached)
        drop(reference);
    return cached;
}

static void sweep(void)
{
    heap_remove_if(&heap, drop_if_dead);
    sweep_at = FIRST_SWEEP + 2 * heap.sample_count;
}

/* Points fall at random, so a block of x intervals is sampled with chance 1 - exp(-x). This is the
 * start of the series for its size over that. */
static int64_t weight_of(int64_t size, int64_t interval)
{
    return size >= 3 * interval ? size : interval + size / 2 + size * size / (12 * interval);
}

EXPORTED void MANAGED(jvm_sample)(jvm_interface env, jvm_interface jni, void *thread, void *object,
                                  void *class, int64_t size)
{
    (void)thread;
    backtrace calls;
    jvm_frames_capture(env, jni, class, &calls);
    uintptr_t reference = JNI(jni, NEW_WEAK_REFERENCE, object);
    pthread_mutex_lock(&samples_lock);
    holder = jni;
    int64_t interval = heap.interval;
    if (heap.sample_count >= sweep_at)
        sweep();
    if (reference && !heap_add(&heap, reference, size, weight_of(size, interval), &calls))
        drop(reference);
    heap.counted_from += interval;
    heap_pace(&heap, CPU_NS_PER_SAMPLE);
    if (heap.interval != interval)
        JVMTI(env, SET_SAMPLING_INTERVAL, heap.interval);
    pthread_mutex_unlock(&samples_lock);
}

/* Before Java 21 a VM is listed while it is still being made, and cannot be joined then. The last
 * thing that it starts is this thread. */
static bool has_started(void)
{
    DIR *threads = opendir("/proc/self/task");
    bool found = false;
    for (const struct dirent *entry; threads && !found && (entry = readdir(threads));) {
        char path[sizeof entry->d_name + 8], name[32] = "";
        snprintf(path, sizeof path, "%s/comm", entry->d_name);
        int file = openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        found = read(file, name, sizeof name - 1) > 0 && strstr(name, "VM Periodic");
        close(file);
    }
    if (threads)
        closedir(threads);
    return found;
}

/* In the system's thread group, so that the program does not count it among its own. */
static jvm_interface join(void)
{
    enum { DETACH = 5, ATTACH_AS_DAEMON = 7, JNI_1_8 = 0x10008 };
    struct {
        int version;
        const char *name;
        void *group;
    } thread = { JNI_1_8, "plateau", NULL };
    jvm_interface jni;
    void **groups;
    int count;
    if (jvm_failed(JNI(vm, ATTACH_AS_DAEMON, &jni, &thread)))
        return NULL;
    if (jvm_failed(JNI(vm, GET_INTERFACE, &tools, JVMTI_11)))
        box->state = AGENT_UNKNOWN_VERSION;
    else if (!JVMTI(tools, GET_TOP_THREAD_GROUPS, &count, &groups))
        thread.group = (void *)JNI(jni, NEW_GLOBAL_REFERENCE, groups[0]);
    JNI(vm, DETACH, 0);
    return thread.group && !jvm_failed(JNI(vm, ATTACH_AS_DAEMON, &jni, &thread)) ? jni : NULL;
}

/* Another tool may have the sampler, and then there are totals alone. */
static void start_sampling(void)
{
    enum { SOURCE_FILES = 11, LINE_NUMBERS = 12, SAMPLED_OBJECTS = 43 };
    enum { ENABLE = 1, FIRST_EVENT = 50, SAMPLED_OBJECT_EVENT = 86 };
    const uint64_t basics[2] = { 1 << TAG_OBJECTS | 1 << SOURCE_FILES | 1 << LINE_NUMBERS };
    const uint64_t sampler[2] = { 1ull << SAMPLED_OBJECTS };
    void *const callbacks[] = { [SAMPLED_OBJECT_EVENT - FIRST_EVENT] = MANAGED(jvm_sample) };
    heap_open(&heap, AGENT_JVM, LEAST_INTERVAL);
    heap.dropped = drop;
    if (!JVMTI(tools, ADD_CAPABILITIES, basics) && !JVMTI(tools, ADD_CAPABILITIES, sampler) &&
        !JVMTI(tools, SET_CALLBACKS, callbacks, sizeof callbacks) &&
        !JVMTI(tools, SET_SAMPLING_INTERVAL, heap.interval))
        JVMTI(tools, SET_EVENT_MODE, ENABLE, SAMPLED_OBJECT_EVENT, NULL);
}

static jvm_interface attach(void)
{
    void *library = has_started() ? dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD) : NULL;
    jvm_interface jni = NULL;
    int count = 0;
    if (library &&
        agent_find_functions(library, "JNI_GetCreatedJavaVMs\0JVM_TotalMemory\0JVM_FreeMemory\0",
                             &hotspot) &&
        !hotspot.created_vms(&vm, 1, &count) && count && (jni = join())) {
        most_free_percent = jvm_flags_find(library, "MaxHeapFreeRatio");
        start_sampling();
    }
    return jni;
}

static int add_object(int64_t class_tag, int64_t size, int64_t *tag, int length, void *sum)
{
    (void)class_tag, (void)tag, (void)length;
    *(int64_t *)sum += size;
    return 0;
}

/* A full collection would shrink the heap, and the program would then pay to grow it again. */
static bool force_collection(void)
{
    uintptr_t unused = 0, *percent = most_free_percent ? most_free_percent : &unused,
              own = *percent;
    *percent = 100;
    bool collected = !JVMTI(tools, FORCE_COLLECTION, 0);
    *percent = own;
    return collected;
}

/* Some collectors count whole pages, so their objects are added up. Negative once the VM has ended.
 */
static int64_t collect(void)
{
    if (!force_collection())
        return -1;
    enum { PAGE = 256 << 10 };
    int64_t used = hotspot.total_memory() - hotspot.free_memory(), sum = 0;
    void *const callbacks[HEAP_CALLBACKS] = { add_object };
    return used % PAGE || JVMTI(tools, ITERATE_HEAP, 0, NULL, callbacks, &sum) ? used : sum;
}

/* Needs the samples' lock. Frees the walk. */
static uint64_t publish_holders(jvm_holders *walk)
{
    static agent_holder *by_stack;
    if (!by_stack)
        by_stack = agent_map(AGENT_MAX_STACKS * sizeof *by_stack);
    if (walk)
        jvm_holders_name(walk, &heap, by_stack);
    return walk ? (uintptr_t)by_stack : 0;
}

/* The VM counts the bytes itself. They were an interval for each sample, and at most about one
 * more. Needs the samples' lock. */
static void catch_up(void)
{
    int64_t interval = heap.interval;
    heap.counted_from += interval;
    heap_catch_up(&heap, CPU_NS_PER_SAMPLE);
    if (heap.interval != interval)
        JVMTI(tools, SET_SAMPLING_INTERVAL, heap.interval);
}

static void serve(void)
{
    static jvm_interface jni;
    static int64_t previous;
    if (box->state == AGENT_UNKNOWN_VERSION || (!jni && !(jni = attach())))
        return;
    agent_moment began = agent_now();
    heap_notice(&heap);
    int64_t live = collect(), again;
    /* A thread that allocates just after the collection takes a whole buffer, which counts. */
    if (live > previous + LEAST_BUFFER && (again = collect()) < live)
        live = again;
    if (live < 0)
        return;
    previous = live;
    int64_t cached = jvm_caches_measure(tools, jni);
    bool wants_holders = box->holders == AGENT_WANTS_HOLDERS;
    jvm_holders *walk = wants_holders ? jvm_holders_find(vm, jni) : NULL;
    pthread_mutex_lock(&samples_lock);
    holder = jni;
    sweep();
    catch_up();
    if (cached)
        heap_remove_if(&heap, drop_if_cached);
    if (wants_holders)
        box->holders = publish_holders(walk);
    heap_answer(&heap, live - cached, agent_cost_ns(began));
    pthread_mutex_unlock(&samples_lock);
}

/* In the JDK's launchers, and in a program that is linked with the VM. */
void jvm_start(void)
{
    if (!agent_find(RTLD_DEFAULT, "JLI_Launch") && !agent_find(RTLD_DEFAULT, "JNI_CreateJavaVM"))
        return;
    box->state = AGENT_ATTACHED;
    agent_start_thread(AGENT_JVM, serve);
}
