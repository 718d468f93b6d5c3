/* plateau status, snapshot, mark and stop: the commands that talk to a live run. */
#include <inttypes.h>
#include <string.h>
#include <uv.h>

#include "config/settings.h"
#include "daemon/cli/commands.h"
#include "daemon/control/client.h"
#include "store/base/buffer.h"
#include "store/base/json.h"

enum {
    ANSWER_TIMEOUT_S = 600, /* a run ends its cycle and its teardown before it stops */
    STARTING_POLLS = 40,
    STARTING_POLL_MS = 50,
    MAX_LABEL_BYTES = 1000,
};

typedef struct {
    output_settings output;
    char *run;
    bool all, holders;
} control_settings;

typedef struct {
    const char *socket_path;
    json_t *run; /* from its process's status */
} live_run;

typedef PL_LIST(live_run) live_runs;

/* What a command has to work with. */
typedef struct {
    control_settings settings;
    const char *verb;  /* NULL for the status */
    const char *label; /* or NULL */
    live_processes processes;
    live_runs runs; /* those that --run selects, by id */
} control_context;

#define CONTROL(field) offsetof(control_settings, field)

static const option run_choice[] = {
    { "run", "RUN", "The run's id or name, if several are live", option_text, CONTROL(run), false },
    { 0 },
};
static const option snapshot_options[] = {
    { "holders", NULL, "Find what holds the blocks too, which pauses the target briefly",
      option_flag, CONTROL(holders), false },
    { 0 },
};
static const option status_options[] = {
    { "format", "FORMAT", "text or json", option_text, CONTROL(output.format), false },
    { 0 },
};
static const option stop_options[] = {
    { "all", NULL, "Stop every live run of the database", option_flag, CONTROL(all), false },
    { 0 },
};

static int64_t id_of(const json_t *run)
{
    return member_integer(run, "id");
}

static int by_id(const void *a, const void *b)
{
    return PL_ORDER(id_of(((const live_run *)a)->run), id_of(((const live_run *)b)->run));
}

static bool is_chosen(const json_t *run, const char *choice)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRId64, id_of(run));
    return !choice || !strcmp(choice, id) || !strcmp(choice, member_text(run, "name"));
}

/* Returns whether a run is so young that it has no id yet. */
static bool collect_runs(control_context *context)
{
    bool starting = false;
    context->runs.count = 0;
    PL_EACH (process, context->processes) {
        size_t i;
        json_t *run;
        json_array_foreach (json_object_get(process->status, "runs"), i, run) {
            starting |= !id_of(run);
            if (is_chosen(run, context->settings.run))
                PL_PUSH(context->runs, (live_run){ process->socket_path, run });
        }
    }
    PL_SORT(context->runs, by_id);
    return starting;
}

static bool find_runs(control_context *context, pl_error *err)
{
    const char *db_path = settings_db_path(&context->settings.output);
    for (int polls = 0;; polls++) {
        live_processes_clear(&context->processes);
        if (!control_find_processes(db_path, &context->processes, err))
            return false;
        if (!collect_runs(context) || polls == STARTING_POLLS)
            break;
        uv_sleep(STARTING_POLL_MS);
    }
    if (!context->processes.count)
        return pl_fail(err, "no run is live on %s; --db names another database", db_path);
    if (context->settings.run && !context->runs.count)
        return pl_fail(err, "no live run is '%s'; `plateau status` lists them",
                       context->settings.run);
    return true;
}

static json_t *merged_status(const control_context *context)
{
    json_t *runs = json_array(), *sessions = json_array(), *reload_failure = NULL;
    json_int_t waiting = 0;
    PL_EACH (live, context->runs)
        json_array_append(runs, live->run);
    PL_EACH (process, context->processes) {
        if (!context->settings.run)
            json_array_extend(sessions, json_object_get(process->status, "sessions"));
        waiting += member_integer(process->status, "undelivered");
        if (!json_is_string(reload_failure))
            reload_failure = json_object_get(process->status, "reload_failure");
    }
    return json_pack("{si so so sI sO?}", "schema", JSON_SCHEMA_VERSION, "runs", runs, "sessions",
                     sessions, "undelivered", waiting, "reload_failure", reload_failure);
}

static void print_run(const json_t *run)
{
    printf("Run %" PRId64 ", %s: %s\n", id_of(run), member_text(run, "name"),
           member_text(run, "progress"));
    if (*member_text(run, "reason"))
        printf("  %s\n", member_text(run, "reason"));
    size_t i;
    json_t *alert;
    json_array_foreach (json_object_get(run, "firing"), i, alert)
        printf("  Alert: %s\n", member_text(alert, "message"));
}

static void print_status(const json_t *status)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(status, "runs"), i, item)
        print_run(item);
    json_array_foreach (json_object_get(status, "sessions"), i, item)
        if (!member_is(item, "state", "running"))
            printf("%s: %s\n", member_text(item, "name"), member_text(item, "detail"));
    json_int_t waiting = member_integer(status, "undelivered");
    if (waiting)
        printf("Undelivered alerts: %lld\n", waiting);
    if (*member_text(status, "reload_failure"))
        printf("The last reload was refused: %s\n", member_text(status, "reload_failure"));
}

