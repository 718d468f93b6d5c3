/* The rows of a run, written one at a time; the key is its id. For files in store/ only. */
#pragma once

#include "store/sqlite/recorder.h"
#include "store/sqlite/sql.h"

/* Adds the run, or a further role of the run part_of, and sets run->id and the key. */
void store_insert_run(sql_writes *to, pl_run *run, int64_t part_of, const pl_criteria *criteria);
void store_update_run(sql_writes *to, const pl_run *run);
void store_insert_bound(sql_writes *to, const char *kind, const char *series, double value);
void store_insert_series(sql_writes *to, uint32_t number, const pl_series *series);
void store_insert_sample(sql_writes *to, int64_t n, const pl_reading *moment);
void store_insert_change(sql_writes *to, uint32_t series, int64_t n, double value); /* NAN: a gap */
void store_insert_cycle(sql_writes *to, const pl_cycle *cycle, const char *level);
void store_insert_event(sql_writes *to, const pl_event *event);
void store_insert_alert(sql_writes *to, const pl_alert *alert);
void store_insert_profile(sql_writes *to, const pl_profile *profile);

/* A job like store_job, for a live run. Any thread may record one. */
typedef struct {
    void (*write)(sql_writes *to, void *payload);
    void (*release)(void *payload);
    void *payload;
    size_t size;
} store_run_job;

void store_record(store_recorder *recorder, store_run_job job);
void store_record_kept(store_recorder *recorder, const sql_writes *kept); /* takes them over */

/* Keeps one sample in each spacing_s of the time before before_s, a cycle's end if there is one,
 * and drops the changes and cycles that no sample needs any more. */
bool store_thin_readings(store *s, int64_t run_id, double before_s, double spacing_s,
                         pl_error *err);
/* Its two halves: samples and cycles, and then the changes of each series. */
bool store_thin_samples(store *s, int64_t run_id, double before_s, double spacing_s, pl_error *err);
bool store_thin_changes(store *s, int64_t run_id, int64_t series, pl_error *err);
