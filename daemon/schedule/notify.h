/* Tells systemd how the daemon is doing, as sd_notify(3) describes. Without it, nothing is sent. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    struct sockaddr_un address;
    socklen_t address_size; /* 0: nobody listens */
    uint64_t watchdog_ms;   /* how often to send WATCHDOG=1; 0: never */
} notifier;

/* Takes its variables out of the environment, so call it before there are threads. */
notifier notifier_from_environment(void);
void notify(const notifier *n, const char *state);
