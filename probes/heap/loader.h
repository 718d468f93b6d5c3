/* How the probe gets into a process, and why it sometimes does not. */
#pragma once

#include "store/base/memory.h"

typedef struct probe_loader probe_loader;

probe_loader *loader_open(const char *library, pl_error *err);
void loader_close(probe_loader *loader); /* accepts NULL */
void loader_prepare_environment(const probe_loader *loader, pl_strings *environment);
unsigned loader_own_filters(void); /* on system calls, which a launched process inherits */

/* The rest of a sentence that begins with the program's name, for a process that this many readings
 * in a row have found unprobed. NULL while it may just be starting. */
const char *loader_why_unprobed(int pid, bool launched, unsigned readings);
bool loader_is_go_program(int pid);
char *loader_program_name(int pid); /* the caller frees it */
/* What this system calls one of the heaps that the probe always keeps, such as mmap. */
const char *loader_heap_name(const char *name);
/* Where we find a file that the process, perhaps in a container, has at this path. The caller frees
 * it. */
char *loader_own_path(int pid, const char *path);
char *loader_crash_cause(const char *posted); /* from the probe's words; the caller frees it */
