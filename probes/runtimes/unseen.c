#include "probes/runtimes/unseen.h"

#include "store/base/text.h"

enum { ROUNDS_TO_START = 3, ROUNDS_TO_ANSWER = 3 };

unseen_cause unseen_cause_of(const runtime_host *host, pl_runtime runtime,
                             const runtimes_options *options)
{
    const hosted_runtime *each = &host->runtimes[runtime];
    if (!each->recognised || each->rounds < ROUNDS_TO_START)
        return UNSEEN_NOT;
    if (process_no_access || !pl_runtimes[runtime].live_series)
        return UNSEEN_NO_READER;
    if (options->access == RUNTIMES_RECOGNISE)
        return UNSEEN_TURNED_OFF;
    if (host->closed)
        return UNSEEN_CLOSED;
    if (each->state == READER_UNKNOWN_VERSION)
        return UNSEEN_UNKNOWN_VERSION;
    if (each->state == READER_ABSENT)
        return options->launched || each->reader ? UNSEEN_NOT_REACHED : UNSEEN_WATCHED;
    if (options->access == RUNTIMES_OBSERVE && !each->heap.known)
        return UNSEEN_WATCHED;
    if (each->unanswered >= ROUNDS_TO_ANSWER)
        return UNSEEN_SILENT;
    return each->heap.partial ? UNSEEN_PARTIAL : UNSEEN_NOT;
}

/* By runtime: what keeps plateau out, what keeps it from answering, and its own tool. */
static const struct {
    const char *not_reached, *silent, *tool;
} advice[PL_RUNTIMES] = {
    [PL_RUNTIME_JVM] = { "the agent was not preloaded, or the program loads the VM itself",
                         "it does not answer", "a log from -Xlog:gc" },
    [PL_RUNTIME_V8] = { "the agent was not preloaded, add-ons or the inspector are forbidden, "
                        "or an --env-file has NODE_OPTIONS",
                        "its event loop does not run", "a log of heapUsed after gc()" },
    [PL_RUNTIME_PYTHON] = { "the agent was not preloaded, or PYTHONMALLOC or -X dev is in use",
                            "it does not answer", "a log of tracemalloc's total" },
    [PL_RUNTIME_LUA] = { "the agent was not preloaded, or did not see the state being made",
                         "it has a debug hook of its own, or runs no Lua code",
                         "a log of collectgarbage(\"count\") after a collection" },
    [PL_RUNTIME_GO] = { "its collector is off", "its collector is off",
                        "a series of heap profiles" },
    [PL_RUNTIME_DOTNET] = { .tool = "a file from dotnet-counters" },
    [PL_RUNTIME_MONO] = { .tool = "a log of GC.GetTotalMemory(true)" },
    [PL_RUNTIME_RUBY] = { .tool = "a log of ObjectSpace.memsize_of_all after GC.start" },
};

static const char *reason(pl_runtime runtime, unseen_cause cause)
{
    switch (cause) {
    case UNSEEN_TURNED_OFF:
        return "--runtimes or --probe is off";
    case UNSEEN_WATCHED:
        return runtime == PL_RUNTIME_GO
                   ? "it has not collected, and --runtimes collect was not given"
                   : "in a watched process that takes the agent and --runtimes collect";
    case UNSEEN_CLOSED:
        return "its memory is closed to this user";
    case UNSEEN_UNKNOWN_VERSION:
        return "plateau does not know this version, and left it alone";
    case UNSEEN_NOT_REACHED:
        return advice[runtime].not_reached;
    case UNSEEN_SILENT:
        return advice[runtime].silent;
    case UNSEEN_PARTIAL:
        return "some of its workers, interpreters or states could not be counted";
    default:
        return process_no_access ? process_no_access : "plateau cannot read it";
    }
}

char *unseen_describe(int pid, pl_runtime runtime, unseen_cause cause)
{
    PL_AUTO char *program = loader_program_name(pid), *name = pl_text_line(program);
    char *text =
        pl_format("%s runs on %s, whose live heap was not seen: %s. %s `plateau judge` "
                  "on %s would show it.",
                  name, pl_runtimes[runtime].title, reason(runtime, cause),
                  cause == UNSEEN_WATCHED ? "`plateau run`, or" : "Running", advice[runtime].tool);
    return text;
}
