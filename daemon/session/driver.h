/* Runs a session's scenario, and carries out what it asks of the target and the monitor. */
#pragma once

#include "daemon/session/monitor.h"
#include "daemon/session/replay.h"
#include "scenarios/scenario.h"

typedef struct driver driver;

typedef struct {
    void *context;
    bool (*launch)(void *context, const scenario_launch *launch, pl_error *err);
    void (*ready)(void *context);
    void (*action)(void *context, const pl_action *action);
    void (*failed)(void *context, const ending *failure);
    void (*finished)(void *context);
} driver_listener;

/* Borrowed until driver_close. */
typedef struct {
    run_record *record;
    target *target;
    monitor *monitor;
    driver_listener listener;
} driver_parts;

/* Completes the settings as replay_open does, and compiles the script. Borrows the settings. */
driver *driver_open(uv_loop_t *loop, session_settings *settings, const char *db_path,
                    pl_error *err);
void driver_start(driver *d, const driver_parts *parts);
scenario *driver_scenario(const driver *d);
void driver_close(driver *d); /* completes the journal, so call it before the run's last commit */
