/* A multiplayer game in miniature, with the server and its bots in one program.
 *
 *   sample-arena server SOCKET BOTS [leak]   sends each line "map NAME" of its input to the bots
 *   sample-arena bot SOCKET [leak]
 *
 * With `leak`, that side never frees a map's entities. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { MAX_BOTS = 64, ENTITY_BYTES = 6000, LINE_BYTES = 128 };

static bool leaks;

__attribute__((noinline)) static void spawn_entities(const char *map)
{
    static char *volatile entities;
    if (!leaks)
        free(entities);
    entities = malloc(ENTITY_BYTES);
    if (entities)
        memset(entities, *map, ENTITY_BYTES);
}

/* A bot that has gone is passed over. */
static int serve(int listener, int count)
{
    int bots[MAX_BOTS];
    puts("listening");
    for (int i = 0; i < count; i++)
        bots[i] = accept(listener, NULL, NULL);
    puts("all have joined");
    for (char line[LINE_BYTES], map[LINE_BYTES]; fgets(line, sizeof line, stdin);) {
        if (sscanf(line, "map %127s", map) != 1)
            continue;
        spawn_entities(map);
        int players = 0;
        for (int i = 0; i < count; i++)
            players +=
                send(bots[i], map, strlen(map), MSG_NOSIGNAL) > 0 && recv(bots[i], line, 1, 0) == 1;
        printf("loaded %s with %d players\n", map, players);
    }
    return 0;
}

static int play(int server)
{
    for (char map[LINE_BYTES]; recv(server, map, sizeof map, 0) > 0;) {
        spawn_entities(map);
        send(server, "", 1, MSG_NOSIGNAL);
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    bool is_server = argc > 3 && !strcmp(argv[1], "server");
    long count = is_server ? strtol(argv[3], NULL, 10) : 0;
    if (argc < 3 || count > MAX_BOTS) {
        fputs("usage: sample-arena server SOCKET BOTS [leak] | bot SOCKET [leak]\n", stderr);
        return 2;
    }
    leaks = !strcmp(argv[argc - 1], "leak");
    setvbuf(stdout, NULL, _IOLBF, 0);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[2]);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    const struct sockaddr *to = (struct sockaddr *)&address;
    if (is_server ? bind(fd, to, sizeof address) || listen(fd, MAX_BOTS)
                  : connect(fd, to, sizeof address)) {
        perror(argv[2]);
        return 1;
    }
    return is_server ? serve(fd, (int)count) : play(fd);
}
