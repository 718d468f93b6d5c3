#include "daemon/session/replay.h"

#include <inttypes.h>
#include <string.h>

#include "store/sqlite/journal.h"

enum { MAX_SCRIPT_BYTES = 4 << 20 };

struct drive {
    const session_settings *settings;
    pl_script script; /* owns its source alone */
    store_recorder *recorder;
    journal *journal;
    stored_replay original; /* of a replay; its actions go once there is nothing to compare */
    int64_t original_id;
    size_t compared;
};

static bool read_script(drive *d, const char *path, pl_error *err)
{
    pl_buffer text = { 0 };
    bool read = pl_buffer_read_text(&text, path, MAX_SCRIPT_BYTES, err);
    d->script.source = pl_buffer_take(&text);
    return read;
}

static void inherit_text(char **field, const char *original)
{
    if (!*field)
        *field = pl_strdup(original);
}

static void inherit_list(pl_strings *list, const pl_strings *original)
{
    if (!list->count)
        PL_EACH (item, *original)
            pl_strings_add(list, *item);
}

/* Of two assignments to one name, the later counts. */
static void inherit_assignments(pl_strings *list, const pl_strings *original)
{
    pl_strings all = pl_strings_copy(original);
    PL_EACH (item, *list)
        pl_strings_add(&all, *item);
    pl_strings_clear(list);
    *list = all;
}

static void inherit_flags(drive_settings *flags, const stored_drive *original)
{
    inherit_text(&flags->scenario_path, original->script.path);
    inherit_text(&flags->ready, original->ready);
    inherit_text(&flags->send, original->send);
    inherit_text(&flags->expect, original->expect);
    inherit_text(&flags->fail, original->fail);
    inherit_text(&flags->cycle_command, original->cycle_command);
    inherit_list(&flags->levels, &original->levels);
    inherit_assignments(&flags->parameters, &original->script.parameters);
    if (flags->seed < 0)
        flags->seed = original->script.seed;
    if (!flags->hold_s)
        flags->hold_s = original->hold_s;
    if (flags->timeout_s == session_settings_default().drive.timeout_s)
        flags->timeout_s = original->timeout_s;
}

static bool prepare_replay(drive *d, session_settings *settings, const char *db_path, pl_error *err)
{
    store *s = store_open(db_path, STORE_READ, err);
    bool loaded = s && store_find_run(s, settings->drive.replay_run, &d->original_id, err) &&
                  store_load_replay(s, d->original_id, &d->original, err);
    store_close(s);
    if (!loaded)
        return false;
    const stored_drive *original = &d->original.drive;
    d->script.source = pl_strdup(original->script.source);
    inherit_flags(&settings->drive, original);
    if (!settings->watch_pid) {
        inherit_list(&settings->command, &original->command);
        inherit_assignments(&settings->environment, &original->environment);
        inherit_text(&settings->directory, original->directory);
        settings->pty |= original->pty;
    }
    if (!settings->cycles && !settings->duration_s && settings->until_minute == NO_TIME_OF_DAY) {
        settings->cycles = d->original.cycles;
        settings->duration_s = settings->cycles ? 0 : d->original.duration_s;
    }
    if (!settings->watch_pid && !settings->command.count && !d->script.source)
        return pl_fail(err, "run %" PRId64 " only watched its target: name a program after --",
                       d->original_id);
    return true;
}

static int64_t pick_seed(void)
{
    return (int64_t)(pl_hash(PL_HASH_START, &(uint64_t){ uv_hrtime() }, sizeof(uint64_t)) >> 33);
}

drive *drive_open(session_settings *settings, const char *db_path, pl_error *err)
{
    drive *d = PL_NEW(drive);
    drive_settings *flags = &settings->drive;
    d->settings = settings;
    bool ok = flags->replay_run      ? prepare_replay(d, settings, db_path, err)
              : flags->scenario_path ? read_script(d, flags->scenario_path, err)
                                     : true;
    if (!ok) {
        drive_close(d);
        return NULL;
    }
    d->script.path = flags->scenario_path;
    d->script.parameters = flags->parameters;
    d->script.seed = flags->seed < 0 ? pick_seed() : flags->seed;
    return d;
}

const pl_script *drive_script(const drive *d)
{
    return &d->script;
}

scenario_flags drive_flags(const drive *d)
{
    const drive_settings *flags = &d->settings->drive;
    return (scenario_flags){ .ready = flags->ready,
                             .send = flags->send,
                             .expect = flags->expect,
                             .fail = flags->fail,
                             .cycle_command = flags->cycle_command,
                             .levels = &flags->levels,
                             .hold_s = flags->hold_s,
                             .command = &d->settings->command,
                             .pty = d->settings->pty,
                             .watching = d->settings->watch_pid != 0 };
}

static void note(drive *d, double time_s, char *text)
{
    store_record_event(d->recorder, time_s, PL_EVENT_NOTE, text);
    free(text);
}

void drive_record(drive *d, store_recorder *recorder)
{
    const session_settings *settings = d->settings;
    const drive_settings *flags = &settings->drive;
    d->recorder = recorder;
    d->journal = journal_begin(recorder, &(stored_drive){ .script = d->script,
                                                          .ready = flags->ready,
                                                          .send = flags->send,
                                                          .expect = flags->expect,
                                                          .fail = flags->fail,
                                                          .cycle_command = flags->cycle_command,
                                                          .directory = settings->directory,
                                                          .command = settings->command,
                                                          .environment = settings->environment,
                                                          .levels = flags->levels,
                                                          .hold_s = flags->hold_s,
                                                          .timeout_s = flags->timeout_s,
                                                          .pty = settings->pty });
    if (flags->replay_run)
        note(d, 0, pl_format("A replay of run %" PRId64 ".", d->original_id));
    if (d->script.source)
        note(d, 0,
             pl_format("Driven by %s with --seed %" PRId64 ".", d->script.path, d->script.seed));
}

/* A script that acts on the target's replies, or on the clock, can take another path. Teardown in
 * place of a cycle is no departure: a replay may be longer or shorter than its original. */
static void compare_with_original(drive *d, double time_s, const pl_action *action)
{
    const journal_entry *then = &d->original.first_actions.items[d->compared++];
    bool comparable = then->cycle == action->cycle ||
                      (then->cycle != PL_NO_CYCLE && action->cycle != PL_NO_CYCLE);
    bool same = !strcmp(then->kind, action->kind) &&
                (!strcmp(then->detail, action->detail) || !strcmp(then->kind, "launch"));
    if (comparable && !same)
        note(d, time_s,
             pl_format("In cycle %d the replay departs from run %" PRId64
                       ": \"%s %s\" in place of \"%s %s\".",
                       action->cycle, d->original_id, action->kind, action->detail, then->kind,
                       then->detail));
    if (!same || d->compared == d->original.first_actions.count)
        stored_replay_clear(&d->original);
}

void drive_record_action(drive *d, double time_s, const pl_action *action)
{
    if (!d->journal)
        return;
    journal_add(d->journal, time_s, action);
    if (d->original.first_actions.count)
        compare_with_original(d, time_s, action);
}

void drive_close(drive *d)
{
    if (!d)
        return;
    journal_close(d->journal);
    stored_replay_clear(&d->original);
    free(d->script.source);
    free(d);
}
