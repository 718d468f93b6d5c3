#include "probes/import/recording/importer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "store/base/text.h"

#define MAX_NOTES 40
#define MAX_NAME_BYTES 1000

void importer_note(importer *imp, const char *format, ...)
{
    pl_events *events = &imp->recording->events;
    if (events->count > MAX_NOTES)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    PL_AUTO char *note =
        pl_text_line(events->count < MAX_NOTES ? text : "Further notes are left out.");
    PL_EACH (event, *events)
        if (!strcmp(event->text, note))
            return;
    pl_recording_add_event(imp->recording, 0, PL_EVENT_NOTE, note);
}

pl_series *importer_add_series(importer *imp, const char *name, pl_readings *readings, bool exact)
{
    PL_AUTO char *clean = pl_text_line(name);
    clean[pl_text_fit(clean, MAX_NAME_BYTES)] = 0;
    char *unique = pl_format("import/%s", clean);
    size_t place = imp->recording->series.count;
    for (size_t n = place + 1; pl_index_add(&imp->series_names, unique, strlen(unique)) != place;
         n++) {
        free(unique);
        unique = pl_format("import/%s #%zu", clean, n);
    }
    PL_PUSH(imp->recording->series, (pl_series){ .name = unique,
                                                 .unit = PL_UNIT_BYTES,
                                                 .decides = true,
                                                 .exact = exact,
                                                 .readings = *readings });
    pl_run *run = &imp->recording->run;
    run->duration_s = PL_MAX(run->duration_s, PL_LAST(*readings).time_s);
    *readings = (pl_readings){ 0 };
    return &PL_LAST(imp->recording->series);
}
