/* The readings as one wide table. Columns are held as their changes, so that a week of mostly flat
 * series fits in memory. */
#include <math.h>
#include <string.h>

#include "report/render/document/escape.h"
#include "report/render/export/export.h"
#include "report/text/wording.h"

typedef struct {
    size_t row;
    double value; /* from that row on; NAN for a gap */
} change;

typedef struct {
    const pl_series *series;
    PL_LIST(change) changes;
    size_t next; /* while writing: the first change still to come */
    char cell[32];
} column;

typedef struct {
    pl_readings moments; /* their values mean nothing */
    PL_LIST(column) columns;
} table;

static void add_moments(pl_readings *moments, const pl_readings *readings)
{
    pl_readings merged = { 0 };
    size_t known = 0;
    PL_EACH (reading, *readings) {
        while (known < moments->count && moments->items[known].time_s < reading->time_s)
            PL_PUSH(merged, moments->items[known++]);
        bool seen = known < moments->count && moments->items[known].time_s == reading->time_s;
        PL_PUSH(merged, seen ? moments->items[known++] : *reading);
    }
    while (known < moments->count)
        PL_PUSH(merged, moments->items[known++]);
    PL_CLEAR(*moments);
    *moments = merged;
}

static void fill_column(column *c, const pl_readings *moments, const pl_readings *readings)
{
    double held = NAN;
    for (size_t row = 0, next = 0; row < moments->count; row++) {
        bool read =
            next < readings->count && readings->items[next].time_s == moments->items[row].time_s;
        double value = read ? readings->items[next++].value : NAN;
        if (value != held && !(isnan(value) && isnan(held)))
            PL_PUSH(c->changes, (change){ row, value });
        held = value;
    }
}

static bool fill_table(table *t, const pl_recording *recording, pl_error *err)
{
    PL_AUTO pl_readings scratch = { 0 };
    bool ok = true;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; ok && i < t->columns.count; i++) {
            column *c = &t->columns.items[i];
            const pl_readings *readings =
                pl_recording_readings(recording, c->series, &scratch, err);
            ok = readings != NULL;
            if (ok && pass == 0)
                add_moments(&t->moments, readings);
            else if (ok)
                fill_column(c, &t->moments, readings);
        }
    }
    return ok;
}

/* *next is a cursor into the cycles, which only moves forward. */
static void add_cycle_cells(pl_buffer *line, const pl_recording *recording,
                            const pl_reading *moment, size_t *next)
{
    const pl_cycles *cycles = &recording->cycles;
    if (moment->cycle == PL_NO_CYCLE) {
        pl_buffer_add_text(line, ",,,0");
        return;
    }
    while (*next + 1 < cycles->count && cycles->items[*next].number < moment->cycle)
        ++*next;
    const pl_cycle *cycle = &cycles->items[*next];
    pl_buffer_printf(line, ",%d,", moment->cycle);
    if (cycle->number == moment->cycle && cycle->level != PL_NONE)
        escape_csv(line, recording->levels.items[cycle->level]);
    pl_buffer_add_text(line, moment->ends_cycle ? ",1" : ",0");
}

static const char *cell_at(column *c, size_t row)
{
    if (c->next < c->changes.count && c->changes.items[c->next].row == row) {
        double value = c->changes.items[c->next++].value;
        snprintf(c->cell, sizeof c->cell, isnan(value) ? "" : "%.15g", value);
    }
    return c->cell;
}

static void write_table(table *t, const pl_recording *recording, FILE *out)
{
    PL_AUTO pl_buffer line = { 0 };
    escape_csv(&line, recording->run.step_name ? recording->run.step_name : "time_s");
    pl_buffer_add_text(&line, recording->cycles.count ? ",cycle,level,ends_cycle" : "");
    PL_EACH (c, t->columns) {
        pl_buffer_add_text(&line, ",");
        escape_csv(&line, c->series->name);
    }
    fprintf(out, "%s\n", line.bytes);
    for (size_t row = 0, cycle = 0; row < t->moments.count && !ferror(out); row++) {
        const pl_reading *moment = &t->moments.items[row];
        line.size = 0;
        pl_buffer_printf(&line, "%.15g", round(1e6 * moment->time_s) / 1e6);
        if (recording->cycles.count)
            add_cycle_cells(&line, recording, moment, &cycle);
        PL_EACH (c, t->columns) {
            pl_buffer_add_text(&line, ",");
            pl_buffer_add_text(&line, cell_at(c, row));
        }
        fprintf(out, "%s\n", line.bytes);
    }
}

bool export_csv(const export_request *request, FILE *out, pl_error *err)
{
    table t = { 0 };
    PL_EACH (series, request->recording->series) {
        const char *heap = pl_series_heap(series->name);
        if (!request->heap || (heap && !strcmp(heap, request->heap)))
            PL_PUSH(t.columns, (column){ .series = series });
    }
    bool ok = fill_table(&t, request->recording, err);
    if (ok)
        write_table(&t, request->recording, out);
    PL_EACH (c, t.columns)
        PL_CLEAR(c->changes);
    PL_CLEAR(t.columns);
    PL_CLEAR(t.moments);
    return ok;
}
