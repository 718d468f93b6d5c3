/* What only Linux knows of an image, and the steps by which capture.c makes one. */
#pragma once

#include "probes/heap/probed_process.h"
#include "probes/holders/linux/marker/threads.h"
#include "probes/holders/marker/image.h"

typedef struct {
    uint64_t start, end, file_offset;
    bool readable, writable, executable, shared;
    char *name;
} area;

typedef PL_LIST(area) areas;

typedef struct {
    uint64_t start, end;
} address_range;

typedef PL_LIST(address_range) address_ranges;

typedef struct image_system {
    pid_t pid; /* of a thread that has not ended */
    areas areas;
    stopped_threads threads;
    address_ranges allocator; /* what a malloc other than glibc's has mapped */
    address_ranges mapped;    /* what the program has taken with mmap or sbrk */
    PL_LIST(uint64_t) kernel_words;
} process_image;

/* areas.c */
bool areas_read(pid_t pid, areas *list, pl_error *err); /* replaces the contents */
/* Replaces the image's runs with the pages that the process may have written, without their bytes.
 */
bool areas_find_written(const probed_process *process, image *copy, pl_error *err);
const area *areas_find(const areas *list, uint64_t address); /* or NULL */

/* roots.c. The first is called during the pause, and the second once the blocks are sorted. */
void roots_note(const probed_process *process, process_image *system);
void roots_find(const probed_process *process, image *copy);
/* Where a thread has the variables of the module with this id for thread-local storage, or 0. */
uint64_t roots_thread_locals(const image *copy, const stopped_thread *thread, size_t module);

/* inherited.c: adds the blocks in glibc's main heap that the probe does not know of, and returns
 * the address up to which it could make sense of that heap. */
uint64_t inherited_add_blocks(image *copy, const area *heap);
