#include "daemon/session/replay.h"

#include <inttypes.h>
#include <string.h>

#include "store/base/buffer.h"
#include "store/base/os/system.h"
#include "store/sqlite/journal.h"

enum { MAX_SCRIPT_BYTES = 4 << 20, DEFAULT_TIMEOUT_S = 300 };

struct replay {
    const pl_workload *workload;
    run_record *record;
    journal *journal;
    stored_replay original; /* its actions go once there is nothing to compare */
    int64_t original_id;    /* 0 unless it is a replay */
    size_t compared;
};

static bool read_script(pl_workload *w, pl_error *err)
{
    pl_buffer text = { 0 };
    bool read = pl_buffer_read_text(&text, w->script_path, MAX_SCRIPT_BYTES, err);
    w->script_source = pl_buffer_take(&text);
    return read;
}

static bool inherit_original(replay *r, session_settings *settings, const char *db_path,
                             pl_error *err)
{
    store *s = store_open(db_path, STORE_READ, err);
    bool loaded = s && store_find_run(s, settings->replay_run, &r->original_id, err) &&
                  store_load_replay(s, r->original_id, &r->original, err);
    store_close(s);
    if (!loaded)
        return false;
    pl_workload original = r->original.workload;
    if (settings->watched.count) {
        original.command = original.environment = (pl_strings){ 0 };
        original.directory = original.display = NULL;
        original.pty = PL_UNSET;
    }
    pl_workload_inherit(&settings->workload, &original);
    if (!settings->name)
        settings->name = pl_strdup(r->original.name);
    if (!settings->cycles && !settings->duration_s && settings->until_minute == NO_TIME_OF_DAY) {
        settings->cycles = r->original.cycles;
        settings->duration_s = settings->cycles ? 0 : r->original.duration_s;
    }
    return settings->watched.count || settings->workload.command.count || original.script_source ||
           pl_fail(err, "run %" PRId64 " only watched its target: name a program after --",
                   r->original_id);
}

replay *replay_open(session_settings *settings, const char *db_path, pl_error *err)
{
    replay *r = PL_NEW(replay);
    pl_workload *w = &settings->workload;
    r->workload = w;
    if (settings->replay_run ? !inherit_original(r, settings, db_path, err)
                             : w->script_path && !read_script(w, err)) {
        replay_close(r);
        return NULL;
    }
    pl_workload_inherit(
        w, &(pl_workload){ .seed = (int64_t)(os_random() >> 33), .timeout_s = DEFAULT_TIMEOUT_S });
    return r;
}

void replay_record(replay *r, run_record *record)
{
    const pl_workload *w = r->workload;
    r->record = record;
    r->journal = journal_begin(run_record_recorder(record), w);
    if (r->original_id)
        run_record_event(record, PL_EVENT_NOTE, "A replay of run %" PRId64 ".", r->original_id);
    if (w->script_source)
        run_record_event(record, PL_EVENT_NOTE, "Driven by %s with --seed %" PRId64 ".",
                         w->script_path, w->seed);
}

/* A script that acts on the target's replies, or on the clock, can take another path. Teardown in
 * place of a cycle is no departure: a replay may be longer or shorter than its original. */
static void compare_with_original(replay *r, const pl_action *action)
{
    const journal_entry *then = &r->original.first_actions.items[r->compared++];
    bool comparable = then->cycle == action->cycle ||
                      (then->cycle != PL_NO_CYCLE && action->cycle != PL_NO_CYCLE);
    bool same = !strcmp(then->kind, action->kind) &&
                (!strcmp(then->detail, action->detail) || !strcmp(then->kind, "launch"));
    if (comparable && !same)
        run_record_event(
            r->record, PL_EVENT_NOTE,
            "In cycle %d the replay departs from run %" PRId64 ": \"%s %s\" in place of \"%s %s\".",
            action->cycle, r->original_id, action->kind, action->detail, then->kind, then->detail);
    if (!same || r->compared == r->original.first_actions.count)
        stored_replay_clear(&r->original);
}

void replay_record_action(replay *r, const pl_action *action)
{
    if (!r->journal)
        return;
    journal_add(r->journal, run_record_time_s(r->record), action);
    if (r->original.first_actions.count)
        compare_with_original(r, action);
}

void replay_close(replay *r)
{
    if (!r)
        return;
    journal_close(r->journal);
    stored_replay_clear(&r->original);
    free(r);
}
