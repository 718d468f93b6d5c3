/* Walks a stack by cached rules, noting each word that it reads for the memo. */
#include <string.h>

#include "probes/preload/lock.h"
#include "probes/preload/modules.h"
#include "probes/preload/private_pages.h"
#include "probes/preload/stacks.h"
#include "probes/preload/unwind/stack_bounds.h"
#include "probes/preload/unwind/unwind.h"

#define MAX_CHECKS (2 * WIRE_MAX_FRAMES)

/* A memo grows fourfold when full, as far as the process's allowance goes; then it starts over. */
#define FIRST_MEMO_BYTES (16u << 10)
#define SMALL_MEMO_BYTES (64u << 10) /* every thread may have this much */
#define LARGEST_MEMO_BYTES (16u << 20)
#define ALL_MEMOS_BYTES (20u << 20)
#define WALK_BYTES_PER_HINT 64

static PER_PROCESS size_t memo_bytes;

typedef struct {
    call_site site;
    uintptr_t readable_low, readable_high;
    bool memorable;
    uint32_t count;
    uint64_t checks[MAX_CHECKS + 1];
    stack_trace trace;
} walker;

/* A coroutine's stack, or a wrong rule, can lead anywhere. */
HOT bool read_word(walker *walk, uintptr_t address, uintptr_t *word)
{
    if (UNLIKELY(address % 8))
        return walk->memorable = false;
    if (UNLIKELY(address < walk->readable_low || address >= walk->readable_high)) {
        if (!page_of(address) || !page_is_readable(page_of(address)))
            return false;
        walk->readable_low = page_of(address);
        walk->readable_high = walk->readable_low + WIRE_PAGE;
    }
    *word = *(const uintptr_t *)address;
    uintptr_t distance = (address - (uintptr_t)walk->site) / 8;
    if (UNLIKELY(distance > UINT16_MAX || *word >> 48 || walk->count == MAX_CHECKS))
        walk->memorable = false;
    else
        walk->checks[walk->count++] = *word << 16 | distance;
    return true;
}

/* To the caller's frame. rbp is read only when a rule needs it: most code keeps ever-changing data
 * there. */
HOT bool step(walker *walk, unwind_rule rule, uintptr_t *rsp, uintptr_t *rbp_saved_at)
{
    if (rule.step == STEP_NONE)
        return false;
    uintptr_t cfa = *rsp + rule.cfa_offset, rbp = 0;
    if (rule.step != STEP_FROM_RSP) {
        if (!*rbp_saved_at || !read_word(walk, *rbp_saved_at, &rbp))
            return false;
        cfa = rbp + rule.cfa_offset;
    }
    if (rule.step == STEP_REALIGNED) {
        if (!read_word(walk, cfa, &cfa))
            return false;
        *rbp_saved_at = rbp;
    } else if (rule.rbp_slot != RBP_UNCHANGED) {
        intptr_t words = rule.rbp_slot < 0 ? rule.rbp_slot : rule.rbp_slot - RBP_ABOVE;
        *rbp_saved_at = rule.rbp_slot == RBP_LOST ? 0 : cfa + 8 * words;
    }
    if (cfa <= *rsp)
        return false;
    *rsp = cfa;
    return true;
}

HOT void walk_from(walker *walk, uintptr_t rsp, uintptr_t rbp_saved_at)
{
    for (uintptr_t code; read_word(walk, rsp - 8, &code) && code;) {
        unwind_rule rule = stacks_rule(code);
        if (!stacks_add_frame(&walk->trace, rule) || !step(walk, rule, &rsp, &rbp_saved_at))
            return;
    }
}

const void *unwind_find_return(call_site site, uintptr_t address)
{
    walker walk = { .site = site };
    uintptr_t rsp = (uintptr_t)(site + 2), rbp_saved_at = (uintptr_t)site, code;
    loaded_object object;
    while (read_word(&walk, rsp - 8, &code)) {
        if (code == address)
            return (const void *)(rsp - 8);
        if (!modules_locate(code - 1, &object) ||
            !step(&walk, unwind_rule_at(object.unwind_table, code - 1), &rsp, &rbp_saved_at))
            break;
    }
    return NULL;
}

