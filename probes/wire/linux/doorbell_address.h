#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An abstract socket: it has no file, and goes with the reader. Returns the address's length. */
static inline socklen_t wire_doorbell_address(uint64_t name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX, .sun_path = "\0plateau-" };
    size_t length = sizeof "plateau-";
    for (int shift = 60; shift >= 0; shift -= 4)
        address->sun_path[length++] = "0123456789abcdef"[name >> shift & 15];
    return offsetof(struct sockaddr_un, sun_path) + length;
}
