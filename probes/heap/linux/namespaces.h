/* Reaches into the namespaces of a process in a container. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `kind` is "ipc", "net" or "mnt". The namespace's number; 0 if it is ours, or cannot be told. */
uint32_t namespace_if_foreign(int pid, const char *kind);
int namespace_open(int pid, const char *kind); /* a descriptor, or -1 */
/* Calls the function within the namespace, with our memory and descriptors, and waits for it. False
 * if this user may not enter. */
bool namespace_call(int namespace_fd, void (*function)(void *context), void *context);
