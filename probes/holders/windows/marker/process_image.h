/* What only Windows knows of an image, and the steps by which capture.c makes one. */
#pragma once

#include "probes/heap/probed_process.h"
#include "probes/holders/marker/image.h"
#include "store/base/os/windows/win32.h"

/* Committed pages that may hold pointers. */
typedef struct {
    uint64_t start, end, allocation;
    DWORD type;
    bool is_stack; /* of a thread or a fiber: it lies above a guard page */
    bool wanted;   /* it has a block or a root, so it is copied */
} area;

typedef PL_LIST(area) areas;

typedef struct {
    CONTEXT registers;
    DWORD id;
    HANDLE handle;
    uint64_t block; /* its TEB; 0 for a thread that is ending */
} stopped_thread;

typedef PL_LIST(stopped_thread) stopped_threads;

typedef struct image_system {
    const probed_process *probed;
    HANDLE process;
    areas areas;
    stopped_threads threads;
} process_image;

/* areas.c */
bool areas_read(process_image *system, pl_error *err); /* replaces them */
void areas_want(areas *list, uint64_t start, uint64_t end);

/* threads.c. The second is to be called even if the first fails. */
bool threads_stop(DWORD pid, stopped_threads *threads, pl_error *err);
void threads_resume(const stopped_threads *threads);

/* roots.c: all but the registers, during the pause. */
void roots_find(image *copy);
