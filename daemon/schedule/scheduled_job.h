/* One of the daemon's sessions, night after night: starts its runs when its start policy says, and
 * has each reported. */
#pragma once

#include "daemon/schedule/daemon_config.h"
#include "daemon/schedule/daemon_context.h"
#include "probes/process/search.h"

typedef struct scheduled_job scheduled_job;

/* Takes what entry holds. history is where its earlier runs are, or NULL. */
scheduled_job *job_open(daemon_context *shared, job_config *entry, store *history, double now);
/* Takes what entry holds. The run under way goes on unless what it is made of has changed. */
void job_update(scheduled_job *job, job_config *entry, double now);
void job_tick(scheduled_job *job, process_search *search, double now);
/* Ends its run and starts no other, unless it is updated. */
void job_retire(scheduled_job *job);
void job_force_stop(scheduled_job *job); /* stops waiting for its target to end */

const session_config *job_session_config(const scheduled_job *job);
bool job_is_ending_window(const scheduled_job *job, double now); /* or reporting on it */
bool job_is_over(const scheduled_job *job); /* retired, and ready to be freed */
job_status job_status_now(const scheduled_job *job, double now);
void job_free(scheduled_job *job);
