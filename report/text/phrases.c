#include "report/text/phrases.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "store/base/text.h"
#include "store/model/series.h"

phrase phrase_of(const char *format, ...)
{
    phrase out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

phrase phrase_count(double count, const char *noun)
{
    return phrase_of("%s %s%s", pl_count(count).text, noun,
                     count == 1 || pl_ends_with(noun, "s") ? "" : "s");
}

phrase phrase_amount(double amount, pl_unit unit)
{
    return isfinite(amount) ? phrase_of("%s", pl_amount(amount, unit).text) : (phrase){ "" };
}

phrase phrase_change(double amount, pl_unit unit)
{
    if (unit == PL_UNIT_BYTES && fabs(amount) < 0.05)
        amount = 0;
    return phrase_of("%s%s", amount >= 1e-3 ? "+" : "", phrase_amount(amount, unit).text);
}

phrase phrase_interval(double low, double high, pl_unit unit)
{
    pl_label from = pl_amount(low, unit), to = pl_amount(high, unit);
    bool telling = isfinite(low) && isfinite(high) && strcmp(from.text, to.text) != 0;
    return telling ? phrase_of("%s to %s", from.text, to.text) : (phrase){ "" };
}

phrase phrase_span(const pl_run *run, double span_s)
{
    return run->step_name ? phrase_count(ceil(span_s), run->step_name)
                          : phrase_of("%s", pl_duration(span_s).text);
}

phrase phrase_moment(const pl_run *run, double time_s)
{
    bool numbered = run->step_name && !pl_ends_with(run->step_name, "s");
    return numbered ? phrase_of("%s %s", run->step_name, pl_count(round(time_s) + 1).text)
                    : phrase_span(run, time_s);
}

phrase phrase_heap(const char *name)
{
    return phrase_of("%s%s", pl_starts_with(name, "heap") ? "" : "heap ", name);
}

char *wording_series(const char *name)
{
    static const char *const plain[][2] = {
        { "process/private", "private memory" },
        { "process/rss", "resident memory" },
        { "process/shared", "shared memory" },
        { "process/shared-mapped", "mapped shared memory" },
        { "process/gpu", "graphics memory" },
        { "process/virtual", "address space" },
        { "process/fds", "the descriptor count" },
        { "process/handles", "the handle count" },
        { "process/gdi", "the GDI object count" },
        { "process/user", "the USER object count" },
        { "process/threads", "the thread count" },
        { "process/mappings", "the mapping count" },
        { "process/children", "the number of child processes" },
        { "heap/mmap", "mapped memory" },
        { "heap/stacks", "thread stack memory" },
        { "heap/ProcessHeap", "the process heap" },
        { "heap/VirtualAlloc", "VirtualAlloc memory" },
        { "heap/gl", "OpenGL memory" },
        { "heap/vulkan", "Vulkan memory" },
        { "heap/jvm", "the Java heap" },
        { "heap/v8", "the JavaScript heap" },
        { "heap/python", "the Python heap" },
        { "heap/lua", "the Lua heap" },
        { "heap/go", "the Go heap" },
    };
    for (size_t i = 0; i < PL_COUNT(plain); i++)
        if (!strcmp(name, plain[i][0]))
            return pl_strdup(plain[i][1]);
    pl_series_kind kind = pl_series_kind_named(name);
    if (kind == PL_SERIES_IMPORTED || kind == PL_SERIES_GAUGE)
        return pl_strdup(strchr(name, '/') + 1);
    return pl_series_heap(name) ? pl_format("the %s heap", pl_series_heap(name)) : pl_strdup(name);
}

phrase phrase_length(const pl_run *run)
{
    /* Steps count from zero. */
    return phrase_span(run, run->duration_s + (run->step_name ? 1 : 0));
}

phrase phrase_revision(const pl_run *run)
{
    const char *revision = run->revision ? run->revision : "";
    bool is_hash = !revision[strspn(revision, "0123456789abcdef")];
    return phrase_of("%.*s", is_hash ? 10 : (int)pl_text_fit(revision, 40), revision);
}

phrase phrase_date(const pl_run *run)
{
    return phrase_of("%s", run->started_at ? pl_local_time(run->started_at).text : "");
}

/* A rate per hour, from a run of seconds, would only alarm. */
static bool is_brief(const pl_run *run)
{
    return !run->step_name && run->duration_s < PHRASE_BRIEF_S;
}

const char *wording_period(const pl_run *run)
{
    return run->step_name ? run->step_name : is_brief(run) ? "second" : "hour";
}

double wording_per_period(const pl_run *run, double rate_per_hour)
{
    return run->step_name || is_brief(run) ? rate_per_hour / PL_HOUR_S : rate_per_hour;
}

phrase phrase_pace(const pl_run *run, double span_s, double per_hour, double per_cycle,
                   pl_unit unit)
{
    if (run->step_name)
        return phrase_of("%s/%s", pl_amount(per_hour / PL_HOUR_S, unit).text, run->step_name);
    if (span_s >= PHRASE_BRIEF_S)
        return phrase_of("%s/h", pl_amount(per_hour, unit).text);
    return isfinite(per_cycle) ? phrase_of("%s a cycle", pl_amount(per_cycle, unit).text)
                               : phrase_of("%s/s", pl_amount(per_hour / PL_HOUR_S, unit).text);
}
