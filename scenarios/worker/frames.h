/* Messages and settings as bytes, between two processes of one build. */
#pragma once

#include "scenarios/scenario.h"
#include "store/base/buffer.h"

/* Each appends one frame. */
void frame_add_message(pl_buffer *out, const scenario_message *message);
void frame_add_options(pl_buffer *out, const scenario_options *options);

/* The size of the frame that these bytes begin: 0 if it is incomplete, -1 if they are none. */
int64_t frame_size(span bytes);

/* Its texts point into the frame. Clear it in any case. */
bool frame_read_message(span frame, scenario_message *message);
void frame_clear_message(scenario_message *message);
/* Fills the workload, which the caller clears, and options that borrow from it and the frame. */
void frame_read_options(span frame, pl_workload *workload, scenario_options *options);
