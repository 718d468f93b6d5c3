/* The heap of shared memory that the target has made. It outlasts the processes that made it. */
#include "probes/heap/heap_probe_internal.h"
#include "probes/heap/stack_types.h"

#define SHARE 0.01
#define ADVANCE_S 1.0

void reader_take_shared_objects(heap_probe *probe, probed_process *process)
{
    uint32_t count = process->header->shared_object_count;
    const wire_shared_object *ring = probed_bytes(process, process->header->shared_objects & -8u,
                                                  WIRE_SHARED_OBJECTS * sizeof *ring);
    if (count - process->shared_objects_read > WIRE_SHARED_OBJECTS)
        process->shared_objects_read = count - WIRE_SHARED_OBJECTS;
    for (; ring && process->shared_objects_read != count; process->shared_objects_read++) {
        wire_shared_object made = ring[process->shared_objects_read % WIRE_SHARED_OBJECTS];
        made.stack = probed_has_stacks(process)
                         ? catalog_stack_in(&probe->known, process, CATALOG_SHARED, made.stack)
                         : PL_NONE;
        shared_objects_add(probe->shared.objects, &process->segment, made);
        probe->shared.made++;
    }
}

typedef struct {
    shared_heap *heap;
    stack_types types;
} measurement;

static void add_object(void *context, uint32_t stack, int64_t bytes, const char *type)
{
    measurement *m = context;
    m->heap->held.bytes += bytes;
    m->heap->held.blocks++;
    reader_add_usage(&m->heap->by_stack, stack, (wire_counter){ bytes, 1 });
    stack_types_add(&m->types, stack, type);
}

static void measure(heap_probe *probe)
{
    measurement m = { .heap = &probe->shared };
    m.heap->held = (wire_counter){ 0 };
    m.heap->by_stack.count = 0;
    shared_objects_visit(m.heap->objects, add_object, &m);
    stack_types_commit(&m.types, &probe->known);
}

void reader_measure_shared_memory(heap_probe *probe, pl_measures *measures)
{
    shared_heap *heap = &probe->shared;
    if (!heap->made || !pl_pacer_begin_ahead(&heap->pacer, reader_pace_s(probe), SHARE, ADVANCE_S))
        return;
    measure(probe);
    pl_pacer_end(&heap->pacer);
    PL_PUSH(*measures, (pl_measure){ probe->known.heaps.names.items[CATALOG_SHARED], PL_UNIT_BYTES,
                                     true, true, heap->held.bytes });
}

void reader_add_shared_usage(heap_probe *probe, heap_usages *by_stack)
{
    if (!probe->shared.made)
        return;
    PL_EACH (process, probe->found.counted)
        reader_take_shared_objects(probe, *process);
    measure(probe);
    PL_EACH (usage, probe->shared.by_stack)
        if (usage->blocks)
            reader_add_usage(by_stack, usage->stack, (wire_counter){ usage->bytes, usage->blocks });
}
