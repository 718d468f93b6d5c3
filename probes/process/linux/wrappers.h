/* Tells a wrapper script's shells and utilities from the programs that it is there to run. */
#pragma once

#include "probes/process/linux/process_tree.h"

bool wrappers_are_alone(const process_tree *tree);
/* A program whose standard input is a pipe that only wrappers write to, or 0. */
pid_t wrappers_relayed_reader(const process_tree *tree);