void unwind_interrupted(uintptr_t code, uintptr_t rsp, const void *rbp, stack_trace *trace)
{
    walker walk = { 0 };
    uintptr_t rbp_saved_at = (uintptr_t)rbp;
    unwind_rule rule = stacks_rule(code + 1); /* as if it were a return address */
    if (stacks_add_frame(&walk.trace, rule) && step(&walk, rule, &rsp, &rbp_saved_at))
        walk_from(&walk, rsp, rbp_saved_at);
    *trace = walk.trace;
}

/* The walk of a coroutine can end on a word past the top of its stack, in a mapping that may be
 * gone by the time that the memo would check it. */
static bool may_have_left_its_stack(const probe_thread *thread, const walker *walk)
{
    if (walk->count < 2)
        return false;
    uintptr_t last = (uintptr_t)&walk->site[(uint16_t)walk->checks[walk->count - 1]];
    uintptr_t before = (uintptr_t)&walk->site[(uint16_t)walk->checks[walk->count - 2]];
    return (last < thread->stack_low || last >= thread->stack_high) &&
           page_of(last) != page_of(before);
}

static size_t with_hints(size_t walk_bytes)
{
    return walk_bytes + walk_bytes / WALK_BYTES_PER_HINT * sizeof(memo_hint);
}

static void grow(memo *known)
{
    size_t size = known->size ? 4 * known->size : FIRST_MEMO_BYTES;
    if (size > LARGEST_MEMO_BYTES || !lock_take())
        return;
    bool allowed = size <= SMALL_MEMO_BYTES || memo_bytes + size - known->size <= ALL_MEMOS_BYTES;
    char *walks = allowed ? pages_take(with_hints(size)) : NULL;
    if (walks) {
        pages_discard(known->walks, with_hints(known->size));
        memo_bytes += size - known->size;
        *known = (memo){ .walks = walks, .hints = (memo_hint *)(walks + size), .size = size };
    }
    lock_release();
}

static bool make_room(memo *known, size_t size)
{
    if (known->used + size <= known->size)
        return true;
    if (known->hint_mask || !known->size) /* else it is not full, only forgotten */
        grow(known);
    if (!known->size)
        return false;
    size_t hints = known->size / WALK_BYTES_PER_HINT;
    if (known->used)
        memset(known->hints, 0, hints * sizeof(memo_hint));
    known->used = 0;
    known->hint_mask = hints - 1;
    return true;
}

static void remember(memo *known, walker *walk, uint32_t stack, memo_route route)
{
    walk->checks[walk->count++] = MEMO_LAST_CHECK;
    size_t check_bytes = walk->count * sizeof *walk->checks;
    if (!make_room(known, sizeof(memo_walk) + check_bytes))
        return;
    /* Making room may have emptied the memo. */
    if (route.parent >= known->used || route.agreed >= walk->count ||
        memcmp(((memo_walk *)(known->walks + route.parent))->checks, walk->checks,
               route.agreed * sizeof *walk->checks) != 0)
        route = (memo_route){ route.hash, MEMO_NO_WALK, 0 };
    memo_walk *kept = (memo_walk *)(known->walks + known->used);
    *kept = (memo_walk){ walk->site, stack, route.parent, route.agreed };
    memcpy(kept->checks, walk->checks, check_bytes);
    known->hints[route.hash & known->hint_mask] = (memo_hint){ memo_tag(route.hash), known->used };
    known->used += sizeof *kept + check_bytes;
}

uint32_t unwind_and_remember(probe_thread *thread, call_site site, memo_route route)
{
    walker *walk = stacks_scratch(thread, sizeof *walk);
    if (!walk)
        return WIRE_UNKNOWN_STACK;
    find_own_stack(thread, (uintptr_t)site);
    walk->site = site;
    walk->readable_low = thread->stack_low;
    walk->readable_high = thread->stack_high;
    walk->memorable = true;
    walk->count = walk->trace.depth = 0;
    walk_from(walk, (uintptr_t)(site + 2), (uintptr_t)site);
    uint32_t stack = stacks_number(&walk->trace);

    if (walk->memorable && walk->count && !may_have_left_its_stack(thread, walk))
        remember(&thread->memo, walk, stack, route);
    return stack;
}
