/* Where alerts go. */
#pragma once

#include "config/options.h"

typedef enum {
    RECEIVER_COMMAND,
    RECEIVER_WEBHOOK,
    RECEIVER_SLACK,
    RECEIVER_DISCORD,
    RECEIVER_ALERTMANAGER,
    RECEIVER_EMAIL,
    RECEIVER_KINDS
} receiver_kind;

/* Owns its strings. Treat every one of them as a secret. */
typedef struct {
    pl_strings addresses[RECEIVER_KINDS]; /* commands, URLs or mailboxes */
    pl_strings headers;                   /* for the plain webhooks */
    char *smtp_url, *smtp_from, *smtp_user, *smtp_password;
} alert_settings;

extern const option alert_options[]; /* alert_settings */

bool alert_settings_check(const alert_settings *settings, pl_error *err);
void alert_settings_clear(alert_settings *settings);
