#include "daemon/cli/commands.h"

#include "store/base/text.h"

int command_fail(const pl_error *err)
{
    char *line = pl_text_line(err->message);
    fprintf(stderr, "plateau: %s\n", line);
    free(line);
    return PL_EXIT_ERROR;
}

bool command_parse(const option_syntax *syntax, int argc, char **argv, size_t least_operands,
                   size_t most_operands, pl_strings *operands, int *status)
{
    pl_error err;
    options_outcome outcome = options_parse(syntax, argc, argv, operands, &err);
    if (outcome == OPTIONS_PARSED) {
        if (operands->count < least_operands)
            pl_fail(&err, "something is missing; usage: plateau %s", syntax->usage);
        else if (operands->count > most_operands)
            pl_fail(&err, "unexpected '%s'; usage: plateau %s", operands->items[most_operands],
                    syntax->usage);
        else
            return true;
    }
    *status = outcome == OPTIONS_HELPED ? 0 : command_fail(&err);
    return false;
}
