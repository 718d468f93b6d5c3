#include "probes/runtimes/agent/heap.h"

#include <string.h>

enum {
    FIRST_SLOTS = 512,
    BYTES_PER_SLOT = sizeof(sample) + HEAP_FILTER_PER_SLOT,
    SLOTS_PER_SAMPLE = 4, /* nearly every look-up misses, and should do so at once */
    MOST_SAMPLES = 1 << 16,
    MOST_INTERVAL = 4 << 20,
    SAMPLES_PER_PACING = 64,
    FEWEST_TO_CATCH_UP = 16, /* samples' worth of CPU; a shorter time says little of the pace */
};

static sample no_slots[1];
static uint8_t no_filter[HEAP_FILTER_PER_SLOT];
/* By stack: the samples that have survived a collection, and are not yet freed. */
static agent_usage *surviving[AGENT_RUNTIMES];
static int64_t live_totals[AGENT_RUNTIMES];

static uint64_t next_random(script_heap *heap)
{
    heap->random = heap->random * 6364136223846793005u + 1442695040888963407u;
    return heap->random >> 32;
}

void heap_open(script_heap *heap, agent_runtime runtime, int64_t least_interval)
{
    agent_mailbox *box = &agent.mailboxes[runtime];
    *heap = (script_heap){ runtime,
                           .noticed = box->answered,
                           .slots = no_slots,
                           .filter = no_filter,
                           .slot_count = 1,
                           .interval = least_interval,
                           .least_interval = least_interval,
                           .random = agent_now_ns() };
    agent_lock();
    if (!surviving[runtime] &&
        (surviving[runtime] = agent_map(2 * sizeof(agent_usage) * AGENT_MAX_STACKS)))
        box->usage = (uintptr_t)(surviving[runtime] + AGENT_MAX_STACKS);
    agent_unlock();
}

static void release_slots(sample *slots, size_t count)
{
    if (slots != no_slots)
        agent_unmap(slots, count * BYTES_PER_SLOT);
}

void heap_close(script_heap *heap)
{
    heap_remove_if(heap, NULL);
    heap_set_live(heap, 0);
    release_slots(heap->slots, heap->slot_count);
    heap->slots = no_slots;
    heap->filter = no_filter;
    heap->slot_count = 1;
}

void heap_notice(script_heap *heap)
{
    agent_mailbox *box = &agent.mailboxes[heap->runtime];
    box->noticed = heap->noticed = box->asked;
}

void heap_set_live(script_heap *heap, int64_t live_bytes)
{
    agent_lock();
    live_totals[heap->runtime] += live_bytes - heap->live_bytes;
    heap->live_bytes = live_bytes;
    agent_unlock();
}

/* Needs the lock. */
static void count(const script_heap *heap, const sample *s, int64_t sign)
{
    surviving[heap->runtime][s->stack].bytes += sign * s->bytes;
    surviving[heap->runtime][s->stack].blocks += sign * s->blocks;
}

void heap_number_stacks(script_heap *heap)
{
    for (sample *s = heap->slots; s < heap->slots + heap->slot_count; s++)
        if (s->block && !s->numbered) {
            s->stack = stacks_number(s->stack);
            s->numbered = true;
        }
}

void heap_answer(script_heap *heap, int64_t live_bytes, uint64_t cost_ns)
{
    agent_mailbox *box = &agent.mailboxes[heap->runtime];
    heap_set_live(heap, live_bytes);
    heap_number_stacks(heap);
    agent_lock();
    for (sample *s = heap->slots; s < heap->slots + heap->slot_count; s++)
        if (s->block && !s->survived) {
            s->survived = true;
            count(heap, s, 1);
        }
    if (box->usage) {
        box->usage_count = agent.stack_count;
        memcpy((void *)box->usage, surviving[heap->runtime],
               box->usage_count * sizeof(agent_usage));
    }
    box->live_bytes = live_totals[heap->runtime];
    box->cost_ns += cost_ns;
    box->answered = heap->noticed;
    agent_unlock();
}

static void postpone(script_heap *heap, int64_t bytes)
{
    heap->countdown += bytes;
    heap->counted_from += bytes;
}

/* Points lie along the allocated bytes, `interval` apart on average, and a block weighs that much
 * for each point within it. One that must contain a point weighs just its size. */
int64_t heap_weigh(script_heap *heap, size_t size)
{
    if ((int64_t)size >= 2 * heap->interval) {
        postpone(heap, (int64_t)size);
        return (int64_t)size;
    }
    int64_t bytes = 0;
    for (; heap->countdown < 0; bytes += heap->interval)
        postpone(heap, 1 + (int64_t)(next_random(heap) % (2 * heap->interval - 1)));
    return bytes;
}

