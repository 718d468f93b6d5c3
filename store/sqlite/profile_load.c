/* Reads call stacks. Writes that were lost leave holes in the numbers, and the file may have been
 * edited, so every reference is checked. */
#include "store/sqlite/marks.h"
#include "store/sqlite/profile.h"

#include "store/sqlite/sql.h"

enum { MAX_NUMBER = 1 << 24, MAX_HOLE = 1 << 20 };

typedef struct {
    uint32_t stack, snapshot;
    int64_t bytes, blocks;
} usage_change;

typedef struct {
    pl_profile *profile;
    PL_LIST(usage_change) changes;
    PL_LIST(int64_t) snapshot_numbers; /* beside the profile's snapshots */
    size_t snapshot;                   /* rows come by snapshot: where the latest one was */
    PL_LIST(uint32_t) scratch;
    bool damaged;
} profile_loader;

/* How many stand-ins must go before this row, whose first column is its number. */
static int64_t count_missing(profile_loader *l, sqlite3_stmt *row, size_t count)
{
    int64_t number = sqlite3_column_int64(row, 0);
    l->damaged |=
        number < (int64_t)count || number > MAX_NUMBER || number - (int64_t)count > MAX_HOLE;
    return l->damaged ? 0 : number - (int64_t)count;
}

static uint32_t reference(sqlite3_stmt *row, int column, size_t count)
{
    int64_t number = sqlite3_column_int64(row, column);
    bool valid = number >= 0 && number < (int64_t)count &&
                 (number || sqlite3_column_type(row, column) != SQLITE_NULL);
    return valid ? (uint32_t)number : PL_NONE;
}

static void read_flags(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = ((profile_loader *)context)->profile;
    profile->sampled = sqlite3_column_int(row, 0);
    profile->partial = sqlite3_column_int(row, 1);
    profile->ages_estimated = sqlite3_column_int(row, 2);
}

static void read_module(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = ((profile_loader *)context)->profile;
    for (int64_t missing = count_missing(context, row, profile->modules.count); missing--;)
        PL_PUSH(profile->modules, (pl_module){ .path = pl_strdup("?") });
    PL_PUSH(profile->modules, (pl_module){ pl_strdup(sql_column_text(row, 1)),
                                           sql_column_copy(row, 2), sql_column_copy(row, 3) });
}

static void read_location(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = ((profile_loader *)context)->profile;
    for (int64_t missing = count_missing(context, row, profile->locations.count); missing--;)
        PL_PUSH(profile->locations, (pl_location){ .module = PL_NONE });
    PL_PUSH(profile->locations, (pl_location){ .module = reference(row, 1, profile->modules.count),
                                               .offset = (uint64_t)sqlite3_column_int64(row, 2) });
}

static void read_frame(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = ((profile_loader *)context)->profile;
    uint32_t location = reference(row, 0, profile->locations.count);
    if (location != PL_NONE)
        PL_PUSH(profile->locations.items[location].frames,
                (pl_frame){ sql_column_copy(row, 1), sql_column_copy(row, 2),
                            (uint32_t)sqlite3_column_int(row, 3), sqlite3_column_int(row, 4) });
}

/* Steps through a JSON array of whole numbers. */
static bool next_number(const char **text, int64_t *number)
{
    if (!**text)
        return false;
    const char *start = *text + 1;
    char *end;
    *number = strtoll(start, &end, 10);
    *text = end;
    return end != start;
}

static void read_stack(sqlite3_stmt *row, void *context)
{
    profile_loader *l = context;
    int64_t number;
    for (int64_t missing = count_missing(context, row, l->profile->stacks.count); missing--;)
        PL_PUSH(l->profile->stacks, (pl_stack){ .heap = pl_strdup("unknown") });
    pl_stack stack = { .heap = pl_strdup(sql_column_text(row, 1)),
                       .type = sql_column_copy(row, 6),
                       .label = sql_column_copy(row, 2),
                       .ambiguous = sqlite3_column_int(row, 3) };
    l->scratch.count = 0;
    for (const char *text = sql_column_text(row, 4); next_number(&text, &number);)
        if (number >= 0 && number < (int64_t)l->profile->locations.count)
            PL_PUSH(l->scratch, (uint32_t)number);
    if (l->scratch.count)
        stack.locations.items = pl_copy(l->scratch.items, l->scratch.count * sizeof(uint32_t));
    stack.locations.count = stack.locations.capacity = l->scratch.count;
    for (const char *text = sql_column_text(row, 5); next_number(&text, &number);)
        PL_PUSH(stack.shared_with_last, number);
    PL_PUSH(l->profile->stacks, stack);
}

