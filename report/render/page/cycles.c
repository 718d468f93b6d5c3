/* Cycle time over the night: a leak often shows as slowness first. */
#include "report/render/page/chart.h"
#include "report/render/page/parts.h"
#include "report/stats/sample.h"

#define FEWEST_CYCLES 10

static double median_s(const pl_reading *lengths, size_t count)
{
    PL_AUTO double *values = pl_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = lengths[i].value;
    double median = sample_median(values, count);
    return median;
}

void page_add_cycle_time(document *d, const pl_recording *recording)
{
    if (recording->cycles.count < FEWEST_CYCLES || recording->run.kind == PL_KIND_JUDGE)
        return;
    PL_AUTO pl_readings lengths = { 0 };
    PL_EACH (cycle, recording->cycles)
        PL_PUSH(lengths,
                (pl_reading){ .time_s = cycle->end_s, .value = cycle->end_s - cycle->start_s });
    size_t fifth = lengths.count / 5;
    document_heading(d, "Cycle time");
    document_markup(d, "<section class=\"card\">");
    document_line(d, TONE_QUIET,
                  "The median cycle took %s in the first fifth of the run, and %s in the last.",
                  pl_duration(median_s(lengths.items, fifth)).text,
                  pl_duration(median_s(lengths.items + lengths.count - fifth, fifth)).text);
    chart_add(d, &(chart){ .run = &recording->run,
                           .name = "the length of each cycle",
                           .size = "small",
                           .kind = AXIS_SECONDS,
                           .readings = &lengths });
    document_markup(d, "</section>\n");
}
