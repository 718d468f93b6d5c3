/* The files that come with the program: the keeper, the probe, the sample game. */
#pragma once

/* Found relative to the program, in a build folder or under any prefix. The caller frees it. */
char *support_path(const char *name);
