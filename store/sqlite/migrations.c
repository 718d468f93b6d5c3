#include <errno.h>

#include "store/sqlite/connection.h"

#define APPLICATION_ID 0x504c5455 /* "PLTU" */
enum { WAL_TRIES = 500, WAL_RETRY_MS = 10 };

/* Step N is the text of schema/N/. A released step never changes: add a folder and list it here. */
extern const char schema_1[], schema_2[];
static const char *const steps[] = { schema_1, schema_2 };
#define LATEST_VERSION ((int64_t)PL_COUNT(steps))

typedef struct {
    int64_t application, version, tables;
} file_header;

static void read_header(sqlite3_stmt *row, void *context)
{
    *(file_header *)context =
        (file_header){ sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                       sqlite3_column_int64(row, 2) };
}

static bool read_version(store *s, bool may_create, int64_t *version, pl_error *err)
{
    file_header header = { 0 };
    if (!sql_each(s,
                  "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
                  " FROM pragma_application_id, pragma_user_version",
                  NULL, read_header, &header, err))
        return false;
    *version = header.version;
    if (may_create && !header.application && !header.version && !header.tables)
        return true;
    if (header.application != APPLICATION_ID || header.version < 1)
        return pl_fail(err, "%s is not a plateau database", s->path);
    if (header.version > LATEST_VERSION)
        return pl_fail(err,
                       "%s comes from a newer plateau (format %lld; this one reads up to %lld)",
                       s->path, (long long)header.version, (long long)LATEST_VERSION);
    return true;
}

/* Another process may have done the work since the version was first read. */
static bool apply_steps(store *s, void *context, pl_error *err)
{
    (void)context;
    int64_t version;
    if (!read_version(s, true, &version, err))
        return false;
    for (; version < LATEST_VERSION; version++)
        if (!store_script(s, steps[version], err))
            return false;
    PL_AUTO char *stamp = pl_format("PRAGMA application_id = %d; PRAGMA user_version = %lld",
                                    APPLICATION_ID, (long long)version);
    bool ok = store_script(s, stamp, err);
    return ok;
}

/* This pragma does not wait for a lock, and several runs may be creating the file at once. */
static bool use_write_ahead_log(store *s, pl_error *err)
{
    for (int tries = 1; !store_script(s, "PRAGMA journal_mode = WAL", err); tries++) {
        if (err->code != EBUSY || tries == WAL_TRIES)
            return false;
        sqlite3_sleep(WAL_RETRY_MS);
    }
    return true;
}

/* A file that may only be read is upgraded in a temporary copy, which SQLite deletes. */
static bool switch_to_copy(store *s, pl_error *err)
{
    sqlite3 *copy = NULL;
    sqlite3_open_v2("", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", s->db, "main");
    sqlite3_backup_step(backup, -1);
    bool copied = sqlite3_backup_finish(backup) == SQLITE_OK;
    store_disconnect(s);
    s->db = copy;
    return copied || store_fail(s, err);
}

bool store_migrate(store *s, bool may_create, pl_error *err)
{
    int64_t version;
    if (!read_version(s, may_create, &version, err))
        return false;
    if (may_create && !use_write_ahead_log(s, err))
        return false;
    if (version == LATEST_VERSION)
        return true;
    return (!sqlite3_db_readonly(s->db, "main") || switch_to_copy(s, err)) &&
           sql_transaction(s, apply_steps, NULL, err);
}
