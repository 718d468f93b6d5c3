/* Options as tables. One table serves the command line, the help text and the config file. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "store/base/memory.h"

/* Checks text and stores it in the option's field. A flag gets "true" or "false". */
typedef bool option_parser(void *field, const char *text, pl_error *err);

typedef struct {
    const char *name;       /* without the dashes */
    const char *value_name; /* FILE, T, SIZE...; NULL for a flag */
    const char *help;
    option_parser *parse;
    size_t offset; /* of the field in the group's target */
    bool repeatable;
} option;

typedef struct {
    const char *title;
    const option *options; /* ends with one that has no name */
    void *target;
} option_group;

/* Parsers, by the type of their field. */
option_parser option_flag;     /* bool */
option_parser option_text;     /* char *, owned */
option_parser option_texts;    /* pl_strings */
option_parser option_duration; /* double, in seconds; zero allowed */
option_parser option_period;   /* double, in seconds; a millisecond or more */
option_parser option_size;     /* double, in bytes */
option_parser option_rate;     /* pl_rate */
option_parser option_count;    /* int64_t, 1 or more */
option_parser option_pattern;  /* char *, owned; a POSIX extended expression */

bool option_whole_number(const char *text, int64_t least, int64_t most, int64_t *number,
                         pl_error *err);

typedef struct {
    const char *usage;          /* "run [OPTIONS] -- COMMAND..." */
    const char *about;          /* a paragraph, already wrapped */
    const char *examples;       /* lines, already indented; or NULL */
    const option_group *groups; /* ends with one that has no options */
    bool operands_end_options;  /* everything from the first operand on is an operand */
} option_syntax;

typedef enum { OPTIONS_PARSED, OPTIONS_HELPED, OPTIONS_FAILED } options_outcome;

/* Reads the words after the command's name. For --help it prints the help to standard output. */
options_outcome options_parse(const option_syntax *syntax, int argc, char **argv,
                              pl_strings *operands, pl_error *err);

/* Finds an option and its field; else returns NULL. */
const option *options_find(const option_group *groups, const char *name, void **field);
/* The name that is most like this one. */
const char *options_nearest(const option_group *groups, const char *name);