void heap_pace(script_heap *heap, uint64_t cpu_ns_each)
{
    if (++heap->since_paced < SAMPLES_PER_PACING)
        return;
    uint64_t now_ns = agent_cpu_ns();
    if (now_ns - heap->paced_at_ns < SAMPLES_PER_PACING * cpu_ns_each)
        heap->interval += heap->interval < MOST_INTERVAL ? heap->interval / 8 : 0;
    else
        heap->interval -= heap->interval / 9;
    if (heap->interval < heap->least_interval)
        heap->interval = heap->least_interval;
    heap->paced_at_ns = now_ns;
    heap->since_paced = 0;
}

void heap_catch_up(script_heap *heap, uint64_t cpu_ns_each)
{
    uint64_t now_ns = agent_cpu_ns();
    uint64_t affordable = (now_ns - heap->caught_up_at_ns) / cpu_ns_each;
    if (affordable < FEWEST_TO_CATCH_UP)
        return;
    int64_t interval = (heap->counted_from - heap->countdown) / (int64_t)affordable;
    interval = interval < heap->least_interval ? heap->least_interval : interval;
    if (2 * interval < heap->interval) {
        heap->interval = interval;
        heap->countdown = (int64_t)(next_random(heap) % interval);
    }
    heap->counted_from = heap->countdown;
    heap->caught_up_at_ns = now_ns;
}

static void uncount(script_heap *heap, sample *s)
{
    if (!s->survived)
        return;
    agent_lock();
    count(heap, s, -1);
    agent_unlock();
    s->survived = false;
}

/* Later samples move up, so that no search ends early. */
void heap_remove(script_heap *heap, sample *found)
{
    uncount(heap, found);
    uint8_t *others = heap_filter_of(heap, found->block);
    *others -= *others < UINT8_MAX; /* a full one has lost count */
    if (!found->numbered)
        stacks_discard(found->stack);
    size_t mask = heap->slot_count - 1, hole = (size_t)(found - heap->slots);
    for (size_t at = (hole + 1) & mask; heap->slots[at].block; at = (at + 1) & mask)
        if (((at - heap_home(heap, heap->slots[at].block)) & mask) >= ((at - hole) & mask)) {
            heap->slots[hole] = heap->slots[at];
            hole = at;
        }
    heap->slots[hole].block = 0;
    heap->sample_count--;
}

void heap_remove_if(script_heap *heap, bool (*is_dead)(uintptr_t block))
{
    for (sample *s = heap->slots; s < heap->slots + heap->slot_count; s++)
        while (s->block && (!is_dead || is_dead(s->block)))
            heap_remove(heap, s);
}

void heap_remove_survivors(script_heap *heap)
{
    for (sample *s = heap->slots; s < heap->slots + heap->slot_count; s++)
        while (s->block && s->survived)
            heap_remove(heap, s);
}

static void place(script_heap *heap, sample s)
{
    size_t at = heap_home(heap, s.block);
    while (heap->slots[at].block)
        at = (at + 1) & (heap->slot_count - 1);
    heap->slots[at] = s;
    uint8_t *others = heap_filter_of(heap, s.block);
    *others += *others < UINT8_MAX;
    heap->sample_count++;
}

/* Of the light samples, a random half go and the others count twice. */
static bool survives_thinning(script_heap *heap, sample *s)
{
    if (s->bytes >= 2 * heap->least_interval)
        return true;
    uncount(heap, s);
    s->bytes *= 2;
    s->blocks *= 2;
    bool kept = next_random(heap) & 1;
    if (!kept && !s->numbered)
        stacks_discard(s->stack);
    if (!kept && heap->dropped)
        heap->dropped(s->block);
    return kept;
}

static bool make_room(script_heap *heap)
{
    bool thins = heap->sample_count >= MOST_SAMPLES;
    size_t old_count = heap->slot_count;
    size_t new_count = thins ? old_count : old_count < FIRST_SLOTS ? FIRST_SLOTS : 2 * old_count;
    sample *old = heap->slots, *slots = agent_map(new_count * BYTES_PER_SLOT);
    if (!slots)
        return false;
    heap->slots = slots;
    heap->filter = (uint8_t *)(slots + new_count);
    heap->slot_count = new_count;
    heap->sample_count = 0;
    heap->least_interval *= 1 + thins;
    for (sample *s = old; s < old + old_count; s++)
        if (s->block && (!thins || survives_thinning(heap, s)))
            place(heap, *s);
    release_slots(old, old_count);
    return true;
}

bool heap_add(script_heap *heap, uintptr_t block, size_t size, int64_t bytes,
              const backtrace *calls)
{
    if (!surviving[heap->runtime] || !size)
        return false;
    while (SLOTS_PER_SAMPLE * heap->sample_count >= heap->slot_count || heap->slots == no_slots)
        if (!make_room(heap))
            return false;
    uint64_t blocks = ((uint64_t)bytes + size / 2) / size;
    place(heap, (sample){ block, bytes, blocks ? blocks : bytes > 0, .stack = stacks_park(calls) });
    return true;
}
