/* A command line that may name a config file. Its flags win over the file's keys. */
#pragma once

#include "config/file.h"

extern const option config_options[]; /* char *: --config */

/* If the arguments have --config, reads the session that they choose into the two configs, except
 * for what they set themselves. Apply them afterwards. Without --name, and unless needs_session, a
 * file of several sessions gives the keys at its top. */
bool config_read_for_arguments(const parsed_arguments *given, bool needs_session,
                               process_config *process, session_config *session, pl_error *err);

/* "plateau COMMAND WORDS", for a shell, without the options that may hold a secret. The caller
 * frees it. */
char *config_command_line(const char *command, int argc, char **argv,
                          const parsed_arguments *given);
