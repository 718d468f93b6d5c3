#include "probes/holders/holders.h"

#include <inttypes.h>
#include <string.h>

#include "probes/heap/heap_probe_internal.h"
#include "probes/holders/protocol.h"
#include "store/base/json.h"
#include "store/base/os/files.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

static const double MOST_TIME_S = 120; /* no further process is begun after this */

typedef struct {
    uv_process_t process;
    uv_pipe_t pipe;
    char chunk[1 << 16];
    pl_buffer output;
} marker_run;

static void lend_chunk(uv_handle_t *pipe, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    marker_run *run = pipe->data;
    *buffer = uv_buf_init(run->chunk, sizeof run->chunk);
}

static void on_output(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer)
{
    if (size < 0)
        uv_close((uv_handle_t *)pipe, NULL);
    else
        pl_buffer_add(&((marker_run *)pipe->data)->output, buffer->base, (size_t)size);
}

static void on_ended(uv_process_t *process, int64_t status, int signal)
{
    (void)status, (void)signal;
    uv_close((uv_handle_t *)process, NULL);
}

/* In a process group of its own, so that the Ctrl-C which ends a run spares its mark. */
static char *run_marker(const heap_segment *segment, double limit_bytes)
{
    char *words[] = { os_install_path(HOLDERS_MARKER),    pl_format("%d", segment->pid),
                      pl_format("%" PRId64, segment->id), pl_format("%zu", segment->size),
                      pl_format("%.0f", limit_bytes),     NULL };
    PL_AUTO marker_run *run = PL_NEW(marker_run);
    uv_loop_t loop;
    if (uv_loop_init(&loop) == 0) {
        uv_pipe_init(&loop, &run->pipe, false);
        run->pipe.data = run;
        uv_stdio_container_t streams[] = {
            { .flags = UV_IGNORE },
            { .flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE,
              .data.stream = (uv_stream_t *)&run->pipe },
            { .flags = UV_INHERIT_FD, .data.fd = 2 },
        };
        uv_process_options_t options = { .exit_cb = on_ended,
                                         .file = words[0],
                                         .args = words,
                                         .flags = UV_PROCESS_DETACHED,
                                         .stdio_count = PL_COUNT(streams),
                                         .stdio = streams };
        if (uv_spawn(&loop, &run->process, &options) != 0)
            uv_close((uv_handle_t *)&run->process, NULL);
        if (uv_read_start((uv_stream_t *)&run->pipe, lend_chunk, on_output) != 0)
            uv_close((uv_handle_t *)&run->pipe, NULL);
        uv_run(&loop, UV_RUN_DEFAULT);
        uv_loop_close(&loop);
    }
    for (char **word = words; *word; word++)
        free(*word);
    char *output = pl_buffer_take(&run->output);
    return output;
}

static json_t *last_answer(char *output)
{
    char *end = strrchr(output, '\n');
    if (!end)
        return NULL;
    *end = '\0';
    char *before = strrchr(output, '\n');
    return json_loads(before ? before + 1 : output, 0, NULL);
}

static uint32_t stack_in(heap_probe *probe, probed_process *process, const json_t *object,
                         const char *key)
{
    return json_object_get(object, key)
               ? catalog_malloc_stack(&probe->known, process,
                                      (uint32_t)member_integer(object, key) % WIRE_MAX_STACKS)
               : PL_NONE;
}

static char *text_in(const json_t *object, const char *key)
{
    return *member_text(object, key) ? pl_text_line(member_text(object, key)) : NULL;
}

static void add_stack(heap_probe *probe, probed_process *process, const json_t *object,
                      pl_marks_list *list)
{
    pl_marks marks = { .bytes = member_integer(object, "bytes"),
                       .lost_bytes = member_integer(object, "lost_bytes"),
                       .type = text_in(object, "type") };
    const json_t *losses = json_object_get(object, "losses");
    for (size_t i = 0; i < json_array_size(losses); i++) {
        const json_t *loss = json_array_get(losses, i);
        PL_PUSH(marks.losses,
                (pl_loss){ probed_epoch(process, (uint32_t)member_integer(loss, "stamp")),
                           member_integer(loss, "bytes"), member_integer(loss, "blocks") });
    }
    const json_t *holders = json_object_get(object, "holders");
    for (size_t i = 0; i < json_array_size(holders); i++) {
        const json_t *h = json_array_get(holders, i);
        PL_PUSH(marks.holders,
                (pl_holder){ pl_holder_kind_named(member_text(h, "kind")), text_in(h, "path"),
                             text_in(h, "variable"), member_integer(h, "bytes"),
                             stack_in(probe, process, h, "referrer") });
    }
    uint32_t stack = stack_in(probe, process, object, "stack");
    while (stack != PL_NONE && list->count <= stack)
        PL_PUSH(*list, (pl_marks){ 0 });
    if (stack != PL_NONE)
        pl_marks_add(&list->items[stack], &marks);
    pl_marks_clear(&marks);
}

static void omit(holders_found *found, const probed_process *process, const char *why)
{
    if (found->omission)
        return;
    PL_AUTO char *name = loader_program_name(process->segment.pid);
    found->omission = pl_format("What holds the memory of %s was not looked for: %s.", name, why);
}

static void mark_process(heap_probe *probe, probed_process *process, double limit_bytes,
                         holders_found *found)
{
    PL_AUTO char *output = run_marker(&process->segment, limit_bytes);
    json_t *answer = last_answer(output);
    const json_t *stacks = json_object_get(answer, "stacks");
    if (json_is_true(json_object_get(answer, "paused")))
        transport_resume(process->segment.pid);
    if (!stacks && transport_is_in_use(&process->segment))
        omit(found, process,
             *member_text(answer, "error") ? member_text(answer, "error")
                                           : HOLDERS_MARKER " failed, or could not pause it");
    for (size_t i = 0; i < json_array_size(stacks); i++)
        add_stack(probe, process, json_array_get(stacks, i), &found->marks);
    json_decref(answer);
}

typedef struct {
    probed_process *process;
    int64_t bytes;
} candidate;

static int largest_first(const void *a, const void *b)
{
    return PL_ORDER(((const candidate *)b)->bytes, ((const candidate *)a)->bytes);
}

/* A block that the probe missed may be what holds others. */
static bool can_be_marked(const probed_process *process)
{
    const uint32_t incomplete =
        WIRE_STOPPED | WIRE_EXITING | WIRE_OWN_MALLOC | WIRE_LOST_BLOCKS | WIRE_LOST_THREADS;
    return probed_has_stacks(process) && !(process->header->flags & incomplete) &&
           transport_is_in_use(&process->segment);
}

holders_found holders_find(heap_probe *probe, double limit_bytes)
{
    PL_AUTO PL_LIST(candidate) candidates = { 0 };
    PL_EACH (process, probe->found.counted)
        if (can_be_marked(*process))
            PL_PUSH(candidates, (candidate){ *process, probed_shadow_totals(*process).bytes });
    PL_SORT(candidates, largest_first);
    holders_found found = { 0 };
    double until_s = os_time_s(OS_CLOCK_AWAKE) + MOST_TIME_S;
    PL_EACH (each, candidates) {
        if (os_time_s(OS_CLOCK_AWAKE) > until_s)
            omit(&found, each->process,
                 "the larger processes took all the time that there is for it");
        else if (each->bytes)
            mark_process(probe, each->process, limit_bytes, &found);
    }
    PL_EACH (marks, found.marks)
        pl_marks_keep_largest(marks);
    return found;
}
