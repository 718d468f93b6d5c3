/* Call stacks in the store. */
#pragma once

#include "store/sqlite/recorder.h"

/* For store_load, which holds the transaction. Fills an empty profile. */
bool store_load_profile(store *s, int64_t run_id, pl_profile *profile, pl_error *err);

typedef struct {
    uint32_t stack;
    uint32_t epoch; /* of a cohort */
    int64_t bytes, blocks;
} store_holding;

typedef PL_LIST(store_holding) store_holdings;

typedef struct {
    uint32_t stack;
    pl_worker_growth growth;
} store_worker_growth;

typedef struct {
    uint32_t stack;
    char *type;
} store_stack_type;

/* One snapshot of a live run, with all that is new since the one before. */
typedef struct {
    /* Holds one snapshot, the heaps, and the new items of the other lists, whose numbers begin at
     * those below. Its stacks have no usage or cohorts. An epoch may be sent again. */
    pl_profile added;
    uint32_t number, first_module, first_location, first_stack, first_epoch;
    store_holdings changes, cohorts;
    PL_LIST(store_worker_growth) workers; /* each replaces its stack's earlier one */
    PL_LIST(store_stack_type) types;      /* likewise */
    uint32_t dropped_census;   /* an earlier snapshot that loses its cohorts, or PL_NONE */
    PL_LIST(uint32_t) thinned; /* earlier snapshots to remove */
} store_snapshot;

/* The symbols of some locations of one module. */
typedef struct {
    uint32_t module;
    char *hint;                     /* as in pl_module */
    PL_LIST(uint32_t) numbers;      /* of the locations */
    PL_LIST(pl_location) locations; /* beside their numbers */
} store_symbols;

typedef struct {
    pl_strings heaps; /* what the blocks' heap names point into */
    PL_LIST(pl_block) blocks;
} store_blocks;

/* Each takes over what its last argument holds. Any thread may call them. */
void store_record_snapshot(store_recorder *recorder, store_snapshot *snapshot);
void store_record_symbols(store_recorder *recorder, store_symbols *symbols);
void store_record_blocks(store_recorder *recorder, store_blocks *blocks);

/* Replaces symbols of a stored run. */
bool store_save_symbols(store *s, int64_t run_id, const store_symbols *symbols, pl_error *err);
void store_symbols_clear(store_symbols *symbols);

/* Visits the blocks that were alive at the end of a run, by heap and oldest first. heap may be NULL
 * for all. */
typedef void store_block_visitor(void *context, const pl_block *block);
bool store_each_block(store *s, int64_t run_id, const char *heap, store_block_visitor *visit,
                      void *context, pl_error *err);
