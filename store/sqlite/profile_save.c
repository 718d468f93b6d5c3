/* Writes call stacks: a whole profile, or a live run's snapshots one by one. */
#include <inttypes.h>

#include "store/sqlite/profile.h"
#include "store/sqlite/row_writes.h"

static sql_value unless(int64_t value, int64_t absent)
{
    return value == absent ? sql_text(NULL) : sql_integer(value);
}

static void write_frames(sql_writes *to, uint32_t number, const pl_location *location)
{
    int depth = 0;
    PL_EACH (frame, location->frames)
        SQL_WRITE(to, "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?)", SQL(number), SQL(depth++),
                  SQL(frame->function), SQL(frame->file), unless(frame->line, 0),
                  SQL(frame->inlined));
}

/* A night has millions of these, and printf takes longer over each than the database does. */
static void add_number(pl_buffer *list, uint32_t number)
{
    char text[sizeof ",4294967295"], *end = text + sizeof text, *start = end;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    if (list->size)
        *--start = ',';
    pl_buffer_add(list, start, (size_t)(end - start));
}

static void write_stack(sql_writes *to, uint32_t number, const pl_stack *stack)
{
    PL_AUTO pl_buffer locations = { 0 }, shared = { 0 };
    PL_EACH (location, stack->locations)
        add_number(&locations, *location);
    PL_EACH (count, stack->shared_with_last)
        pl_buffer_printf(&shared, "%s%" PRId64, shared.size ? "," : "", *count);
    SQL_WRITE(to,
              "INSERT INTO stacks VALUES (?, ?, ?, ?, ?, '[' || coalesce(?, '') || ']',"
              " '[' || ? || ']', ?)",
              SQL(number), SQL(stack->heap), SQL(stack->label), SQL(stack->ambiguous),
              SQL(locations.bytes), SQL(shared.bytes), SQL(stack->type));
}

static void write_code(sql_writes *to, const store_snapshot *batch)
{
    uint32_t number = batch->first_module;
    PL_EACH (module, batch->added.modules)
        SQL_WRITE(to, "INSERT INTO modules VALUES (?, ?, ?, ?, ?)", SQL(number++),
                  SQL(module->path), SQL(module->build_id), SQL(module->hint));
    number = batch->first_location;
    PL_EACH (location, batch->added.locations) {
        SQL_WRITE(to, "INSERT INTO locations VALUES (?, ?, ?, ?)", SQL(number),
                  unless(location->module, PL_NONE), SQL(location->offset));
        write_frames(to, number++, location);
    }
    number = batch->first_stack;
    PL_EACH (stack, batch->added.stacks)
        write_stack(to, number++, stack);
    PL_EACH (typed, batch->types)
        SQL_WRITE(to, "UPDATE stacks SET type = ?3 WHERE run_id = ?1 AND number = ?2",
                  SQL(typed->stack), SQL(typed->type));
}

static void write_times(sql_writes *to, const store_snapshot *batch)
{
    uint32_t number = batch->number;
    PL_EACH (snapshot, batch->added.snapshots)
        SQL_WRITE(to, "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)", SQL(number++),
                  SQL(snapshot->time_s), unless(snapshot->cycle, PL_NO_CYCLE), SQL(snapshot->label),
                  SQL(snapshot->has_census));
    number = batch->first_epoch;
    PL_EACH (epoch, batch->added.epochs)
        SQL_WRITE(to, "REPLACE INTO epochs VALUES (?, ?, ?, ?, ?, ?)", SQL(number++),
                  SQL(epoch->from_s), SQL(epoch->to_s), SQL(epoch->level), SQL(epoch->phase));
}

static void write_heaps(sql_writes *to, const pl_profile *profile)
{
    /* A custom heap can get its name after it is first seen. */
    sql_write(to, "DELETE FROM heaps WHERE run_id = ?", SQL_WITH(SQL(to->key)));
    PL_EACH (heap, profile->heaps)
        SQL_WRITE(to, "REPLACE INTO heaps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", SQL(heap->name),
                  SQL(heap->custom), SQL(heap->bytes), SQL(heap->blocks), SQL(heap->peak_bytes),
                  SQL(heap->allocations), SQL(heap->frees), SQL(heap->unmatched_frees),
                  SQL(heap->late_frees));
}

