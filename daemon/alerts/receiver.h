/* One place that alerts go to. */
#pragma once

#include "config/alert_settings.h"

/* Owns its strings. Only the key and the label may be shown or stored. */
typedef struct {
    receiver_kind kind;
    char key[40]; /* the same in every process that is given the same receiver */
    char *label;  /* "Slack", "webhook 2" */
    char *address;
    pl_strings headers;
    char *smtp_url, *smtp_from, *smtp_user, *smtp_password;
} receiver;

typedef PL_LIST(receiver) receiver_list;

/* Each receiver once, however often the settings name it. */
receiver_list receivers_of(const alert_settings *settings);
void receiver_clear(receiver *r);
void receivers_clear(receiver_list *receivers);
