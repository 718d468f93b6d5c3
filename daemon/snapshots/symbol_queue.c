#include "daemon/snapshots/symbol_queue.h"

#include <errno.h>
#include <uv.h>

#include "probes/symbols/symbols.h"
#include "store/base/os/files.h"

enum { MAX_HELD_FILES = 128 };

/* Each round reads the debug information afresh, so the next waits many times as long. */
static const uint64_t PAUSE_FACTOR = 20, MIN_PAUSE_NS = 200000000, MAX_PAUSE_NS = 300000000000;

typedef struct {
    pl_module module;
    module_file *file; /* or NULL */
    store_symbols waiting;
} queued_module;

struct symbol_queue {
    store_recorder *recorder;
    uv_thread_t thread;
    bool has_thread;
    uv_mutex_t lock; /* for all below */
    uv_cond_t changed;
    PL_LIST(queued_module) modules;
    bool work_waits, closing;
};

/* Called, and returns, with the lock held. */
static void resolve_waiting(symbol_queue *queue)
{
    queue->work_waits = false;
    for (uint32_t i = 0; i < queue->modules.count; i++) {
        queued_module m = queue->modules.items[i];
        if (!m.waiting.locations.count)
            continue;
        queue->modules.items[i].waiting = (store_symbols){ 0 };
        uv_mutex_unlock(&queue->lock);
        m.waiting.module = i;
        m.waiting.hint = symbols_resolve(&(symbols_source){ &m.module, m.file, NULL },
                                         m.waiting.locations.items, m.waiting.locations.count);
        store_record_symbols(queue->recorder, &m.waiting);
        uv_mutex_lock(&queue->lock);
    }
}

static void work(void *context)
{
    symbol_queue *queue = context;
    uint64_t resume_ns = 0;
    uv_mutex_lock(&queue->lock);
    while (!queue->closing) {
        uint64_t now_ns = uv_hrtime();
        if (!queue->work_waits) {
            uv_cond_wait(&queue->changed, &queue->lock);
        } else if (now_ns < resume_ns) {
            uv_cond_timedwait(&queue->changed, &queue->lock, resume_ns - now_ns);
        } else {
            resolve_waiting(queue);
            uint64_t pause_ns = (uv_hrtime() - now_ns) * PAUSE_FACTOR + MIN_PAUSE_NS;
            resume_ns = uv_hrtime() + (pause_ns < MAX_PAUSE_NS ? pause_ns : MAX_PAUSE_NS);
        }
    }
    uv_mutex_unlock(&queue->lock);
}

symbol_queue *symbol_queue_open(store_recorder *recorder)
{
    symbol_queue *queue = PL_NEW(symbol_queue);
    queue->recorder = recorder;
    uv_mutex_init(&queue->lock);
    uv_cond_init(&queue->changed);
    return queue;
}

void symbol_queue_record(symbol_queue *queue, store_snapshot *snapshot)
{
    uv_mutex_lock(&queue->lock);
    PL_EACH (module, snapshot->added.modules) {
        bool holds = queue->modules.count < MAX_HELD_FILES;
        pl_module copy = { .path = pl_strdup(module->path),
                           .build_id = pl_strdup(module->build_id) };
        PL_PUSH(queue->modules,
                (queued_module){ .module = copy,
                                 .file = holds ? module_file_open(module->path) : NULL });
    }
    uint32_t number = snapshot->first_location;
    PL_EACH (location, snapshot->added.locations) {
        if (location->module != PL_NONE) {
            store_symbols *waiting = &queue->modules.items[location->module].waiting;
            PL_PUSH(waiting->numbers, number);
            PL_PUSH(waiting->locations, *location);
            queue->work_waits = true;
        }
        number++;
    }
    store_record_snapshot(queue->recorder, snapshot);
    if (queue->work_waits) {
        /* Without a thread, closing does all the work. */
        queue->has_thread = queue->has_thread || uv_thread_create(&queue->thread, work, queue) == 0;
        uv_cond_signal(&queue->changed);
    }
    uv_mutex_unlock(&queue->lock);
}

