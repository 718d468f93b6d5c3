/* Who may see the dashboard. A header that is missing is NULL. */
#pragma once

#include "config/service_settings.h"

/* A page from elsewhere can point its own name at this address, so only names that are ours count:
 * numeric addresses, localhost, this machine's name and those in the settings. */
bool access_host_is_ours(const web_settings *settings, const char *host_header);
bool access_token_matches(const web_settings *settings, const char *offered);
bool access_bearer_matches(const web_settings *settings, const char *authorization_header);
