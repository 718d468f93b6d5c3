#include "config/file.h"

#include <errno.h>
#include <string.h>

#include "config/file_values.h"
#include "store/base/index.h"
#include "store/base/os/files.h"
#include "store/base/os/spawn.h"
#include "store/base/text.h"

enum { MAX_SESSIONS = 1000 };

struct config_file {
    char *shown_path, *path, *folder;
    json_t *root, *sessions;
};

static bool parse_word(void *field, const char *text, pl_error *err)
{
    pl_strings *words = field;
    pl_strings_add(words, text);
    return *words->items[0] || pl_fail(err, "the program's name is empty");
}

/* The keys that are no option of any command. */
static const option command_key[] = {
    { "command", "WORD", "The program to launch and its arguments; or one line for the shell",
      parse_word, 0, true },
    { 0 },
};
static const option layout_keys[] = {
    { .name = "sessions" },
    { .name = "$schema" },
    { 0 },
};

/* What a run is made of comes first, down to the alerts. */
#define SESSION_GROUPS(c)                                                                     \
    { NULL, command_key, &(c)->session.workload.command },                                    \
        { NULL, session_options, &(c)->session }, { NULL, launch_options, &(c)->session },    \
        { NULL, cycle_options, &(c)->session },                                               \
        { NULL, criteria_options, &(c)->session.criteria }, { NULL, job_options, &(c)->job }, \
        { NULL, watch_options, &(c)->job }, { NULL, alert_options, &(c)->alerts },            \
    {                                                                                         \
        NULL, output_options, &(c)->output                                                    \
    }
#define PROCESS_GROUPS(c)                                                         \
    { NULL, db_options, &(c)->output }, { NULL, service_options, &(c)->service }, \
    {                                                                             \
        NULL, maintenance_options, &(c)->maintenance                              \
    }

/* For looking keys up; nothing is stored through these. */
static session_config no_session;
static process_config no_process;
static const option_group session_keys[] = { SESSION_GROUPS(&no_session), { 0 } };
static const option_group top_keys[] = { SESSION_GROUPS(&no_session),
                                         PROCESS_GROUPS(&no_process),
                                         { NULL, layout_keys, &no_process },
                                         { 0 } };

session_config session_config_default(void)
{
    return (session_config){ .session = session_settings_default(), .job = job_settings_default() };
}

process_config process_config_default(void)
{
    return (process_config){ .service = service_settings_default(),
                             .maintenance = maintenance_settings_default() };
}

void session_config_clear(session_config *config)
{
    session_settings_clear(&config->session);
    job_settings_clear(&config->job);
    alert_settings_clear(&config->alerts);
    output_settings_clear(&config->output);
}

void process_config_clear(process_config *config)
{
    output_settings_clear(&config->output);
    web_settings_clear(&config->service.web);
    maintenance_settings_clear(&config->maintenance);
}

static json_t *session_at(const config_file *file, size_t position)
{
    return json_array_get(file->sessions, position);
}

static const char *name_at(const config_file *file, size_t position)
{
    return json_string_value(json_object_get(session_at(file, position), "name"));
}

bool config_file_blame(const config_file *file, size_t position, pl_error *err)
{
    if (position == CONFIG_DEFAULTS)
        return pl_fail_within(err, "%s", file->shown_path);
    if (name_at(file, position))
        return pl_fail_within(err, "%s: session \"%s\"", file->shown_path, name_at(file, position));
    return pl_fail_within(err, "%s: session %zu", file->shown_path, position + 1);
}

static bool check_keys(json_t *object, const option_group *groups, pl_error *err)
{
    const char *key;
    json_t *value;
    void *field;
    json_object_foreach (object, key, value) {
        if (options_find(groups, key, &field))
            continue;
        if (options_find(top_keys, key, &field))
            return pl_fail(err, "\"%s\" belongs at the top of the file, not in a session", key);
        return pl_fail(err, "unknown key \"%s\"; did you mean \"%s\"?", key,
                       options_nearest(groups, key));
    }
    return true;
}

static bool check_session(const config_file *file, size_t position, pl_error *err)
{
    if (!json_is_object(session_at(file, position)))
        return pl_fail(err, "expected an object, between { and }");
    if (!check_keys(session_at(file, position), session_keys, err))
        return false;
    const char *name = name_at(file, position);
    if (!name)
        return pl_fail(err, "it needs a \"name\", as a string");
    for (size_t earlier = 0; earlier < position; earlier++)
        if (!strcmp(name_at(file, earlier), name))
            return pl_fail(err, "an earlier session has the same name");
    return true;
}

