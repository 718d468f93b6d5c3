/* Any word that points to the start of a live object is followed, so no version's layout matters.
 * Each object is followed once in its life. */
#include "probes/runtimes/agent/python_keepers.h"

#include <dlfcn.h>

#include "probes/runtimes/agent/block_sizes.h"

enum { DEEPEST = 6, MOST_SCANNED = 64 << 20 };
/* Before an object may come the collector's links, and before those an instance's attributes. */
enum { LINKS = 16, LONGEST_HEADER = 32, TYPE_WORD = 1 };

static struct {
    uintptr_t dict, list, tuple, real, string, bytes;
} types;

bool python_keepers_open(void)
{
    return agent_find_functions(RTLD_DEFAULT,
                                "PyDict_Type\0PyList_Type\0PyTuple_Type\0PyFloat_Type\0"
                                "PyUnicode_Type\0PyBytes_Type\0",
                                &types);
}

typedef struct {
    uintptr_t start, object;
    size_t size;
    uint8_t *byte; /* NULL if there is no such block */
    sample *sampled;
} block;

static block block_of(const script_heap *heap, uintptr_t object)
{
    bool may_be_one = object % LINKS == 0 && !(object >> SIZES_ADDRESS_BITS);
    for (size_t header = 0; may_be_one && header <= LONGEST_HEADER; header += LINKS) {
        block found = { object - header, object, .byte = sizes_byte((void *)(object - header)) };
        if (!found.byte || !*found.byte ||
            (*found.byte & SIZES_MARKED && !(found.sampled = heap_find(heap, found.start))))
            continue;
        found.size = sizes_get(found.byte);
        return found.size >= header + (TYPE_WORD + 1) * sizeof object ? found : (block){ 0 };
    }
    return (block){ 0 };
}

static uintptr_t type_of(const block *b)
{
    return ((const uintptr_t *)b->object)[TYPE_WORD];
}

static bool is_text(const block *b)
{
    return type_of(b) == types.string || type_of(b) == types.bytes;
}

/* These, and a small dict's keys, come from lists of freed ones. Their blocks were made by whoever
 * found such a list empty. */
static bool may_be_reused(const block *b, const block *referrer)
{
    uintptr_t type = type_of(b);
    return type == types.dict || type == types.list || type == types.tuple || type == types.real ||
           (type_of(referrer) == types.dict && !is_text(b));
}

static void follow(const script_heap *heap, const block *from, uint32_t keeper, int depth)
{
    for (uintptr_t at = from->start; at + sizeof at <= from->start + from->size; at += sizeof at) {
        bool is_link = at < from->object && at + LINKS >= from->object;
        block to = is_link ? (block){ 0 } : block_of(heap, *(const uintptr_t *)at);
        if (!to.byte || *to.byte & SIZES_SEEN || (to.size >= PYTHON_LEAST_TABLE && !is_text(&to)))
            continue;
        *to.byte |= SIZES_SEEN;
        if (to.sampled && !to.sampled->survived)
            to.sampled->stack = stacks_kept_by(to.sampled->stack, keeper, may_be_reused(&to, from));
        if (depth < DEEPEST && !is_text(&to))
            follow(heap, &to, keeper, depth + 1);
    }
}

/* Larger tables come first: what they have may also be in a library's cache of recent results. */
void python_keepers_find(script_heap *heap)
{
    heap_number_stacks(heap);
    size_t room = MOST_SCANNED;
    for (size_t least = MOST_SCANNED / 4; least >= PYTHON_LEAST_TABLE; least /= 4)
        for (const sample *s = heap->slots; s < heap->slots + heap->slot_count; s++) {
            block table = s->block ? block_of(heap, s->block) : (block){ 0 };
            if (table.size < least || table.size >= 4 * least || table.size > room ||
                is_text(&table))
                continue;
            room -= table.size;
            follow(heap, &table, s->stack, 0);
        }
}
