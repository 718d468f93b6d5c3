/* The JVM, Node, CPython and Lua, through the agent's mailboxes. */
#include <string.h>

#include "probes/runtimes/reader.h"
#include "probes/wire/agent.h"
#include "store/base/text.h"
#include "store/model/frames.h"

enum { LARGEST_DATA = 1 << 20, LONGEST_NAME = 1024 };

_Static_assert((int)AGENT_JVM == PL_RUNTIME_JVM && (int)AGENT_V8 == PL_RUNTIME_V8 &&
                   (int)AGENT_PYTHON == PL_RUNTIME_PYTHON && (int)AGENT_LUA == PL_RUNTIME_LUA,
               "a mailbox's number is its runtime's");

typedef struct {
    runtime_reader reader; /* first, so that one converts to the other */
    process_memory *memory;
    uint64_t address;
    pl_runtime runtime;
    uint32_t asked, taken;
    PL_LIST(uint32_t) numbers; /* by the agent's stack: the probe's number plus 1, or 0 */
} agent_reader;

static bool read_item(const agent_reader *r, uint64_t table, uint32_t number, void *item,
                      size_t size)
{
    return process_memory_read(r->memory, table + (uint64_t)number * size, item, size);
}

/* NULL if it is empty. The caller frees it. */
static char *read_text(const agent_reader *r, const agent_header *header, uint32_t offset)
{
    char text[LONGEST_NAME + 1] = "";
    if (offset < header->text_size)
        process_memory_read(r->memory, header->text + offset, text,
                            PL_MIN(LONGEST_NAME, header->text_size - offset));
    return *text ? pl_text_line(text) : NULL;
}

typedef PL_LIST(pl_frame) frame_list;

static void keep_frames(frame_list *frames, size_t count)
{
    for (; frames->count > count; frames->count--) {
        free(PL_LAST(*frames).function);
        free(PL_LAST(*frames).file);
    }
}

/* Appends them, and says whether any is the program's own. */
static bool read_frames(const agent_reader *r, const agent_header *header, uint32_t stack,
                        frame_list *frames)
{
    agent_stack call = { .caller = stack };
    agent_frame frame;
    bool any_own = false;
    for (size_t depth = 0; call.caller && depth < AGENT_MAX_DEPTH &&
                           read_item(r, header->stacks, call.caller, &call, sizeof call) &&
                           call.frame < header->frame_count &&
                           read_item(r, header->frames, call.frame, &frame, sizeof frame);
         depth++) {
        PL_PUSH(*frames, (pl_frame){ read_text(r, header, frame.function),
                                     read_text(r, header, frame.file), frame.line, false });
        any_own |= !suspect_frame_is_plumbing(&(pl_shown_frame){ .source = PL_LAST(*frames) });
    }
    return any_own;
}

/* What a library alone has made goes on with the stack of the program's container that has it. */
static void read_kept_frames(const agent_reader *r, const agent_header *header, agent_stack pair,
                             frame_list *frames)
{
    uint32_t keeper = pair.frame & ~(AGENT_KEPT_BY | AGENT_REUSED);
    bool is_kept_by_program = read_frames(r, header, keeper, frames);
    if (is_kept_by_program && pair.frame & AGENT_REUSED)
        return;
    keep_frames(frames, 0);
    if (read_frames(r, header, pair.caller, frames) || !is_kept_by_program)
        return;
    PL_PUSH(*frames, (pl_frame){ pl_strdup("(kept by)"), .file = pl_strdup("[native]") });
    read_frames(r, header, keeper, frames);
}

static uint32_t add_stack(const agent_reader *r, const agent_header *header, heap_probe *probe,
                          uint32_t number)
{
    PL_AUTO frame_list frames = { 0 };
    agent_stack top;
    if (read_item(r, header->stacks, number, &top, sizeof top) && top.frame & AGENT_KEPT_BY)
        read_kept_frames(r, header, top, &frames);
    else
        read_frames(r, header, number, &frames);
    const char *innermost = frames.count ? frames.items->function : NULL;
    bool is_typed = innermost && pl_starts_with(innermost, AGENT_NEW);
    uint32_t added = heap_probe_add_script_stack(probe, pl_runtimes[r->runtime].live_series,
                                                 is_typed ? innermost + strlen(AGENT_NEW) : NULL,
                                                 frames.items, frames.count);
    keep_frames(&frames, 0);
    return added;
}

