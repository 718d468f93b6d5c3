/* A process as the readers of its runtimes need it. */
#pragma once

#include <stdint.h>

#include "probes/heap/loader.h"
#include "store/model/runtime.h"

typedef struct {
    uint64_t start, size;
} address_range;

typedef struct {
    bool hosts[PL_RUNTIMES];  /* it is known to run this one */
    address_range agent_data; /* empty if it has no agent */
    address_range data;       /* the program's own, zeroed data included */
    bool forked;              /* and has not called exec since */
    int own_pid;              /* as it knows itself */
} process_survey;

process_survey process_survey_of(int pid);
double process_private_bytes(int pid); /* roughly; 0 if it is gone */

/* The memory of the program that a process runs now. Once that has ended or called exec, all
 * access fails. */
typedef struct process_memory process_memory;

process_memory *process_memory_open(int pid, bool for_writing); /* or NULL */
void process_memory_close(process_memory *memory);              /* accepts NULL */
bool process_memory_read(process_memory *memory, uint64_t address, void *bytes, size_t size);
bool process_memory_write(process_memory *memory, uint64_t address, const void *bytes, size_t size);

/* NULL where there is no agent, or it is not installed. */
probe_loader *process_agent_loader(void);
/* Why this system lets no runtime be seen into, as the end of a sentence; or NULL. */
extern const char *const process_no_access;
