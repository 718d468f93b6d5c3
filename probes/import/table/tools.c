#include "probes/import/table/tools.h"

#include <math.h>

/* Rows give only the members that matter to them. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define NUMBER "\\d+(?:[.,]\\d+)*"
#define SIZE NUMBER "(?: ?[kKmMgGtT]i?[bB]?\\b| ?B\\b)?"
#define PART_PAGES "(\\d*([13579]|[02468][26]|[13579][048])|[26])\\b" /* in KiB */
#define VMSTAT_ROW "(^|:\\d\\d)\\h*+(\\d++\\h++){3}"                  /* up to free */
#define JAVA_SIZE "(?<size>" NUMBER "[BKMG])"
#define JVM_COLUMNS .columns = { { "heap after GC", NAME_MEMORY }, { "Metaspace", NAME_MEMORY } }
#define SYSSTAT_HEADER "^\\W*\\p{L}\\S*(\\h+[^\\s\\d]\\S*)+$"
#define DOCKER_COLUMNS                                                     \
    .columns = { { "mem[ _]?usage.*|PRIV WORKING SET", NAME_MEMORY, "B" }, \
                 { "names?", NAME_PROCESS },                               \
                 { "(container ?)?id|container", NAME_PID } }

#define SAR_HEADER "^(?!\\D+: ).*\\hkbmemfree\\h" /* not that of the averages */
#define SAR \
    .row = "^\\h*\\d", .other_header = SYSSTAT_HEADER, .restart = "LINUX[ -]RESTART", .unit = "KiB"

/* Until sysstat 11.7.3, kbmemused was all that is not free, and so included the page cache. */
static bool used_includes_cache(const regex_span *g)
{
    double unused = span_number(g[1]), used = span_number(g[2]);
    double percent = span_number(g[3]) + span_number(g[4]) / 100;
    return !g[1].start || fabs(100 * used / (unused + used) - percent) < 0.01;
}

