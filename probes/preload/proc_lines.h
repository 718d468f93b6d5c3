/* Reads files of /proc without allocating, by the system calls that the loader has made already. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Gives the start of each line to `visit`, until that returns false. False if it did, or if the
 * file could not be read. */
bool proc_each_line(const char *path, bool (*visit)(const char *line, void *context),
                    void *context);
/* Takes a number and the character after it from the text. */
uint64_t proc_number(const char **text, unsigned base);
