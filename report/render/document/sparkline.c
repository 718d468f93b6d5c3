#include "report/render/document/sparkline.h"

#include <math.h>

enum { BLOCKS = 16, SVG_SLICES = 40, SVG_HEIGHT = 20 };

/* A wobble smaller than this share of the value is drawn small, not blown up to full height. */
#define LEAST_RANGE 0.01

void slices_of(const pl_readings *readings, double from_s, double to_s, slice *slices, size_t count)
{
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        double end_s = i + 1 < count ? from_s + (to_s - from_s) * (i + 1) / count : INFINITY;
        double sum = 0, low = NAN, high = NAN;
        size_t first = next;
        for (; next < readings->count && readings->items[next].time_s < end_s; next++) {
            double value = readings->items[next].value;
            sum += value;
            low = fmin(low, value);
            high = fmax(high, value);
        }
        slices[i] = (slice){ low, next > first ? sum / (next - first) : NAN, high };
    }
}

static size_t slice_whole(const pl_readings *readings, slice *slices, size_t most)
{
    if (readings->count > most) {
        slices_of(readings, readings->items[0].time_s, PL_LAST(*readings).time_s, slices, most);
        return most;
    }
    PL_EACH (reading, *readings)
        *slices++ = (slice){ reading->value, reading->value, reading->value };
    return readings->count < 2 ? 0 : readings->count;
}

/* Moves the slices into 0..1. A gap takes the values before it. */
static void normalise(slice *slices, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, slices[i].low);
        high = fmax(high, slices[i].high);
    }
    double range = fmax(high - low, fabs(high) * LEAST_RANGE);
    for (size_t i = 0; i < count; i++) {
        slice *s = &slices[i];
        if (isfinite(s->mean) && isfinite(range) && range > 0)
            *s =
                (slice){ (s->low - low) / range, (s->mean - low) / range, (s->high - low) / range };
        else
            *s = i ? s[-1] : (slice){ 0 };
    }
}

void sparkline_blocks(pl_buffer *out, const pl_readings *readings)
{
    static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    const size_t tallest = PL_COUNT(blocks) - 1;
    slice slices[BLOCKS];
    size_t count = slice_whole(readings, slices, BLOCKS);
    for (size_t i = 0; i < count; i++)
        slices[i].low = slices[i].high = slices[i].mean;
    normalise(slices, count);
    for (size_t i = 0; i < count; i++)
        pl_buffer_add_text(out, blocks[lround(slices[i].mean * tallest)]);
}

/* One outline: out along the peaks and back along the troughs. */
void sparkline_svg(pl_buffer *out, const pl_readings *readings)
{
    slice slices[SVG_SLICES];
    size_t count = slice_whole(readings, slices, SVG_SLICES);
    if (!count)
        return;
    normalise(slices, count);
    pl_buffer_printf(out,
                     "<svg class=\"spark\" viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\""
                     " aria-hidden=\"true\"><path d=\"M",
                     count - 1, SVG_HEIGHT);
    for (size_t i = 0; i < count; i++)
        pl_buffer_printf(out, "%zu %.3g ", i, round(10 * SVG_HEIGHT * (1 - slices[i].high)) / 10);
    for (size_t i = count; i-- > 0;)
        pl_buffer_printf(out, "%zu %.3g ", i, round(10 * SVG_HEIGHT * (1 - slices[i].low)) / 10);
    pl_buffer_add_text(out, "z\"/></svg>");
}
