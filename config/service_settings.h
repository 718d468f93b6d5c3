/* What a plateau process offers beside its sessions, and when the daemon runs them. */
#pragma once

#include <sys/socket.h>

#include "config/settings.h"

typedef struct {
    struct sockaddr_storage address; /* of family AF_UNSPEC when nothing is served */
    char *token;                     /* or NULL */
    pl_strings host_names;           /* accepted in a Host header, beside addresses */
} web_settings;

/* For run, watch and the daemon alike. */
typedef struct {
    web_settings web;
    double alert_wait_s;
} host_settings;

/* When the daemon runs a session, and on what. */
typedef struct {
    int start_minute; /* of the day, in local time; or NO_TIME_OF_DAY */
    unsigned days;    /* on which a window opens: bit 0 is Sunday; 0 for every day */
    char *process_name, *pid_file;
    bool restart;
    int64_t max_restarts;
} duty_settings;

/* The daemon's own work. */
typedef struct {
    int digest_minute; /* or NO_TIME_OF_DAY */
    char *digest_folder;
    double thin_after_s, drop_after_s; /* 0: never */
} chore_settings;

extern const option host_options[];  /* host_settings */
extern const option watch_options[]; /* duty_settings: how to find a process */
extern const option duty_options[];  /* duty_settings */
extern const option chore_options[]; /* chore_settings */

host_settings host_settings_default(void);
duty_settings duty_settings_default(void);
chore_settings chore_settings_default(void);

bool duty_settings_watch(const duty_settings *settings); /* else the session launches */
bool duty_settings_check(const duty_settings *settings, pl_error *err);
bool web_settings_check(const web_settings *settings, pl_error *err);
bool web_settings_equal(const web_settings *a, const web_settings *b);
web_settings web_settings_copy(const web_settings *settings);

void web_settings_clear(web_settings *settings);
void duty_settings_clear(duty_settings *settings);
void chore_settings_clear(chore_settings *settings);