static const tool tools[] = {
    { "docker stats", "(^|\\h\\h|[\\t,;|]\\h?)(MEM USAGE ?/ ?LIMIT|PRIV WORKING SET)",
      .row = "\\d ?\\w?i?B\\b|-- / --", .has_wide_gaps = true, DOCKER_COLUMNS },
    { "docker stats", "\"(MemUsage|mem_usage)\": ?\"", .is_json = true, DOCKER_COLUMNS },
    { "top", "^(?>.*?\\bPID\\h)(.*\\h)?(RES|%VSZ)\\b", .row = "^\\h*\\d+\\h", .unit = "KiB",
      .columns = { { "RES", NAME_MEMORY },
                   { "VIRT|SHR|SWAP|DATA|USED|RS\\w\\w", NAME_OTHER },
                   { "VSZ", NAME_VIRTUAL },
                   { "PID", NAME_PID },
                   { "COMMANDE?|BEFEHL|COMANDO|ORDEN", NAME_PROCESS } } },
    { "macOS's top", "^PID\\h+COMMAND\\h.*\\hMEM\\b", .row = "^\\d+\\*?\\h",
      .columns = { { "MEM", NAME_MEMORY }, { "PID", NAME_PID }, { "COMMAND", NAME_PROCESS } } },
    { "pidstat", "^(?!\\D+: )(?>.*?\\h(PID|TGID)\\h)(?>.*?\\bminflt/s\\h).*Command",
      .row = "^\\h*[\\w.-]+\\h+\\d", .other_header = SYSSTAT_HEADER, .unit = "KiB",
      .omits_only_subject = true, .advice = "run pidstat with -r",
      .columns = { { "RSS", NAME_MEMORY },
                   { "VSZ", NAME_OTHER },
                   { "PID|TGID", NAME_PID },
                   { "Command", NAME_PROCESS } } },
    { "pidstat", "^(?>.*?\\h(PID|TGID)\\h)(?>.*?(%usr|kB_rd/s)\\h).*Command", .row = "(?!)",
      .advice = "run pidstat with -r" },
    { "sar",
      "\\hkbmemfree\\h+(?:kbmemused|kbavail.*\\n.*?\\h(\\d+)\\h+\\d+\\h+(\\d+)\\h+(\\d+)[.,]("
      "\\d\\d)\\h)",
      used_includes_cache, .header = SAR_HEADER, SAR,
      .columns = { { "kb(memfree|buffers|cached)", NAME_MACHINE, .is_free = true },
                   { "kb\\w+", NAME_OTHER } } },
    /* With other reports, that of memory may come late. */
    { "sar", "\\hkbmemfree\\h|\\A\\s*Linux .*\\(\\d+ CPU\\)", .header = SAR_HEADER "+kbavail\\h",
      SAR, .advice = "run sar with -r",
      .columns = { { "kbmemused", NAME_MACHINE }, { "kb\\w+", NAME_OTHER } } },
    { "vmstat", "\\hb\\h+swpd\\h+\\S+\\h+(buff|Puffer|tampon)\\h", .row = "^\\h*\\d+\\h+\\d",
      /* The MiB of a large machine are no whole pages, and its buffers are few. */
      .in_kib = VMSTAT_ROW "(\\d{7,}\\h+\\d{5}|\\d+\\h+\\d{5,}\\h+\\d{7})|(?s)\\A(?!.*" VMSTAT_ROW
                           "(\\d+\\h+){0,2}" PART_PAGES ").*?" VMSTAT_ROW
                           "(\\d{6,} +\\d+ +\\d{5}|\\d+ +\\d+ +\\d{6})",
      .columns = { { "free|frei|libre|buff|Puffer|tampon|cache", NAME_MACHINE, .is_free = true },
                   { "swpd", NAME_MACHINE } } },
    { "vmstat", "\\hb\\h+swpd\\h", .row = "^\\h*\\d+\\h+\\d", .advice = "run vmstat without -a",
      .columns = { { "free", NAME_OTHER } } },
    /* Eden and the survivor spaces fill with garbage between collections. */
    { "jstat", "\\bOC\\W+OU\\b", .row = "^[\\h\"]*[\\d-]", .unit = "KiB",
      .columns = { { "OU|MU|PU", NAME_MEMORY },
                   { "(S\\d|E|O|M|P|CCS)[CU]", NAME_OTHER },
                   { "Timestamp", NAME_TIME, "s" } } },
    { "jstat", "\\bS1\\h+E\\h+O\\h", .row = "^\\h*[\\d-]", .unit = "%",
      .advice = "record jstat -gc: these are shares of a heap that may itself grow. If its size "
                "is fixed, give --column O",
      .columns = { { "S\\d|E|O|M|P|CCS", NAME_OTHER }, { "Timestamp", NAME_TIME, "s" } } },
    { "MangoHud", "(?i)^(?=.*\\bframetime\\b)(?=.*\\bcpu_load\\b).*\\belapsed\\b", .unit = "GiB",
      .columns = { { "process_rss", NAME_MEMORY },
                   { "ram_used", NAME_MACHINE },
                   { "gpu_vram_used", NAME_GPU },
                   { "swap_used", NAME_OTHER },
                   { "elapsed", NAME_TIME, "ns" } } },
    { "Unreal's CSV profiler", "^(?=.*\\b(?i:FrameTime)\\b).*\\b(EVENTS|PhysicalUsedMB)\\b",
      .row = "^(?!\"?\\[\\w+\\]\\W)", .unit = "MiB", .rows_may_widen = true,
      .advice = "if the file ends in a longer header, copy that over its first line",
      .columns = { { "(Memory/)?PhysicalUsedMB", NAME_MEMORY },
                   { "(Memory/)?VirtualUsedMB", NAME_VIRTUAL },
                   { "GPUMem/LocalUsedMB", NAME_GPU },
                   { "FrameTime", NAME_TIME, "ms", .is_duration = true } } },
    { "psrecord", "(?i)^(?=.*\\belapsed_time\\b).*\\bmem_real\\b", .unit = "MiB",
      .columns = { { "mem_real", NAME_MEMORY },
                   { "mem_virtual", NAME_VIRTUAL },
                   { "elapsed_time", NAME_TIME, "s" } } },
#define DOTNET_COLUMNS                                                                       \
    .columns = { { "Counter Name|name", NAME_METRIC },                                       \
                 { "tags", NAME_SUBJECT },                                                   \
                 { "Mean/Increment|value", NAME_AMOUNT },                                    \
                 { "(Working Set|GC Heap Size)( \\(MB\\))?", NAME_MEMORY, "MB" },            \
                 { "dotnet\\.process\\.memory\\.working_set .*", NAME_MEMORY, "B" },         \
                 { "dotnet\\.gc\\..*\\.heap\\.size .*=(gen2|loh|poh).*", NAME_MEMORY, "B" }, \
                 { ".* \\(By?\\).*", NAME_OTHER, "B" } }
    { "dotnet-counters", "(?i)^(?=.*\\bCounter Name\\b).*\\bMean/Increment\\b", DOTNET_COLUMNS },
    { "dotnet-counters", "\"counterType\": ?\"", .is_json = true, DOTNET_COLUMNS },

    { "mprof", "^(CMDLINE |MEM \\d\\S* \\d{10})",
      .pattern = "^(?<label>MEM|CHLD \\d+) (?<size>\\S+) ?(?<time>.*)", .restart = "^CMDLINE",
      .unit = "MiB", .columns = { { ".*", NAME_MEMORY } } },
    /* Before procps 3.3.10, the first row counted the page cache as used. */
    { "free", "-/\\+ buffers/cache:", .pattern = "-/\\+ buffers/cache:\\h+(?<size>" SIZE ")",
      .in_kib = "Mem:\\h+\\d{7,9}\\h", .in_mib = "Mem:\\h+\\d{4,5}\\h",
      .columns = { { "used", NAME_MACHINE } } },
    /* In any language, only the row of memory has six sizes or seven. */
    { "free", "\\p{L}[:：](\\h+" SIZE "){6,7}\\h*$",
      .pattern = "\\b(?<subject>Swap|\\p{L}+(?=[:：](\\h+" SIZE "){6}))[:：]\\h+" SIZE
                 "\\h+(?<size>" SIZE ")",
      .in_kib = "[:：]\\h+(?!(?=[12]\\d{6}\\h)(\\d+\\h+){0,2}" PART_PAGES ")\\d{7,9}(\\h+\\d+){5}",
      .in_mib = "[:：]\\h+\\d{4,5}(\\h+\\d+){5}", .columns = { { "used", NAME_MACHINE } } },
    { "/proc/meminfo", "\\bMemAvailable:\\h+\\d+ kB",
      .pattern = "\\b(?<label>[\\w()]+):\\h+(?<size>\\d+ kB)",
      .columns = { { "MemAvailable", NAME_MACHINE, .is_free = true }, { "VmRSS", NAME_MEMORY } } },
    { "/proc/PID/status", "\\b(VmRSS|RssAnon|Rss|Pss):\\h+\\d+ kB",
      .pattern = "^\\h*Name:\\h+(?<subject>\\S+)|(?:^\\h*Pid:\\h+|/proc/)(?<pid>\\d+)|"
                 "\\b(?<label>(?:Vm|Rss|Pss|Private|Swap)\\w*):\\h+(?<size>\\d+ kB)",
      .columns = { { "VmRSS|RssAnon|Rss|Pss|VmSwap|Swap", NAME_MEMORY },
                   { "VmSize", NAME_VIRTUAL } } },
    { "Unreal's log", "^\\[[\\d.:-]+\\]\\[[ \\d]+\\]Log\\w+:|^LogInit: ",
      /* The first lines have no time, and the title above them is in another zone. */
      .pattern = "^(?<time>)Log\\w+:|\\b(?<label>Process \\w+ Memory): (?<size>" SIZE ") used",
      .advice = "have the game log LogMemory's statistics at intervals, or give --pattern",
      .columns = { { "Process Physical Memory", NAME_MEMORY },
                   { "Process Virtual Memory", NAME_VIRTUAL } } },
    /* The pauses to remark and to clean up collect nothing, and count the young garbage. */
    { "a JVM's GC log", "\\]\\[gc[,\\h\\]]|(^|\\] )GC\\(\\d+\\) |^\\[\\d+m?s\\] Using \\w+$",
      .pattern =
          "\\[(?<time>" NUMBER "(?=s\\])|\\d{1,10}ms)|"
          "(?:\\) (?:Pause (?:Young|Mixed|Full|Degenerated)|\\w+ Collection|Concurrent cleanup)"
          "[^>]*>|(?<label>Metaspace): (?:\\S+->)?+(?!0M))" JAVA_SIZE,
      .is_of_one_process = true, .restart = "\\] Using (\\w+|The Z Garbage Collector)$",
      .advice = "run java with -Xlog:gc until it has collected, or give --pattern", JVM_COLUMNS },
    { "a JVM's GC log", "(^|: )\\[(Full )?GC\\b",
      .pattern = "(?:^\\W*|\\d: )(?<time>\\d+[.,]\\d{3}): \\[|"
                 "(?:(?:[\\])]|\\[GC|Full GC) +\\d+[KMG]|Heap: \\S+|(?<label>Metaspace): "
                 "\\w+)->" JAVA_SIZE,
      .is_of_one_process = true, JVM_COLUMNS },
    { "Go's gctrace", "\\bgc \\d+ @[\\d.]+s ",
      .pattern = "\\bgc \\d+ @(?<time>[\\d.]+s) .*\\d->\\d+->(?<size>\\d+ MB)",
      .columns = { { "heap after GC", NAME_MEMORY } } },

    /* The same tools' rows without a header, as grep or an option leaves them. */
    { "top", .unit = "KiB", .columns = { { "RES", NAME_MEMORY } },
      .pattern = "(?<!\\S)(?<pid>\\d+) \\S+ +\\S+ +-?\\d+ +\\S+ +(?<size>\\S+) +\\S+ [A-Zt] +\\S+ +"
                 "\\S+ +[\\d:.,]+ (?<subject>\\S+)" },
    { "ps aux", .unit = "KiB", .columns = { { "RSS", NAME_MEMORY } },
      .pattern = " (?<pid>\\d+)(?: +" NUMBER "){2} +\\d+ +(?<size>\\d+) \\S+ +[A-Z]\\S* +"
                 "\\S+ +[\\d:]+ (?<subject>\\S+)" },
#define DOCKER_USAGE "(?<size>[\\d.]+[KMGT]?i?B) / [\\d.]+(?:[KMGT]iB|[MG]B(?=\\W+[\\d.]+%))"
    { "docker stats",
      "(^|(:\\d\\d\\S*|\\b20\\d\\d|\\d{10})\\W)\\W*([0-9a-f]{12,}\\W+)?([\\w.-]+\\W+)?([\\d.]+%\\W+"
      ")*" DOCKER_USAGE,
      .pattern = "^\\W*(?:(?<pid>[0-9a-f]{12,})\\W+)?(?<subject>(?![\\d.]+(%|\\w?i?B\\b))[\\w.-]+)?"
                 ".*?(?<![\\d.])" DOCKER_USAGE,
      .counts_in_thousands = true, .columns = { { "MEM USAGE", NAME_MEMORY } } },
    { "tasklist", .columns = { { "Mem Usage", NAME_MEMORY } },
      .pattern = "^[\\h\"]*(?<subject>\\S.*?)[ \",]+(?<pid>\\d+)[ \",]+(Console|Services|RDP"
                 "[^\\s\"]*)[ \",]+\\d+[ \",]+(?<size>\\d[\\d.,' ]* K)\"?$" },
    { "kubectl top", "\\w\\h+\\d+m\\h+\\d+Mi\\h*$",
      .pattern = "^\\h*(?<subject>[a-z].*?)\\h+\\d+m\\h+(?<size>\\d+Mi)\\h*$",
      .columns = { { "MEMORY", NAME_MEMORY } } },
};

