/* Puts a path into words: "g_mixer.finished_voices -> Voice.samples -> float[]". */
#pragma once

#include "probes/heap/catalog.h"
#include "probes/holders/marker/names.h"
#include "probes/holders/marker/paths.h"

typedef struct describer describer;

/* Borrows all of these. */
describer *describer_open(const image *copy, const marking *marks, const path_tree *tree,
                          catalog *known, probed_process *process);

/* The holder has no bytes, and its referrer is a stack of the process. `type` may be set to NULL.
 * The caller frees the strings. */
pl_holder describe_path(describer *d, const path_tally *tally, char **type);
