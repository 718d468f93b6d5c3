#include "config/command_line.h"

#include <string.h>

#include "store/base/text.h"

const option config_options[] = {
    { "config", "FILE", "Read settings from this JSON file; flags win over it", option_text, 0,
      false },
    { 0 },
};

bool config_read_for_arguments(const parsed_arguments *given, bool needs_session,
                               process_config *process, session_config *session, pl_error *err)
{
    const char *path = arguments_value(given, "config"), *name = arguments_value(given, "name");
    config_file *file = path ? config_file_open(path, err) : NULL;
    if (!file)
        return !path;
    size_t position = CONFIG_DEFAULTS;
    bool chooses = needs_session || name || config_file_session_count(file) == 1;
    bool ok = (!chooses || config_file_find_session(file, name, &position, err)) &&
              config_file_read_process(file, given, process, err) &&
              config_file_read_session(file, position, given, session, err);
    /* The dashboard of a file with sessions is the daemon's, which may be using the port now. */
    if (config_file_session_count(file))
        *process->service.web.ip = 0;
    config_file_close(file);
    return ok;
}

static bool is_in_table(const option *known, const option *table)
{
    while (table->name && table != known)
        table++;
    return table == known;
}

char *config_command_line(const char *command, int argc, char **argv, const parsed_arguments *given)
{
    pl_buffer line = { 0 };
    pl_buffer_printf(&line, "plateau %s", command);
    for (int at = 0; at < argc; at++) {
        bool secret = false;
        PL_EACH (each, given->options)
            secret |= at >= each->first_word && at < each->first_word + each->word_count &&
                      (is_in_table(each->known, alert_options) ||
                       is_in_table(each->known, service_options));
        if (given->has_command && at == argc - (int)given->operands.count &&
            (!at || strcmp(argv[at - 1], "--") != 0))
            pl_buffer_add_text(&line, " --");
        if (!secret) {
            pl_buffer_add_text(&line, " ");
            pl_add_shell_word(&line, argv[at]);
        }
    }
    return pl_buffer_take(&line);
}
