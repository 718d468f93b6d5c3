/* Node: has node_agent.cjs preloaded, and is the add-on through which that answers. The main thread
 * and each worker have a heap of their own, and collect on their own event loops. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probes/runtimes/agent/heap.h"
#include "probes/runtimes/agent/stacks.h"

enum { MOST_ISOLATES = 256, LONGEST_NAME = 512, MOST_REQUESTS_MISSED = 8 };

typedef void *napi_callback(void *env, void *call);

static struct {
    int (*get_call)(void *env, void *call, size_t *count, void **arguments, void **self,
                    void **data);
    int (*get_integer)(void *env, void *value, int64_t *result);
    int (*get_string)(void *env, void *value, char *text, size_t size, size_t *length);
    int (*make_integer)(void *env, int64_t value, void **result);
    int (*make_string)(void *env, const char *text, size_t length, void **result);
    int (*make_function)(void *env, const char *name, size_t length, napi_callback *, void *data,
                         void **result);
    int (*set)(void *env, void *object, const char *name, void *value);
    int (*make_queue)(void *env, void *function, void *resource, void *name, size_t most,
                      size_t threads, void *data, void (*closed)(void *, void *, void *),
                      void *context, void *deliver, void **result);
    int (*unref_queue)(void *env, void *queue);
    int (*enqueue)(void *queue, void *data, int blocking);
    int (*on_cleanup)(void *env, void (*hook)(void *), void *data);
} napi;

typedef struct {
    _Atomic bool taken;
    void *queue; /* under the lock; NULL unless it is listening */
    int32_t workers;
    agent_moment began;
    uint64_t sample_number;
    script_heap heap;
} isolate;

static isolate isolates[MOST_ISOLATES];
static agent_mailbox *const box = &agent.mailboxes[AGENT_V8];

typedef struct {
    void *env, *values[4];
    isolate *from;
} arguments;

static arguments arguments_of(void *env, void *call)
{
    arguments given = { .env = env };
    napi.get_call(env, call, &(size_t){ COUNT(given.values) }, given.values, NULL,
                  (void **)&given.from);
    return given;
}

static int64_t integer(const arguments *given, size_t position)
{
    int64_t value = 0;
    napi.get_integer(given->env, given->values[position], &value);
    return value;
}

static void serve(void)
{
    agent_lock();
    for (isolate *each = isolates; each < isolates + MOST_ISOLATES; each++)
        if (each->queue)
            napi.enqueue(each->queue, NULL, false);
    agent_unlock();
}

static void on_isolate_closed(void *data)
{
    isolate *closed = data;
    agent_lock();
    closed->queue = NULL;
    closed->workers = 0;
    agent_unlock();
    heap_close(&closed->heap);
    closed->taken = false;
}

/* listen(collect) */
static void *js_listen(void *env, void *call)
{
    static atomic_flag serving;
    arguments given = arguments_of(env, call);
    void *name, *queue;
    if (napi.make_string(env, "plateau", SIZE_MAX, &name) ||
        napi.make_queue(env, given.values[0], NULL, name, 1, 1, NULL, NULL, NULL, NULL, &queue))
        return NULL;
    napi.unref_queue(env, queue);
    napi.on_cleanup(env, on_isolate_closed, given.from); /* runs before the queue's own hook */
    agent_lock();
    given.from->queue = queue;
    agent_unlock();
    box->state = AGENT_ATTACHED;
    if (!atomic_flag_test_and_set(&serving))
        agent_start_thread(AGENT_V8, serve);
    return NULL;
}

/* begin() */
static void *js_begin(void *env, void *call)
{
    isolate *from = arguments_of(env, call).from;
    from->began = agent_now();
    heap_notice(&from->heap);
    return NULL;
}

/* frame(function, file, line) gives its number. */
static void *js_frame(void *env, void *call)
{
    arguments given = arguments_of(env, call);
    char function[LONGEST_NAME] = "", file[LONGEST_NAME] = "";
    napi.get_string(env, given.values[0], function, sizeof function, NULL);
    napi.get_string(env, given.values[1], file, sizeof file, NULL);
    void *number = NULL;
    napi.make_integer(env, stacks_add_frame(0, function, file, integer(&given, 2)), &number);
    return number;
}

/* hold(bytes, blocks, ...frames), innermost first. */
static void *js_hold(void *env, void *call)
{
    void *values[2 + AGENT_MAX_DEPTH];
    size_t count = COUNT(values);
    backtrace calls = { 0 };
    napi.get_call(env, call, &count, values, NULL, NULL);
    int64_t frame;
    for (size_t i = 2; i < count && i < COUNT(values) && !napi.get_integer(env, values[i], &frame);
         i++)
        calls.frames[calls.depth++] = (uint32_t)frame;
    arguments given = arguments_of(env, call);
    script_heap *heap = &given.from->heap;
    int64_t bytes = integer(&given, 0), blocks = integer(&given, 1);
    heap_add(heap, ++given.from->sample_number, bytes / (blocks > 0 ? blocks : 1), bytes, &calls);
    return NULL;
}

/* A worker with an environment of its own has no agent, and one that waits outside its event loop
 * takes no request. */
