/* The tools whose output is known: how to recognise it, and what its columns mean. */
#pragma once

#include "probes/import/parse/names.h"
#include "probes/import/parse/regex.h"

typedef struct {
    const char *name; /* a regular expression for all of it */
    name_kind kind;
    const char *unit; /* of a size or a time; NULL for the tool's */
    bool is_free;     /* such columns are added up, and judged by their fall */
    bool is_duration; /* of each row, so that the clock is their sum */
} tool_column;

/* Every text but the name, the unit and the advice is a regular expression, and may be NULL. */
typedef struct {
    const char *name;
    const char *signature;                         /* found in the first lines; else the pattern */
    bool (*confirms)(const regex_span *signature); /* by its groups' values; or NULL */
    const char *restart; /* a line after which the readings are of a new process */

    /* A table: */
    const char *header;       /* if the signature does not match it */
    const char *row;          /* matches its rows, after any timestamp, if not all lines are */
    const char *other_header; /* starts a table of something else */
    bool has_wide_gaps;       /* two blanks or more separate its cells */
    bool rows_may_widen;      /* with columns that the header lacks */
    /* A log, whose lines this matches with the groups of --pattern: */
    const char *pattern;
    bool counts_in_thousands; /* its MB is a million, unlike that of other logs */
    bool is_of_one_process;   /* however much its readings jump about */
    bool is_json;

    tool_column columns[8];      /* or labels; up to 7. No other decides; with none, names say */
    const char *unit;            /* of bare sizes */
    const char *in_kib, *in_mib; /* for a tool with no fixed unit: first lines that show it */
    bool omits_only_subject;     /* from its series' names */
    const char *advice;          /* if no memory is found */
} tool;

/* Lines of a time, a label and a size, from any program. */
extern const tool general_log;

/* The first of that name if one is given, else the first whose signature the text has; or NULL. */
const tool *tool_find(const char *name, const char *head, bool is_log);
/* As name_interpret, which it is if t is NULL. */
name_meaning tool_interpret(const tool *t, const char *unit, const char *name);
