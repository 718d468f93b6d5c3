#include "probes/heap/heap_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "probes/heap/internal.h"
#include "store/base/text.h"

static bool find_library(heap_probe *probe, const char *library, pl_error *err)
{
    probe->library_fd = open(library, O_RDONLY | O_CLOEXEC);
    if (probe->library_fd < 0)
        return pl_fail_errno(err, errno, "open the probe %s", library);
    /* The loader splits LD_PRELOAD at spaces and colons, expands $, and has no way to quote. */
    probe->preload = *library == '/' && !strpbrk(library, " :$")
                         ? pl_strdup(library)
                         : pl_format("/proc/%d/fd/%d", getpid(), probe->library_fd);
    return true;
}

heap_probe *heap_probe_open(const heap_probe_options *options, pl_error *err)
{
    heap_probe *probe = PL_NEW(heap_probe);
    if (!process_table_open(&probe->table, options->abort_over_budget, err) ||
        !doorbell_open(&probe->bell, probe->table.doorbell, err)) {
        free(probe);
        return NULL;
    }
    probe->library_fd = -1;
    probe->stacks = options->stacks;
    probe->blind.launched = options->library;
    catalog_open(&probe->known);
    if (options->library && !find_library(probe, options->library, err)) {
        heap_probe_close(probe);
        return NULL;
    }
    return probe;
}

void heap_probe_close(heap_probe *probe)
{
    if (!probe)
        return;
    doorbell_close(&probe->bell);
    process_table_close(&probe->table);
    catalog_close(&probe->known);
    name_list_clear(&probe->gauges);
    blind_spots_clear(&probe->blind);
    if (probe->library_fd >= 0)
        close(probe->library_fd);
    free(probe->found.counted.items);
    free(probe->found.dropped.items);
    free(probe->found.unprobed.items);
    free(probe->pending_budgets.items);
    free(probe->exited.items);
    free(probe->workers.items);
    free(probe->preload);
    free(probe);
}

/* With `before`, what the variable held follows after a colon. */
static void set_variable(pl_strings *environment, const char *name, const char *value, bool before)
{
    size_t length = strlen(name);
    bool found = false;
    PL_EACH (entry, *environment) {
        if (!pl_starts_with(*entry, name) || (*entry)[length] != '=')
            continue;
        const char *rest = before ? *entry + length + 1 : "";
        char *changed = pl_format("%s=%s%s%s", name, value, *rest ? ":" : "", rest);
        free(*entry);
        *entry = changed;
        found = true;
    }
    if (!found)
        PL_PUSH(*environment, pl_format("%s=%s", name, value));
}

void heap_probe_prepare_environment(const heap_probe *probe, pl_strings *environment)
{
    char *host = pl_format("%" PRIx64 ":%" PRIx64, probe->table.doorbell, probe->table.secret);
    set_variable(environment, "LD_PRELOAD", probe->preload, true);
    set_variable(environment, WIRE_MODE_VARIABLE, probe->stacks ? "stacks" : "counts", false);
    set_variable(environment, WIRE_HOST_VARIABLE, host, false);
    /* Else a program built with AddressSanitizer refuses to start after any preloaded library. */
    set_variable(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", true);
    free(host);
}

void heap_probe_set_epoch(heap_probe *probe, uint32_t epoch)
{
    process_table_set_epoch(&probe->table, epoch);
}

void heap_probe_blind_spots(heap_probe *probe, pl_strings *sentences)
{
    blind_spots_take(&probe->blind, sentences);
}
