#include "probes/runtimes/agent/stacks.h"

#include <string.h>

enum { FIRST_SLOTS = 1024, MOST_KEYS = 1 << 18, MOST_PARKED = 1 << 17 };

typedef struct {
    uint64_t key; /* 0 for none */
    uint32_t number;
} slot;

typedef struct {
    slot *slots;
    size_t size, count;
} numbering;

static numbering places, texts, frames, stacks;

static slot *slot_of(const numbering *n, uint64_t key)
{
    size_t at = mix(0, key) & (n->size - 1);
    while (n->slots[at].key && n->slots[at].key != key)
        at = (at + 1) & (n->size - 1);
    return &n->slots[at];
}

static uint32_t find(const numbering *n, uint64_t key)
{
    return n->size ? slot_of(n, key)->number : 0;
}

static uint32_t remember(numbering *n, uint64_t key, uint32_t number)
{
    if (2 * n->count >= n->size) {
        size_t size = n->size ? 2 * n->size : FIRST_SLOTS;
        numbering larger = { agent_map(size * sizeof(slot)), size, n->count };
        if (!larger.slots)
            return number;
        for (size_t i = 0; i < n->size; i++)
            if (n->slots[i].key)
                *slot_of(&larger, n->slots[i].key) = n->slots[i];
        agent_unmap(n->slots, n->size * sizeof(slot));
        *n = larger;
    }
    *slot_of(n, key) = (slot){ key, number };
    n->count++;
    return number;
}

static bool open_tables(void)
{
    size_t frame_bytes = AGENT_MAX_FRAMES * sizeof(agent_frame);
    if (agent.text)
        return true;
    agent.text =
        (uintptr_t)agent_map(AGENT_MAX_TEXT + frame_bytes + AGENT_MAX_STACKS * sizeof(agent_stack));
    if (!agent.text)
        return false;
    agent.frames = agent.text + AGENT_MAX_TEXT;
    agent.stacks = agent.frames + frame_bytes;
    agent.text_size = agent.frame_count = agent.stack_count = 1;
    return true;
}

static uint32_t add_text(const char *text)
{
    uint64_t key = 1;
    for (const char *c = text; *c; c++)
        key = mix(key, (unsigned char)*c);
    uint32_t known = find(&texts, key), size = strlen(text) + 1;
    if (known || size == 1 || size > AGENT_MAX_TEXT - agent.text_size)
        return known;
    memcpy((char *)agent.text + agent.text_size, text, size);
    return remember(&texts, key, atomic_fetch_add(&agent.text_size, size));
}

static uint32_t add_frame(agent_frame frame)
{
    uint64_t key = mix(mix(mix(1, frame.function), frame.file), frame.line);
    uint32_t known = find(&frames, key);
    if (known || agent.frame_count == AGENT_MAX_FRAMES)
        return known;
    ((agent_frame *)agent.frames)[agent.frame_count] = frame;
    return remember(&frames, key, agent.frame_count++);
}

uint32_t stacks_find_frame(uint64_t key)
{
    agent_lock();
    uint32_t frame = find(&places, key);
    agent_unlock();
    return frame;
}

uint32_t stacks_add_frame(uint64_t key, const char *function, const char *file, uint32_t line)
{
    agent_lock();
    uint32_t frame = open_tables()
                         ? add_frame((agent_frame){ add_text(function), add_text(file), line })
                         : NO_FRAME;
    if (places.count >= MOST_KEYS) { /* code that is compiled again and again */
        agent_unmap(places.slots, places.size * sizeof(slot));
        places = (numbering){ 0 };
    }
    if (key && frame)
        remember(&places, key, frame);
    agent_unlock();
    return frame;
}

static uint32_t add_call(uint32_t caller, uint32_t frame)
{
    uint64_t key = (uint64_t)caller << 32 | frame;
    uint32_t known = find(&stacks, key);
    if (known || agent.stack_count == AGENT_MAX_STACKS)
        return known;
    ((agent_stack *)agent.stacks)[agent.stack_count] = (agent_stack){ caller, frame };
    return remember(&stacks, key, agent.stack_count++);
}

/* Past half of the room, a stack that is new keeps only its inner frames. */
static uint32_t add_stack(const uint32_t *innermost, size_t depth)
{
    enum { SHORTENED_DEPTH = 6 };
    uint32_t stack = 0;
    agent_lock();
    bool crowded = agent.stack_count > AGENT_MAX_STACKS / 2;
    for (size_t i = depth; i-- > 0;) {
        if (innermost[i] == NO_FRAME)
            continue;
        if (crowded && depth > SHORTENED_DEPTH &&
            !find(&stacks, (uint64_t)stack << 32 | innermost[i])) {
            i = depth = SHORTENED_DEPTH;
            stack = 0;
        } else if (!(stack = add_call(stack, innermost[i]))) {
            break;
        }
    }
    agent_unlock();
    return stack;
}

uint32_t stacks_kept_by(uint32_t maker, uint32_t keeper, bool reused)
{
    uint32_t marks = AGENT_KEPT_BY | (reused ? AGENT_REUSED : 0);
    agent_lock();
    bool crowded = agent.stack_count > AGENT_MAX_STACKS / 2;
    uint32_t stack = maker && keeper && !crowded ? add_call(maker, marks | keeper) : maker;
    agent_unlock();
    return stack;
}

/* The depth of a free place is the number of the next. */
static backtrace *parking;
static uint32_t parked_count = 1, first_free;

uint32_t stacks_park(const backtrace *calls)
{
    agent_lock();
    if (!parking)
        parking = agent_map(MOST_PARKED * sizeof *parking);
    uint32_t place = first_free;
    if (place)
        first_free = parking[place].depth;
    else if (parking && parked_count < MOST_PARKED)
        place = parked_count++;
    if (place)
        parking[place] = *calls;
    agent_unlock();
    return place;
}

void stacks_discard(uint32_t parked)
{
    if (!parked)
        return;
    agent_lock();
    parking[parked].depth = first_free;
    first_free = parked;
    agent_unlock();
}

uint32_t stacks_number(uint32_t parked)
{
    uint32_t stack = parked ? add_stack(parking[parked].frames, parking[parked].depth) : 0;
    stacks_discard(parked);
    return stack;
}
