#include "probes/preload/unwind/gates.h"

#include "probes/preload/counters.h"
#include "probes/preload/lock.h"
#include "probes/preload/private_pages.h"
#include "probes/preload/stacks.h"

#define SLOTS (1u << GATE_SLOT_BITS)
#define NEARBY_SLOTS 4
#define MAX_TABLES 128
#define MAX_GATES (WIRE_MAX_STACKS / 16)

/* A gate cannot close unless its thread has allocated this often in this period or the one before,
 * and it has itself been walked this often: in all, and in the period. */
#define BUSY_ALLOCATIONS 16384
#define LIFETIME_WALKS 1024
#define PERIOD_WALKS 32
/* One that could not close tries again after this many. */
#define RETRY_WALKS 4096

static PER_PROCESS uint32_t table_count;
static PER_PROCESS map first_stacks; /* by key, so that a gate keeps them when it loses its slot */

static bool allocates_much(probe_thread *thread, uint32_t period)
{
    uint32_t allocations = (uint32_t)thread->shared->allocations;
    bool much = allocations - thread->allocations_before >= BUSY_ALLOCATIONS;
    if (thread->period == period)
        return much || thread->allocated_much;
    thread->allocated_much = much && thread->period == period - 1;
    thread->period = period;
    thread->allocations_before = allocations;
    return thread->allocated_much;
}

static bool make_table(probe_thread *thread)
{
    if (!lock_take())
        return false;
    gate *table = table_count < MAX_TABLES ? pages_take(SLOTS * sizeof(gate)) : NULL;
    if (table) {
        table_count++;
        thread->gates = table;
        thread->gate_mask = SLOTS - 1;
    }
    lock_release();
    return thread->may_gate = table;
}

static uint32_t heat_of(const gate *slot, uint32_t period)
{
    return period - slot->seen_in > 2 ? 0 : slot->lifetime_walks;
}

static gate *find_gate(const probe_thread *thread, uint64_t key, uint32_t period)
{
    gate *home = &thread->gates[key >> (64 - GATE_SLOT_BITS)], *coldest = home;
    for (size_t i = 0; i < NEARBY_SLOTS; i++) {
        gate *slot = &thread->gates[(size_t)(home - thread->gates) ^ i];
        if (slot->key == key && slot->closed_in == period && home->closed_in != period) {
            gate displaced = *home;
            *home = *slot;
            *slot = displaced;
            return home;
        }
        if (slot->key == key)
            return slot;
        if (heat_of(slot, period) < heat_of(coldest, period))
            coldest = slot;
    }
    if (coldest->closed_in == period)
        return NULL;
    *coldest = (gate){ .key = key };
    return coldest;
}

/* A process that is loading frees little of what it takes, and those blocks are likely to last. */
static bool process_is_churning(void)
{
    int64_t allocations = 0, frees = 0;
    for (uint32_t i = 0; i < probe_header->threads.count; i++) {
        allocations += counters_of_thread(i)->allocations;
        frees += counters_of_thread(i)->frees;
    }
    return frees >= allocations / 2;
}

static uint32_t first_stack_of(uint64_t key, call_site site)
{
    uint32_t location = stacks_rule(unwind_return_address(site)).location;
    key = map_mix(key, location) | 1; /* other code may have been loaded at the same address */
    uint32_t first = map_find(&first_stacks, key);
    if (first || location <= STACKS_OWN_CODE || first_stacks.count >= MAX_GATES || !lock_take())
        return first;
    if (map_make_room(&first_stacks) && (first = stacks_add_pair(location)))
        map_set(&first_stacks, key, first);
    lock_release();
    return first;
}

static void close_if_safe(probe_thread *thread, gate *site_gate, call_site site, uint32_t period)
{
    if (!site_gate->stack && !(site_gate->stack = first_stack_of(site_gate->key, site)))
        return;
    bool latest_is_young = site_gate->closed_in && site_gate->closed_in == period - 1;
    if (counters_live_blocks(site_gate->stack ^ 1) ||
        (!latest_is_young && (counters_live_blocks(site_gate->stack) || !process_is_churning())))
        return;
    wire_counter *counter = counters_of_stack(thread, site_gate->stack ^ 1);
    if (!counter)
        return;
    site_gate->counter = counter;
    site_gate->stack ^= 1;
    site_gate->closed_in = period;
}

uint32_t gate_stack(probe_thread *thread, call_site site)
{
    uint32_t period = gate_period(thread);
    bool has_gates = thread->may_gate && allocates_much(thread, period) &&
                     (thread->gate_mask || make_table(thread));
    gate *found = has_gates ? find_gate(thread, gate_key(site), period) : NULL;
    if (!found)
        return unwind_stack(thread, site);
    if (found->closed_in == period)
        return found->stack;
    if (found->seen_in != period)
        found->walks = 0;
    found->seen_in = period;
    if (found->lifetime_walks < LIFETIME_WALKS)
        found->lifetime_walks++;
    else if (++found->walks % RETRY_WALKS == PERIOD_WALKS)
        close_if_safe(thread, found, site, period);
    return unwind_stack(thread, site);
}
