/* The supervisor is a small program that stands between plateau and whatever it starts. As a
 * subreaper it inherits every descendant, however it daemonizes, and it stops them all when plateau
 * asks or dies.
 *
 *   plateau-supervisor --tree|--process PROGRAM [ARGUMENT...]
 *
 * It stays until the whole tree is gone, and exits with the program's status. With --process it
 * stops the tree when the program ends. With --tree it is two processes, one above the other, so
 * that either stops the tree if the other is killed. It talks to plateau over a socket, from which
 * it first reads the program's environment: a size_t, and that many bytes of NAME=VALUE strings,
 * each with its zero byte. That keeps the probe out of the supervisor, and secrets out of `ps`. */
#pragma once

#include "store/base/os/spawn.h"

#define SUPERVISOR_SOCKET_FD 3
#define SHELL_SIGNAL_BASE 128 /* a shell reports a death by signal as this plus its number */

/* One byte from plateau is a stop_manner. The end of the stream is STOP_QUICKLY. */
#define SUPERVISOR_GRACES_MS \
    {                        \
        5000, 500, 0         \
    } /* between TERM and KILL, by manner */

/* From the supervisor. */
typedef struct {
    enum {
        SUPERVISOR_STARTED,      /* pid is the target's */
        SUPERVISOR_START_FAILED, /* value is an errno */
        SUPERVISOR_REAPED,       /* pid ended with the wait status in value */
    } event;
    int32_t pid, value;
    int32_t others_remain; /* after SUPERVISOR_REAPED */
    int32_t sender;        /* the program's parent */
} supervisor_message;