static bool is_heard(const isolate *each)
{
    return each->queue && box->asked - each->heap.noticed <= MOST_REQUESTS_MISSED;
}

/* answer(live bytes, running workers) */
static void *js_answer(void *env, void *call)
{
    arguments given = arguments_of(env, call);
    int32_t unheard = 1;
    agent_lock();
    given.from->workers = (int32_t)integer(&given, 1);
    for (const isolate *each = isolates; each < isolates + MOST_ISOLATES; each++)
        unheard += each->workers - is_heard(each);
    agent_unlock();
    box->missed = unheard > 0 ? unheard : 0;
    /* Or another's answer could lack this one's stacks. */
    static pthread_mutex_t answering = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&answering);
    heap_remove_survivors(&given.from->heap);
    heap_answer(&given.from->heap, integer(&given, 0), agent_cost_ns(given.from->began));
    pthread_mutex_unlock(&answering);
    return NULL;
}

/* refuse() */
static void *js_refuse(void *env, void *call)
{
    (void)env, (void)call;
    box->state = AGENT_UNKNOWN_VERSION;
    return NULL;
}

EXPORTED void *napi_register_module_v1(void *env, void *exports)
{
    static const struct {
        const char *name;
        napi_callback *call;
    } functions[] = { { "listen", js_listen }, { "begin", js_begin },   { "frame", js_frame },
                      { "hold", js_hold },     { "answer", js_answer }, { "refuse", js_refuse } };
    isolate *next = isolates;
    while (next < isolates + MOST_ISOLATES && atomic_exchange(&next->taken, true))
        next++;
    if (!napi.on_cleanup || next == isolates + MOST_ISOLATES)
        return exports;
    heap_open(&next->heap, AGENT_V8, 1);
    for (size_t i = 0; i < COUNT(functions); i++) {
        void *function;
        if (!napi.make_function(env, NULL, 0, functions[i].call, next, &function))
            napi.set(env, exports, functions[i].name, function);
    }
    return exports;
}

/* Under these options Node would refuse the script, and end. */
static bool forbids_preloading(const char *options, size_t size)
{
    static const char *const words[] = { "permission", "policy", "snapshot", "config-file" };
    for (const char *word = options; word < options + size; word += strlen(word) + 1)
        for (size_t i = 0; *word == '-' && i < COUNT(words); i++)
            if (strstr(word, words[i]) && !strstr(word, "heapsnapshot"))
                return true;
    return false;
}

/* The start of a file, with a zero byte after it. Gives its length, or -1. */
static ssize_t read_start(const char *path, char *text, size_t room)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = file < 0 ? -1 : pread(file, text, room - 1, 0); /* which leaves a pipe alone */
    if (file >= 0)
        close(file);
    text[size < 0 ? 0 : size] = '\0';
    return size;
}

/* Node would pass over those of an --env-file, if the environment had ours. */
static bool has_options_in_file(const char *words, size_t size)
{
    static char text[1 << 16];
    for (const char *word = words; word < words + size; word += strlen(word) + 1) {
        if (strncmp(word, "--env-file", strlen("--env-file")) != 0)
            continue;
        read_start(word + strcspn(word, "=") + 1, text, sizeof text);
        if (strstr(text, "NODE_OPTIONS"))
            return true;
    }
    return false;
}

static bool may_preload(const char *options)
{
    static char words[1 << 14];
    ssize_t size = read_start("/proc/self/cmdline", words, sizeof words - 1);
    if (size <= 0 || forbids_preloading(words, size))
        return false;
    if (!options)
        return !has_options_in_file(words, size);
    options += strspn(options, " \"");
    return !forbids_preloading(options, strlen(options));
}

/* The script takes its words out of NODE_OPTIONS again, so that the program sees its own. */
void node_start(void)
{
    if (strncmp(agent_program_name(), "node", 4) != 0 ||
        !agent_find(RTLD_DEFAULT, "napi_create_function"))
        return;
    if (!agent_find(RTLD_DEFAULT, "node_api_symbol_for") /* came with 16.15 */ ||
        !agent_find_functions(RTLD_DEFAULT,
                              "napi_get_cb_info\0napi_get_value_int64\0napi_get_value_string_utf8\0"
                              "napi_create_int64\0napi_create_string_utf8\0napi_create_function\0"
                              "napi_set_named_property\0napi_create_threadsafe_function\0"
                              "napi_unref_threadsafe_function\0napi_call_threadsafe_function\0"
                              "napi_add_env_cleanup_hook\0",
                              &napi)) {
        box->state = AGENT_UNKNOWN_VERSION;
        return;
    }
    static char script[PATH_MAX], assignment[1 << 14];
    const char *path = agent_path(), *own = getenv("NODE_OPTIONS");
    if (!path || strpbrk(path, "\"\\") || !may_preload(own))
        return;
    snprintf(script, sizeof script, "%.*s/node-agent.cjs", (int)(strrchr(path, '/') - path), path);
    size_t size = snprintf(assignment, sizeof assignment, "NODE_OPTIONS=--require \"%s\"%s%s",
                           script, own ? " " : "", own ? own : "");
    if (size < sizeof assignment && access(script, R_OK) == 0)
        putenv(assignment);
}
