/* Gives a library a heap of its own in plateau's report, through the library's allocation hooks.
 *
 *   cc -g sqlite_heap.c -lsqlite3 -o sqlite_heap
 *   plateau run --cycles 300 -- ./sqlite_heap           heap/sqlite is bounded
 *   plateau run --cycles 300 -- ./sqlite_heap --leak    it leaks, beneath count_scores */
#include <plateau.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <string.h>

enum { SQLITE_HEAP = 1, CYCLES = 1000 };

static sqlite3_mem_methods original;

static void *recorded(void *block)
{
    if (block)
        plateau_record_alloc(SQLITE_HEAP, block, original.xSize(block), 0);
    return block;
}

static void *hook_malloc(int size)
{
    return recorded(original.xMalloc(size));
}

/* A free is recorded first: once the block is released, another thread may be given its address. */
static void hook_free(void *block)
{
    plateau_record_free(SQLITE_HEAP, block, 0, 0);
    original.xFree(block);
}

static void *hook_realloc(void *block, int size)
{
    plateau_record_free(SQLITE_HEAP, block, 0, 0);
    void *moved = original.xRealloc(block, size);
    recorded(moved ? moved : block);
    return moved;
}

/* Call before any other use of SQLite. */
static void route_sqlite_to_plateau(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &original);
    sqlite3_mem_methods hooks = original;
    hooks.xMalloc = hook_malloc;
    hooks.xFree = hook_free;
    hooks.xRealloc = hook_realloc;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &hooks);
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0); /* its own pool would hide small blocks */
    plateau_heap_name(SQLITE_HEAP, "sqlite");
}

static __attribute__((noinline)) int count_scores(sqlite3 *db, bool leak)
{
    sqlite3_stmt *query;
    sqlite3_prepare_v2(db, "SELECT count(*) FROM scores", -1, &query, NULL);
    sqlite3_step(query);
    int count = sqlite3_column_int(query, 0);
    if (leak)
        sqlite3_reset(query);
    else
        sqlite3_finalize(query);
    return count;
}

int main(int count, char **words)
{
    route_sqlite_to_plateau();
    sqlite3 *db;
    if (sqlite3_open(":memory:", &db) != SQLITE_OK ||
        sqlite3_exec(db, "CREATE TABLE scores (points)", NULL, NULL, NULL) != SQLITE_OK)
        return 1;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        count_scores(db, count > 1 && !strcmp(words[1], "--leak"));
        plateau_gauge("sqlite_memory_used", sqlite3_memory_used());
        plateau_cycle(NULL);
    }
    return 0;
}
