#include "probes/process/linux/process_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/base/index.h"
#include "store/base/text.h"

typedef struct {
    pid_t pid, parent; /* parent is 0 for one that is only remembered */
} candidate;

/* One pass over the tree, breadth first. */
typedef struct {
    process_tree *tree;
    PL_LIST(candidate) queue;
    pl_index queued;
    size_t root_count; /* they come first in the queue */
    pid_list roots;    /* that live */
    process_list found;
    pid_t parent; /* whose children are being listed */
    bool failed;
} walk;

static int compare_pids(const void *a, const void *b)
{
    return PL_ORDER(((const process *)a)->pid, ((const process *)b)->pid);
}

const process *process_tree_find(const process_tree *tree, pid_t pid)
{
    if (!tree->members.count)
        return NULL;
    return bsearch(&(process){ .pid = pid }, tree->members.items, tree->members.count,
                   sizeof(process), compare_pids);
}

const process *process_tree_largest(const process_tree *tree)
{
    const process *largest = NULL;
    PL_EACH (member, tree->members)
        if (member->has_memory && (!largest || member->anonymous_bytes > largest->anonymous_bytes))
            largest = member;
    return largest;
}

/* What is opened through the folder belongs to this process, even if its pid is reused. */
static int enter(process_tree *tree, pid_t id, procfs_stat *stat)
{
    char name[16];
    snprintf(name, sizeof name, "%d", id);
    int folder = openat(tree->proc_fd, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 ||
        (procfs_read(folder, "stat", &tree->text) && procfs_parse_stat(tree->text.bytes, stat)))
        return folder;
    int failure = errno;
    close(folder);
    errno = failure;
    return -1;
}

int process_tree_enter(process_tree *tree, const process *member)
{
    procfs_stat stat;
    int folder = enter(tree, member->thread, &stat);
    if (folder < 0 || member->thread != member->pid || stat.start_ticks == member->stat.start_ticks)
        return folder;
    close(folder);
    return -1;
}

