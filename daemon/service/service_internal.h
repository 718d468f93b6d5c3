/* The inside of a service, for the files that implement it. */
#pragma once

#include "daemon/control/server.h"
#include "daemon/service/service.h"
#include "daemon/web/http_server.h"

/* A call that is answered once something has happened. */
typedef struct {
    control_call *call;
    char *label;
} pending_call;

typedef PL_LIST(pending_call) pending_calls;

typedef struct {
    service *service;
    session *session;
    session_listener listener; /* its owner's */
    const alert_settings *alerts;
    pl_alerts unsent; /* until the run has an id */
    pending_calls snapshots, stops;
} service_run;

struct service {
    service_setup setup;
    dispatcher *dispatcher;
    work_queue *queue;
    control_server *control; /* or NULL */
    web_server *web;         /* or NULL */
    web_settings web_settings;
    PL_LIST(service_run *) runs;
    uv_timer_t unsent_timer;

    /* Calls that wait for the database; their label is the answer. */
    pending_calls to_commit, committing;
    pl_error commit_failure;
    bool closing;
};

/* service.c */
service_status service_status_now(void *context);

/* control_requests.c */
control_handler service_take_request;
void service_note_snapshot(service_run *run, const char *label);
void service_answer_for_ended(service_run *run);
/* Closes the control socket once the last call has been answered. */
void service_end_requests(service *svc);