static void write_added(sql_writes *to, const store_snapshot *batch)
{
    write_code(to, batch);
    write_times(to, batch);
    write_heaps(to, &batch->added);
}

static void write_change(sql_writes *to, uint32_t snapshot, store_holding held)
{
    SQL_WRITE(to, "INSERT INTO stack_changes VALUES (?, ?, ?, ?, ?)", SQL(snapshot),
              SQL(held.stack), SQL(held.bytes), SQL(held.blocks));
}

static void write_cohort(sql_writes *to, uint32_t snapshot, store_holding held)
{
    SQL_WRITE(to, "INSERT INTO cohorts VALUES (?, ?, ?, ?, ?, ?)", SQL(snapshot), SQL(held.stack),
              SQL(held.epoch), SQL(held.bytes), SQL(held.blocks));
}

static void write_worker_growth(sql_writes *to, uint32_t stack, const pl_worker_growth *g)
{
    SQL_WRITE(to, "REPLACE INTO worker_growth VALUES (?, ?, ?, ?, ?, ?, ?)", SQL(stack),
              SQL(g->workers), SQL(g->growing), SQL(g->early_bytes), SQL(g->late_bytes),
              SQL(g->until_s));
}

void store_insert_profile(sql_writes *to, const pl_profile *profile)
{
    if (profile->sampled || profile->partial || profile->ages_estimated)
        SQL_WRITE(to, "INSERT INTO profiles VALUES (?, ?, ?, ?)", SQL(profile->sampled),
                  SQL(profile->partial), SQL(profile->ages_estimated));
    write_added(to, &(store_snapshot){ .added = *profile });
    for (uint32_t stack = 0; stack < profile->stacks.count; stack++) {
        PL_EACH (u, profile->stacks.items[stack].usage)
            write_change(to, u->snapshot, (store_holding){ stack, 0, u->bytes, u->blocks });
        PL_EACH (c, profile->stacks.items[stack].cohorts)
            write_cohort(to, c->snapshot, (store_holding){ stack, c->epoch, c->bytes, c->blocks });
    }
}

static void drop_census(sql_writes *to, uint32_t snapshot)
{
    SQL_WRITE(to, "DELETE FROM cohorts WHERE run_id = ? AND snapshot = ?", SQL(snapshot));
    SQL_WRITE(to, "UPDATE snapshots SET has_census = 0 WHERE run_id = ? AND number = ?",
              SQL(snapshot));
}

/* Its changes pass to the next snapshot, except where that one has its own. */
static void drop_snapshot(sql_writes *to, uint32_t snapshot)
{
    SQL_WRITE(to,
              "UPDATE OR IGNORE stack_changes SET snapshot = (SELECT min(number) FROM snapshots"
              " WHERE run_id = ?1 AND number > ?2) WHERE run_id = ?1 AND snapshot = ?2",
              SQL(snapshot));
    SQL_WRITE(to, "DELETE FROM stack_changes WHERE run_id = ? AND snapshot = ?", SQL(snapshot));
    drop_census(to, snapshot);
    SQL_WRITE(to, "DELETE FROM snapshots WHERE run_id = ? AND number = ?", SQL(snapshot));
}

static void write_snapshot(sql_writes *to, void *payload)
{
    const store_snapshot *batch = payload;
    write_added(to, batch);
    if (batch->dropped_census != PL_NONE)
        drop_census(to, batch->dropped_census);
    PL_EACH (change, batch->changes)
        write_change(to, batch->number, *change);
    PL_EACH (cohort, batch->cohorts)
        write_cohort(to, batch->number, *cohort);
    PL_EACH (row, batch->workers)
        write_worker_growth(to, row->stack, &row->growth);
    PL_EACH (snapshot, batch->thinned)
        drop_snapshot(to, *snapshot);
}

