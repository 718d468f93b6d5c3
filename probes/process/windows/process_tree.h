/* The members of a target's tree. A handle is kept to each, so that no id is ever another's. */
#pragma once

#include "probes/process/meter.h"
#include "probes/process/windows/process_list.h"

typedef struct {
    DWORD id;
    HANDLE handle;
    char *program;  /* its path, or NULL */
    bool is_root;   /* of a watched tree */
    bool is_helper; /* the system's, or excluded: known, but not measured */
    bool is_excluded;
    bool readable; /* its address space can be walked */
    bool suspended;
    ULONG handle_slots;
    double threads, resident_bytes;
    double private_bytes;
    /* Wine gives only the pages that were touched. The rest of the commit is as of the latest walk.
     */
    bool only_touched, walked;
    double untouched_bytes;
} tree_member;

/* Empty when zeroed. */
typedef struct {
    tree_scope scope;
    PL_LIST(HANDLE) jobs;
    PL_LIST(tree_member) members;
    process_list all;
} process_tree;

bool process_tree_add_root(process_tree *tree, int root, pl_error *err);
void process_tree_exclude(process_tree *tree, int pid); /* and its children */
bool process_tree_refresh(process_tree *tree); /* false if the processes could not be listed */
void process_tree_close(process_tree *tree);
