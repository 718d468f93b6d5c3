/* The keeper is a small program that stands between plateau and whatever it starts. As a subreaper
 * it inherits every descendant, however it daemonizes, and it stops them all when plateau asks or
 * dies.
 *
 *   keeper --shell COMMAND    runs a shell command and exits with its status
 *   keeper --target PROGRAM [ARGUMENT...]
 *
 * With --target it stays until the whole tree is gone, and talks to plateau over a socket. It first
 * reads the target's environment from it, as NAME=VALUE strings that each end in a zero byte, and
 * an empty one. Taking it this way keeps the probe out of the keeper, and secrets out of `ps`. */
#pragma once

#include <stdint.h>

#define KEEPER_SOCKET_FD 3
#define KEEPER_GRACE_MS 5000       /* between TERM and KILL */
#define KEEPER_ORPHAN_GRACE_MS 500 /* the same once plateau has died */

/* One byte from plateau. The end of the stream is an order to stop, too. */
enum { KEEPER_ORDER_STOP = 's', KEEPER_ORDER_KILL = 'k' };

/* From the keeper. */
typedef struct {
    enum {
        KEEPER_STARTED,      /* pid is the target's */
        KEEPER_START_FAILED, /* value is an errno */
        KEEPER_REAPED,       /* pid ended with the wait status in value */
    } event;
    int32_t pid, value;
    int32_t others_remain; /* after KEEPER_REAPED */
} keeper_message;
