/* The readers. Each format is recognised by the first lines of a file. */
#pragma once

#include "probes/import/tracks.h"

typedef bool format_test(const char *head);
/* Adds the tracks of one file. */
typedef bool track_reader(import_job *job, source *in, track_list *tracks, pl_error *err);
/* Fills the recording from files that make sense only together. They are parked. */
typedef bool profile_reader(import_job *job, const source_list *files, pl_error *err);

format_test dumps_recognise, massif_recognises, mprof_recognises, pidstat_recognises,
    prometheus_recognises, umdh_recognises;
track_reader mprof_read, pidstat_read, prometheus_read, table_read;
profile_reader dumps_read, massif_read, umdh_read;

bool prometheus_fetch(import_job *job, const char *url, track_list *tracks, pl_error *err);
