/* Which of the distribution's packages has the debug information of a file. */
#pragma once

/* "libc6-dbg", "tmux-dbgsym", or NULL if dpkg did not install the file. The caller frees it. */
char *package_with_debug_file(const char *path);
