/* Where the live processes of a database can be reached: one unix socket each, in a private folder
 * beside it. The path may be of any length. */
#pragma once

#include <stdbool.h>

#include "store/base/memory.h"

/* This process's own. */
typedef struct {
    char *folder, *path;
} control_address;

/* Returns a listening socket, or -1. db_path is absolute. */
int control_listen(const char *db_path, control_address *address, pl_error *err);
/* Removes the socket's file, and the folder with the last of them. */
void control_address_clear(control_address *address);
/* Whether the other end is this user, or root. */
bool control_peer_is_trusted(int socket);

/* The sockets' paths. There are none if the folder is missing. */
bool control_list(const char *db_path, pl_strings *paths, pl_error *err);
/* Returns a connected socket, or -1; err->code is then ESRCH if its process is gone. */
int control_connect(const char *path, pl_error *err);
