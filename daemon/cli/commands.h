/* The commands of plateau. Each takes the words after its name and returns the exit status. */
#pragma once

#include "config/options.h"
#include "store/model/run.h"

typedef int command_function(int argc, char **argv);

command_function command_demo, command_run, command_watch, command_judge, command_report,
    command_list, command_diff, command_compare, command_bisect, command_export, command_daemon,
    command_status, command_snapshot, command_mark, command_stop, command_test_alert,
    command_self_test;

/* Prints err as one clean line on standard error and returns PL_EXIT_ERROR. */
int command_fail(const pl_error *err);

/* When it returns false the command is over, with *status: help or an error has been printed. Clear
 * `given` in any case. */
bool command_parse(const option_syntax *syntax, int argc, char **argv, parsed_arguments *given,
                   int *status);

/* The whole of a simple command: stores its options, runs body, and frees the options' texts. */
typedef bool command_body(void *settings, const pl_strings *operands, pl_error *err);
int command_execute(const option_syntax *syntax, int argc, char **argv, command_body *body,
                    void *settings);
