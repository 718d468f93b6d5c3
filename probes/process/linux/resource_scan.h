/* What only a pass over every descriptor and mapping of a tree shows. */
#pragma once

#include "probes/process/linux/process_tree.h"

typedef struct {
    double mappings;  /* NAN if none could be read */
    double gpu_bytes; /* NAN if there is no DRM client */
    /* What shared-memory objects take, each counted once. */
    double mapped_object_bytes, unmapped_object_bytes;
    double unmeasured_bytes; /* the most that the others could, by the size of their mappings */
} resource_scan;

resource_scan scan_resources(process_tree *tree);
