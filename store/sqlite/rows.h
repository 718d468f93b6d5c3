/* The rows of schema/1/core.sql, written one at a time. For files in store/ only. */
#pragma once

#include "store/sqlite/sql.h"

/* Adds the run and its criteria, and sets run->id. */
bool store_insert_run(store *s, pl_run *run, const pl_criteria *criteria, pl_error *err);
bool store_update_run(store *s, int64_t run_id, const pl_run *run, pl_error *err);
bool store_insert_bound(store *s, int64_t run_id, const char *kind, const pl_bound *bound,
                        pl_error *err);
bool store_insert_series(store *s, int64_t run_id, uint32_t number, const pl_series *series,
                         pl_error *err);
bool store_insert_sample(store *s, int64_t run_id, int64_t n, const pl_reading *moment,
                         pl_error *err);
/* NAN begins a gap. */
bool store_insert_change(store *s, int64_t run_id, uint32_t series, int64_t n, double value,
                         pl_error *err);
bool store_insert_cycle(store *s, int64_t run_id, const pl_cycle *cycle, const char *level,
                        pl_error *err);
bool store_insert_event(store *s, int64_t run_id, const pl_event *event, pl_error *err);
bool store_insert_alert(store *s, int64_t run_id, const pl_alert *alert, pl_error *err);

/* Keeps one sample in each spacing_s of the time before before_s, a cycle's end if there is one,
 * and drops the changes and cycles that no sample needs any more. */
bool store_thin_readings(store *s, int64_t run_id, double before_s, double spacing_s,
                         pl_error *err);
/* Its two halves: samples and cycles, and then the changes of each series. */
bool store_thin_samples(store *s, int64_t run_id, double before_s, double spacing_s, pl_error *err);
bool store_thin_changes(store *s, int64_t run_id, int64_t series, pl_error *err);
