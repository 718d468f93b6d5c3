/* Java's stacks. */
#pragma once

#include "probes/runtimes/agent/jvm_api.h"
#include "probes/runtimes/agent/stacks.h"

/* The calling thread's stack, beneath a frame "new CLASS". */
void jvm_frames_capture(jvm_interface tools, jvm_interface jni, void *class, backtrace *calls);
