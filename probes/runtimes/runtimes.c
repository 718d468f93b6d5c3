/* Readings come in rounds: every runtime is asked to collect, and its answers are summed. */
#include "probes/runtimes/runtimes.h"

#include <math.h>

#include "probes/runtimes/unseen.h"
#include "store/base/os/system.h"

/* A round is due when it takes this share of the time. It is also due ROUNDS times in a run, so
 * that a short one has enough for a verdict, while all of them stay within the greater share and
 * the advance. That is spread over the planned run, or its end would go unread. */
#define USUAL_SHARE 0.01
#define GREATEST_SHARE 0.05
#define ADVANCE_S 10.0
#define ROUNDS 48

#define NOTICE_WAIT_S 0.5
#define COLLECTION_WAIT_S 60.0

struct runtimes {
    runtimes_options options;
    probe_loader *loader; /* or NULL */
    runtime_hosts hosts;
    bool has_cycles, has_asked;
    double asked_at_s, asked_at_cycle;
    double round_cost_s, total_cost_s;
    bool awaited[PL_RUNTIMES]; /* the latest round has no reading of it yet */
    bool reported[PL_RUNTIMES][UNSEEN_CAUSES];
};

runtimes *runtimes_open(const runtimes_options *options)
{
    return pl_copy(&(runtimes){ .options = *options }, sizeof(runtimes));
}

void runtimes_close(runtimes *r)
{
    if (!r)
        return;
    hosts_clear(&r->hosts);
    loader_close(r->loader);
    free(r);
}

void runtimes_prepare_environment(runtimes *r, pl_strings *environment)
{
    if (!r->loader && r->options.access == RUNTIMES_COLLECT)
        r->loader = process_agent_loader();
    if (r->loader)
        loader_prepare_environment(r->loader, environment);
}

/* From 0 to 1; 1 if no end is planned. */
static double progress(const runtimes *r, const runtimes_request *request)
{
    const runtimes_options *plan = &r->options;
    double by_cycles = plan->planned_cycles ? request->cycle / (double)plan->planned_cycles : NAN;
    double by_time = plan->planned_s > 0 ? request->time_s / plan->planned_s : NAN;
    return fmax(0, fmin(1, fmax(by_cycles, by_time)));
}

static bool is_round_due(const runtimes *r, const runtimes_request *request)
{
    double since_s = request->time_s - r->asked_at_s;
    if (!r->has_asked || since_s * USUAL_SHARE >= r->round_cost_s || request->is_last)
        return true;
    double cycles = fmax(request->cycle, (double)r->options.planned_cycles);
    bool wanted = r->has_cycles ? (request->cycle - r->asked_at_cycle) * ROUNDS >= cycles
                                : since_s * ROUNDS >= fmax(request->time_s, r->options.planned_s);
    return wanted && r->total_cost_s + r->round_cost_s <=
                         ADVANCE_S * progress(r, request) + GREATEST_SHARE * request->time_s;
}

static void read_runtime(runtimes *r, runtime_host *host, pl_runtime runtime, heap_probe *stacks)
{
    const live_heap *heap = &host->runtimes[runtime].heap;
    bool knew = heap->known;
    double before_s = heap->cost_s;
    hosts_read(host, runtime, stacks);
    /* A first answer has the costs of an earlier watcher, or a parent. */
    double cost_s = knew ? fmax(heap->cost_s - before_s, 0) : 0;
    r->round_cost_s += cost_s;
    r->total_cost_s += cost_s;
}

static bool is_pending(const hosted_runtime *each)
{
    return each->state == READER_ASKED || each->state == READER_COLLECTING;
}

/* One that is not prompt, and has not seen the request, has not allocated: its heap is as it was.
 */
static bool is_overdue(const hosted_runtime *each)
{
    return each->state == READER_COLLECTING ||
           (each->state == READER_ASKED && each->reader->is_prompt);
}

/* The sum of the latest answers, unless all are out of date. */
static void close_round(runtimes *r, pl_runtime runtime, pl_measures *measures)
{
    double bytes = 0;
    bool any = false;
    PL_EACH (host, r->hosts) {
        hosted_runtime *each = &host->runtimes[runtime];
        each->unanswered = is_overdue(each) ? each->unanswered + 1 : 0;
        bytes += each->heap.live_bytes;
        any |= each->heap.known && !each->unanswered;
    }
    if (any)
        PL_PUSH(*measures,
                (pl_measure){ pl_runtimes[runtime].live_series, PL_UNIT_BYTES, true, true, bytes });
    r->awaited[runtime] = false;
}

