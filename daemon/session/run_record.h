/* A live run's own entry in the store, and its clock, which stands still while the machine sleeps
 * and ignores steps of the date. */
#pragma once

#include "config/settings.h"
#include "daemon/session/endings.h"
#include "store/base/work/queue.h"
#include "store/sqlite/recorder.h"

typedef struct run_record run_record;

/* Borrows settings. Nothing is stored until run_record_begin. */
run_record *run_record_open(store_writer *writer, const session_settings *settings,
                            const char *command_line);
void run_record_free(run_record *r);
/* Starts the clock. The run is named after the program unless it has a name. */
void run_record_begin(run_record *r, const char *program);
/* The first follows run_record_begin at once. They are numbered from 0. */
store_recorder *run_record_add_role(run_record *r, const char *name);

const pl_run *run_record_now(run_record *r);              /* its id is 0 until it is committed */
store_recorder *run_record_recorder(const run_record *r); /* NULL unless it has begun */
double run_record_time_s(const run_record *r);
double run_record_time_left_s(const run_record *r); /* INFINITY without a planned end */
double run_record_window_s(const run_record *r);    /* that is judged; 0 for all */
/* Notes a suspend or a step of the date since the last call, and returns whether there was one. */
bool run_record_check_clock(run_record *r);
bool run_record_has_lost_writes(const run_record *r, pl_error *cause);

void run_record_event(run_record *r, pl_event_kind kind, const char *format, ...) PL_PRINTF(3);
void run_record_screenshot(run_record *r, const char *label, const char *picture);
/* Something has failed, and the run goes on. */
void run_record_target_failed(run_record *r, const char *detail);
void run_record_ready(run_record *r, bool awaits_cycle);
void run_record_cycle(run_record *r, int32_t number, const char *level, double start_s);
void run_record_executable(run_record *r, size_t role, const char *path);
void run_record_fix_duration(run_record *r); /* what follows is not part of the run */
void run_record_end(run_record *r, const ending *how, const char *last_output);
/* Waits off the loop until all is in the file. A failure becomes the run's end. */
void run_record_commit(run_record *r, uv_loop_t *loop, work_function *done, void *context);

/* When the local clock next shows this minute of the day, as Unix time. */
double next_time_of_day(int minute_of_day, double after_unix_s);