static bool check_layout(const config_file *file, pl_error *err)
{
    bool ok = check_keys(file->root, top_keys, err);
    if (ok && file->sessions && !json_is_array(file->sessions))
        ok = pl_fail(err, "\"sessions\": expected a list, between [ and ]");
    if (ok && config_file_session_count(file) > MAX_SESSIONS)
        ok = pl_fail(err, "\"sessions\": the limit is %d", MAX_SESSIONS);
    if (!ok)
        return config_file_blame(file, CONFIG_DEFAULTS, err);
    for (size_t i = 0; i < config_file_session_count(file); i++)
        if (!check_session(file, i, err))
            return config_file_blame(file, i, err);
    return true;
}

/* Only the folder is resolved: a link to the file may point elsewhere at the next reload. */
static bool locate(config_file *file, pl_error *err)
{
    PL_AUTO char *parent = os_parent_folder(file->shown_path);
    file->folder = os_real_path(parent);
    int failure = errno;
    if (!file->folder)
        return pl_fail_errno(err, failure, "find the folder of %s", file->shown_path);
    file->path = pl_format("%s/%s", file->folder, pl_file_name(file->shown_path));
    return true;
}

config_file *config_file_open(const char *path, pl_error *err)
{
    config_file *file = PL_NEW(config_file);
    file->shown_path = pl_strdup(path);
    file->root = file_values_load(path, err);
    file->sessions = json_object_get(file->root, "sessions");
    if (file->root && locate(file, err) && check_layout(file, err))
        return file;
    config_file_close(file);
    return NULL;
}

void config_file_close(config_file *file)
{
    if (!file)
        return;
    json_decref(file->root);
    free(file->shown_path);
    free(file->path);
    free(file->folder);
    free(file);
}

const char *config_file_path(const config_file *file)
{
    return file->path;
}

size_t config_file_session_count(const config_file *file)
{
    return json_array_size(file->sessions);
}

bool config_file_find_session(const config_file *file, const char *name, size_t *position,
                              pl_error *err)
{
    size_t count = config_file_session_count(file);
    *position = count ? 0 : CONFIG_DEFAULTS;
    if (!count || (count == 1 && !name))
        return true;
    for (; name && *position < count; ++*position)
        if (!strcmp(name_at(file, *position), name))
            return true;
    PL_AUTO pl_buffer names = { 0 };
    for (size_t i = 0; i < count; i++)
        pl_buffer_printf(&names, "%s%s", i ? ", " : "", name_at(file, i));
    pl_fail(err, "%s: choose one of its sessions with --name: %s", file->shown_path, names.bytes);
    return false;
}

/* The value at the top that still counts beside the session's own, or NULL. */
static json_t *inherited_value(const config_file *file, const option *known, json_t *own)
{
    bool replaced = own && (json_is_null(own) || !file_values_are_named(known));
    return replaced ? NULL : json_object_get(file->root, known->name);
}

static bool read_value(const config_file *file, size_t position, const option *known, void *field,
                       json_t *value, pl_error *err)
{
    if (!value)
        return true;
    if (known == command_key && json_is_string(value) && json_string_length(value))
        child_add_shell_words(field);
    if (file_values_apply(known, field, value, file->folder, err))
        return true;
    pl_fail_within(err, "\"%s\"", known->name);
    return config_file_blame(file, position, err);
}

static bool is_overridden(const parsed_arguments *given, const option *known)
{
    return known == command_key
               ? given->has_command
               : arguments_value(given, known->name) && !file_values_are_named(known);
}

static bool read_groups(const config_file *file, size_t position, const option_group *groups,
                        const parsed_arguments *overridden, pl_error *err)
{
    for (const option_group *group = groups; group->options; group++)
        for (const option *known = group->options; known->name; known++) {
            if (overridden && is_overridden(overridden, known))
                continue;
            void *field = (char *)group->target + known->offset;
            json_t *own = json_object_get(session_at(file, position), known->name);
            json_t *inherited = inherited_value(file, known, own);
            if (!read_value(file, CONFIG_DEFAULTS, known, field, inherited, err) ||
                !read_value(file, position, known, field, own, err))
                return false;
        }
    return true;
}

bool config_file_read_process(const config_file *file, const parsed_arguments *overridden,
                              process_config *config, pl_error *err)
{
    const option_group groups[] = { PROCESS_GROUPS(config), { 0 } };
    return read_groups(file, CONFIG_DEFAULTS, groups, overridden, err);
}