static void read_snapshot(sqlite3_stmt *row, void *context)
{
    profile_loader *l = context;
    PL_PUSH(l->snapshot_numbers, sqlite3_column_int64(row, 0));
    PL_PUSH(l->profile->snapshots,
            (pl_snapshot){ sqlite3_column_double(row, 1), sqlite3_column_int(row, 2),
                           sql_column_copy(row, 3), sqlite3_column_int(row, 4) });
}

static void read_epoch(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = ((profile_loader *)context)->profile;
    for (int64_t missing = count_missing(context, row, profile->epochs.count); missing--;)
        PL_PUSH(profile->epochs, (pl_epoch){ 0 });
    PL_PUSH(profile->epochs,
            (pl_epoch){ sqlite3_column_double(row, 1), sqlite3_column_double(row, 2),
                        sql_column_copy(row, 3), sql_column_copy(row, 4) });
}

/* For a row that begins with snapshot and stack: sets l->snapshot, and returns the stack or NULL.
 */
static pl_stack *stack_of_row(profile_loader *l, sqlite3_stmt *row)
{
    int64_t number = sqlite3_column_int64(row, 0);
    while (l->snapshot < l->snapshot_numbers.count &&
           l->snapshot_numbers.items[l->snapshot] < number)
        l->snapshot++;
    uint32_t stack = reference(row, 1, l->profile->stacks.count);
    bool known = stack != PL_NONE && l->snapshot < l->snapshot_numbers.count &&
                 l->snapshot_numbers.items[l->snapshot] == number;
    return known ? &l->profile->stacks.items[stack] : NULL;
}

static void read_change(sqlite3_stmt *row, void *context)
{
    profile_loader *l = context;
    pl_stack *stack = stack_of_row(l, row);
    if (stack)
        PL_PUSH(l->changes,
                (usage_change){ (uint32_t)(stack - l->profile->stacks.items), (uint32_t)l->snapshot,
                                sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3) });
}

/* Counted first, because growing thousands of lists in turn takes longer than reading the rows. */
static void distribute_changes(const profile_loader *l)
{
    pl_stack *stacks = l->profile->stacks.items;
    PL_AUTO uint32_t *counts = pl_alloc(l->profile->stacks.count, sizeof *counts);
    PL_EACH (c, l->changes)
        counts[c->stack]++;
    for (size_t i = 0; i < l->profile->stacks.count; i++)
        if (counts[i])
            PL_RESERVE(stacks[i].usage, counts[i]);
    PL_EACH (c, l->changes)
        PL_PUSH(stacks[c->stack].usage, (pl_usage){ c->snapshot, c->bytes, c->blocks });
}

static void read_cohort(sqlite3_stmt *row, void *context)
{
    profile_loader *l = context;
    pl_stack *stack = stack_of_row(l, row);
    uint32_t epoch = reference(row, 2, l->profile->epochs.count);
    if (stack && epoch != PL_NONE)
        PL_PUSH(stack->cohorts,
                (pl_cohort){ (uint32_t)l->snapshot, epoch, sqlite3_column_int64(row, 3),
                             sqlite3_column_int64(row, 4) });
}

static void read_worker_growth(sqlite3_stmt *row, void *context)
{
    pl_profile *profile = ((profile_loader *)context)->profile;
    uint32_t stack = reference(row, 0, profile->stacks.count);
    if (stack != PL_NONE)
        profile->stacks.items[stack].in_workers =
            (pl_worker_growth){ sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
                                sqlite3_column_double(row, 3), sqlite3_column_double(row, 4),
                                sqlite3_column_double(row, 5) };
}

