/* plateau demo: an ordinary `plateau run` of the sample game. */
#include "daemon/cli/commands.h"
#include "store/base/os/files.h"
#include "store/base/text.h"

static const char *const run_words[] = {
    "--name", "demo",    "--cycles", "900",     "--hold", "50ms",   "--ready", "^ready",
    "--send", "load {}", "--expect", "^loaded", "--fail", "^error", "--each",  "town,swamp,keep",
};

static const char about[] =
    "Soaks the bundled sample game for about a minute. Its texture cache fills and\n"
    "levels off, its foliage library loses blocks on one level, and its mixer holds on\n"
    "to finished voices on another. The options of `plateau run` work here too.\n";

int command_demo(int argc, char **argv)
{
    if (argc && pl_name_position(argv[0], (const char *[]){ "--help", "-h" }, 2) >= 0) {
        printf("Usage: plateau demo [OPTIONS]\n\n%s\nExamples:\n  plateau demo\n"
               "  plateau demo --hold 0 --report demo.html\n",
               about);
        return 0;
    }
    PL_AUTO char *game = os_install_path("sample-game");
    PL_LIST(char *) words = { 0 };
    for (size_t i = 0; i < PL_COUNT(run_words); i++)
        PL_PUSH(words, (char *)run_words[i]);
    for (int i = 0; i < argc; i++)
        PL_PUSH(words, argv[i]);
    PL_PUSH(words, "--");
    PL_PUSH(words, game);

    int status = command_run((int)words.count, words.items);
    free(words.items);
    return status == PL_EXIT_ERROR || status == PL_EXIT_TARGET_FAILED ? PL_EXIT_ERROR : 0;
}