bool config_file_read_session(const config_file *file, size_t position,
                              const parsed_arguments *overridden, session_config *config,
                              pl_error *err)
{
    const option_group groups[] = { SESSION_GROUPS(config), { 0 } };
    if (!read_groups(file, position, groups, overridden, err))
        return false;
    if (config->session.workload.command.count && !config->session.workload.directory)
        config->session.workload.directory = pl_strdup(file->folder);
    return true;
}

typedef struct {
    const char *name;
    pl_strings *words;
} word_sink;

static bool add_option_word(void *field, const char *text, pl_error *err)
{
    const word_sink *sink = field;
    (void)err;
    PL_PUSH(*sink->words, pl_format("--%s=%s", sink->name, text));
    return true;
}

bool config_file_read_words(const config_file *file, size_t position,
                            const parsed_arguments *overridden, pl_strings *options,
                            pl_strings *command, pl_error *err)
{
    const option_group of_command[] = { { NULL, command_key, command }, { 0 } };
    bool ok = read_groups(file, position, of_command, overridden, err);
    if (command->count && !arguments_value(overridden, "directory"))
        PL_PUSH(*options, pl_format("--directory=%s", file->folder));
    for (const option_group *group = session_keys + 1; group->options != job_options; group++)
        for (const option *known = group->options; ok && known->name; known++) {
            const option as_word[] = { { known->name, known->value_name, NULL, add_option_word, 0,
                                         known->repeatable },
                                       { 0 } };
            const option_group one[] = { { NULL, as_word, &(word_sink){ known->name, options } },
                                         { 0 } };
            ok = known->parse == option_time_of_day ||
                 read_groups(file, position, one, overridden, err);
        }
    return ok;
}

static uint64_t hash_value(uint64_t hash, const char *key, json_t *value)
{
    PL_AUTO char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS) : NULL;
    if (text)
        hash = pl_hash(pl_hash(hash, key, strlen(key) + 1), text, strlen(text) + 1);
    return hash;
}

uint64_t config_file_fingerprint(const config_file *file, size_t position)
{
    uint64_t hash = PL_HASH_START;
    for (const option_group *group = session_keys; group->options != alert_options; group++)
        for (const option *known = group->options; known->name; known++) {
            json_t *own = json_object_get(session_at(file, position), known->name);
            hash = hash_value(hash, known->name, inherited_value(file, known, own));
            hash = hash_value(hash, known->name, own);
        }
    return hash;
}

static const char schema_frame[] =
    "{\"$schema\": \"https://json-schema.org/draft/2020-12/schema\","
    " \"title\": \"plateau's config file\","
    " \"type\": \"object\", \"additionalProperties\": false,"
    " \"properties\": {\"$schema\": {\"type\": \"string\"},"
    "  \"sessions\": {\"type\": \"array\", \"items\": {\"type\": \"object\","
    "   \"additionalProperties\": false, \"required\": [\"name\"], \"properties\": {}}}},"
    " \"$defs\": {"
    "  \"flag\": {\"type\": [\"boolean\", \"null\"]},"
    "  \"one\": {\"type\": [\"string\", \"number\", \"null\"]},"
    "  \"item\": {\"type\": [\"string\", \"number\"]},"
    "  \"several\": {\"type\": [\"array\", \"string\", \"number\", \"null\"],"
    "   \"items\": {\"$ref\": \"#/$defs/item\"}},"
    "  \"named\": {\"type\": [\"object\", \"array\", \"string\", \"null\"],"
    "   \"items\": {\"type\": \"string\"}, \"additionalProperties\": {\"$ref\": "
    "\"#/$defs/item\"}}}}";

json_t *config_file_schema(void)
{
    json_t *schema = json_loads(schema_frame, 0, NULL), *of_session = NULL;
    json_t *of_top = json_object_get(schema, "properties");
    json_unpack(of_top, "{s{s{so}}}", "sessions", "items", "properties", &of_session);
    for (const option_group *group = top_keys; group->options != layout_keys; group++)
        for (const option *known = group->options; known->name; known++) {
            json_object_set_new(of_top, known->name, file_values_schema(known));
            if (options_find(session_keys, known->name, &(void *){ NULL }))
                json_object_set_new(of_session, known->name,
                                    json_pack("{ss+}", "$ref", "#/properties/", known->name));
        }
    return schema;
}
