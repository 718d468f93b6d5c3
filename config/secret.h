/* Settings that must stay out of logs, reports, the database and the programs that we start. */
#pragma once

#include "config/options.h"

#define SECRET_FILE_PREFIX "file:"

/* The value of env:NAME, the contents of file:PATH, or else the text itself, without the white
 * space around it. A variable that is read leaves the environment, but can be read here again. The
 * caller frees the result. Errors never quote it. */
char *secret_resolve(const char *text, pl_error *err);

option_parser option_secret; /* char *, owned */
