/* Which frame of a stack to name, past the allocator and its wrappers. */
#pragma once

#include "store/base/units.h"
#include "store/model/profile.h"

/* By its name, file or module: an allocator, a wrapper of one, a container's helper, a factory's
 * method, or the language's own library. */
bool suspect_frame_is_plumbing(const pl_shown_frame *frame);

/* The first frame that is not plumbing, or 0 if all are. */
size_t suspect_headline(const pl_shown_frames *frames);

/* Mixes in the function's name, or where there is none its module and offset. */
uint64_t suspect_frame_hash(uint64_t hash, const pl_shown_frame *frame);
/* Whether they are frames of the same function. */
bool suspect_frames_are_one(const pl_shown_frame *a, const pl_shown_frame *b);

/* Another tool's id for the stack, else one from its heap and the names of these frames. */
pl_label suspect_id(const pl_stack *stack, const pl_shown_frames *frames);

bool module_is_graphics_driver(const char *file); /* by its name, without folders */
