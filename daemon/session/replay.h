/* Completes a run's workload, from a stored run if it is a replay, and keeps what it takes to
 * repeat it. */
#pragma once

#include "daemon/session/run_record.h"
#include "store/model/script.h"

typedef struct replay replay;

/* Reads the script, and fills in what settings was not given: from the stored run (its name and
 * length too), then from the defaults. Borrows settings. */
replay *replay_open(session_settings *settings, const char *db_path, pl_error *err);
void replay_record(replay *r, run_record *record); /* stores the workload; starts the journal */
void replay_record_action(replay *r, const pl_action *action); /* none before replay_record */
void replay_close(replay *r);                                  /* accepts NULL */