/* A label is up to four words before a size, and any word after it that says which size it is. A
 * number without a unit counts only after a word for memory. */
const tool general_log = {
    "a log",
    "(?i)(rss|pss|mem|\\bv?ram\\b|heap|alloc|speicher|内存|メモリ)[\\w ()\"']{0,24}[:=]\\h*\"?\\d|"
    "(?<![\\w-])(rss|heap|mem|memory|ram)(\\h\\p{L}+){0,2}\\h+" NUMBER " ?[kmg]i?b\\b",
    .pattern =
        "(?i)(?:\\bpid\\W{1,3}|(?<=\\w)\\[(?=\\d+\\]:))(?<pid>\\d+)|(?<![\\w.-])(?=\\pL)"
        "(?<bare>(?=[^:=]{0,60}?(?:rss|pss|mem|heap|alloc)[\\w ()\"']{0,24}[:=]))?"
        "(?<label>[\\w.-]++(?: [\\pL(][\\w.()-]*+){0,3}?)[\"']?(?:\\h*(?<colon>[:=])\\h*|\\h+)"
        "[\"'(]?(?<size>" NUMBER "(?: ?[kmgt]i?b?| ?b| bytes)\\b(?!/\\D|->|\\h*[:=]| per )|" NUMBER
        "(?= ?/ ?" NUMBER " ?(?<unit>[kmgt]i?b)\\b)|(?(bare)(?(colon)" NUMBER
        "(?![\\w%/:-]|[.,]\\d| ?%| m?s\\b)|(?!))|(?!)))"
        "(?:\\h(?<suffix>used|in use|free|freed|available|total|peak|max|limit|allocated|"
        "released)\\b(?!\\h*[:=]|\\h\\d))?",
};