static void release_snapshot(void *payload)
{
    PL_AUTO store_snapshot *batch = payload;
    pl_profile_clear(&batch->added);
    free(batch->changes.items);
    free(batch->cohorts.items);
    PL_EACH (typed, batch->types)
        free(typed->type);
    free(batch->types.items);
    free(batch->workers.items);
    free(batch->thinned.items);
}

void store_record_snapshot(store_recorder *recorder, store_snapshot *snapshot)
{
    enum { STACK_BYTES = 256 };
    size_t size = (snapshot->changes.count + snapshot->cohorts.count) * sizeof(store_holding) +
                  snapshot->added.stacks.count * STACK_BYTES + sizeof *snapshot;
    store_record(recorder, (store_run_job){ write_snapshot, release_snapshot,
                                            pl_copy(snapshot, sizeof *snapshot), size });
    *snapshot = (store_snapshot){ 0 };
}

static void write_symbols(sql_writes *to, void *payload)
{
    const store_symbols *symbols = payload;
    for (size_t i = 0; i < symbols->numbers.count; i++) {
        uint32_t number = symbols->numbers.items[i];
        SQL_WRITE(to, "DELETE FROM frames WHERE run_id = ? AND location = ?", SQL(number));
        write_frames(to, number, &symbols->locations.items[i]);
    }
    SQL_WRITE(to, "UPDATE modules SET hint = ?3 WHERE run_id = ?1 AND number = ?2",
              SQL(symbols->module), SQL(symbols->hint));
}

void store_symbols_clear(store_symbols *symbols)
{
    PL_EACH (location, symbols->locations)
        pl_location_clear(location);
    free(symbols->locations.items);
    free(symbols->numbers.items);
    free(symbols->hint);
    *symbols = (store_symbols){ 0 };
}

static void release_symbols(void *payload)
{
    store_symbols_clear(payload);
    free(payload);
}

void store_record_symbols(store_recorder *recorder, store_symbols *symbols)
{
    enum { LOCATION_BYTES = 256 };
    store_record(recorder,
                 (store_run_job){ write_symbols, release_symbols, pl_copy(symbols, sizeof *symbols),
                                  symbols->locations.count * LOCATION_BYTES });
    *symbols = (store_symbols){ 0 };
}

typedef struct {
    int64_t run_id;
    store_symbols symbols;
} late_symbols;

static bool write_late_symbols(store *s, void *context, pl_error *err)
{
    late_symbols *late = context;
    sql_writes *to = SQL_WRITES(s, late->run_id, err);
    write_symbols(to, &late->symbols);
    return !to->failed;
}

bool store_save_symbols(store *s, int64_t run_id, const store_symbols *symbols, pl_error *err)
{
    return sql_transaction(s, write_late_symbols, &(late_symbols){ run_id, *symbols }, err);
}

static void write_blocks(sql_writes *to, void *payload)
{
    const store_blocks *list = payload;
    int64_t number = 0;
    PL_EACH (block, list->blocks)
        SQL_WRITE(to, "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  SQL(block->heap), SQL(number++), unless(block->stack, PL_NONE),
                  unless(block->epoch, PL_NONE), SQL(block->pid), SQL(block->address),
                  SQL(block->size), SQL(block->unfreed_size), SQL(block->metadata),
                  unless(block->thread, 0), SQL(block->time_s));
}

static void release_blocks(void *payload)
{
    PL_AUTO store_blocks *list = payload;
    pl_strings_clear(&list->heaps);
    free(list->blocks.items);
}

void store_record_blocks(store_recorder *recorder, store_blocks *blocks)
{
    store_record(recorder,
                 (store_run_job){ write_blocks, release_blocks, pl_copy(blocks, sizeof *blocks),
                                  blocks->blocks.count * sizeof(pl_block) });
    *blocks = (store_blocks){ 0 };
}
