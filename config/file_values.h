/* A JSON file of options: its keys are their long names, and their own parsers read its values. */
#pragma once

#include <jansson.h>

#include "config/options.h"

/* The file's object, or NULL. */
json_t *file_values_load(const char *path, pl_error *err);

/* Hands a value to its option. Relative paths in it start from folder. */
bool file_values_apply(const option *known, void *field, json_t *value, const char *folder,
                       pl_error *err);

/* Whether the option takes NAME=VALUE pairs, which add up instead of replacing each other. */
bool file_values_are_named(const option *known);

/* The JSON Schema of what file_values_apply accepts for the option. */
json_t *file_values_schema(const option *known);
