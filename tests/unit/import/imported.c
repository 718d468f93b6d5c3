#include "tests/unit/import/imported.h"

#include <stdio.h>
#include <string.h>

pl_recording imported(const char *text, const import_options *options)
{
    pl_recording recording = { 0 };
    pl_error err;
    if (!import_bytes(options ? options : &(import_options){ 0 }, text, strlen(text), &recording,
                      &err))
        fail_msg("%s, of:\n%.600s", err.message, text);
    if (recording_flaw(&recording))
        fail_msg("%s, of:\n%.600s", recording_flaw(&recording), text);
    return recording;
}

void check_series(const char *text, const import_options *options, const char *expected,
                  const char *file, int line)
{
    pl_recording recording = imported(text, options);
    pl_buffer seen = { 0 };
    PL_EACH (series, recording.series) {
        pl_buffer_add_text(&seen, seen.size ? "; " : "");
        pl_buffer_printf(&seen,
                         series->decides ? "%s:" : "(%s):", series->name + strlen("import/"));
        PL_EACH (reading, series->readings)
            pl_buffer_printf(&seen, " %.8g=%.12g", reading->time_s, reading->value);
    }
    _assert_string_equal(seen.bytes, expected, file, line);
    pl_buffer_clear(&seen);
    pl_recording_clear(&recording);
}

void check_refused(const char *text, const import_options *options, const char *part,
                   const char *file, int line)
{
    pl_recording recording = { 0 };
    pl_error err;
    bool ok = import_bytes(options, text, strlen(text), &recording, &err);
    pl_recording_clear(&recording);
    unit_assert_contains(ok ? "(it was accepted)" : err.message, part, file, line);
}

void check_noted(const char *text, const import_options *options, const char *part,
                 const char *file, int line)
{
    pl_recording recording = imported(text, options);
    pl_buffer notes = { 0 };
    PL_EACH (event, recording.events)
        pl_buffer_printf(&notes, "%s\n", event->text);
    unit_assert_contains(notes.bytes, part, file, line);
    pl_buffer_clear(&notes);
    pl_recording_clear(&recording);
}

const char *frames_of(const pl_profile *profile, size_t stack)
{
    static char text[500];
    pl_shown_frames frames = { 0 };
    pl_stack_frames(profile, &profile->stacks.items[stack], &frames);
    *text = 0;
    PL_EACH (frame, frames) {
        char *name = pl_frame_name(frame);
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%s%s", used ? "<" : "", name);
        free(name);
    }
    free(frames.items);
    return text;
}
