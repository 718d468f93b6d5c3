/* Settles how a session drives its target, and keeps what it takes to do the same again. */
#pragma once

#include "config/settings.h"
#include "scenarios/scenario.h"
#include "store/sqlite/recorder.h"

typedef struct drive drive;

/* Reads the script and picks a seed. For a replay it also completes settings from the stored run:
 * its flags, command, environment and length, except where settings has its own. Borrows settings
 * until drive_close. */
drive *drive_open(session_settings *settings, const char *db_path, pl_error *err);
/* For scenario_options. */
const pl_script *drive_script(const drive *d);
scenario_flags drive_flags(const drive *d);

/* Stores the script, seed, parameters, flags and command, and starts the journal. */
void drive_record(drive *d, store_recorder *recorder);
/* Does nothing before drive_record. */
void drive_record_action(drive *d, double time_s, const pl_action *action);
/* Completes the journal, so call it before the run's last commit. Accepts NULL. */
void drive_close(drive *d);
