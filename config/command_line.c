#include "config/command_line.h"

#include <string.h>

#include "store/base/text.h"

const option config_options[] = {
    { "config", "FILE", "Read settings from this JSON file; flags win over it", option_text, 0,
      false },
    { 0 },
};

typedef struct {
    const option *known;
    const char *value; /* NULL for a flag, or when it is missing */
    int word_count;
} flag;

/* The option at argv[at], as options_parse will read it. For any other word, known is NULL. */
static flag flag_at(const option_syntax *syntax, int argc, char **argv, int at)
{
    flag found = { .word_count = 1 };
    if (!pl_starts_with(argv[at], "--"))
        return found;
    const char *start = argv[at] + 2, *equals = strchr(start, '=');
    char *name = pl_copy(start, strcspn(start, "="));
    found.known = options_find(syntax->groups, name, &(void *){ NULL });
    free(name);
    if (equals)
        found.value = equals + 1;
    else if (found.known && found.known->value_name && at + 1 < argc)
        found.value = argv[at + found.word_count++];
    return found;
}

static bool ends_options(const option_syntax *syntax, const char *word)
{
    return !strcmp(word, "--") || (syntax->operands_end_options && *word != '-');
}

typedef struct {
    const char *path, *session_name;
    pl_strings names;
    bool wants_help;
} given_flags;

static given_flags scan_flags(const option_syntax *syntax, int argc, char **argv)
{
    given_flags given = { 0 };
    int at = 0;
    while (at < argc && !ends_options(syntax, argv[at])) {
        flag found = flag_at(syntax, argc, argv, at);
        given.wants_help |= !strcmp(argv[at], "--help") || !strcmp(argv[at], "-h");
        at += found.word_count;
        if (!found.known)
            continue;
        pl_strings_add(&given.names, found.known->name);
        if (found.known == config_options)
            given.path = found.value;
        if (!strcmp(found.known->name, "name"))
            given.session_name = found.value;
    }
    if (at < argc && (at + 1 < argc || strcmp(argv[at], "--") != 0))
        pl_strings_add(&given.names, "command");
    return given;
}

static bool read_file(const given_flags *given, bool needs_session, process_config *process,
                      session_config *session, pl_error *err)
{
    config_file *file = config_file_open(given->path, err);
    if (!file)
        return false;
    size_t position = CONFIG_DEFAULTS;
    bool chooses = needs_session || given->session_name || config_file_session_count(file) == 1;
    bool ok = (!chooses || config_file_find_session(file, given->session_name, &position, err)) &&
              config_file_read_process(file, &given->names, process, err) &&
              config_file_read_session(file, position, &given->names, session, err);
    /* The dashboard of a file with sessions is the daemon's, which may be using the port now. */
    if (config_file_session_count(file))
        process->service.web.address.ss_family = AF_UNSPEC;
    config_file_close(file);
    return ok;
}

bool config_read_for_flags(const option_syntax *syntax, int argc, char **argv, bool needs_session,
                           process_config *process, session_config *session, pl_error *err)
{
    given_flags given = scan_flags(syntax, argc, argv);
    bool ok =
        !given.path || given.wants_help || read_file(&given, needs_session, process, session, err);
    pl_strings_clear(&given.names);
    return ok;
}

static bool is_in_table(const option *known, const option *table)
{
    while (table->name && table != known)
        table++;
    return table == known;
}

char *config_command_line(const option_syntax *syntax, const char *command, int argc, char **argv)
{
    pl_buffer line = { 0 };
    pl_buffer_printf(&line, "plateau %s", command);
    bool in_options = true;
    for (int at = 0; at < argc;) {
        in_options &= !ends_options(syntax, argv[at]);
        flag found = in_options ? flag_at(syntax, argc, argv, at) : (flag){ .word_count = 1 };
        bool shown =
            !is_in_table(found.known, alert_options) && !is_in_table(found.known, service_options);
        for (int i = 0; shown && i < found.word_count; i++) {
            pl_buffer_add_text(&line, " ");
            pl_add_shell_word(&line, argv[at + i]);
        }
        at += found.word_count;
    }
    return pl_buffer_take(&line);
}
