#include "daemon/cli/commands.h"
#include "daemon/service/output.h"

typedef struct {
    char *name;
    int64_t latest;
    output_settings output;
} list_settings;

static const option list_options[] = {
    { "name", "NAME", "Only the runs of this name", option_text, offsetof(list_settings, name),
      false },
    { "last", "N", "Only the latest N", option_count, offsetof(list_settings, latest), false },
    { 0 },
};

static char *render(const void *runs, report_style style)
{
    return digest_render_list(runs, style);
}

static bool list(void *context, const pl_strings *operands, pl_error *err)
{
    (void)operands;
    const list_settings *settings = context;
    const output_settings *output = &settings->output;
    summary_filter filter = { .name = settings->name, .latest = settings->latest };
    digest runs = { 0 };
    store *s = output_check(output, err) ? output_open_store(output, err) : NULL;
    bool ok =
        s && digest_load(s, &filter, DIGEST_LIST, &runs, err) &&
        output_deliver(output, render, &(digest_view){ &runs, output_linker(store_path(s)) }, err);
    digest_clear(&runs);
    store_close(s);
    return ok;
}

int command_list(int argc, char **argv)
{
    list_settings settings = { 0 };
    const option_syntax syntax = {
        .usage = "list [OPTIONS]",
        .about = "Lists the stored runs, oldest first, each with its verdict.",
        .examples = "  plateau list\n"
                    "  plateau list --name arena --last 7 --format json\n",
        .groups = (const option_group[]){ { "Runs", list_options, &settings },
                                          { "Database", db_options, &settings.output },
                                          { "Output", output_options, &settings.output },
                                          { 0 } },
    };
    return command_execute(&syntax, argc, argv, list, &settings);
}
