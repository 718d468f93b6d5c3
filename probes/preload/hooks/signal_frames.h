/* Finds out which signal a thread is handling, from the frame that the kernel left on its stack.
 * The mask cannot tell: threads block every signal, longjmp leaves one blocked, and handlers
 * unblock their own. */
#pragma once

#include "probes/preload/stacks.h"

typedef struct signal_frame signal_frame;
typedef void signal_callback(int number, const signal_frame *frame);

void signal_frames_prepare(int number); /* once libc has installed a handler of this signal */
/* Calls back if the innermost handler under way has SA_SIGINFO; else perhaps, with any number. That
 * is on a stack of its own, as an alternate one may be nearly full. Needs the fast unwinder. */
void signal_frames_find(signal_callback *found);
void signal_frames_trace(const signal_frame *frame, stack_trace *trace); /* what was interrupted */
