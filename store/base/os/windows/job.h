/* Job objects: process trees that end when plateau does. */
#pragma once

#include "store/base/os/spawn.h"
#include "store/base/os/windows/win32.h"

typedef PL_LIST(DWORD) process_ids;

/* Its id, which other programs can open it by, is odd. A process's id is even. */
HANDLE job_create(int *id);                     /* or NULL */
HANDLE job_with_id(int id);                     /* for questions; or NULL */
bool job_members(HANDLE job, process_ids *ids); /* replaces the list's contents */
/* Posts WM_CLOSE to its members' windows. Returns whether there were any. */
bool job_close_windows(HANDLE job);

/* Wine lists a process before it has loaded its program. Until then it cannot be told from one of
 * the system's helpers, and may seem to have ended. */
bool job_is_unborn(HANDLE process);
char *job_program_of(HANDLE process); /* its path, which the caller frees; or NULL */
/* Whether the system starts this program on a target's behalf, as it does a console's host. */
bool job_is_system_helper(const char *program);
process_exit job_exit_of(HANDLE process); /* which has ended */
process_exit job_exit_with(DWORD code);
