/* A row for each size that a pattern finds in a log. */
#include <stdio.h>

#include "probes/import/table/table.h"

#define MAX_MATCHES_IN_LINE 1000

enum { SUBJECT, PID, TIME, LABEL, SUFFIX, SIZE, UNIT, GROUPS };
static const char *const group_names[] = { "subject", "pid",  "time", "label",
                                           "suffix",  "size", "unit" };

typedef struct {
    regex_span groups[GROUPS];
} match;

bool log_reader_start(table *t)
{
    t->reader.pattern = t->tool ? t->tool->pattern : t->options->pattern;
    int count = regex_count_groups(t->reader.pattern, t->err);
    if (count < 0)
        return pl_fail_within(t->err, "--pattern");
    pl_strings_clear(&t->names);
    for (size_t i = 0; i < PL_COUNT(log_columns); i++)
        pl_strings_add(&t->names, log_columns[i].name);
    for (int g = 0; g < GROUPS; g++)
        PL_PUSH(t->reader.groups, regex_group_named(t->reader.pattern, group_names[g]));
    int *size = &t->reader.groups.items[SIZE];
    *size = *size < 0 && count == 1 ? 1 : *size;
    return *size > 0 ||
           pl_fail(t->err, "--pattern needs a group named size, as in 'rss=(?<size>\\S+)'");
}

static void add_joined(row *r, regex_span first, regex_span second)
{
    PL_AUTO char *text = pl_format("%.*s %.*s", (int)first.size, first.start ? first.start : "",
                                   (int)second.size, second.start ? second.start : "");
    row_add_cell(r, text, strlen(text));
}

/* Its cells are those of log_columns. What a match lacks comes from the others in its line. */
static void add_row(table *t, match m, const match *line, regex_span prefix)
{
    const regex_span none = { 0 };
    for (int g = SUBJECT; g <= PID; g++)
        m.groups[g] = m.groups[g].start ? m.groups[g] : line->groups[g];
    if (!m.groups[LABEL].start)
        m.groups[LABEL] = span_of(t->tool ? t->tool->columns->name : "size");
    row r = { 0 };
    add_joined(&r, m.groups[SUBJECT].start ? none : prefix, none);
    add_joined(&r, m.groups[SUBJECT], none);
    add_joined(&r, m.groups[PID], none);
    add_joined(&r, m.groups[LABEL], m.groups[SUFFIX]);
    add_joined(&r, m.groups[SIZE], m.groups[UNIT]);
    reader_add(t, r, pl_input_line_number(t->in));
}

static void read_line(table *t, const char *line)
{
    PL_AUTO PL_LIST(match) sizes = { 0 };
    char **earlier = t->reader.earlier;
    match m, latest = { { span_of(earlier[SUBJECT]), span_of(earlier[PID]) } };
    regex_span prefix = { 0 };
    const regex_span *found;
    for (size_t from = 0, count = 0; count++ < MAX_MATCHES_IN_LINE && line[from] &&
                                     (found = regex_search_prose(t->reader.pattern, line, from));) {
        for (int g = 0; g < GROUPS; g++) {
            int place = t->reader.groups.items[g];
            m.groups[g] = place > 0 ? found[place] : span_of(NULL);
            latest.groups[g] = m.groups[g].start ? m.groups[g] : latest.groups[g];
        }
        prefix = prefix.start ? prefix : (regex_span){ line, found->start - line };
        if (m.groups[SIZE].start)
            PL_PUSH(sizes, m);
        from = found->start - line + found->size;
        for (bool stuck = !found->size && line[from]; stuck; stuck = (line[from] & 0xc0) == 0x80)
            from++;
    }
    regex_span time = latest.groups[TIME];
    if (time.start)
        snprintf(t->reader.time.text, sizeof(line_time), "%.*s", (int)time.size, time.start);
    PL_EACH (size, sizes)
        add_row(t, *size, &latest, prefix);
    /* In a program's own log, a PID that an earlier line mentions may be anyone's. */
    for (int g = SUBJECT; g <= PID && !sizes.count && t->tool != &general_log; g++) {
        char *copy = span_copy(latest.groups[g]);
        free(earlier[g]);
        earlier[g] = copy;
    }
}

bool log_reader_take(table *t, const char *line)
{
    PL_AUTO char *plain =
        t->tool ? row_plain_text(line, strlen(line)) : pl_text_block(line, strlen(line));
    const char *time = line_find_time(plain, LINE_TIME_WITHIN_BYTES, &t->reader.time);
    if (time && t->tool)
        memset(plain + (time - plain), ' ', strlen(t->reader.time.text));
    t->reader.run += t->tool && regex_search(t->tool->restart, plain);
    read_line(t, plain);
    return true;
}
