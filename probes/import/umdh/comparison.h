/* What `umdh OLD NEW` writes: the traces that changed, with their frames named. */
#pragma once

#include "probes/import/umdh/traces.h"

/* "+ <delta> ( <new> - <old>) <blocks> allocs BackTrace<id>", which may be followed by the same for
 * blocks: "+ <delta> ( <new> - <old>) BackTrace<id> allocations". Nothing says in what radix. */
#define UMDH_FIELD "\\h*((?:0x)?0*[[:xdigit:]]{1,12})\\h*"
#define UMDH_CHANGE                                                              \
    "^\\h*([-+])" UMDH_FIELD "\\(" UMDH_FIELD "-" UMDH_FIELD "\\)(?:" UMDH_FIELD \
    "allocs|(?=\\h*BackTrace))"

bool umdh_is_comparison(const char *head);
/* Names the frames of the known traces. With none, makes a recording of its two snapshots. */
bool umdh_read_comparison(importer *imp, pl_input *in, frame_table *traces, pl_error *err);
