/* Measures a tree of processes from outside: the process and executable series, and their limits.
 * Use a meter from one thread at a time. */
#pragma once

#include "store/model/series.h"

typedef struct process_meter process_meter;
typedef PL_LIST(int) pid_list;

typedef enum {
    TREE_WITH_ROOT,
    TREE_ROOT_ALONE,
    TREE_SUPERVISED, /* the root is a child_tree_id, and no member can leave */
} tree_scope;

/* What the allocation probe keeps inside the processes, which is not the target's. */
typedef struct {
    double private_bytes, shared_bytes, virtual_bytes, mappings;
    size_t processes;
} probe_overhead;

typedef struct {
    double time_s;
    bool ends_cycle;
    double cpu_share; /* that each kind of expensive reading may take on average */
    probe_overhead overhead;
    /* So that a budget holds, whatever the reading costs: */
    double private_limit_bytes; /* process/private has no gap if it may be above this; or 0 */
    bool without_gaps;          /* nor has any other series */
} meter_request;

typedef struct {
    double total_bytes, available_bytes; /* without swap */
    double oom_kills;                    /* since boot, anywhere on the machine */
} machine_memory;

enum { METER_LIMITS = 3 };

typedef struct {
    const char *series, *name; /* name is NULL if no limit is known */
    double value;
} series_limit;

/* Belongs to the meter. */
typedef struct {
    pid_list with_memory;
    size_t processes;
    int largest_pid; /* 0 if there is nothing to read */
    double largest_bytes;
    bool root_gone; /* every watched root has exited */
    bool suspended; /* the largest is stopped, by a signal or a debugger */
    /* Of a supervised tree, where the system tells: */
    bool only_wrappers; /* its members are all shells and utilities */
    int relayed_pid;    /* a program that gets its input through such a one, or 0 */

    double private_bytes;   /* from process_meter_read on; else NAN */
    const char *executable; /* the one that has held the most memory so far, or NULL */
    machine_memory machine; /* fresh when the tree holds much of it */
    series_limit limits[METER_LIMITS];
} tree_state;

/* A root that is a member must be running, and this user's. */
process_meter *process_meter_open(int root, tree_scope scope, pl_error *err);
void process_meter_close(process_meter *meter);
void process_meter_add_root(process_meter *meter, int root); /* another tree, of the same scope */
void process_meter_exclude(process_meter *meter, int pid);   /* and its children */
const tree_state *process_meter_find(process_meter *meter);  /* the members, anew */
/* Appends the measures of the members just found, whose names last as long as the meter, and a
 * sentence for anything that it cannot see. What could not be read is left out. */
void process_meter_read(process_meter *meter, const meter_request *request, pl_measures *measures,
                        pl_strings *blind_spots);

/* The name of a process's program, which the caller frees; NULL if it cannot be watched. */
char *process_program_name(int pid, pl_error *err);
bool process_is_utility(const char *program); /* by its file's name: sleep, cat and the like */
size_t process_unread_input(int pid);         /* of a relayed_pid */
double machine_oom_kills(void);
