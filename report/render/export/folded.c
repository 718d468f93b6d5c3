#include <string.h>

#include "report/history/baseline.h"
#include "report/render/export/export.h"
#include "store/base/text.h"

pl_usage export_usage(const export_request *request, const pl_stack *stack)
{
    pl_usage usage = growth_of(stack, request->baseline);
    bool selected = request->heap ? !strcmp(request->heap, stack->heap)
                                  : pl_heap_unit(stack->heap) == PL_UNIT_BYTES;
    return selected && usage.bytes > 0 ? usage : (pl_usage){ 0 };
}

/* The format has no way to quote its separator. */
static void put_name(const char *name, FILE *out)
{
    PL_AUTO char *line = pl_text_line(name);
    for (char *at = line; (at = strchr(at, ';'));)
        *at = ':';
    fputs(line, out);
}

void export_folded(const export_request *request, FILE *out)
{
    const pl_profile *profile = &request->recording->profile;
    PL_AUTO pl_shown_frames frames = { 0 };
    PL_EACH (stack, profile->stacks) {
        pl_usage usage = export_usage(request, stack);
        if (!usage.bytes)
            continue;
        fputs("heap/", out);
        put_name(stack->heap, out);
        pl_stack_frames(profile, stack, &frames);
        for (size_t i = frames.count; i-- > 0;) {
            PL_AUTO char *name = pl_frame_name(&frames.items[i]);
            fputc(';', out);
            put_name(name, out);
        }
        fprintf(out, " %lld\n", (long long)usage.bytes);
    }
}
