#pragma once

#include "store/base/os/spawn.h"

/* A wrapper script reports its program's death as a shell does, and that reads as a crash too. */
process_exit exit_of_wait_status(int wait_status);
