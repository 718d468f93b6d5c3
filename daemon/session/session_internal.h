/* The inside of a session, for the files that implement it. */
#pragma once

#include "daemon/session/crashes.h"
#include "daemon/session/driver.h"
#include "daemon/session/extension.h"
#include "daemon/session/session.h"

/* A session only moves down this list. It may skip the second and the third. */
typedef enum {
    SESSION_RUNNING,
    SESSION_WINDING_DOWN, /* asked to stop; the cycle under way may finish */
    SESSION_SETTLING,     /* something failed; waiting a moment for the true cause to show */
    SESSION_CONCLUDED,    /* the ending is decided; a screenshot, if the target has failed */
    SESSION_LAST_READINGS,
    SESSION_TEARING_DOWN, /* the script's teardown() */
    SESSION_LINGERING,    /* for a crash that is about to happen */
    SESSION_STOPPING,     /* the target */
    SESSION_COMMITTING,   /* the run, and the alerts of a last analysis */
} session_phase;

struct session {
    session_settings settings;
    session_listener listener;
    driver *driver;
    run_record *record;
    target *target;
    display *display;
    monitor *monitor;
    crash_log *crashes;

    session_phase phase;
    uv_timer_t deadline; /* of the phase */
    pl_end asked_end;
    extension extension;
    ending ending;
    double concluded_at_s;
    bool forced; /* asked to stop twice */
    bool helper_has_crashed;
    char *last_output; /* before our own signal, since the answer to that explains nothing */
};

/* session.c */
void session_note_failure(void *context, const ending *failure);
void session_note_all_gone(session *s);
void session_capture(session *s, const program *p, const char *label, display_done *done);

/* session_exits.c; as in target_listener and monitor_listener */
void session_on_child_exited(void *context, program *p, int pid, const process_exit *how,
                             bool others_remain);
void session_on_member_exited(void *context, role *r, int pid, const char *name,
                              const process_exit *how);
void session_on_crashing(void *context, role *r, const heap_call *call);
void session_on_helper_crashed(void *context, int pid, const char *name, const char *cause);
void session_on_program_gone(void *context, program *p);
void session_on_watched_role_gone(void *context, role *r);
