/* Records one run as it happens. Nothing here waits, and all arguments are copied. Use it from
 * one thread, except for store_record_event. */
#pragma once

#include "store/sqlite/writer.h"

typedef struct store_recorder store_recorder;

store_recorder *store_recorder_begin(store_writer *writer, const pl_run *run,
                                     const pl_criteria *criteria);
/* For a further role of whole's run. Events and alerts go to the whole. */
store_recorder *store_recorder_begin_role(store_recorder *whole, const pl_run *run,
                                          const pl_criteria *criteria);
int64_t store_recorder_run_id(const store_recorder *recorder); /* 0 until the run is committed */

/* The measures of one moment. A series that has been seen before and is missing has a gap. */
void store_record_reading(store_recorder *recorder, double time_s, int32_t cycle, bool ends_cycle,
                          const pl_measures *measures);
void store_record_limit(store_recorder *recorder, const char *series, double limit,
                        const char *limit_name);
void store_record_budget(store_recorder *recorder, const char *series, double bytes);
void store_record_cycle(store_recorder *recorder, int32_t number, const char *level, double start_s,
                        double end_s);
void store_record_event(store_recorder *recorder, double time_s, pl_event_kind kind,
                        const char *text);
/* Of many screenshots, the first and the latest few are kept. */
void store_record_detailed_event(store_recorder *recorder, const pl_event *event);
void store_record_alert(store_recorder *recorder, const pl_alert *alert);
void store_record_run(store_recorder *recorder, const pl_run *run); /* its state so far */
/* Stores that the run ended because writes were lost. If even that cannot be written, it leaves an
 * empty file beside the database, which needs no room. This one waits. */
void store_record_failure(store_recorder *recorder, const pl_run *run, const pl_error *cause);

void store_recorder_close(store_recorder *recorder); /* what was recorded is still written */

/* Adds to a reading, other than the latest, series that it lacks. */
void store_amend_reading(store_recorder *recorder, int64_t reading, double time_s,
                         const pl_measures *measures);
int64_t store_recorder_latest_reading(const store_recorder *recorder);
