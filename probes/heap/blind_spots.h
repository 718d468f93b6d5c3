/* Sentences about what the probe could not see. Each is reported once. Empty when zeroed. */
#pragma once

#include "probes/heap/heap_stacks.h"
#include "probes/heap/probed_process.h"

typedef struct {
    int pid;
    unsigned readings; /* that found it unprobed, in a row */
    bool explained;
} unprobed_process;

typedef struct {
    bool launched; /* else the probe is not expected to be there */
    uint32_t losses_reported;
    pl_index reported;
    pl_strings pending;
    PL_LIST(unprobed_process) unprobed; /* by pid */
} blind_spots;

/* The processes must be in order of their ids. */
void blind_spots_check_unprobed(blind_spots *spots, const pid_list *processes);
void blind_spots_check_probed(blind_spots *spots, probed_process *process);
void blind_spots_check_losses(blind_spots *spots, uint32_t wire_flags);
void blind_spots_check_heap(blind_spots *spots, const char *series, const heap_statistics *heap);
void blind_spots_note_unreadable(blind_spots *spots, int pid);

void blind_spots_take(blind_spots *spots, pl_strings *sentences);
void blind_spots_clear(blind_spots *spots);
