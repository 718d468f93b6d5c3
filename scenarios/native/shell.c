/* Shell commands. */
#include "scenarios/native/native.h"

#include "store/base/os/spawn.h"
#include "store/base/os/system.h"

enum { MAX_OUTPUT_BYTES = 4 << 20, MAX_ERROR_BYTES = 4096 };

/* Freed once it has both ended and been closed. */
typedef struct {
    scenario *owner;          /* NULL once it is closed */
    child_process *child;     /* NULL once it has ended */
    pl_buffer output, errors; /* the start of the one, and the end of the other */
    int status;
    bool left_jobs; /* in the background, which were stopped */
} shell_command;

static void free_if_done(shell_command *command)
{
    if (command->owner || command->child)
        return;
    pl_buffer_clear(&command->output);
    pl_buffer_clear(&command->errors);
    free(command);
}

static void on_output(void *context, int stream, const char *bytes, size_t size)
{
    shell_command *command = context;
    pl_buffer *text = stream == 1 ? &command->output : &command->errors;
    pl_buffer_add(text, bytes, PL_MIN(size, MAX_OUTPUT_BYTES - text->size));
    if (command->errors.size > MAX_ERROR_BYTES)
        pl_buffer_consume(&command->errors, command->errors.size - MAX_ERROR_BYTES);
}

static void on_exited(void *context, int pid, const process_exit *how, bool others_remain)
{
    (void)pid, (void)how;
    ((shell_command *)context)->left_jobs = others_remain;
}

static void on_gone(void *context, int status)
{
    shell_command *command = context;
    command->child = NULL;
    command->status = status;
    if (command->owner)
        scenario_wake(command->owner);
    free_if_done(command);
}

static void close_command(void *channel)
{
    shell_command *command = channel;
    command->owner = NULL;
    if (command->child)
        child_stop(command->child, STOP_QUICKLY);
    free_if_done(command);
}

static const channel_type command_type;

/* The status, output, error output and whether it left jobs; or nothing yet. */
static int result(lua_State *L)
{
    const shell_command *command = native_check_channel(L, &command_type);
    if (command->child)
        return 0;
    lua_pushinteger(L, command->status);
    lua_pushlstring(L, command->output.bytes, command->output.size);
    lua_pushlstring(L, command->errors.bytes, command->errors.size);
    lua_pushboolean(L, command->left_jobs);
    return 4;
}

static const luaL_Reg methods[] = { { "result", result }, { 0 } };
static const channel_type command_type = { "command", methods, close_command };

/* shell(command, variables) */
static int shell(lua_State *L)
{
    const char *line = native_check_text(L, 1);
    native_check_list(L, 2);
    void **slot = native_new_channel(L, &command_type);
    shell_command *command = *slot = PL_NEW(shell_command);
    command->owner = native_scenario(L);
    pl_strings environment = os_environment(), variables = native_copy_list(L, 2);
    PL_EACH (variable, command->owner->variables)
        os_environment_set(&environment, *variable);
    PL_EACH (variable, variables)
        os_environment_set(&environment, *variable);
    pl_error err;
    command->child = child_start(&(child_options){ .loop = command->owner->loop,
                                                   .shell_line = line,
                                                   .environment = &environment,
                                                   .context = command,
                                                   .output = on_output,
                                                   .exited = on_exited,
                                                   .gone = on_gone },
                                 &err);
    pl_strings_clear(&variables);
    pl_strings_clear(&environment);
    return command->child ? 1 : native_raise(L, &err);
}

static int shell_word(lua_State *L)
{
    PL_AUTO pl_buffer quoted = { 0 };
    child_quote_shell_word(&quoted, native_check_text(L, 1));
    lua_pushlstring(L, quoted.bytes, quoted.size);
    return 1;
}

void native_add_shell(lua_State *L)
{
    lua_pushcfunction(L, shell_word);
    lua_setfield(L, -2, "shell_word");
    lua_pushcfunction(L, shell);
    lua_setfield(L, -2, "shell");
}
