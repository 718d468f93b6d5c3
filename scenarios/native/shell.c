/* Shell commands, each under a keeper. */
#include "scenarios/native/native.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { MAX_OUTPUT_BYTES = 4 << 20, MAX_ERROR_BYTES = 4096, CHUNK_BYTES = 64 << 10 };

typedef struct {
    scenario *owner; /* NULL once Lua has let go */
    uv_process_t process;
    uv_poll_t polls[2];
    int pipes[2];      /* from standard output and standard error; -1 when closed */
    pl_buffer text[2]; /* the start of the first, and the end of the second */
    int status;
    bool exited;
    int holders; /* Lua and the open handles */
} job;

static void let_go(job *j)
{
    if (--j->holders)
        return;
    pl_buffer_clear(&j->text[0]);
    pl_buffer_clear(&j->text[1]);
    free(j);
}

static void on_closed(uv_handle_t *handle)
{
    let_go(handle->data);
}

static void close_pipe(job *j, size_t which)
{
    if (j->pipes[which] < 0)
        return;
    uv_close((uv_handle_t *)&j->polls[which], on_closed);
    close(j->pipes[which]);
    j->pipes[which] = -1;
}

static void read_pipe(job *j, size_t which)
{
    char chunk[CHUNK_BYTES]; /* all that a pipe holds */
    ssize_t size = j->pipes[which] < 0 ? 0 : read(j->pipes[which], chunk, sizeof chunk);
    pl_buffer *text = &j->text[which];
    if (size == 0)
        close_pipe(j, which);
    else if (size > 0)
        pl_buffer_add(text, chunk, PL_MIN((size_t)size, MAX_OUTPUT_BYTES - text->size));
    if (which == 1 && text->size > MAX_ERROR_BYTES)
        pl_buffer_consume(text, text->size - MAX_ERROR_BYTES);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    job *j = poll->data;
    read_pipe(j, poll - j->polls);
}

/* The command is over when its shell is, even if something that it started still has the pipes. */
static void finish(job *j)
{
    j->exited = true;
    for (size_t which = 0; which < 2; which++) {
        read_pipe(j, which);
        close_pipe(j, which);
    }
    uv_close((uv_handle_t *)&j->process, on_closed);
}

static void on_exited(uv_process_t *process, int64_t status, int signal_number)
{
    job *j = process->data;
    j->status = signal_number ? 128 + signal_number : (int)status;
    finish(j);
    if (j->owner)
        scenario_wake(j->owner);
}

static void close_job(void *channel)
{
    job *j = channel;
    j->owner = NULL;
    if (!j->exited)
        uv_process_kill(&j->process, SIGTERM);
    let_go(j);
}

static int result(lua_State *L);
static const luaL_Reg methods[] = { { "result", result }, { 0 } };
static const channel_type job_type = { "command", methods, close_job };

/* The status, output and error output, or nothing yet. */
static int result(lua_State *L)
{
    const job *j = native_check_channel(L, &job_type);
    if (!j->exited)
        return 0;
    lua_pushinteger(L, j->status);
    lua_pushlstring(L, j->text[0].bytes, j->text[0].size);
    lua_pushlstring(L, j->text[1].bytes, j->text[1].size);
    return 3;
}

/* Adds our own variables, except those that are set already, and the closing NULL. */
static void inherit_environment(pl_strings *variables)
{
    size_t given = variables->count;
    for (char **own = environ; *own; own++) {
        size_t i = 0, name_size = strcspn(*own, "=") + 1;
        while (i < given && strncmp(variables->items[i], *own, name_size) != 0)
            i++;
        if (i == given)
            pl_strings_add(variables, *own);
    }
    PL_PUSH(*variables, NULL);
}

/* Real pipes, because `>/dev/stderr` cannot open the sockets that libuv would make. */
static int open_pipe(job *j, size_t which, uv_stdio_container_t *child)
{
    uv_file ends[2];
    int code = uv_pipe(ends, UV_NONBLOCK_PIPE, 0);
    if (code)
        return code;
    *child = (uv_stdio_container_t){ UV_INHERIT_FD, { .fd = ends[1] } };
    j->pipes[which] = ends[0];
    uv_poll_init(j->owner->loop, &j->polls[which], ends[0]);
    j->polls[which].data = j;
    j->holders++;
    return uv_poll_start(&j->polls[which], UV_READABLE, on_readable);
}

static int spawn(job *j, const char *command, char **environment)
{
    uv_stdio_container_t stdio[3] = { 0 };
    char *arguments[] = { j->owner->keeper, "--shell", (char *)command, NULL };
    uv_process_options_t options = { .exit_cb = on_exited,
                                     .file = arguments[0],
                                     .args = arguments,
                                     .env = environment,
                                     .flags = UV_PROCESS_DETACHED,
                                     .stdio_count = 3,
                                     .stdio = stdio };
    int code = open_pipe(j, 0, &stdio[1]);
    code = code ? code : open_pipe(j, 1, &stdio[2]);
    if (!code) {
        j->process.data = j;
        j->holders++;
        code = uv_spawn(j->owner->loop, &j->process, &options);
        if (code)
            uv_close((uv_handle_t *)&j->process, on_closed);
    }
    for (size_t which = 0; which < 2; which++) {
        if (stdio[which + 1].flags)
            close(stdio[which + 1].data.fd);
        if (code)
            close_pipe(j, which);
    }
    j->exited = code != 0;
    return code;
}

/* shell(command, variables) */
static int shell(lua_State *L)
{
    const char *command = native_check_text(L, 1);
    native_check_list(L, 2);
    void **slot = native_new_channel(L, &job_type);
    job *j = *slot = PL_NEW(job);
    *j = (job){ .owner = native_scenario(L), .pipes = { -1, -1 }, .holders = 1 };
    pl_strings variables = native_copy_list(L, 2);
    inherit_environment(&variables);
    int code = spawn(j, command, variables.items);
    pl_strings_clear(&variables);
    return code ? luaL_error(L, "cannot start a shell: %s", uv_strerror(code)) : 1;
}

void native_add_shell(lua_State *L)
{
    lua_pushcfunction(L, shell);
    lua_setfield(L, -2, "shell");
}
