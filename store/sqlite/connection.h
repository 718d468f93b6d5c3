/* An open store, for the files that manage the connection itself. */
#pragma once

#include "store/base/os/files.h"
#include "store/sqlite/sql.h"

struct store {
    sqlite3 *db;
    char *path;
    pl_index statement_texts; /* by address */
    PL_LIST(sqlite3_stmt *) statements;
    os_locks *liveness;     /* NULL until needed */
    os_file_info file, log; /* when they were opened */
};

/* Fills err from the connection's latest failure. */
bool store_fail(store *s, pl_error *err);
/* Runs statements that are used once, several to a text if need be. */
bool store_script(store *s, const char *sql, pl_error *err);
/* Checks that the file is ours, and brings it up to date. */
bool store_migrate(store *s, bool may_create, pl_error *err);

/* Whether a run's plateau is alive. The mark is a lock, which the kernel drops when its holder
 * dies, so it is never fooled by a reused pid, a reboot or a container. */
void store_mark_live(store *s, int64_t run_id, bool live);
bool store_is_live(store *s, int64_t run_id);
/* The empty file that stands for an ending which could not be stored. The caller frees it. */
char *store_failure_marker(const char *db_path, const pl_run *run);
/* Closes s->db, with its prepared statements. */
void store_disconnect(store *s);
