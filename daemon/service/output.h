/* Where the findings of a run go: standard output, report files and the run's stored summary. */
#pragma once

#include "config/settings.h"
#include "report/render/digest_render.h"
#include "report/render/report.h"
#include "store/base/os/files.h"
#include "store/sqlite/store.h"

/* Refuses an unknown format or extension, or a report that could not be written. Call it before
 * anything starts, so that a night's work is not lost to a typo. */
bool output_check(const output_settings *settings, pl_error *err);
bool output_check_file(const output_settings *settings, const char *path, pl_error *err);

/* Judges a recording, prints the findings in --format and writes each --report. s is the store
 * that holds it, or NULL; it keeps the summary and supplies the earlier runs of the same name. */
bool output_recording(const output_settings *settings, const pl_recording *recording, store *s,
                      pl_exit_status *status, pl_error *err);

typedef struct {
    const output_settings *settings; /* its db is not used */
    const char *db_path;
    const pl_run *run; /* as its session ended it, which the store may have failed to keep */
    bool quiet;        /* print nothing */
} output_request;

/* Owns its strings. */
typedef struct {
    pl_exit_status status;
    pl_verdict verdict;
    char *headline;    /* the verdict in a sentence */
    char *report_path; /* the default report, or NULL if --report was given */
} output_result;

/* Finishes a live run as output_recording does. Without --report it also writes the HTML report
 * beside the database, and names it on standard error. Any thread may call it. Clear the result
 * even after a failure. */
bool output_finish_run(const output_request *request, output_result *result, pl_error *err);
void output_result_clear(output_result *result);
/* plateau.db gives plateau-7.html. The caller frees it. */
char *output_default_report_path(const char *db_path, int64_t run_id);
/* Finds those of them that exist. It borrows the path, which is absolute. */
run_linker output_linker(const char *db_path);

/* Stores the summary of a run that has ended, and those of earlier runs of its name that were
 * interrupted before they could store their own. s may be NULL. */
void output_keep_summaries(store *s, run_report *r);
/* The database that a command reads, which must exist. */
store *output_open_store(const output_settings *settings, pl_error *err);

/* Returns text that the caller frees. */
typedef char *output_renderer(const void *subject, report_style style);
output_renderer output_render_report; /* of a report */

/* Writes each --report and prints in --format. */
bool output_deliver(const output_settings *settings, output_renderer *render, const void *subject,
                    pl_error *err);

bool output_write_file(const char *path, const void *bytes, size_t size, os_privacy privacy,
                       pl_error *err);
bool output_print(const void *bytes, size_t size, pl_error *err);
