/* An actor performs acts by name: first those on its command line, then one for each line of input,
 * which it answers with "done". An act is `NAME` or `NAME NUMBER`. Between acts it allocates
 * nothing, so the change in a heap is exactly what the act did. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
#define STAGE_API extern "C"
#else
#define STAGE_API
#endif

#define ACT(name) STAGE_API void act_##name(__attribute__((unused)) long number)
#define NOT_INLINED __attribute__((noinline))

/* Ends the actor with the failed condition on standard error. */
#define CHECK(condition) ((condition) ? (void)0 : stage_fail(#condition, __FILE__, __LINE__))
STAGE_API __attribute__((noreturn)) void stage_fail(const char *condition, const char *file,
                                                    int line);

STAGE_API void stage_perform(const char *act);
STAGE_API void stage_say(const char *line);
STAGE_API __attribute__((noreturn)) void stage_serve(void);
/* Hides a pointer from the optimiser, and checks that it is not NULL. */
STAGE_API void *stage_keep(void *block);
STAGE_API const char *stage_plugin_path(void);
