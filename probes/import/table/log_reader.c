/* A row for each size that a pattern finds in a log. */
#include <stdio.h>
#include <string.h>

#include "probes/import/parse/regex.h"
#include "probes/import/table/reader.h"
#include "store/base/text.h"

/* A command line, further on, may hold times of its own. */
#define TIME_WITHIN_BYTES 64
#define MAX_MATCHES_IN_LINE 1000

enum { SUBJECT, PID, TIME, RESTART, LABEL, SUFFIX, SIZE, UNIT, GROUPS };
static const char *const group_names[] = { "subject", "pid",    "time", "restart",
                                           "label",   "suffix", "size", "unit" };

typedef struct {
    regex_span groups[GROUPS];
} match;

typedef struct {
    row_reader base;
    regex *pattern, *filter;
    int groups[GROUPS];
    bool is_users;
    char *earlier[PID + 1]; /* from lines without a size, for those that follow */
    size_t run;
} log_reader;

static void add_joined(row *r, regex_span first, regex_span second)
{
    char *text = pl_format("%.*s %.*s", (int)first.size, first.start ? first.start : "",
                           (int)second.size, second.start ? second.start : "");
    row_add_cell(r, text, strlen(text));
    free(text);
}

static regex_span span_of(const char *text)
{
    return (regex_span){ text, text ? strlen(text) : 0 };
}

/* Its cells are those of log_columns. What a match lacks comes from the others in its line. */
static void add_row(log_reader *log, const match *own, const match *line, regex_span prefix)
{
    const regex_span none = { 0 };
    match m = *own;
    for (int g = SUBJECT; g <= TIME; g++)
        m.groups[g] = m.groups[g].start ? m.groups[g] : line->groups[g];
    if (!m.groups[LABEL].start)
        m.groups[LABEL] = span_of(log->is_users ? "size" : log->base.layout->tool->columns->name);
    char run[24];
    snprintf(run, sizeof run, "%zu", log->run);
    row r = { 0 };
    add_joined(&r, m.groups[SUBJECT].start ? none : prefix, none);
    add_joined(&r, m.groups[SUBJECT], none);
    add_joined(&r, m.groups[PID], none);
    add_joined(&r, m.groups[LABEL], m.groups[SUFFIX]);
    add_joined(&r, m.groups[SIZE], m.groups[UNIT]);
    add_joined(&r, span_of(run), none);
    reader_add(&log->base, r);
}

static void read_line(log_reader *log, const char *line)
{
    PL_LIST(match) sizes = { 0 };
    match latest = { { span_of(log->earlier[SUBJECT]), span_of(log->earlier[PID]) } };
    regex_span prefix = { 0 };
    for (const char *text = line;
         sizes.count < MAX_MATCHES_IN_LINE && regex_find(log->pattern, text); text = NULL) {
        match m;
        for (int g = 0; g < GROUPS; g++)
            if ((m.groups[g] = regex_group(log->pattern, log->groups[g])).start)
                latest.groups[g] = m.groups[g];
        if (!prefix.start)
            prefix = (regex_span){ line, regex_group(log->pattern, 0).start - line };
        if (m.groups[SIZE].start)
            PL_PUSH(sizes, m);
    }
    log->run += latest.groups[RESTART].start != NULL;
    regex_span time = latest.groups[TIME];
    if (time.start)
        snprintf(log->base.time.text, sizeof(line_time), "%.*s", (int)time.size, time.start);
    PL_EACH (m, sizes)
        add_row(log, m, &latest, prefix);
    /* In a program's own log, a PID that an earlier line mentions may be anyone's. */
    for (int g = SUBJECT; g <= PID && !sizes.count && log->base.layout->tool != &general_log; g++) {
        regex_span span = latest.groups[g];
        char *copy = span.start ? pl_copy(span.start, span.size) : NULL;
        free(log->earlier[g]);
        log->earlier[g] = copy;
    }
    free(sizes.items);
}

static bool take_line(row_reader *reader, char *raw, pl_error *err)
{
    log_reader *log = (log_reader *)reader;
    char *line = log->is_users ? pl_text_block(raw, strlen(raw)) : row_plain_text(raw, strlen(raw));
    const char *time = line_find_time(line, TIME_WITHIN_BYTES, &reader->time);
    if (time && !log->is_users)
        memset(line + (time - line), ' ', strlen(reader->time.text));
    if (!log->filter || regex_find(log->filter, line))
        read_line(log, line);
    free(line);
    return !(regex_timed_out(log->pattern) || regex_timed_out(log->filter)) ||
           pl_input_fail(reader->in, err, "the search of this line takes too long%s",
                         log->is_users ? "; simplify --pattern" : "; give a --pattern");
}

static void clear(row_reader *reader)
{
    log_reader *log = (log_reader *)reader;
    regex_close(log->pattern);
    regex_close(log->filter);
    free(log->earlier[SUBJECT]);
    free(log->earlier[PID]);
}

row_reader *log_reader_open(const import_options *options, table_layout *layout, pl_error *err)
{
    log_reader log = { { .take_line = take_line, .clear = clear }, .is_users = options->pattern };
    char *pattern = pl_strdup(log.is_users ? options->pattern : layout->tool->pattern);
    for (char *at = pattern; (at = strstr(at, "(?P<"));) /* Python's and Go's (?<name> */
        memmove(at + 2, at + 3, strlen(at + 2));
    log.pattern = regex_open(pattern, err);
    free(pattern);
    if (!log.pattern) {
        pl_fail_within(err, "--pattern");
        return NULL;
    }
    for (int g = 0; g < GROUPS; g++)
        log.groups[g] = regex_group_named(log.pattern, group_names[g]);
    if (log.groups[SIZE] < 0 && regex_group_count(log.pattern) == 1)
        log.groups[SIZE] = 1;
    if (log.groups[SIZE] < 0) {
        pl_fail(err, "--pattern needs a group named size, as in 'rss=(?<size>\\S+)'");
        regex_close(log.pattern);
        return NULL;
    }
    if (layout->tool && layout->tool->filter)
        log.filter = regex_open(layout->tool->filter, err);
    for (size_t i = 0; i < PL_COUNT(log_columns); i++)
        pl_strings_add(&layout->names, log_columns[i].name);
    return pl_copy(&log, sizeof log);
}
