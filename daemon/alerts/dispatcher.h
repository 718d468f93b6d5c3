/* Delivers messages to receivers on the loop, retrying, with a copy of each in the outbox. It sends
 * from memory, so an alert about a full disk or a locked database still gets out. */
#pragma once

#include <uv.h>

#include "daemon/alerts/message.h"
#include "daemon/alerts/receiver.h"
#include "store/base/os/log.h"
#include "store/sqlite/writer.h"

typedef struct dispatcher dispatcher;

dispatcher *dispatcher_open(uv_loop_t *loop, store_writer *writer, logger log);

/* Sets the receivers: all that these settings name. What an earlier process left for them is taken
 * over; what waits for any other receiver is dropped. */
void dispatcher_set_receivers(dispatcher *d, const alert_settings *const *settings, size_t count);
/* Takes the reference. */
void dispatcher_send(dispatcher *d, const alert_settings *to, json_t *message);
void dispatcher_end_run(dispatcher *d, int64_t run_id);
size_t dispatcher_waiting(const dispatcher *d);

/* Goes on until nothing is left or the time is up, then leaves the loop. It may be called again
 * with a shorter time. */
void dispatcher_drain(dispatcher *d, double wait_s);
/* Once the loop has ended, and before the writer is closed. */
void dispatcher_free(dispatcher *d);