static void read_heap(sqlite3_stmt *row, void *context)
{
    PL_PUSH(((profile_loader *)context)->profile->heaps,
            (pl_heap){ .name = pl_strdup(sql_column_text(row, 0)),
                       .custom = sqlite3_column_int(row, 1),
                       .bytes = sqlite3_column_int64(row, 2),
                       .blocks = sqlite3_column_int64(row, 3),
                       .peak_bytes = sqlite3_column_int64(row, 4),
                       .allocations = sqlite3_column_int64(row, 5),
                       .frees = sqlite3_column_int64(row, 6),
                       .unmatched_frees = sqlite3_column_int64(row, 7),
                       .late_frees = sqlite3_column_int64(row, 8) });
}

bool store_load_profile(store *s, int64_t run_id, pl_profile *profile, pl_error *err)
{
    static const struct {
        const char *sql;
        sql_row_reader *reader;
    } parts[] = {
        { "SELECT sampled, partial, ages_estimated FROM profiles WHERE run_id = ?", read_flags },
        { "SELECT number, path, build_id, hint FROM modules WHERE run_id = ? ORDER BY number",
          read_module },
        { "SELECT number, module, address FROM locations WHERE run_id = ? ORDER BY number",
          read_location },
        { "SELECT location, function, file, line, inlined FROM frames WHERE run_id = ?"
          " ORDER BY location, depth",
          read_frame },
        { "SELECT number, heap, label, ambiguous, locations, shared_with_last, type FROM stacks"
          " WHERE run_id = ? ORDER BY number",
          read_stack },
        { "SELECT number, time_s, coalesce(cycle, -1), label, has_census FROM snapshots"
          " WHERE run_id = ? ORDER BY number",
          read_snapshot },
        { "SELECT number, from_s, to_s, level, phase FROM epochs WHERE run_id = ? ORDER BY number",
          read_epoch },
        { "SELECT snapshot, stack, bytes, blocks FROM stack_changes WHERE run_id = ?"
          " ORDER BY snapshot, stack",
          read_change },
        { "SELECT snapshot, stack, epoch, bytes, blocks FROM cohorts WHERE run_id = ?"
          " ORDER BY snapshot, stack, epoch",
          read_cohort },
        { "SELECT stack, workers, growing, early_bytes, late_bytes, until_s FROM worker_growth"
          " WHERE run_id = ?",
          read_worker_growth },
        { "SELECT name, custom, bytes, blocks, peak_bytes, allocations, frees, unmatched_frees,"
          " late_frees FROM heaps WHERE run_id = ? ORDER BY name",
          read_heap },
    };
    profile_loader l = { .profile = profile };
    bool ok = true;
    for (size_t i = 0; ok && i < PL_COUNT(parts); i++) {
        l.snapshot = 0;
        ok = sql_each(s, parts[i].sql, SQL_WITH(SQL(run_id)), parts[i].reader, &l, err);
    }
    distribute_changes(&l);
    free(l.changes.items);
    free(l.snapshot_numbers.items);
    free(l.scratch.items);
    return ok && store_load_marks(s, run_id, profile, err) &&
           (!l.damaged || pl_fail(err, "the run's call stacks are damaged"));
}

typedef struct {
    store_block_visitor *visit;
    void *context;
} block_reader;

static void read_block(sqlite3_stmt *row, void *context)
{
    const block_reader *reader = context;
    reader->visit(reader->context,
                  &(pl_block){ .heap = sql_column_text(row, 0),
                               .stack = reference(row, 1, MAX_NUMBER),
                               .epoch = reference(row, 2, MAX_NUMBER),
                               .pid = sqlite3_column_int(row, 3),
                               .address = (uint64_t)sqlite3_column_int64(row, 4),
                               .size = (uint64_t)sqlite3_column_int64(row, 5),
                               .unfreed_size = (uint64_t)sqlite3_column_int64(row, 6),
                               .metadata = (uint64_t)sqlite3_column_int64(row, 7),
                               .thread = sqlite3_column_int(row, 8),
                               .time_s = sql_column_real(row, 9) });
}

bool store_each_block(store *s, int64_t run_id, const char *heap, store_block_visitor *visit,
                      void *context, pl_error *err)
{
    return sql_each(s,
                    "SELECT heap, stack, epoch, pid, address, size, unfreed_size, metadata, thread,"
                    " time_s FROM blocks WHERE run_id = ? AND heap = coalesce(?, heap)"
                    " ORDER BY heap, number",
                    SQL_WITH(SQL(run_id), SQL(heap)), read_block, &(block_reader){ visit, context },
                    err);
}
