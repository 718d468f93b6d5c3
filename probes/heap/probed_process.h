/* One probed process, through the segment that it shares. The target can write anything there, so
 * every offset and number is checked before it is followed. */
#pragma once

#include "probes/heap/heap_stacks.h"
#include "probes/heap/transport.h"

typedef struct {
    heap_segment segment;
    wire_header *header;
    uint32_t first_epoch; /* for the blocks that were born before it was attached */
    uint32_t stamp_base;  /* stamps up to this are an earlier reader's */
    bool foreign_stamps;  /* there was no room above those, so they pass for ours */
    bool current;         /* it was in the tree, and probed, at the latest reading */
    bool counted;         /* it is current, or was among the last that were */
    bool listed;          /* some reading has found it in the tree */
    bool unclaimed;       /* it has called, but no reading holds it */

    /* Under the table's lock: its age in ticks, and when its latest period began. */
    uint64_t ticks, period_tick;
    double period_s;

    /* The loop's. */
    uint32_t serial, declarations_reported;
    heap_numbers budgets_reported; /* by heap: whether it had a budget */

    /* From its own numbers to the tree's; 0 where not yet known, else the number plus 1. */
    heap_numbers heaps, gauges, modules, locations, malloc_stacks, account_stacks, owners;
    uint32_t declarations_read, shared_objects_read;
    bool examined; /* for blind spots, with these flags */
    uint32_t flags_seen;

    uint64_t age, checkpoint_age; /* in readings */
    heap_usages checkpoints[3];   /* at a quarter of checkpoint_age, at half, and at that age */
} probed_process;

/* NULL unless the segment is a complete one of this version. */
probed_process *probed_attach(const heap_segment *segment);
void probed_detach(probed_process *process);
void probed_unload(const probed_process *process); /* as transport_unload, if it is large */
/* Lets the process go on from every call up to this one. */
void probed_answer(const probed_process *process, uint32_t call);

bool probed_has_stacks(const probed_process *process);
uint32_t probed_epoch(const probed_process *process, uint32_t stamp);

/* These give NULL for what lies outside the segment. */
const void *probed_bytes(const probed_process *process, uint64_t offset, size_t size);
const void *probed_item(const probed_process *process, const wire_table *table, size_t size,
                        uint32_t index);
#define PROBED_ITEM(type, process, table, index) \
    ((const type *)probed_item(process, &(process)->header->table, sizeof(type), index))

/* Of a system heap or, for 0, of malloc. */
wire_totals probed_totals(const probed_process *process, uint32_t heap);
/* Of all those together. */
wire_totals probed_shadow_totals(const probed_process *process);

typedef void counter_visitor(void *context, uint32_t stack, wire_counter held);
/* Visits each stack that holds malloc blocks. */
void probed_visit_counters(const probed_process *process, counter_visitor *visit, void *context);

typedef void shadow_visitor(void *context, uint64_t word, uint64_t key);
/* Visits each malloc block. False when the process's memory cannot be read. */
bool probed_visit_shadow(const probed_process *process, shadow_visitor *visit, void *context);

typedef void wire_block_visitor(void *context, const wire_block *block);
/* Visits each block of the other heaps. */
void probed_visit_blocks(const probed_process *process, wire_block_visitor *visit, void *context);

/* Where a translation is kept; the list grows to hold it. */
uint32_t *heap_number_at(heap_numbers *numbers, uint32_t index);
