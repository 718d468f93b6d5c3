/* The limit on open files: many sessions need more than the usual 1,024. */
#pragma once

#include <sys/types.h>

void descriptors_raise_limit(void);
/* Gives a child the limit that plateau began with, since programs that use select rely on it. */
void descriptors_restore_limit(pid_t child);
