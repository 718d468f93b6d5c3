/* What is sent, as the JSON object that a command or a plain webhook gets. The other receivers'
 * forms are made from it. All text in it is clean. */
#pragma once

#include "store/base/json.h"
#include "store/model/run.h"

json_t *message_of_alert(const pl_run *run, const pl_alert *alert, double now);
json_t *message_of_digest(const char *subject, const char *text, double now);
json_t *message_for_test(double now);

bool message_is(const json_t *message, const char *kind);
bool message_is_resolved(const json_t *message);
int64_t message_run_id(const json_t *message); /* or 0 */
const char *message_session(const json_t *message);
/* Whether the two speak of the same condition of the same run. */
bool message_same_subject(const json_t *a, const json_t *b);
