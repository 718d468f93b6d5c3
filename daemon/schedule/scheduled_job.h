/* One of the daemon's sessions, night after night: starts its runs when its rota says, and has each
 * reported. */
#pragma once

#include "daemon/schedule/daemon_config.h"
#include "daemon/schedule/daemon_context.h"
#include "probes/linux/process_search.h"

typedef struct duty duty;

/* Takes what entry holds. history is where its earlier runs are, or NULL. */
duty *duty_open(workplace *place, agenda_session *entry, store *history, double now);
/* Takes what entry holds. The run under way goes on unless what it is made of has changed. */
void duty_update(duty *d, agenda_session *entry, double now);
void duty_tick(duty *d, process_search *search, double now);
/* Ends its run and starts no other, unless it is updated. */
void duty_retire(duty *d);
void duty_hurry(duty *d); /* stops waiting for its target to end */

const session_config *duty_config(const duty *d);
bool duty_is_ending_window(const duty *d, double now); /* or reporting on it */
bool duty_is_over(const duty *d);                      /* retired, and ready to be freed */
json_t *duty_status(const duty *d, double now);
void duty_free(duty *d);
