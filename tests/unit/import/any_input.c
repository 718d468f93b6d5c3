#include "tests/unit/import/any_input.h"

#include <math.h>
#include <string.h>

#include "store/base/os/files.h"
#include "store/base/text.h"

#define MAX_FILES 24

bool import_bytes(const import_options *options, const void *bytes, size_t size,
                  pl_recording *recording, pl_error *err)
{
    char *folder = os_make_temporary_folder(err);
    pl_strings paths = { 0 };
    const char *at = bytes, *end = at + size;
    do {
        const char *mark = paths.count + 1 < MAX_FILES ? memchr(at, '\f', end - at) : NULL;
        size_t length = (mark ? mark : end) - at;
        PL_PUSH(paths, pl_format("%s/%zu", folder, paths.count));
        FILE *file = os_open_for_writing(PL_LAST(paths), OS_PRIVATE, false);
        if (!file || fwrite(at, 1, length, file) != length || fclose(file) != 0)
            abort();
        at = mark ? mark + 1 : end;
    } while (at < end);
    pl_error no_pass = { 0 };
    bool ok = import_recording(options, &paths, recording, &no_pass, err) &&
              (!*no_pass.message || pl_fail(err, "%s", no_pass.message));
    os_remove_tree(folder);
    free(folder);
    pl_strings_clear(&paths);
    return ok;
}

static bool is_clean(const char *text)
{
    char *clean = pl_text_line(text);
    bool same = !strcmp(clean, text);
    free(clean);
    return same;
}

static const char *series_flaw(const pl_recording *recording, const pl_series *series)
{
    if (!pl_starts_with(series->name, "import/") || !is_clean(series->name))
        return "a series has a bad name";
    if (pl_recording_find_series(recording, series->name) != series)
        return "two series share a name";
    if (!series->readings.count)
        return "a series is empty";
    double latest_s = 0;
    PL_EACH (reading, series->readings) {
        if (!(reading->time_s >= latest_s && reading->time_s <= recording->run.duration_s))
            return "a reading is out of order, or outside the run";
        if (!isfinite(reading->value))
            return "a reading is not a number";
        latest_s = reading->time_s;
    }
    return NULL;
}

static const char *stack_flaw(const pl_profile *profile, const pl_stack *stack)
{
    if (!stack->heap)
        return "a stack has no heap";
    PL_EACH (location, stack->locations)
        if (*location >= profile->locations.count)
            return "a stack has an unknown location";
    PL_EACH (usage, stack->usage)
        if (usage->snapshot >= profile->snapshots.count || usage->bytes < 0 || usage->blocks < 0 ||
            (usage > stack->usage.items && usage->snapshot <= usage[-1].snapshot))
            return "a stack's usage is negative or out of order";
    PL_EACH (cohort, stack->cohorts)
        if (cohort->epoch > cohort->snapshot || cohort->snapshot >= profile->epochs.count ||
            cohort->blocks > pl_stack_usage_at(stack, cohort->snapshot).blocks)
            return "a cohort does not fit its stack";
    size_t shared = stack->shared_with_last.count;
    return !shared || shared + 1 == profile->snapshots.count ? NULL : "shared_with_last is partial";
}

const char *recording_flaw(const pl_recording *recording)
{
    const pl_profile *profile = &recording->profile;
    if (!recording->series.count || !recording->run.name || !isfinite(recording->run.duration_s))
        return "the run is incomplete";
    const char *flaw = NULL;
    PL_EACH (series, recording->series)
        flaw = flaw ? flaw : series_flaw(recording, series);
    PL_EACH (stack, profile->stacks)
        flaw = flaw ? flaw : stack_flaw(profile, stack);
    PL_EACH (location, profile->locations)
        if (location->module != PL_NONE && location->module >= profile->modules.count)
            return "a location has an unknown module";
    for (size_t i = 1; i < profile->snapshots.count; i++)
        if (!(profile->snapshots.items[i].time_s > profile->snapshots.items[i - 1].time_s))
            return "the snapshots are out of order";
    PL_EACH (cycle, recording->cycles)
        if (cycle->end_s < cycle->start_s ||
            (cycle->level != PL_NONE && cycle->level >= recording->levels.count))
            return "a cycle is broken";
    return flaw;
}
