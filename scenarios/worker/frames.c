/* A frame is a header, a struct as it is in memory, and then what the struct's pointers lead to. */
#include "scenarios/worker/frames.h"

#include <string.h>

#define FRAME_MARK 0x9e3779b9 /* tells a frame from what a script wrote to standard output */

typedef struct {
    uint32_t mark, size;
} frame_header;

static size_t begin_frame(pl_buffer *out)
{
    pl_buffer_add(out, &(frame_header){ FRAME_MARK, 0 }, sizeof(frame_header));
    return out->size - sizeof(frame_header);
}

static void end_frame(pl_buffer *out, size_t start)
{
    memcpy(out->bytes + start, &(frame_header){ FRAME_MARK, out->size - start },
           sizeof(frame_header));
}

/* The size counts a final zero byte, so that 0 stands for NULL. */
static void add_span(pl_buffer *out, span text)
{
    pl_buffer_add(out, &(uint32_t){ text.bytes ? text.size + 1 : 0 }, sizeof(uint32_t));
    if (text.bytes) {
        pl_buffer_add(out, text.bytes, text.size);
        pl_buffer_add(out, "", 1);
    }
}

static void add_list(pl_buffer *out, const pl_strings *list)
{
    PL_EACH (item, *list)
        add_span(out, span_of_text(*item));
    add_span(out, span_of_text(NULL));
}

void frame_add_message(pl_buffer *out, const scenario_message *message)
{
    size_t start = begin_frame(out);
    pl_buffer_add(out, message, offsetof(scenario_message, name));
    add_span(out, span_of_text(message->name));
    add_span(out, message->text);
    add_list(out, &message->command);
    add_list(out, &message->environment);
    end_frame(out, start);
}

void frame_add_options(pl_buffer *out, const scenario_options *options)
{
    size_t start = begin_frame(out);
    const pl_workload *w = options->workload;
    char *const *texts[] = PL_WORKLOAD_TEXTS(w);
    const pl_strings *lists[] = PL_WORKLOAD_LISTS(w);
    pl_buffer_add(out, w, sizeof *w);
    pl_buffer_add(out, &options->watching, sizeof options->watching);
    add_span(out, span_of_text(options->directory));
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        add_span(out, span_of_text(*texts[i]));
    for (size_t i = 0; i < PL_COUNT(lists); i++)
        add_list(out, lists[i]);
    end_frame(out, start);
}

int64_t frame_size(span bytes)
{
    frame_header header;
    if (bytes.size < sizeof header)
        return 0;
    memcpy(&header, bytes.bytes, sizeof header);
    if (header.mark != FRAME_MARK || header.size < sizeof header)
        return -1;
    return header.size <= bytes.size ? header.size : 0;
}

/* These take from the front of `rest`, which loses its bytes if it is too short. */

static const char *take(span *rest, void *copy, size_t size)
{
    const char *taken = size <= rest->size ? rest->bytes : NULL;
    *rest = taken ? (span){ taken + size, rest->size - size } : (span){ 0 };
    if (taken && copy)
        memcpy(copy, taken, size);
    return taken;
}

static span take_span(span *rest)
{
    uint32_t size = 0;
    take(rest, &size, sizeof size);
    const char *bytes = take(rest, NULL, size);
    return size && bytes && !bytes[size - 1] ? (span){ bytes, size - 1 } : (span){ 0 };
}

static pl_strings take_list(span *rest)
{
    pl_strings list = { 0 };
    for (const char *item; (item = take_span(rest).bytes);)
        pl_strings_add(&list, item);
    return list;
}

bool frame_read_message(span frame, scenario_message *message)
{
    *message = (scenario_message){ 0 };
    take(&frame, NULL, sizeof(frame_header));
    take(&frame, message, offsetof(scenario_message, name));
    message->name = take_span(&frame).bytes;
    message->text = take_span(&frame);
    message->command = take_list(&frame);
    message->environment = take_list(&frame);
    return frame.bytes && !frame.size && message->kind < MESSAGE_KINDS;
}

void frame_clear_message(scenario_message *message)
{
    pl_strings_clear(&message->command);
    pl_strings_clear(&message->environment);
}

void frame_read_options(span frame, pl_workload *workload, scenario_options *options)
{
    char **texts[] = PL_WORKLOAD_TEXTS(workload);
    pl_strings *lists[] = PL_WORKLOAD_LISTS(workload);
    take(&frame, NULL, sizeof(frame_header));
    take(&frame, workload, sizeof *workload);
    take(&frame, &options->watching, sizeof options->watching);
    options->workload = workload;
    options->directory = take_span(&frame).bytes;
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        *texts[i] = pl_strdup(take_span(&frame).bytes);
    for (size_t i = 0; i < PL_COUNT(lists); i++)
        *lists[i] = take_list(&frame);
}