static void read_stacks(agent_reader *r, const agent_header *header, heap_probe *probe,
                        heap_usages *held)
{
    const agent_mailbox *box = &header->mailboxes[r->runtime];
    uint32_t count = PL_MIN(box->usage_count, AGENT_MAX_STACKS);
    PL_AUTO agent_usage *usage = pl_alloc(count, sizeof *usage);
    if (process_memory_read(r->memory, box->usage, usage, count * sizeof *usage))
        held->count = 0;
    else
        count = 0;
    while (r->numbers.count < count)
        PL_PUSH(r->numbers, 0);
    for (uint32_t i = 0; i < count; i++) {
        if (usage[i].blocks <= 0 || usage[i].bytes <= 0)
            continue;
        if (!r->numbers.items[i])
            r->numbers.items[i] = add_stack(r, header, probe, i) + 1;
        PL_PUSH(*held, (heap_usage){ r->numbers.items[i] - 1, usage[i].bytes, usage[i].blocks });
    }
}

static reader_state read_heap(runtime_reader *reader, heap_probe *stacks, live_heap *heap)
{
    agent_reader *r = (agent_reader *)reader;
    agent_header header;
    if (!process_memory_read(r->memory, r->address, &header, sizeof header))
        return READER_GONE;
    const agent_mailbox *box = &header.mailboxes[r->runtime];
    if (box->state != AGENT_ATTACHED)
        return box->state == AGENT_ABSENT ? READER_ABSENT : READER_UNKNOWN_VERSION;
    if (box->answered != r->taken) {
        r->taken = box->answered;
        heap->known = true;
        heap->partial = box->missed;
        heap->live_bytes = (double)box->live_bytes;
        heap->cost_s = (double)box->cost_ns / 1e9;
        if (stacks)
            read_stacks(r, &header, stacks, &heap->stacks);
    }
    return box->answered == r->asked       ? READER_ANSWERED
           : box->noticed == box->answered ? READER_ASKED
                                           : READER_COLLECTING;
}

static uint64_t mailbox_of(const agent_reader *r)
{
    return r->address + offsetof(agent_header, mailboxes) + r->runtime * sizeof(agent_mailbox);
}

static void ask(runtime_reader *reader)
{
    agent_reader *r = (agent_reader *)reader;
    r->asked++;
    process_memory_write(r->memory, mailbox_of(r) + offsetof(agent_mailbox, asked), &r->asked,
                         sizeof r->asked);
}

static void ask_for_holders(runtime_reader *reader)
{
    agent_reader *r = (agent_reader *)reader;
    process_memory_write(r->memory, mailbox_of(r) + offsetof(agent_mailbox, holders),
                         &(uint64_t){ AGENT_WANTS_HOLDERS }, sizeof(uint64_t));
    ask(reader);
}

static void read_holders(runtime_reader *reader, pl_marks_list *marks)
{
    agent_reader *r = (agent_reader *)reader;
    agent_header header;
    if (!process_memory_read(r->memory, r->address, &header, sizeof header))
        return;
    const agent_mailbox *box = &header.mailboxes[r->runtime];
    for (uint32_t i = 0; i < r->numbers.count; i++) {
        uint32_t number = r->numbers.items[i];
        agent_holder holder;
        agent_usage usage;
        agent_frame frame;
        if (!number || !read_item(r, box->holders, i, &holder, sizeof holder) || !holder.frame ||
            !read_item(r, box->usage, i, &usage, sizeof usage) || holder.bytes <= 0 ||
            usage.bytes < holder.bytes ||
            !read_item(r, header.frames, (uint32_t)holder.frame, &frame, sizeof frame))
            continue;
        while (marks->count < number)
            PL_PUSH(*marks, (pl_marks){ 0 });
        PL_AUTO char *field = read_text(r, &header, frame.function);
        marks->items[number - 1].bytes += usage.bytes;
        pl_marks_add_holder(&marks->items[number - 1],
                            &(pl_holder){ PL_HOLDER_HELD, field, field, holder.bytes, PL_NONE });
    }
}

static void close_reader(runtime_reader *reader)
{
    free(((agent_reader *)reader)->numbers.items);
    free(reader);
}

runtime_reader *agent_reader_open(process_memory *memory, const process_survey *process,
                                  pl_runtime runtime)
{
    size_t size = PL_MIN(process->agent_data.size, LARGEST_DATA);
    PL_AUTO char *data = pl_alloc(size, 1);
    agent_reader *r = NULL;
    bool readable = process_memory_read(memory, process->agent_data.start, data, size);
    for (size_t at = 0; readable && !r && at + sizeof(agent_header) <= size; at += 8) {
        const agent_header *header = (const agent_header *)(data + at);
        if (header->magic != AGENT_MAGIC || header->pid != process->own_pid)
            continue;
        r = PL_NEW(agent_reader);
        *r = (agent_reader){
            { runtime == PL_RUNTIME_JVM || runtime == PL_RUNTIME_V8, ask, read_heap, close_reader,
              runtime == PL_RUNTIME_JVM ? ask_for_holders : NULL, read_holders },
            memory,
            process->agent_data.start + at,
            runtime,
            .asked = header->mailboxes[runtime].asked,
            .taken = header->mailboxes[runtime].answered,
        };
    }
    return r ? &r->reader : NULL;
}
