/* The separator and the header of a table that no known tool wrote. */
#include "probes/import/parse/scan.h"
#include "probes/import/table/table.h"

#define HEAD_LINES 300
#define MAX_LINES_IN_ROW 4

typedef struct {
    const char *text;
    size_t size;
    row cells;
    size_t last_line; /* a quoted cell may span lines */
    bool is_time;
    size_t filled; /* cells that are not empty */
    uint64_t values;
} head_line;

/* The first lines, as one separator splits them. */
typedef struct {
    PL_LIST(head_line) lines;
    char separator;
    const head_line *body;   /* the first typical row of data, or NULL */
    const head_line *header; /* or NULL */
    const head_line *units;  /* or NULL */
} head;

static void split_line(head_line *line, char separator)
{
    row_split(&line->cells, line->text, line->size, separator);
    line->filled = 0;
    for (size_t i = 0; i < row_width(&line->cells); i++)
        line->filled += !cell_is_rule(row_cell(&line->cells, i));
    line->values = row_is_remark(&line->cells) ? 0 : row_values(&line->cells);
    /* A wrapper puts its timestamp before the header too. */
    timestamp first;
    if (separator == SEPARATOR_BLANKS && line->values == 1 && line->filled > 2 &&
        timestamp_parse(row_cell(&line->cells, 0), &first) && first.has_clock)
        line->values = 0;
}

/* The first row that has values in the columns where most rows have them. */
static const head_line *find_body(const head *h)
{
    const head_line *body = NULL;
    size_t most = 0;
    PL_EACH (line, h->lines) {
        size_t alike = 0;
        PL_EACH (other, h->lines)
            alike += line->values && other->values == line->values;
        bool ties = alike && alike == most && line->values != body->values;
        if (alike > most || (ties && line->filled >= body->filled)) {
            most = alike;
            body = line;
        }
    }
    return body;
}

static bool holds_only_units(const head_line *line)
{
    for (size_t i = 0; i < row_width(&line->cells); i++)
        if (!name_is_only_a_unit(row_cell(&line->cells, i)))
            return false;
    return true;
}

/* The nearest line above `below` that has no values and about enough cells. */
static const head_line *find_names(const head *h, const head_line *below, size_t least_cells)
{
    for (size_t i = below - h->lines.items; i-- > 0;)
        if (!h->lines.items[i].values && h->lines.items[i].filled >= least_cells)
            return &h->lines.items[i];
    return NULL;
}

static void split_head(head *h, char separator)
{
    h->separator = separator;
    PL_EACH (line, h->lines)
        split_line(line, separator);
    h->header = h->units = NULL;
    h->body = find_body(h);
    if (!h->body)
        return;
    size_t least = h->body->filled > 2 ? 2 : 1;
    const head_line *nearest = find_names(h, h->body, 1);
    if (nearest && holds_only_units(nearest) && (h->header = find_names(h, nearest, least)) &&
        h->header->filled >= nearest->filled && h->body->filled > 1) {
        h->units = nearest;
        return;
    }
    /* One name alone is a title, unless the other column is an index without a name. */
    h->header = find_names(h, h->body, h->body->filled > 1 ? 2 : 1);
    if (!h->header && nearest && row_width(&nearest->cells) == 2 && !*row_cell(&nearest->cells, 0))
        h->header = nearest;
}

static bool has_columns(const head *h)
{
    if (!h->body || row_width(&h->body->cells) < 2)
        return false;
    size_t with_digits = 0, split = 0;
    for (const head_line *line = h->body; line <= &PL_LAST(h->lines); line++) {
        with_digits += strcspn(line->text, "0123456789") < line->size;
        split += line->values && row_width(&line->cells) > 1;
    }
    return 2 * split > with_digits;
}

/* With no header to go by, "901,25" is one number unless what precedes the comma can be a time. */
static bool commas_separate(const head *h)
{
    if (h->header || timestamp_parse(row_cell(&h->body->cells, 0), &(timestamp){ 0 }))
        return true;
    for (size_t i = 0; i < row_width(&h->body->cells); i++) {
        const char *cell = row_cell(&h->body->cells, i);
        if (is_digit(*cell) && strchr(cell, ' ') && !cell_is_value(cell))
            return false;
    }
    number n, before = { .value = -1 };
    for (const head_line *line = h->body; line <= &PL_LAST(h->lines); line++)
        if (number_parse(row_cell(&line->cells, 0), &n)) {
            if (n.value <= before.value)
                return false;
            before = n;
        }
    return !find_names(h, h->body, 1);
}

static bool choose_separator(const table *t, head *h)
{
    const regex_span *hint = regex_search("(?i)\\A\"?sep=(.)", pl_input_head(t->in));
    char given = t->options->separator || !hint ? t->options->separator : *hint[1].start;
    for (const char *separator = "\t;|, "; *separator && !given; separator++) {
        split_head(h, *separator);
        if (!has_columns(h) || (*separator == ',' && !commas_separate(h)))
            continue;
        if (*separator == ',' && !h->header && t->options->interval_s && h->body->filled == 2 &&
            h->body->values == 3)
            return TABLE_FAIL(t, h->body->cells.line,
                              "'%.*s' may be one number or two; say which with "
                              "--separator none or --separator ,",
                              (int)h->body->size, h->body->text);
        return true;
    }
    split_head(h, given ? given : SEPARATOR_NONE);
    return true;
}

/* Splits a header between blanks into a name for each of the body's columns, or none if it is just
 * a title. Returns the place of the first column's name, which may be missing. */
