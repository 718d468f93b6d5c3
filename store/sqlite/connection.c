#include "store/sqlite/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "store/base/buffer.h"

#include "store/base/os/system.h"

enum { BUSY_TIMEOUT_MS = 5000 };

bool store_fail(store *s, pl_error *err)
{
    int code = sqlite3_errcode(s->db), system = sqlite3_system_errno(s->db);
    if (code == SQLITE_NOTADB)
        return pl_fail(err, "%s is not a plateau database", s->path);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system)
        return pl_fail_errno(err, os_errno_of(system), "use the database %s", s->path);
    pl_fail(err, "%s: %s", s->path, sqlite3_errmsg(s->db));
    err->code = code == SQLITE_BUSY ? EBUSY : code == SQLITE_FULL ? ENOSPC : 0;
    return false;
}

bool store_script(store *s, const char *sql, pl_error *err)
{
    return sqlite3_exec(s->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_fail(s, err);
}

/* SQLite makes its side files as private as the database. */
static char *locate(const char *path, store_access access, pl_error *err)
{
    if (access == STORE_CREATE && !os_make_private_file(path)) {
        pl_fail_errno(err, errno, "create the database %s", path);
        return NULL;
    }
    char *absolute = os_real_path(path);
    os_file_info info;
    if (!absolute || !os_describe(absolute, &info))
        pl_fail_errno(err, errno, "open the database %s", path);
    else if (!info.is_file)
        pl_fail(err, "%s is not a plateau database", path);
    else
        return absolute;
    free(absolute);
    return NULL;
}

static bool describe_log(const store *s, os_file_info *info)
{
    PL_AUTO char *log = pl_format("%s-wal", s->path);
    bool found = os_describe(log, info);
    return found;
}

/* SQLite makes a log even to read. Where that is impossible and there is none, the file is whole.
 */
static bool is_frozen(const store *s)
{
    PL_AUTO char *folder = os_parent_folder(s->path);
    bool frozen = !os_can_write(folder) && !describe_log(s, &(os_file_info){ 0 });
    return frozen;
}

static int open_frozen(store *s)
{
    PL_AUTO pl_buffer uri = { 0 };
    pl_buffer_add_text(&uri, "file:");
    for (const char *c = s->path; *c; c++)
        pl_buffer_printf(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
    pl_buffer_add_text(&uri, "?immutable=1");
    int result = sqlite3_open_v2(
        uri.bytes, &s->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    return result;
}

static bool connect_to_file(store *s, store_access access, pl_error *err)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    bool frozen = os_describe(s->path, &s->file) && is_frozen(s);
    if ((frozen ? open_frozen(s) : sqlite3_open_v2(s->path, &s->db, flags, NULL)) != SQLITE_OK)
        return store_fail(s, err);
    sqlite3_busy_timeout(s->db, BUSY_TIMEOUT_MS);
    if (access != STORE_READ && sqlite3_db_readonly(s->db, "main"))
        return pl_fail_errno(err, EACCES, "write to the database %s", s->path);
    if (!store_migrate(s, access == STORE_CREATE, err))
        return false;
    describe_log(s, &s->log);
    /* NORMAL loses nothing when plateau dies, and only the latest commits when the power does. */
    return store_script(s,
                        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL;"
                        "PRAGMA cache_size = -768; PRAGMA journal_size_limit = 8388608",
                        err);
}

store *store_open(const char *path, store_access access, pl_error *err)
{
    char *absolute = path ? locate(path, access, err) : pl_strdup(":memory:");
    if (!absolute)
        return NULL;
    store *s = PL_NEW(store);
    s->path = absolute;
    if (connect_to_file(s, access, err))
        return s;
    store_close(s);
    return NULL;
}

void store_disconnect(store *s)
{
    PL_EACH (statement, s->statements)
        sqlite3_finalize(*statement);
    PL_CLEAR(s->statements);
    pl_index_clear(&s->statement_texts);
    sqlite3_close(s->db);
}

void store_close(store *s)
{
    if (!s)
        return;
    store_disconnect(s);
    os_locks_close(s->liveness);
    free(s->path);
    free(s);
}

const char *store_path(const store *s)
{
    return s->path;
}

static bool was_replaced(const os_file_info *then, const os_file_info *now)
{
    return then->is_file && (then->volume != now->volume || then->number != now->number);
}

bool store_check_in_place(const store *s, pl_error *err)
{
    os_file_info file, log;
    os_describe(s->path, &file);
    describe_log(s, &log);
    return (!was_replaced(&s->file, &file) && !was_replaced(&s->log, &log)) ||
           pl_fail(err, "the database %s was deleted or replaced", s->path);
}

char *store_failure_marker(const char *db_path, const pl_run *run)
{
    return pl_format("%s-failed-%" PRId64 "-%.0f", db_path, run->id, run->started_at);
}

/* Each run has one byte of the write-ahead log. That file lasts as long as any connection does, and
 * SQLite sets no locks of its own on it. */
static os_locks *liveness_locks(store *s)
{
    if (!s->liveness) {
        PL_AUTO char *log = pl_format("%s-wal", s->path);
        s->liveness = os_locks_open(log);
    }
    return s->liveness;
}

void store_mark_live(store *s, int64_t run_id, bool live)
{
    os_locks_set(liveness_locks(s), run_id, live);
}

bool store_is_live(store *s, int64_t run_id)
{
    return os_locks_held_by_another(liveness_locks(s), run_id);
}
