/* Runs a session's scenario, and carries out what it asks of the target and the monitor. */
#pragma once

#include "daemon/session/monitor.h"
#include "daemon/session/replay.h"
#include "daemon/target/display.h"

typedef struct driver driver;

typedef struct {
    void *context;
    program *(*launch)(void *context, const scenario_message *request, pl_error *err);
    void (*ready)(void *context);
    void (*action)(void *context, const pl_action *action);
    void (*failed)(void *context, const ending *failure);
    void (*finished)(void *context);
} driver_listener;

/* Borrowed until driver_close. */
typedef struct {
    run_record *record;
    target *target;
    display *display;
    monitor *monitor;
    driver_listener listener;
} driver_parts;

/* Completes the settings as replay_open does. Borrows them. */
driver *driver_open(uv_loop_t *loop, session_settings *settings, const char *db_path,
                    pl_error *err);
void driver_start(driver *d, const driver_parts *parts);
void driver_tell(driver *d, const scenario_message *message); /* the script */
/* The program whose output the script's latest step waits for, or NULL. */
program *driver_awaited_program(const driver *d);
/* Completes the journal, so call it before the run's last commit. The loop frees d later. */
void driver_close(driver *d);
