/* Plain values to and from JSON. What is unknown is null. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define JSON_SCHEMA_VERSION 1 /* of all that plateau prints and sends */

/* Each returns a new reference. */
json_t *json_of_text(const char *text);
json_t *json_of_number(double number); /* without a fraction, if it has none */
void json_put(json_t *object, const char *key, json_t *value); /* takes the reference */
/* Releases the value and returns its text, which the caller frees. */
char *json_finish(json_t *value);

/* The members of an object, which may itself be NULL. */
const char *member_text(const json_t *object, const char *key); /* "" when absent or null */
int64_t member_integer(const json_t *object, const char *key);  /* 0 when absent or null */
bool member_is(const json_t *object, const char *key, const char *text);
