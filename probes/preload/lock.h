/* The one lock, for whatever is not a thread's own. Nothing that allocates or enters the loader is
 * called under it. Waiting is bounded all the same, because its holder can be stopped for good: by
 * a collector's signal, or by a handler that never returns. */
#pragma once

#include <stdbool.h>

/* False, with the loss flagged, when the caller must go on without recording. Both keep errno. */
bool lock_take(void);
void lock_release(void);
/* In place of lock_release: nobody gets it again, because what it guarded is gone. */
void lock_close(void);