static bool show_status(const control_context *context, pl_error *err)
{
    const char *format = context->settings.output.format ? context->settings.output.format : "text";
    if (!strcmp(format, "json")) {
        PL_AUTO char *text = json_finish(merged_status(context));
        fputs(text, stdout);
        return true;
    }
    if (strcmp(format, "text") != 0)
        return pl_fail(err, "--format: '%s' is neither text nor json", format);
    json_t *status = merged_status(context);
    print_status(status);
    json_decref(status);
    return true;
}

static bool send_request(const live_run *live, const char *verb, const char *label, pl_error *err)
{
    json_t *request = json_pack("{ss sO so}", "do", verb, "name",
                                json_object_get(live->run, "name"), "label", json_of_text(label));
    json_t *answer = control_ask(live->socket_path, request, ANSWER_TIMEOUT_S, err);
    if (!answer)
        return pl_fail_within(err, "run %" PRId64, id_of(live->run));
    printf("Run %" PRId64 ", %s: %s\n", id_of(live->run), member_text(live->run, "name"),
           member_text(answer, "done"));
    json_decref(answer);
    return true;
}

static bool send_to_runs(const control_context *context, const char *verb, pl_error *err)
{
    if (context->label && (!*context->label || strlen(context->label) > MAX_LABEL_BYTES))
        return pl_fail(err, "a label has 1 to %d bytes", MAX_LABEL_BYTES);
    if (!context->runs.count)
        return pl_fail(err, "no run is live; `plateau status` says when the next one starts");
    if (context->runs.count > 1 && !context->settings.all) {
        PL_AUTO pl_buffer list = { 0 };
        PL_EACH (live, context->runs)
            pl_buffer_printf(&list, "%s%" PRId64 " (%s)", list.size ? ", " : "", id_of(live->run),
                             member_text(live->run, "name"));
        pl_fail(err, "several runs are live; choose one with --run: %s", list.bytes);
        return false;
    }
    bool ok = true;
    PL_EACH (live, context->runs)
        ok &= send_request(live, verb, context->label, err);
    return ok;
}

typedef struct {
    const char *verb, *usage, *about, *examples;
    const option *options; /* its own, or NULL */
    size_t least_operands, most_operands;
} control_command;

static bool perform(void *settings, const pl_strings *operands, pl_error *err)
{
    control_context *context = settings;
    context->verb = context->settings.holders ? "holders" : context->verb;
    context->label = operands->count ? operands->items[0] : NULL;
    bool ok = find_runs(context, err) && (context->verb ? send_to_runs(context, context->verb, err)
                                                        : show_status(context, err));
    PL_CLEAR(context->runs);
    live_processes_clear(&context->processes);
    return ok;
}

static int run_command(const control_command *command, int argc, char **argv)
{
    control_context context = { .verb = command->verb };
    const option_group groups[] = { { "Options", db_options, &context.settings.output },
                                    { NULL, run_choice, &context.settings },
                                    { NULL, command->options, &context.settings },
                                    { 0 } };
    const option_syntax syntax = {
        command->usage, command->about,          command->examples,
        groups,         command->least_operands, .most_operands = command->most_operands
    };
    return command_execute(&syntax, argc, argv, perform, &context);
}

int command_status(int argc, char **argv)
{
    static const control_command command = {
        .usage = "status [OPTIONS]",
        .about = "Shows the live runs of a database, and what its daemon is waiting for.",
        .examples = "  plateau status\n  plateau status --format json --run arena\n",
        .options = status_options,
    };
    return run_command(&command, argc, argv);
}

int command_snapshot(int argc, char **argv)
{
    static const control_command command = {
        .verb = "snapshot",
        .usage = "snapshot [OPTIONS] [LABEL]",
        .about = "Records what each call stack of a live run holds now, for `plateau diff`.\n"
                 "Returns once the snapshot is stored.",
        .examples = "  plateau snapshot before\n  plateau snapshot after\n"
                    "  plateau diff before after\n",
        .options = snapshot_options,
        .most_operands = 1,
    };
    return run_command(&command, argc, argv);
}

int command_mark(int argc, char **argv)
{
    static const control_command command = {
        .verb = "mark",
        .usage = "mark [OPTIONS] LABEL",
        .about = "Puts a labelled mark on a live run's charts.",
        .examples = "  plateau mark 'opened the map editor'\n",
        .least_operands = 1,
        .most_operands = 1,
    };
    return run_command(&command, argc, argv);
}

int command_stop(int argc, char **argv)
{
    static const control_command command = {
        .verb = "stop",
        .usage = "stop [OPTIONS]",
        .about = "Ends a live run as Ctrl-C would, with a verdict, and returns once it is over.\n"
                 "A daemon goes on with its other sessions.",
        .examples = "  plateau stop && plateau report\n  plateau stop --run arena\n",
        .options = stop_options,
    };
    return run_command(&command, argc, argv);
}
