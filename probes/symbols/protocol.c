#include "probes/symbols/protocol.h"

#include <string.h>

#include "store/base/text.h"

typedef struct {
    const char *next, *end;
} fields;

/* NULL for an empty field, as are all past the end. */
static const char *next_field(fields *f)
{
    const char *field = f->next, *end = memchr(field, '\0', (size_t)(f->end - field));
    f->next = end ? end + 1 : f->end;
    return end && *field ? field : NULL;
}

static uint32_t next_number(fields *f)
{
    const char *field = next_field(f);
    return field ? (uint32_t)strtoul(field, NULL, 10) : 0;
}

/* A stack begins with the caller of plateau.h, as it does with the caller of malloc. */
static bool is_our_call(const pl_frame *frame)
{
    return frame->inlined && frame->function &&
           (pl_starts_with(frame->function, "plateau_record_") ||
            pl_starts_with(frame->function, "PIXRecordMemory"));
}

char *symbols_parse_answer(const char *answer, size_t size, pl_location *locations, size_t count)
{
    fields f = { answer, answer + size };
    char *hint = pl_strdup(next_field(&f));
    for (size_t i = 0; i < count; i++)
        for (uint32_t left = next_number(&f); left && f.next < f.end; left--) {
            pl_frame frame = { .function = pl_strdup(next_field(&f)), .inlined = left > 1 };
            frame.file = pl_strdup(next_field(&f));
            frame.line = next_number(&f);
            if (is_our_call(&frame)) {
                free(frame.function);
                free(frame.file);
            } else {
                PL_PUSH(locations[i].frames, frame);
            }
        }
    return hint;
}
