/* Calls from the target: cycles, budgets and crashes. */
#include <stdio.h>
#include <string.h>

#include "probes/heap/heap_probe_internal.h"
#include "store/base/text.h"

/* Takes the text. */
static void name_call(heap_call *call, char *text)
{
    snprintf(call->name, sizeof call->name, "%.*s", (int)pl_text_fit(text, sizeof call->name - 1),
             text);
    free(text);
}

/* Budgets are read as they stand, so that those set before plateau attached count too. */
static void collect_budgets(heap_probe *probe, probed_process *process)
{
    uint32_t declarations = process->header->declarations;
    if (declarations == process->declarations_reported)
        return;
    process->declarations_reported = declarations;
    const wire_heap *heap;
    for (uint32_t i = WIRE_FIRST_CUSTOM_HEAP;
         i < WIRE_MAX_HEAPS && (heap = PROBED_ITEM(wire_heap, process, heaps, i)); i++) {
        heap_call call = { .kind = HEAP_CALL_BUDGET_SET, .bytes = heap->budget_bytes };
        uint32_t *reported = heap_number_at(&process->budgets_reported, i);
        if (call.bytes <= 0 && !*reported)
            continue;
        *reported = call.bytes > 0;
        name_call(&call, catalog_heap_series(heap));
        PL_PUSH(probe->pending_budgets, call);
    }
}

/* Through a catalog and numbers of its own, since the probe's belong to the reading thread. */
static pl_profile *read_crash_stack(const probed_process *process, uint32_t number)
{
    catalog known = { 0 };
    catalog_open(&known);
    probed_process view = { .segment = process->segment, .header = process->header };
    uint32_t added = catalog_stack_in(&known, &view, CATALOG_MALLOC, number);
    pl_profile *profile = PL_NEW(pl_profile);
    PL_EACH (module, known.modules)
        PL_PUSH(profile->modules, (pl_module){ .path = pl_strdup(module->path),
                                               .build_id = pl_strdup(module->build_id) });
    PL_EACH (frame, known.locations)
        PL_PUSH(profile->locations,
                (pl_location){ .module = frame->module, .offset = frame->offset });
    PL_PUSH(profile->stacks, (pl_stack){ 0 });
    const catalog_stack *stack = &known.stacks.items[added];
    for (uint32_t i = 0; i < stack->depth; i++)
        PL_PUSH(profile->stacks.items->locations, known.stack_locations.items[stack->first + i]);
    free(view.modules.items);
    free(view.locations.items);
    catalog_close(&known);
    return profile;
}

static bool translate(const probed_process *process, wire_call *posted, heap_call *call)
{
    const wire_heap *heap = PROBED_ITEM(wire_heap, process, heaps, posted->heap);
    if (posted->kind == WIRE_CALL_CYCLE || posted->kind == WIRE_CALL_CRASH) {
        *call = posted->kind == WIRE_CALL_CYCLE
                    ? (heap_call){ .kind = HEAP_CALL_CYCLE }
                    : (heap_call){ HEAP_CALL_CRASH, .pid = process->segment.pid,
                                   .stack = read_crash_stack(process, posted->heap) };
        posted->level[sizeof posted->level - 1] = '\0';
        name_call(call, call->kind == HEAP_CALL_CRASH ? loader_crash_cause(posted->level)
                                                      : pl_text_line(posted->level));
        return true;
    }
    if (posted->kind != WIRE_CALL_BUDGET_BROKEN || !heap)
        return false;
    *call = (heap_call){ .kind = HEAP_CALL_BUDGET_BROKEN, .bytes = heap->budget_bytes };
    name_call(call, catalog_heap_series(heap));
    return true;
}

static bool take_call(heap_probe *probe, probed_process *process, heap_call *call)
{
    wire_header *header = process->header;
    uint32_t posted = header->posted, taken = header->taken;
    collect_budgets(probe, process);
    const char *ring = probed_bytes(process, header->calls, WIRE_CALLS * sizeof(wire_call));
    while (!probe->pending_budgets.count && ring && taken != posted &&
           posted - taken <= WIRE_CALLS) {
        wire_call next;
        memcpy(&next, ring + taken % WIRE_CALLS * sizeof next, sizeof next);
        header->taken = ++taken;
        if (translate(process, &next, call)) {
            call->ticket = (uint64_t)process->serial << 32 | taken;
            return true;
        }
        probed_answer(process, taken);
    }
    if (!probe->pending_budgets.count)
        return false;
    *call = probe->pending_budgets.items[--probe->pending_budgets.count];
    return true;
}

void reader_take_ring(void *context, int pid)
{
    heap_probe *probe = context;
    bool known = false;
    uv_mutex_lock(&probe->table.lock);
    PL_EACH (process, probe->table.attached)
        known |= (*process)->segment.pid == pid &&
                 (*process)->header->taken != (*process)->header->posted;
    uv_mutex_unlock(&probe->table.lock);
    if (pid && !known)
        process_table_admit(&probe->table, pid);
    probe->options.called(probe->options.context);
}

bool heap_probe_next_call(heap_probe *probe, heap_call *call)
{
    bool found = false;
    uv_mutex_lock(&probe->table.lock);
    PL_EACH (process, probe->table.attached)
        found = found || take_call(probe, *process, call);
    uv_mutex_unlock(&probe->table.lock);
    return found;
}

void heap_probe_answer(heap_probe *probe, const heap_call *call)
{
    uv_mutex_lock(&probe->table.lock);
    PL_EACH (process, probe->table.attached)
        if ((*process)->serial == call->ticket >> 32)
            probed_answer(*process, (uint32_t)call->ticket);
    uv_mutex_unlock(&probe->table.lock);
}
