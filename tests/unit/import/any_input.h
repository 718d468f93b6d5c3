/* What must hold of the importer whatever it is fed. The fuzz targets share this. */
#pragma once

#include "probes/import/import.h"

/* Imports bytes as files, which form feeds separate. */
bool import_bytes(const import_options *options, const void *bytes, size_t size,
                  pl_recording *recording, pl_error *err);
/* The first promise of store/model that the recording breaks, or NULL. */
const char *recording_flaw(const pl_recording *recording);
