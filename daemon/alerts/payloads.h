/* A message in the form that each kind of receiver takes. The caller frees it. */
#pragma once

#include "daemon/alerts/message.h"

char *payload_plain(const json_t *message);
char *payload_slack(const json_t *message);
char *payload_discord(const json_t *message);
char *payload_alertmanager(const json_t *message, double now);
pl_strings payload_mail_headers(const json_t *message, const char *from, const char *to);
char *payload_mail_text(const json_t *message);
