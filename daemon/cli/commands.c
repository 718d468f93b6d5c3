#include "daemon/cli/commands.h"

#include "store/base/text.h"

int command_fail(const pl_error *err)
{
    PL_AUTO char *line = pl_text_line(err->message);
    fprintf(stderr, "plateau: %s\n", line);
    return PL_EXIT_ERROR;
}

bool command_parse(const option_syntax *syntax, int argc, char **argv, parsed_arguments *given,
                   int *status)
{
    pl_error err;
    bool parsed = arguments_parse(syntax, argc, argv, given, &err);
    *status = parsed ? 0 : command_fail(&err);
    if (given->wants_help)
        options_print_help(syntax, stdout);
    return parsed && !given->wants_help;
}

int command_execute(const option_syntax *syntax, int argc, char **argv, command_body *body,
                    void *settings)
{
    parsed_arguments given;
    pl_error err;
    int status;
    if (command_parse(syntax, argc, argv, &given, &status) &&
        !(arguments_apply(&given, &err) && body(settings, &given.operands, &err)))
        status = command_fail(&err);
    arguments_clear(&given);
    options_clear_texts(syntax->groups);
    return status;
}
