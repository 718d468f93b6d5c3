#include "probes/heap/heap_probe.h"

#include <inttypes.h>
#include <string.h>

#include "probes/heap/heap_probe_internal.h"
#include "store/base/os/system.h"

heap_probe *heap_probe_open(const heap_probe_options *options, pl_error *err)
{
    heap_probe *probe = PL_NEW(heap_probe);
    probe->options = *options;
    probe->blind.launched = options->library;
    process_table_open(&probe->table, options->abort_over_budget);
    probe->shared.objects = shared_objects_open();
    catalog_open(&probe->known);
    if (!options->loop)
        return probe;
    probe->bell = doorbell_open(options->loop, probe->table.doorbell, reader_take_ring, probe, err);
    if (probe->bell && (!options->library || (probe->loader = loader_open(options->library, err))))
        return probe;
    heap_probe_close(probe);
    return NULL;
}

void heap_probe_close(heap_probe *probe)
{
    if (!probe)
        return;
    doorbell_close(probe->bell);
    process_table_close(&probe->table);
    catalog_close(&probe->known);
    free(probe->script_usage.items);
    name_list_clear(&probe->gauges);
    blind_spots_clear(&probe->blind);
    loader_close(probe->loader);
    free(probe->found.counted.items);
    free(probe->found.dropped.items);
    free(probe->found.unprobed.items);
    free(probe->pending_budgets.items);
    shared_objects_close(probe->shared.objects);
    free(probe->shared.by_stack.items);
    pl_index_clear(&probe->groups.index);
    free(probe->groups.list.items);
    free(probe->exited.items);
    free(probe->workers.items);
    free(probe);
}

bool heap_probe_has_stacks(const heap_probe *probe)
{
    return probe->options.stacks;
}

void heap_probe_prepare_environment(const heap_probe *probe, pl_strings *environment)
{
    if (!probe->loader)
        return;
    PL_AUTO char *host =
        pl_format(WIRE_HOST_VARIABLE "=%" PRIx64 ":%" PRIx64 ":%x", probe->table.doorbell,
                  probe->table.secret, loader_own_filters());
    loader_prepare_environment(probe->loader, environment);
    const char *mode = os_environment_get(environment, WIRE_MODE_VARIABLE);
    if (!probe->options.stacks)
        os_environment_set(environment, WIRE_MODE_VARIABLE "=counts");
    else if (!mode || strcmp(mode, "full") != 0)
        os_environment_set(environment, WIRE_MODE_VARIABLE "=stacks");
    os_environment_set(environment, host);
}

void heap_probe_set_epoch(heap_probe *probe, uint32_t epoch)
{
    process_table_set_epoch(&probe->table, epoch);
}

void heap_probe_tick(heap_probe *probe)
{
    process_table_tick(&probe->table);
}

void heap_probe_blind_spots(heap_probe *probe, pl_strings *sentences)
{
    blind_spots_take(&probe->blind, sentences);
}
