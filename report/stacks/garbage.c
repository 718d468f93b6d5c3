#include "report/stacks/garbage.h"

#include <math.h>

#include "store/base/text.h"

enum { NEAR_FRAMES = 3 }; /* the host's allocator callback and its wrappers may come first */

static const char *const COLLECTING_MODULES[] = { "liblua", "libmujs", "libgc.", "libruby" };

static bool is_collecting(const pl_profile *profile, const pl_location *location)
{
    PL_EACH (frame, location->frames)
        if (frame->function && pl_starts_with(frame->function, "luaM_"))
            return true;
    if (location->module == PL_NONE)
        return false;
    const char *module = pl_file_name(profile->modules.items[location->module].path);
    for (size_t i = 0; i < PL_COUNT(COLLECTING_MODULES); i++)
        if (pl_starts_with(module, COLLECTING_MODULES[i]))
            return true;
    return false;
}

bool garbage_is_collected_stack(const pl_profile *profile, const pl_stack *stack)
{
    for (size_t i = 0; i < stack->locations.count && i < NEAR_FRAMES; i++)
        if (is_collecting(profile, &profile->locations.items[stack->locations.items[i]]))
            return true;
    return false;
}

bool garbage_awaits_collection(const timeline *line)
{
    const double start_up = 0.1, ripple = 0.05; /* of the run; of the growth */
    const pl_profile *profile = &line->recording->profile;
    PL_LIST(uint32_t) stacks = { 0 };
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        if (garbage_is_collected_stack(profile, &profile->stacks.items[i]))
            PL_PUSH(stacks, i);
    tally sum = { 0 };
    tally_stacks(&sum, line, stacks.items, stacks.count);
    double first = NAN, peak = 0, fall = 0;
    PL_EACH (point, sum.points) {
        if (point->at < start_up)
            continue;
        first = isnan(first) ? point->bytes : first;
        peak = fmax(peak, point->bytes);
        fall = fmax(fall, peak - point->bytes);
    }
    tally_clear(&sum);
    PL_CLEAR(stacks);
    return peak < 2 * first && fall <= ripple * (peak - first);
}
