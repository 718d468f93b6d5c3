/* From a command's words to what CreateProcess takes. The caller frees each result. */
#pragma once

#include "store/base/memory.h"

/* The absolute path of a program, with any extension of PATHEXT that it lacked; or NULL. */
char *command_line_find_program(const char *program, const char *directory,
                                const pl_strings *environment, pl_error *err);
/* Quoted so that the C runtime reads the same words back. The program of a batch file is replaced
 * with cmd.exe. */
wchar_t *command_line_of(char **program, const pl_strings *words);
wchar_t *command_line_environment(const pl_strings *environment);
