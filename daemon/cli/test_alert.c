#include <time.h>

#include "config/command_line.h"
#include "daemon/alerts/attempt.h"
#include "daemon/cli/commands.h"
#include "store/base/loop.h"

static const char about[] =
    "Sends one test alert to each receiver, once, and says what became of it. With a config\n"
    "of several sessions it uses the receivers at the top of the file, or those of --name.\n"
    "A URL, HEADER or SECRET can be given as env:VARIABLE or file:PATH.";

static const char examples[] = "  plateau test-alert --config plateau.json\n"
                               "  plateau test-alert --alert-slack env:SLACK_WEBHOOK\n";

static const option session_choice[] = {
    { "name", "NAME", "The session whose receivers to test", option_text, 0, false },
    { 0 },
};

static void on_attempted(void *context, const attempt_result *result)
{
    *(attempt_result *)context = *result;
}

static void try_each(const receiver_list *receivers, attempt_result *results)
{
    uv_loop_t loop;
    uv_loop_init(&loop);
    transfers *network = transfers_open(&loop);
    json_t *message = message_for_test((double)time(NULL));
    for (size_t i = 0; i < receivers->count; i++)
        attempt_start(network, &receivers->items[i], message, on_attempted, &results[i]);
    json_decref(message);
    uv_run(&loop, UV_RUN_DEFAULT);
    transfers_close(network);
    loop_finish(&loop);
}

static int test_receivers(const alert_settings *settings)
{
    pl_error err;
    if (!alert_settings_check(settings, &err))
        return command_fail(&err);
    receiver_list receivers = receivers_of(settings);
    if (!receivers.count) {
        pl_fail(&err, "there is no receiver; name one, such as --alert-url URL, or a --config");
        return command_fail(&err);
    }
    PL_AUTO attempt_result *results = pl_alloc(receivers.count, sizeof *results);
    try_each(&receivers, results);
    int status = 0;
    for (size_t i = 0; i < receivers.count; i++) {
        if (results[i].outcome == ATTEMPT_DELIVERED) {
            printf("%s: delivered\n", receivers.items[i].label);
        } else {
            pl_fail(&err, "%s: not delivered: %s", receivers.items[i].label, results[i].cause);
            status = command_fail(&err);
        }
    }
    receivers_clear(&receivers);
    return status;
}

int command_test_alert(int argc, char **argv)
{
    process_config process = process_config_default();
    session_config session = session_config_default();
    PL_AUTO char *config_path = NULL;
    const option_group groups[] = {
        { "Options", config_options, &config_path },
        { NULL, session_choice, &session.session.name },
        { "Receivers", alert_options, &session.alerts },
        { 0 },
    };
    const option_syntax syntax = { "test-alert [OPTIONS]", about, examples, .groups = groups };
    parsed_arguments given;
    pl_error err;
    int status;
    if (command_parse(&syntax, argc, argv, &given, &status))
        status = config_read_for_arguments(&given, false, &process, &session, &err) &&
                         arguments_apply(&given, &err)
                     ? test_receivers(&session.alerts)
                     : command_fail(&err);
    arguments_clear(&given);
    session_config_clear(&session);
    process_config_clear(&process);
    return status;
}
