#include "report/stacks/garbage.h"

#include "report/stats/thresholds.h"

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

bool garbage_is_collected(const pl_profile *profile, uint32_t stack)
{
    const pl_stack *frames = &profile->stacks.items[stack];
    for (size_t i = 0; i < frames->locations.count && i < NEAR_FRAMES; i++)
        if (is_collecting(profile, &profile->locations.items[frames->locations.items[i]]))
            return true;
    return false;
}

bool garbage_awaits_collection(const timeline *line)
{
    const pl_profile *profile = &line->recording->profile;
    stack_list stacks = { 0 };
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        if (garbage_is_collected(profile, i))
            PL_PUSH(stacks, i);
    stack_tally sum = { 0 };
    curve warm = curve_since(tally_stacks(&sum, line, stacks).bytes, START_UP_SHARE);
    double first = warm.count ? warm.points->y : 0, peak = warm.count ? curve_peak(warm)->y : 0;
    bool awaits = peak < 2 * first && curve_drawdown(warm).depth <= SMALL_SHARE * (peak - first);
    tally_clear(&sum);
    PL_CLEAR(stacks);
    return awaits;
}
