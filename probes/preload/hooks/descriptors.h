#pragma once

#include "probes/preload/unwind/unwind.h"

/* For a call of syscall(), on either side of it. Both keep errno. */
void descriptors_before_system_call(long number, const long *arguments);
void descriptors_after_system_call(long number, long result, call_site site);
