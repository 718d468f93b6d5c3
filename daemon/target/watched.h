/* From what the user typed to the processes to watch. These append to settings->watched. */
#pragma once

#include "config/service_settings.h"
#include "probes/process/search.h"

/* PID or ROLE=PID. There may be several ids, as pidof and pgrep print them. */
bool watched_add_operand(session_settings *settings, const char *operand, pl_error *err);
bool watched_find(session_settings *settings, const job_settings *job, process_search *search,
                  pl_error *err);