static void await_answer(runtimes *r, runtime_host *host, pl_runtime runtime, heap_probe *stacks,
                         double asked_s)
{
    const hosted_runtime *each = &host->runtimes[runtime];
    read_runtime(r, host, runtime, stacks);
    while (is_pending(each) && each->reader->is_prompt && !each->unanswered &&
           os_time_s(OS_CLOCK_AWAKE) - asked_s <
               (each->state == READER_ASKED ? NOTICE_WAIT_S : COLLECTION_WAIT_S)) {
        uv_sleep(1);
        read_runtime(r, host, runtime, stacks);
    }
}

static void ask_runtime(runtimes *r, pl_runtime runtime, heap_probe *stacks, pl_measures *measures)
{
    PL_EACH (host, r->hosts) {
        hosted_runtime *each = &host->runtimes[runtime];
        each->rounds += each->recognised;
        if (r->options.access == RUNTIMES_COLLECT && each->state >= READER_ASKED)
            each->reader->ask(each->reader);
    }
    double asked_s = os_time_s(OS_CLOCK_AWAKE);
    PL_EACH (host, r->hosts) {
        await_answer(r, host, runtime, stacks, asked_s);
        r->awaited[runtime] |= is_pending(&host->runtimes[runtime]);
    }
    if (!r->awaited[runtime])
        close_round(r, runtime, measures);
}

static void report_unseen(runtimes *r, pl_runtime runtime, pl_measures *measures,
                          pl_strings *blind_spots)
{
    double bytes = 0;
    PL_EACH (host, r->hosts) {
        unseen_cause cause = unseen_cause_of(host, runtime, &r->options);
        if (!cause)
            continue;
        bytes += process_private_bytes(host->pid);
        if (!r->reported[runtime][cause])
            PL_PUSH(*blind_spots, unseen_describe(host->pid, runtime, cause));
        r->reported[runtime][cause] = true;
    }
    if (bytes > 0)
        PL_PUSH(*measures,
                (pl_measure){ pl_runtimes[runtime].unseen_series, PL_UNIT_BYTES, .value = bytes });
}

static void report_holdings(const runtimes *r, heap_probe *stacks, pl_measures *measures)
{
    double mapped_bytes = 0;
    PL_AUTO heap_usages held = { 0 };
    PL_EACH (host, r->hosts) {
        mapped_bytes += host->runtimes[PL_RUNTIME_GO].heap.mapped_bytes;
        for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++)
            PL_EACH (usage, host->runtimes[runtime].heap.stacks)
                PL_PUSH(held, *usage);
    }
    if (stacks)
        heap_probe_set_script_usage(stacks, &held);
    if (mapped_bytes > 0)
        PL_PUSH(*measures,
                (pl_measure){ PL_GO_MAPPED_SERIES, PL_UNIT_BYTES, .value = mapped_bytes });
}

static bool read_all(runtimes *r, heap_probe *stacks, pl_measures *late)
{
    bool any = false;
    for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++) {
        PL_EACH (host, r->hosts) {
            read_runtime(r, host, runtime, stacks);
            any |= host->runtimes[runtime].recognised;
        }
        if (r->awaited[runtime])
            close_round(r, runtime, late);
    }
    return any;
}

runtimes_answers runtimes_read(runtimes *r, const runtimes_request *request, pl_measures *measures,
                               pl_strings *blind_spots)
{
    runtimes_answers answers = { 0 };
    r->has_cycles |= request->ends_cycle;
    /* Within a cycle, what is live depends on how far it has come. */
    if (!request->ends_cycle && request->cycle != PL_NO_CYCLE)
        return answers;
    hosts_update(&r->hosts, request->processes, r->options.access);
    answers.asked = read_all(r, request->stacks, &answers.late) && is_round_due(r, request);
    if (answers.asked) {
        r->has_asked = true;
        r->asked_at_s = request->time_s;
        r->asked_at_cycle = fmax(request->cycle, 0);
        r->round_cost_s = 0;
    }
    for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++) {
        if (answers.asked)
            ask_runtime(r, runtime, request->stacks, measures);
        report_unseen(r, runtime, measures, blind_spots);
    }
    report_holdings(r, request->stacks, measures);
    return answers;
}

void runtimes_find_holders(runtimes *r, heap_probe *stacks, double limit_bytes,
                           pl_marks_list *marks)
{
    PL_EACH (host, r->hosts)
        for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++) {
            const hosted_runtime *each = &host->runtimes[runtime];
            if (each->state != READER_ANSWERED || !each->reader->ask_for_holders ||
                each->heap.live_bytes > limit_bytes)
                continue;
            each->reader->ask_for_holders(each->reader);
            await_answer(r, host, runtime, stacks, os_time_s(OS_CLOCK_AWAKE));
            if (each->state == READER_ANSWERED)
                each->reader->read_holders(each->reader, marks);
        }
}
