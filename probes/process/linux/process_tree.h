/* The processes of one target, found anew on request, with the figures that are cheap to read. */
#pragma once

#include <sys/types.h>

#include "probes/process/linux/procfs.h"
#include "probes/process/meter.h"

/* What the system limits in each process by itself. */
typedef struct {
    double memory, fds, mappings;
} process_usage;

typedef struct {
    pid_t pid;
    pid_t thread; /* a live one, through which the process is read */
    procfs_stat stat;
    bool has_memory;  /* false for a zombie, and for a child that is using its parent's (vfork) */
    char *executable; /* NULL if it may not be read */
    double anonymous_bytes; /* resident or swapped */
    double shared_bytes, resident_bytes, virtual_bytes;
    double fds; /* NAN if they may not be counted */
    /* From the latest walk of its page tables, which is expensive and may be some readings old. */
    double lazily_freed_bytes;
    double others_anonymous_bytes, others_shared_bytes; /* the shares of those who share pages */
    double mappings;                                    /* at the latest scan */
    process_usage baseline; /* from which limits_of measures its growth */
} process;

typedef PL_LIST(process) process_list;

typedef struct {
    int proc_fd;
    pid_list roots;     /* those that lived at the latest refresh */
    pid_list new_roots; /* for the next */
    pid_list excluded;
    tree_scope scope;
    process_list members; /* by pid */
    pl_buffer text;
} process_tree;

/* proc_path is "/proc", except in tests. A root that is a member must be running, and ours. */
bool process_tree_open(process_tree *tree, const char *proc_path, pid_t root, tree_scope scope,
                       pl_error *err);
void process_tree_close(process_tree *tree);

/* False if the reading failed for a cause of our own, such as a lack of descriptors. */
bool process_tree_refresh(process_tree *tree);
void process_tree_forget_members(
    process_tree *tree); /* the next refresh has only the roots to go by */

const process *process_tree_find(const process_tree *tree, pid_t pid);
/* The member with the most memory of its own, or NULL. */
const process *process_tree_largest(const process_tree *tree);
/* Its folder in /proc, or -1 if it has gone, or its pid now belongs to another. */
int process_tree_enter(process_tree *tree, const process *member);
