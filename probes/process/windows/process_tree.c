#include "probes/process/windows/process_tree.h"

#include <psapi.h>

#include "store/base/os/windows/job.h"

#define LEAST_ACCESS (SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION)

static tree_member *find_member(const process_tree *tree, DWORD id)
{
    PL_EACH (member, tree->members)
        if (member->id == id)
            return member;
    return NULL;
}

static bool has_ended(HANDLE process)
{
    return WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
}

static bool add_member(process_tree *tree, DWORD id)
{
    HANDLE handle =
        OpenProcess(LEAST_ACCESS | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, id);
    tree_member member = { .id = id, .readable = handle != NULL };
    member.handle = handle ? handle : OpenProcess(LEAST_ACCESS, FALSE, id);
    if (!member.handle || job_is_unborn(member.handle)) {
        win32_close(member.handle);
        return false;
    }
    member.program = job_program_of(member.handle);
    member.is_helper = job_is_system_helper(member.program);
    PL_PUSH(tree->members, member);
    return true;
}

static void release(tree_member *member)
{
    CloseHandle(member->handle);
    free(member->program);
}

bool process_tree_add_root(process_tree *tree, int root, pl_error *err)
{
    if (tree->scope == TREE_SUPERVISED) {
        HANDLE job = job_with_id(root);
        if (!job)
            return win32_fail(err, "open the target's job");
        PL_PUSH(tree->jobs, job);
        return true;
    }
    if (!find_member(tree, root) && !add_member(tree, root))
        return GetLastError() == ERROR_ACCESS_DENIED
                   ? pl_fail(err, "process %d belongs to another user, or is elevated", root)
                   : pl_fail(err, "there is no process %d", root);
    tree_member *member = find_member(tree, root);
    member->is_root = true;
    member->is_helper = false;
    return !has_ended(member->handle) || pl_fail(err, "process %d has exited", root);
}

void process_tree_exclude(process_tree *tree, int pid)
{
    if (find_member(tree, pid) || add_member(tree, pid))
        find_member(tree, pid)->is_excluded = true;
}

static void exclude_children(process_tree *tree)
{
    PL_EACH (member, tree->members) {
        const listed_process *listed = process_list_find(&tree->all, member->id);
        const listed_process *parent = listed ? process_list_parent(&tree->all, listed) : NULL;
        const tree_member *above = parent ? find_member(tree, parent->id) : NULL;
        member->is_excluded |= above && above->is_excluded;
        member->is_helper |= member->is_excluded;
    }
}

static bool add_members_of_jobs(process_tree *tree)
{
    process_ids ids = { 0 };
    bool listed = true;
    PL_EACH (job, tree->jobs) {
        listed &= job_members(*job, &ids);
        PL_EACH (id, ids)
            if (!find_member(tree, *id))
                add_member(tree, *id);
    }
    free(ids.items);
    return listed;
}

/* A member that has just ended is still here, so its children are found too. */
static void add_descendants(process_tree *tree)
{
    for (size_t i = 0; i < tree->members.count; i++) {
        FILETIME created, unused;
        GetProcessTimes(tree->members.items[i].handle, &created, &unused, &unused, &unused);
        PL_EACH (process, tree->all.processes)
            if (process->parent == tree->members.items[i].id &&
                process->created_at >= win32_unix_time(created) &&
                process->id != GetCurrentProcessId() && !find_member(tree, process->id))
                add_member(tree, process->id);
    }
}

/* Returns whether it is still running. */
static bool measure(const process_tree *tree, tree_member *member)
{
    const listed_process *listed = process_list_find(&tree->all, member->id);
    PROCESS_MEMORY_COUNTERS_EX memory = { 0 };
    GetProcessMemoryInfo(member->handle, (PROCESS_MEMORY_COUNTERS *)&memory, sizeof memory);
    member->only_touched = !memory.PrivateUsage;
    member->private_bytes =
        (double)(member->only_touched ? memory.PagefileUsage : memory.PrivateUsage);
    member->resident_bytes = (double)memory.WorkingSetSize;
    member->threads = listed ? listed->threads : 1;
    member->handle_slots = listed ? listed->handles : 0;
    member->suspended = listed && listed->suspended;
    return !has_ended(member->handle);
}

bool process_tree_refresh(process_tree *tree)
{
    if (!add_members_of_jobs(tree) || !process_list_refresh(&tree->all))
        return false;
    if (tree->scope == TREE_WITH_ROOT)
        add_descendants(tree);
    exclude_children(tree);
    size_t kept = 0;
    PL_EACH (member, tree->members) {
        if (measure(tree, member))
            tree->members.items[kept++] = *member;
        else
            release(member);
    }
    tree->members.count = kept;
    return true;
}

void process_tree_close(process_tree *tree)
{
    PL_EACH (member, tree->members)
        release(member);
    PL_EACH (job, tree->jobs)
        CloseHandle(*job);
    free(tree->members.items);
    free(tree->jobs.items);
    process_list_clear(&tree->all);
}
