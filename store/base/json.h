/* Plain values as JSON. Each returns a new reference; what is unknown becomes null. */
#pragma once

#include <jansson.h>

json_t *json_of_text(const char *text);
json_t *json_of_number(double number); /* without a fraction, if it has none */
void json_put(json_t *object, const char *key, json_t *value); /* takes the reference */
/* Releases the value and returns its text, which the caller frees. */
char *json_finish(json_t *value);
