/* Recordings made by other tools: files in, a pl_recording out. docs/importing.md has the rules. */
#pragma once

#include "probes/import/recording/options.h"
#include "store/model/recording.h"

/* Fills an empty recording, all but its criteria, with a note for each thing that was read or
 * assumed. An input is a path, "-" or the URL of a Prometheus. The caller clears the recording,
 * also after a failure. no_pass is filled only if the recording can show a leak but no pass. */
bool import_recording(const import_options *options, const pl_strings *inputs,
                      pl_recording *recording, pl_error *no_pass, pl_error *err);

bool import_is_url(const char *input);
void import_options_clear(import_options *options);
