/* The members of a JSON object of ours, which may itself be NULL. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

const char *member_text(const json_t *object, const char *key); /* "" when absent or null */
double member_number(const json_t *object, const char *key);    /* NAN when absent or null */
int64_t member_integer(const json_t *object, const char *key);  /* 0 when absent or null */
bool member_is(const json_t *object, const char *key, const char *text);