static int split_names(row *names, const head *h)
{
    size_t width = row_width(&h->body->cells), skipped = strspn(h->header->text, "# ");
    const char *text = h->header->text + skipped, *first = row_cell(&h->body->cells, 0);
    /* A name may have several words: "# Elapsed time   CPU (%)  Real (MB)". */
    row_split_by(names, text, h->header->size - skipped, "\\S+(?: \\S+| +[(\\[]\\S*)*+");
    if (row_width(names) != width)
        row_split_by(names, text, h->header->size - skipped, "\\S+(?: +[(\\[]\\S*)*+");
    /* "Date Time" over what was read as one cell. */
    if (row_width(names) == width + 1 && strchr(first, ' '))
        return 1;
    /* The rows have a timestamp that the header lacks. */
    if (row_width(names) + 1 == width && strchr(first, ':') && cell_is_value(first) &&
        name_interpret(row_cell(names, 0)).kind != NAME_TIME)
        return -1;
    if (row_width(names) > width)
        row_clear(names);
    return 0;
}

static void name_columns(table *t, const head *h)
{
    PL_AUTO_OF(row) names = { 0 };
    int first = 0;
    if (h->header)
        row_split(&t->header, h->header->text, h->header->size, h->separator);
    if (h->header && h->separator == SEPARATOR_BLANKS)
        first = split_names(&names, h);
    const row *cells = h->separator == SEPARATOR_BLANKS ? &names : &t->header;
    t->has_header = row_width(cells);
    size_t width = t->has_header ? row_width(cells) - first : row_width(&h->body->cells);
    for (size_t i = 0; i < width; i++) {
        const char *name = row_cell(cells, i + first),
                   *unit = h->units ? row_cell(&h->units->cells, i) : "";
        if (!i && *name == '#')
            name = skip_blanks(name + 1);
        if (!i && (first < 0 || cell_is_value(name)))
            name = "time";
        if (!*name)
            PL_PUSH(t->names, pl_format("column %zu", i + 1));
        else if (unit[strspn(unit, "-")] && !name_matches(name, unit, true))
            PL_PUSH(t->names, pl_format(strchr("([", *unit) ? "%s %s" : "%s (%s)", name, unit));
        else
            pl_strings_add(&t->names, name);
    }
}

static bool fill_layout(table *t, const head *h)
{
    t->separator = h->separator;
    name_columns(t, h);
    const head_line *above = h->units ? h->units : h->header, *first = h->lines.items;
    while (first < h->body && (!first->values || first->filled < 2))
        first++;
    t->data_line = above ? above->last_line + 1 : first->cells.line;
    t->header_line = h->header ? h->header->cells.line : t->data_line;
    if (!h->header || t->has_header || t->options->columns.count)
        return true;
    /* It may be a title, but not if it says that the numbers are something else. */
    PL_AUTO char *title = pl_copy(h->header->text, h->header->size);
    return name_interpret(title).kind != NAME_OTHER || row_width(&h->body->cells) > 2 ||
           TABLE_FAIL(t, t->header_line,
                      "'%.80s' does not seem to name memory in use; to judge a column "
                      "all the same, give its number with --column",
                      title);
}

/* The size of the row that starts here: one line, unless a quoted cell closes within a few more. */
static size_t row_size(const char *start)
{
    size_t quotes = 0, lines = 0;
    for (const char *at = start; lines < MAX_LINES_IN_ROW; at++) {
        at += strcspn(at, "\"\n");
        if (*at != '"' && quotes % 2 == 0)
            return at - start;
        if (!*at)
            break;
        ++*(*at == '"' ? &quotes : &lines);
    }
    return strcspn(start, "\n");
}

/* Sizes in bytes may look like Unix times, but then their neighbours are about as large. */
static bool has_time_lines(const head *h)
{
    size_t before_rows = 0, times = 0;
    PL_EACH (line, h->lines) {
        times += line->is_time;
        if (!line->is_time || line == &PL_LAST(h->lines) || line[1].is_time)
            continue;
        double time = strtod(line->text, NULL);
        before_rows += time < 1e9 || fabs(strtod(line[1].text, NULL) / time - 1) > 0.1;
    }
    return before_rows && 4 * before_rows >= times;
}

static bool take_lines(table *t, head *h)
{
    const char *start = pl_input_head(t->in), *at = start;
    for (size_t line = 1; *at && line <= HEAD_LINES && at < start + PL_INPUT_MAX_LINE_BYTES;) {
        size_t size = row_size(at);
        if (size > PL_INPUT_MAX_LINE_BYTES)
            return TABLE_FAIL(t, line, PL_INPUT_LINE_TOO_LONG);
        head_line taken = { .text = at,
                            .size = size,
                            .cells = { .line = line },
                            .is_time = line_is_time(at, size, &(line_time){ .day = 0 }) };
        for (const char *end = at + size; *at && at <= end; at += *at == '\n') {
            taken.last_line = line++;
            at += strcspn(at, "\n");
        }
        if (skip_blanks(taken.text) < taken.text + size)
            PL_PUSH(h->lines, taken);
    }
    t->has_time_lines = has_time_lines(h);
    PL_EACH (line, h->lines)
        line->size *= !(line->is_time && t->has_time_lines);
    return true;
}

bool header_find(table *t, row *first)
{
    head h = { 0 };
    bool ok = take_lines(t, &h) && choose_separator(t, &h) && (!h.body || fill_layout(t, &h));
    if (ok && h.body)
        row_split(first, h.body->text, h.body->size, h.separator);
    PL_EACH (line, h.lines)
        row_clear(&line->cells);
    free(h.lines.items);
    return ok;
}
