#include "probes/runtimes/hosts.h"

/* A process may load a runtime or call exec at any time, but mostly does so early. */
enum { LONGEST_BETWEEN_SURVEYS = 64 };

static void forget(runtime_host *host)
{
    for (hosted_runtime *each = host->runtimes; each < host->runtimes + PL_RUNTIMES; each++) {
        if (each->reader)
            each->reader->close(each->reader);
        PL_CLEAR(each->heap.stacks);
    }
    process_memory_close(host->memory);
    *host = (runtime_host){ host->pid, .present = host->present };
}

static void open_readers(runtime_host *host, const process_survey *found, runtimes_access access)
{
    bool is_go = found->hosts[PL_RUNTIME_GO] && !found->forked;
    bool has_agent = found->agent_data.size && access == RUNTIMES_COLLECT;
    if (access == RUNTIMES_RECOGNISE || (!is_go && !has_agent))
        return;
    if (!host->memory)
        host->memory = process_memory_open(host->pid, access == RUNTIMES_COLLECT);
    if ((host->closed = !host->memory))
        return;
    for (pl_runtime runtime = 0; runtime <= PL_RUNTIME_GO; runtime++) {
        runtime_reader **reader = &host->runtimes[runtime].reader;
        if (!*reader && runtime == PL_RUNTIME_GO && is_go)
            *reader = go_reader_open(host->memory, found);
        else if (!*reader && runtime != PL_RUNTIME_GO && has_agent)
            *reader = agent_reader_open(host->memory, found, runtime);
    }
}

static void survey(runtime_host *host, runtimes_access access)
{
    process_survey found = process_survey_of(host->pid);
    open_readers(host, &found, access);
    bool reads_any = false;
    for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++) {
        hosted_runtime *each = &host->runtimes[runtime];
        each->recognised = found.hosts[runtime] || each->state != READER_ABSENT;
        reads_any |= each->reader != NULL;
    }
    if (!reads_any) { /* it may be a parent's, lent by vfork */
        process_memory_close(host->memory);
        host->memory = NULL;
    }
}

void hosts_read(runtime_host *host, pl_runtime runtime, heap_probe *stacks)
{
    hosted_runtime *each = &host->runtimes[runtime];
    if (!each->reader)
        return;
    each->state = each->reader->read(each->reader, stacks, &each->heap);
    each->recognised |= each->state != READER_ABSENT;
    if (each->state == READER_GONE)
        forget(host);
}

static int by_pid(const void *a, const void *b)
{
    return PL_ORDER(((const runtime_host *)a)->pid, ((const runtime_host *)b)->pid);
}

void hosts_update(runtime_hosts *hosts, const pid_list *processes, runtimes_access access)
{
    size_t known = hosts->count, kept = 0;
    PL_EACH (host, *hosts)
        host->present = false;
    PL_EACH (pid, *processes) {
        runtime_host new = { *pid, .present = true };
        runtime_host *host = known ? bsearch(&new, hosts->items, known, sizeof new, by_pid) : NULL;
        if (host)
            host->present = true;
        else
            PL_PUSH(*hosts, new);
    }
    if (hosts->count > known)
        PL_SORT(*hosts, by_pid);
    PL_EACH (host, *hosts) {
        uint64_t readings = ++host->readings;
        if (!host->present) {
            forget(host);
            continue;
        }
        if (!(readings & (readings - 1)) || readings % LONGEST_BETWEEN_SURVEYS == 0)
            survey(host, access);
        hosts->items[kept++] = *host;
    }
    hosts->count = kept;
}

void hosts_clear(runtime_hosts *hosts)
{
    PL_EACH (host, *hosts)
        forget(host);
    PL_CLEAR(*hosts);
}
