/* What only a pass over every descriptor and mapping of a tree shows. */
#pragma once

#include "probes/process/linux/process_tree.h"

typedef struct {
    double mappings;  /* NAN if none could be read */
    double gpu_bytes; /* NAN if there is no DRM client */
    /* Shared-memory objects that are held open, each counted once. */
    double mapped_object_bytes, unmapped_object_bytes;
    /* Those that are only mapped, for writing: what they take, or NAN if none could be measured;
     * and the size of the others' mappings. */
    double closed_object_bytes, unmeasured_bytes;
} resource_scan;

resource_scan scan_resources(process_tree *tree);
