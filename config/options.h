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
option_parser option_switch;   /* pl_switch */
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
    size_t least_operands, most_operands;
    bool operands_end_options; /* everything from the first operand on is an operand */
} option_syntax;

/* An option on the command line. */
typedef struct {
    const option *known;
    void *field;
    const char *value;
    int first_word, word_count;
} parsed_option;

/* A command's words, split up. The options borrow from them. */
typedef struct {
    PL_LIST(parsed_option) options;
    pl_strings operands;
    bool has_command; /* the operands are one, which replaces that of a config file */
    bool wants_help;
} parsed_arguments;

/* Splits the words after the command's name, and stores nothing. Clear `found` in any case. */
bool arguments_parse(const option_syntax *syntax, int argc, char **argv, parsed_arguments *found,
                     pl_error *err);
bool arguments_apply(const parsed_arguments *found, pl_error *err); /* stores the values */
const char *arguments_value(const parsed_arguments *found,
                            const char *name); /* the last, or NULL */
void arguments_clear(parsed_arguments *found);

void options_print_help(const option_syntax *syntax, FILE *out);
/* Frees the fields of those that option_text or option_texts has parsed. */
void options_clear_texts(const option_group *groups);
/* Finds an option and its field; else returns NULL. */
const option *options_find(const option_group *groups, const char *name, void **field);
/* The name that is most like this one. */
const char *options_nearest(const option_group *groups, const char *name);
