/* The config file, which `daemon` and `run --config` share. Keys at the top are the process's
 * settings and the defaults of every session; "sessions" lists the sessions. */
#pragma once

#include <jansson.h>

#include "config/alert_settings.h"
#include "config/service_settings.h"

typedef struct {
    session_settings session;
    job_settings job;
    alert_settings alerts;
    output_settings output; /* its reports, and the format of `run` */
} session_config;

typedef struct {
    output_settings output; /* its database */
    service_settings service;
    maintenance_settings maintenance;
} process_config;

session_config session_config_default(void);
process_config process_config_default(void);
void session_config_clear(session_config *config);
void process_config_clear(process_config *config);

typedef struct config_file config_file;

/* Checks the syntax and the keys; the values are checked as they are read. */
config_file *config_file_open(const char *path, pl_error *err);
void config_file_close(config_file *file); /* accepts NULL */

const char *config_file_path(const config_file *file); /* absolute */

#define CONFIG_DEFAULTS SIZE_MAX /* in place of a session's position: the keys at the top alone */

size_t config_file_session_count(const config_file *file);
/* name may be NULL if there is at most one session. With none, the position is CONFIG_DEFAULTS. */
bool config_file_find_session(const config_file *file, const char *name, size_t *position,
                              pl_error *err);

/* These leave out the keys that are among the arguments, which may be NULL, unless their values
 * add up. */
bool config_file_read_process(const config_file *file, const parsed_arguments *overridden,
                              process_config *config, pl_error *err);
bool config_file_read_session(const config_file *file, size_t position,
                              const parsed_arguments *overridden, session_config *config,
                              pl_error *err);
/* How the session is run and judged, as words for a command line, and its command. Its schedule,
 * alerts and reports are left out. */
bool config_file_read_words(const config_file *file, size_t position,
                            const parsed_arguments *overridden, pl_strings *options,
                            pl_strings *command, pl_error *err);
/* Prefixes err with the file and the session, and returns false. */
bool config_file_blame(const config_file *file, size_t position, pl_error *err);

/* Equal for two sessions that differ at most in their alerts and reports. */
uint64_t config_file_fingerprint(const config_file *file, size_t position);

/* The JSON Schema of the file. */
json_t *config_file_schema(void);
