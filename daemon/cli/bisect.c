#include <string.h>

#include "config/command_line.h"
#include "daemon/bisect/outcome.h"
#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "store/base/text.h"

typedef struct {
    char *good, *bad, *build, *leak, *config;
    output_settings output;
    session_settings session;
    pl_strings passed_on; /* the options of `run` that are not ours to set */
} bisect_settings;

#define FIELD(name) offsetof(bisect_settings, name)

static const option bisect_options[] = {
    { "good", "REV", "A commit without the leak", option_text, FIELD(good), false },
    { "bad", "REV", "A later one that has it (default HEAD)", option_text, FIELD(bad), false },
    { "build", "COMMAND", "Builds a commit; one on which it fails is skipped", option_text,
      FIELD(build), false },
    { "leak", "NAME", "The function or series to follow (default: the worst new leak)", option_text,
      FIELD(leak), false },
    { 0 },
};

static void print_step(const bisect_step *step)
{
    const trial *t = &step->tried;
    PL_AUTO char *line = pl_text_line(t->failure ? t->failure : t->summary.headline);
    fprintf(stderr, "%.10s %s: %s\n", t->commit, commit_mark_name(step->mark), line);
}

static char *render(const void *outcome, report_style style)
{
    return bisect_outcome_render(outcome, style);
}

static bool search(const bisect_settings *s, bisect_plan *plan, int *status, pl_error *err)
{
    const work_tree *tree = plan->trials.tree;
    PL_AUTO char *good = work_tree_resolve(tree, s->good, err), *description = NULL;
    PL_AUTO char *bad = good ? work_tree_resolve(tree, s->bad ? s->bad : "HEAD", err) : NULL;
    plan->good = good;
    plan->bad = bad;
    bisect_result result = { 0 };
    bool ok = bad && bisect_search(plan, &result, err) &&
              (description = work_tree_describe(tree, result.bad->commit, err)) &&
              output_deliver(&s->output, render, &(bisect_outcome){ &result, description }, err);
    *status = result.candidates.count == 1 ? 0 : PL_EXIT_UNDECIDED;
    bisect_result_clear(&result);
    return ok;
}

static bool check(const bisect_settings *s, pl_error *err)
{
    if (!s->good || !s->build)
        return pl_fail(err, "bisect needs --good and --build");
    if (s->session.until_minute != NO_TIME_OF_DAY ||
        (!s->session.cycles && !(s->session.duration_s > 0)))
        return pl_fail(
            err, "give each commit's soak a length, with --cycles or --duration, and no --until");
    return output_check(&s->output, err);
}

static bool bisect(const bisect_settings *s, const pl_strings *command, int *status, pl_error *err)
{
    const char *after = s->session.name  ? s->session.name
                        : command->count ? pl_file_name(command->items[0])
                                         : "scenario";
    PL_AUTO char *name =
        pl_format("%s (bisect)", after); /* so that they do not pass for its nights */
    command_runner *runner = runner_new(true);
    work_tree tree;
    bool ok = work_tree_open(&tree, runner, err);
    PL_AUTO char *db_path =
        s->output.db ? pl_strdup(s->output.db) : pl_format("%s/runs.db", ok ? tree.scratch : "");
    const char *given = s->session.workload.directory;
    PL_AUTO char *directory = ok ? work_tree_locate(&tree, given ? given : ".") : NULL;
    PL_AUTO_OF(pl_strings) words = { 0 };
    if (ok && !directory)
        ok = pl_fail(err, "the target's directory, %s, is not in the repository", given);
    for (size_t i = 0; ok && i < command->count; i++) {
        const char *word = command->items[i];
        char *moved = os_is_absolute(word) ? work_tree_locate(&tree, word) : NULL;
        PL_PUSH(words, moved ? moved : pl_strdup(word));
    }
    bisect_plan plan = { { &tree, s->build, db_path, name, directory, &s->passed_on, &words,
                           s->session.cycles, s->session.duration_s, s->session.extend_s > 0 },
                         .leak = s->leak,
                         .progress = print_step };
    ok = ok && search(s, &plan, status, err);
    work_tree_close(&tree);
    runner_free(runner);
    return ok;
}

static void pass_on(bisect_settings *s, const parsed_arguments *given, char **argv)
{
    PL_EACH (o, given->options) {
        const char *field = o->field;
        bool is_of_run =
            field >= (const char *)&s->session && field < (const char *)(&s->session + 1);
        for (int i = 0; is_of_run && i < o->word_count; i++)
            pl_strings_add(&s->passed_on, argv[o->first_word + i]);
    }
}

/* The file's keys become options, so that no trial alerts its receivers or writes its reports. */
static bool read_config(bisect_settings *s, const option_syntax *syntax, parsed_arguments *given,
                        pl_error *err)
{
    const char *path = arguments_value(given, "config");
    config_file *file = path ? config_file_open(path, err) : NULL;
    if (!file)
        return !path;
    size_t position;
    parsed_arguments keys = { 0 };
    bool ok = config_file_find_session(file, arguments_value(given, "name"), &position, err) &&
              config_file_read_words(file, position, given, &s->passed_on, &given->operands, err) &&
              arguments_parse(syntax, (int)s->passed_on.count, s->passed_on.items, &keys, err) &&
              (arguments_apply(&keys, err) || config_file_blame(file, position, err));
    arguments_clear(&keys);
    config_file_close(file);
    return ok;
}

int command_bisect(int argc, char **argv)
{
    bisect_settings s = { .session = session_settings_default() };
    const option_syntax syntax = {
        .usage = "bisect --good REV [--bad REV] --build COMMAND [OPTIONS] -- COMMAND...",
        .about =
            "Finds the first commit of the current git repository that has a leak. Both commands\n"
            "run at the root of a work tree of its own. Exit status: 0 found, 2 error, 4 it is "
            "one\n"
            "of several that could not be tested.",
        .examples = "  plateau bisect --good v1.2 --build 'make -j8' --cycles 300 \\\n"
                    "      --send 'load {}' --expect '^loaded' --each town,swamp -- ./game\n",
        .groups = (const option_group[]){ { "The search", bisect_options, &s },
                                          { "Each run", session_options, &s.session },
                                          { NULL, config_options, &s.config },
                                          { "The target", launch_options, &s.session },
                                          { "Cycles", cycle_options, &s.session },
                                          { "The verdict", criteria_options, &s.session.criteria },
                                          { "Results (the runs are kept only if --db is given)",
                                            db_options, &s.output },
                                          { NULL, output_options, &s.output },
                                          { 0 } },
        .most_operands = SIZE_MAX,
        .operands_end_options = true,
    };
    parsed_arguments given;
    pl_error err;
    int status;
    if (command_parse(&syntax, argc, argv, &given, &status)) {
        bool ok = read_config(&s, &syntax, &given, &err);
        pass_on(&s, &given, argv);
        if (!ok || !arguments_apply(&given, &err) || !check(&s, &err) ||
            !bisect(&s, &given.operands, &status, &err))
            status = command_fail(&err);
    }
    arguments_clear(&given);
    options_clear_texts((const option_group[]){ *syntax.groups, { 0 } });
    free(s.config);
    pl_strings_clear(&s.passed_on);
    session_settings_clear(&s.session);
    output_settings_clear(&s.output);
    return status;
}