/* Copies of the profile's locations in one module that have no source file, without frames. */
static store_symbols lacking_source(const pl_profile *profile, uint32_t module)
{
    store_symbols lacking = { .module = module };
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const pl_location *location = &profile->locations.items[i];
        if (location->module != module ||
            (location->frames.count && location->frames.items[0].file))
            continue;
        PL_PUSH(lacking.numbers, i);
        PL_PUSH(lacking.locations, (pl_location){ .module = module, .offset = location->offset });
    }
    return lacking;
}

static void drop_unresolved(store_symbols *symbols)
{
    size_t kept = 0;
    for (size_t i = 0; i < symbols->locations.count; i++)
        if (symbols->locations.items[i].frames.count) {
            symbols->numbers.items[kept] = symbols->numbers.items[i];
            symbols->locations.items[kept++] = symbols->locations.items[i];
        }
    symbols->numbers.count = symbols->locations.count = kept;
}

/* Clears the symbols. */
static void move_into(pl_profile *profile, store_symbols *symbols)
{
    for (size_t i = 0; i < symbols->locations.count; i++) {
        pl_location *location = &profile->locations.items[symbols->numbers.items[i]];
        pl_location_clear(location);
        *location = symbols->locations.items[i];
    }
    symbols->locations.count = 0;
    store_symbols_clear(symbols);
}

void symbol_queue_resolve_now(symbol_queue *queue, pl_profile *profile)
{
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        uv_mutex_lock(&queue->lock);
        queued_module m = queue->modules.items[i];
        uv_mutex_unlock(&queue->lock);
        store_symbols symbols = lacking_source(profile, i);
        if (symbols.locations.count)
            free(symbols_resolve(&(symbols_source){ &m.module, m.file, NULL },
                                 symbols.locations.items, symbols.locations.count));
        move_into(profile, &symbols);
    }
}

void symbol_queue_close(symbol_queue *queue)
{
    if (!queue)
        return;
    uv_mutex_lock(&queue->lock);
    queue->closing = true;
    uv_cond_signal(&queue->changed);
    resolve_waiting(queue);
    uv_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        uv_thread_join(&queue->thread);
    PL_EACH (m, queue->modules) {
        pl_module_clear(&m->module);
        module_file_close(m->file);
    }
    PL_CLEAR(queue->modules);
    uv_cond_destroy(&queue->changed);
    uv_mutex_destroy(&queue->lock);
    free(queue);
}

bool snapshots_resolve_symbols(store *s, pl_recording *recording, const pl_strings *debug_dirs,
                               pl_error *err)
{
    PL_EACH (folder, *debug_dirs)
        if (!os_can_read(*folder))
            return pl_fail_errno(err, errno, "read the debug folder %s", *folder);
    pl_profile *profile = &recording->profile;
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        pl_module *module = &profile->modules.items[i];
        if (!module->build_id) /* nothing would show that a file is still the same build */
            continue;
        store_symbols symbols = lacking_source(profile, i);
        if (symbols.locations.count) {
            symbols_source source = { module, NULL, debug_dirs };
            symbols.hint =
                symbols_resolve(&source, symbols.locations.items, symbols.locations.count);
            drop_unresolved(&symbols);
            pl_replace(&module->hint, symbols.hint);
            if (s)
                store_save_symbols(s, recording->row, &symbols, &(pl_error){ 0 });
        }
        move_into(profile, &symbols);
    }
    PL_EACH (role, recording->other_roles)
        snapshots_resolve_symbols(s, role, debug_dirs, err);
    return true;
}

bool snapshots_load_run(store *s, const char *run, const store_load_options *options,
                        pl_recording *recording, pl_error *err)
{
    int64_t id;
    if (!store_find_run(s, run, &id, err) || !store_load(s, id, options, recording, err))
        return false;
    bool has_ended =
        recording->run.end != PL_END_RUNNING && recording->run.end != PL_END_INTERRUPTED;
    return has_ended || snapshots_resolve_symbols(NULL, recording, &(pl_strings){ 0 }, err);
}
