/* Judges a live run now and then, off the loop: for the verdict so far, and for alerts. */
#pragma once

#include "daemon/session/run_record.h"
#include "report/findings/findings.h"

typedef struct live_analysis live_analysis;

typedef struct {
    work_queue *queue; /* the same for all that share the writer */
    store_writer *writer;
    run_record *record;
    void *context;
    /* Not called if the run could not be read. Both are valid during the call. */
    void (*analysed)(void *context, const findings *found, const pl_alerts *alerts);
    bool ends_in_mark;
} live_analysis_options;

live_analysis *live_analysis_open(const live_analysis_options *options);
/* Call it after each reading. It starts an analysis when one is due. */
void live_analysis_offer(live_analysis *a, const pl_run *run);
/* Analyses all that has been recorded by now. A run that cannot be read is undecided.
 * only_held: it leaks, but only in blocks that are held. */
typedef void live_analysis_verdict(void *context, pl_verdict verdict, bool only_held);
void live_analysis_look(live_analysis *a, live_analysis_verdict *looked);
/* Analyses once more if asked to, frees a and calls closed. */
void live_analysis_close(live_analysis *a, bool once_more, work_function *closed);
