/* A leak in a worker that is replaced never adds up in the tree's totals. It shows only within
 * each worker's own life, so every process keeps what it held at three ages. */
#include "probes/heap/heap_probe_internal.h"

static int64_t bytes_of(const heap_usages *held, uint32_t stack, size_t *cursor)
{
    while (*cursor < held->count && held->items[*cursor].stack < stack)
        ++*cursor;
    return *cursor < held->count && held->items[*cursor].stack == stack ? held->items[*cursor].bytes
                                                                        : 0;
}

void workers_note_reading(heap_probe *probe, probed_process *process)
{
    uint64_t age = ++process->age;
    /* A process that is alone has no master to replace it. */
    if (probe->found.counted.count == 1 || age < 2 || age & (age - 1))
        return;
    heap_usages oldest = process->checkpoints[0];
    process->checkpoints[0] = process->checkpoints[1];
    process->checkpoints[1] = process->checkpoints[2];
    reader_usage_of(probe, &process, 1, &oldest);
    process->checkpoints[2] = oldest;
    process->checkpoint_age = age;
}

void workers_note_exit(heap_probe *probe, probed_process *process)
{
    /* The later stretch must be a fair part of the life. */
    size_t first = 4 * process->checkpoint_age <= 3 * process->age;
    double middle_age = (double)process->checkpoint_age / (first ? 1 : 2);
    double age = (double)process->age;
    if (middle_age < 4)
        return;
    PL_AUTO heap_usages at_exit = { 0 };
    reader_usage_of(probe, &process, 1, &at_exit);
    size_t cursors[2] = { 0 };
    PL_EACH (held, at_exit) {
        int64_t start = bytes_of(&process->checkpoints[first], held->stack, &cursors[0]);
        int64_t middle = bytes_of(&process->checkpoints[first + 1], held->stack, &cursors[1]);
        while (probe->workers.count <= held->stack)
            PL_PUSH(probe->workers, (heap_worker_growth){ .stack = probe->workers.count });
        heap_worker_growth *sum = &probe->workers.items[held->stack];
        sum->changed = true;
        sum->growth.workers++;
        sum->growth.growing += start < middle && middle < held->bytes;
        sum->growth.early_bytes += (double)(middle - start) * age / (middle_age / 2);
        sum->growth.late_bytes += (double)(held->bytes - middle) * age / (age - middle_age);
    }
}

void heap_probe_worker_growth(heap_probe *probe, heap_worker_growths *changed)
{
    changed->count = 0;
    PL_EACH (sum, probe->workers) {
        if (sum->changed && sum->growth.growing)
            PL_PUSH(*changed, *sum);
        sum->changed = false;
    }
}