/* Processes come and go, and some are closed to us. Anything else spoils the reading. */
static void note_failure(walk *w)
{
    w->failed |= errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

static bool is_among(const pid_list *pids, pid_t pid)
{
    PL_EACH (listed, *pids)
        if (*listed == pid)
            return true;
    return false;
}

static void enqueue(walk *w, pid_t pid, pid_t parent)
{
    if (!is_among(&w->tree->excluded, pid) &&
        pl_index_add(&w->queued, &pid, sizeof pid) == w->queue.count)
        PL_PUSH(w->queue, (candidate){ pid, parent });
}

static void enqueue_children_of_thread(int tasks_fd, const char *thread, void *context)
{
    walk *w = context;
    char name[NAME_MAX + 16];
    snprintf(name, sizeof name, "%s/children", thread);
    if (!procfs_read(tasks_fd, name, &w->tree->text)) {
        note_failure(w);
        return;
    }
    pid_t child;
    for (char *at = w->tree->text.bytes; (child = (pid_t)strtol(at, &at, 10)) > 0;)
        enqueue(w, child, w->parent);
}

static void enqueue_children(walk *w, int folder, pid_t pid, int threads)
{
    w->parent = pid;
    char thread[32];
    snprintf(thread, sizeof thread, "task/%d", pid);
    if (threads == 1)
        enqueue_children_of_thread(folder, thread, w);
    else if (!procfs_each_number(folder, "task", enqueue_children_of_thread, w))
        note_failure(w);
}

static void count_entry(int folder_fd, const char *entry, void *context)
{
    (void)folder_fd, (void)entry;
    ++*(double *)context;
}

static double count_fds(int folder)
{
    struct stat info; /* since Linux 6.2 the folder's size is the count */
    if (fstatat(folder, "fd", &info, 0) == 0 && info.st_size > 0 && !info.st_blocks)
        return (double)info.st_size;
    double count = 0;
    return procfs_each_number(folder, "fd", count_entry, &count) ? count : NAN;
}

static void read_figures(walk *w, int folder, process *member)
{
    if (!procfs_read(folder, "status", &w->tree->text)) {
        note_failure(w);
        return;
    }
    const char *status = w->tree->text.bytes;
    member->anonymous_bytes = procfs_value(status, "RssAnon:") +
                              procfs_value_or_zero(status, "VmSwap:") +
                              procfs_value_or_zero(status, "HugetlbPages:");
    member->shared_bytes = procfs_value_or_zero(status, "RssShmem:");
    member->resident_bytes = procfs_value_or_zero(status, "VmRSS:");
    member->virtual_bytes = procfs_value_or_zero(status, "VmSize:");
    member->has_memory = !isnan(member->anonymous_bytes);
    if (member->has_memory) {
        member->executable = procfs_executable(folder, "exe");
        member->fds = count_fds(folder);
    }
}

static void note_other_thread(int folder_fd, const char *entry, void *context)
{
    (void)folder_fd;
    process *member = context;
    if (member->thread == member->pid)
        member->thread = (pid_t)strtol(entry, NULL, 10);
}

/* After pthread_exit in main, the first thread is a zombie while the process lives on. */
static void read_through_other_thread(walk *w, int folder, process *member)
{
    procfs_each_number(folder, "task", note_other_thread, member);
    int thread_folder = process_tree_enter(w->tree, member);
    if (thread_folder >= 0) {
        read_figures(w, thread_folder, member);
        close(thread_folder);
    }
}

static bool borrows_memory(const process *member, pid_t parent)
{
    return member->stat.forked && parent &&
           syscall(SYS_kcmp, member->pid, parent, KCMP_VM, 0, 0) == 0;
}

static void add_member(walk *w, int folder, process member, pid_t parent)
{
    const process *known = process_tree_find(w->tree, member.pid);
    if (known && known->stat.start_ticks != member.stat.start_ticks) {
        if (!parent)
            return;
    } else if (known && known->stat.forked == member.stat.forked) {
        member.mappings = known->mappings;
        member.baseline = known->baseline;
        member.lazily_freed_bytes = known->lazily_freed_bytes;
        member.others_anonymous_bytes = known->others_anonymous_bytes;
        member.others_shared_bytes = known->others_shared_bytes;
    }
    if (member.stat.state == 'Z' && member.stat.threads > 1)
        read_through_other_thread(w, folder, &member);
    else if (!borrows_memory(&member, parent))
        read_figures(w, folder, &member);
    PL_PUSH(w->found, member);
    if (w->tree->scope != TREE_ROOT_ALONE)
        enqueue_children(w, folder, member.pid, member.stat.threads);
}

static void visit(walk *w, size_t position)
{
    candidate next = w->queue.items[position];
    bool is_root = position < w->root_count,
         supervises = is_root && w->tree->scope == TREE_SUPERVISED;
    size_t found_before = w->found.count;
    process member = { .pid = next.pid, .thread = next.pid };
    int folder = enter(w->tree, next.pid, &member.stat);
    if (folder < 0) {
        note_failure(w);
        return;
    }
    if (supervises)
        enqueue_children(w, folder, next.pid, 1);
    else if (next.pid != getpid()) /* plateau may have been started from the watched shell */
        add_member(w, folder, member, next.parent);
    close(folder);
    if (supervises || (is_root && w->found.count > found_before && PL_LAST(w->found).has_memory))
        PL_PUSH(w->roots, next.pid);
}

static void clear_members(process_list *members)
{
    PL_EACH (member, *members)
        free(member->executable);
    PL_CLEAR(*members);
}

void process_tree_forget_members(process_tree *tree)
{
    clear_members(&tree->members);
}

bool process_tree_refresh(process_tree *tree)
{
    walk w = { .tree = tree };
    PL_EACH (root, tree->roots)
        enqueue(&w, *root, 0);
    PL_EACH (root, tree->new_roots)
        enqueue(&w, *root, 0);
    w.root_count = w.queue.count;
    size_t visited = 0;
    while (visited < w.queue.count)
        visit(&w, visited++);
    /* A member stays one when its parent dies, or when a list of children skips it. */
    PL_EACH (member, tree->members)
        for (enqueue(&w, member->pid, 0); visited < w.queue.count;)
            visit(&w, visited++);
    free(w.queue.items);
    pl_index_clear(&w.queued);
    clear_members(w.failed ? &w.found : &tree->members);
    free(w.failed ? w.roots.items : tree->roots.items);
    if (w.failed)
        return false;
    PL_SORT(w.found, compare_pids);
    tree->members = w.found;
    tree->roots = w.roots;
    tree->new_roots.count = 0;
    return true;
}

static bool check_root(process_tree *tree, pid_t pid, pl_error *err)
{
    const process *root = process_tree_find(tree, pid);
    int folder = root ? process_tree_enter(tree, root) : -1;
    if (folder < 0)
        return pl_fail(err, "there is no process %d", pid);
    bool described = procfs_read(folder, "status", &tree->text);
    close(folder);
    double leader = described ? procfs_value(tree->text.bytes, "Tgid:") : NAN;
    double owner = described ? procfs_value(tree->text.bytes, "Uid:") : NAN;
    if (!root->has_memory)
        return pl_fail(err, "process %d has exited, or belongs to the kernel", pid);
    if (leader != pid)
        return pl_fail(err, "%d is a thread; its process is %.0f", pid, leader);
    if (owner != getuid() && !root->executable)
        return pl_fail(err, "process %d belongs to another user; watch it as that user", pid);
    return true;
}

bool process_tree_open(process_tree *tree, const char *proc_path, pid_t root, tree_scope scope,
                       pl_error *err)
{
    *tree = (process_tree){ .proc_fd = open(proc_path, O_PATH | O_DIRECTORY | O_CLOEXEC),
                            .scope = scope };
    if (tree->proc_fd < 0)
        return pl_fail_errno(err, errno, "open %s", proc_path);
    PL_PUSH(tree->new_roots, root);
    if (scope == TREE_SUPERVISED)
        return true;
    if (process_tree_refresh(tree) ? check_root(tree, root, err)
                                   : pl_fail_errno(err, errno, "read %s", proc_path))
        return true;
    process_tree_close(tree);
    return false;
}

void process_tree_close(process_tree *tree)
{
    close(tree->proc_fd);
    clear_members(&tree->members);
    PL_CLEAR(tree->roots);
    PL_CLEAR(tree->new_roots);
    PL_CLEAR(tree->excluded);
    pl_buffer_clear(&tree->text);
}
