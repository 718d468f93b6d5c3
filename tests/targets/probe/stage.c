#include "tests/targets/probe/stage.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void stage_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

void stage_say(const char *line)
{
    char text[128];
    int length = snprintf(text, sizeof text, "%s\n", line);
    CHECK(write(STDOUT_FILENO, text, length) == length);
}

void *stage_keep(void *block)
{
    CHECK(block);
    return block;
}

const char *stage_plugin_path(void)
{
    static char path[PATH_MAX + 32];
    if (!*path) {
        CHECK(readlink("/proc/self/exe", path, PATH_MAX) > 0);
        snprintf(strrchr(path, '/'), 32, "/libactor_plugin.so");
    }
    return path;
}

void stage_perform(const char *act)
{
    char symbol[64];
    int length = strcspn(act, " ");
    snprintf(symbol, sizeof symbol, "act_%.*s", length, act);
    void (*perform)(long) = (void (*)(long))dlsym(RTLD_DEFAULT, symbol);
    CHECK(perform);
    perform(strtol(act + length, NULL, 10));
}

void stage_serve(void)
{
    char line[64];
    for (size_t length = 0; length < sizeof line;) {
        ssize_t got = read(STDIN_FILENO, &line[length], 1);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            exit(0);
        if (line[length++] == '\n') {
            line[length - 1] = '\0';
            length = 0;
            stage_perform(line);
            stage_say("done");
        }
    }
    abort();
}

ACT(rest)
{
}

ACT(leak)
{
    memset(stage_keep(malloc(number)), 1, number);
}

int main(int count, char **acts)
{
    for (int i = 1; i < count; i++) {
        if (!strcmp(acts[i], "exec_rest")) /* of the words, as a command */
            return execv(acts[i + 1], &acts[i + 1]);
        stage_perform(acts[i]);
    }
    stage_say("ready");
    stage_serve();
}
