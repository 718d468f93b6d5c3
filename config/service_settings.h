/* What a plateau process offers beside its sessions, and when the daemon runs them. */
#pragma once

#include "config/settings.h"

typedef struct {
    char ip[46]; /* in its canonical form; empty when nothing is served */
    int port;
    char *token;           /* or NULL */
    pl_strings host_names; /* accepted in a Host header, beside addresses */
} web_settings;

/* For run, watch and the daemon alike. */
typedef struct {
    web_settings web;
    double alert_wait_s;
} service_settings;

/* When the daemon runs a session, and on what. */
typedef struct {
    int start_minute; /* of the day, in local time; or NO_TIME_OF_DAY */
    unsigned days;    /* on which a window opens: bit 0 is Sunday; 0 for every day */
    pl_strings process_names, pid_files;
    bool restart;
    int64_t max_restarts;
} job_settings;

/* The daemon's own work. */
typedef struct {
    int digest_minute; /* or NO_TIME_OF_DAY */
    char *digest_folder;
    double thin_after_s, drop_after_s; /* 0: never */
} maintenance_settings;

extern const option service_options[];     /* service_settings */
extern const option watch_options[];       /* job_settings: how to find a process */
extern const option job_options[];         /* job_settings */
extern const option maintenance_options[]; /* maintenance_settings */

service_settings service_settings_default(void);
job_settings job_settings_default(void);
maintenance_settings maintenance_settings_default(void);

bool job_watches(const job_settings *settings); /* else the session launches */
bool job_settings_check(const job_settings *settings, pl_error *err);
bool web_settings_check(const web_settings *settings, pl_error *err);
bool web_settings_equal(const web_settings *a, const web_settings *b);
web_settings web_settings_copy(const web_settings *settings);

void web_settings_clear(web_settings *settings);
void job_settings_clear(job_settings *settings);
void maintenance_settings_clear(maintenance_settings *settings);
