/* Learns how processes end that are not our children. All of it runs on the loop. */
#pragma once

#include "probes/process/meter.h"
#include "store/base/os/spawn.h"

typedef struct exit_watch exit_watch;

/* how is EXIT_UNKNOWN where the system will not tell. It must not close the watch. */
typedef void exit_callback(void *context, int pid, const char *program, const process_exit *how);

exit_watch *exit_watch_open(uv_loop_t *loop, exit_callback *exited, void *context);
/* Passes over those that it has already, and those that have gone. */
void exit_watch_add(exit_watch *watch, const pid_list *processes);
void exit_watch_poll(exit_watch *watch); /* reports at once what the loop would report next */
bool exit_watch_any_busy(const exit_watch *watch); /* some thread is not waiting */
void exit_watch_close(exit_watch *watch);