const tool *tool_find(const char *name, const char *head, bool is_log)
{
    for (const tool *t = tools; t < tools + PL_COUNT(tools); t++) {
        if (!t->pattern == is_log || (name && strcmp(t->name, name) != 0))
            continue;
        const regex_span *g = regex_search(t->signature ? t->signature : t->pattern, head);
        if (name || (g && (!t->confirms || t->confirms(g))))
            return t;
    }
    return NULL;
}

name_meaning tool_interpret(const tool *t, const char *unit, const char *name)
{
    name_meaning meaning = name_interpret(name);
    if (!t || !t->columns->name)
        return meaning;
    const tool_column *c = t->columns;
    while (c->name && !regex_match(c->name, name))
        c++;
    if (!c->name) {
        /* A wrapper may have added a clock. */
        meaning.kind = regex_search("^(t|ts|[Tt]ime(stamp)?|date|epoch|elapsed)$", name)
                           ? NAME_TIME
                           : NAME_OTHER;
        meaning.may_be_use = false;
        return meaning;
    }
    if (c->kind == NAME_TIME)
        return (name_meaning){ NAME_TIME, .time_unit_s = name_interpret(c->unit).time_unit_s,
                               .is_plain_time = !c->is_duration, .is_duration = c->is_duration };
    unit = c->unit ? c->unit : unit;
    return (name_meaning){ c->kind, unit ? size_unit_named(unit) : (size_unit){ 0 },
                           .is_decimal = true,
                           .is_free = c->is_free || (c->kind == NAME_OTHER && meaning.is_free) };
}
