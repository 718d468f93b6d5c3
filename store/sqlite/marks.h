/* The marks of a run's call stacks in the store. */
#pragma once

#include "store/sqlite/recorder.h"

/* By stack. It replaces the run's earlier marks, and takes over the list. Any thread may call it.
 */
void store_record_marks(store_recorder *recorder, pl_marks_list *marks);
/* For store_load_profile, once the stacks and epochs are there. */
bool store_load_marks(store *s, int64_t run_id, pl_profile *profile, pl_error *err);
