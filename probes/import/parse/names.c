#include "probes/import/parse/names.h"

#include "probes/import/parse/regex.h"
#include "store/base/buffer.h"
#include "store/base/units.h"

/* These are searched for in a name's words, so a space pins one to the start or end of a word. */
static const char not_in_use[] =
    " per sec| delta| growth| cumulative| freed | released| reclaimed| installed| pro sek| в сек"
    "| всего| gesamt| per frame| sum of| accumulated| gc alloc| allocated| percent commit"
    "| (allocat|free|releas|load)ing ";
/* The same, unless they are in a program's name: "request router RSS", "rate limiter memory". */
static const char measures[] =
    " fault| minflt| majflt| pgfault| read | reads | write| written| rate | count | limit| capacity"
    "| quota| request| budget| target| goal | threshold| diff | change| objects| blocks| ratio "
    "| pressure| bandwidth| transfer| frees | allocs | allocations| mallocs| idle | fragmentation"
    "| score | clock | temperatur| churn";
#define PROGRAM " (?!transfer|counter|container)(\\S{3,}[eo]rs?|service|svc|api|app|proxy|replica)"
#define IN_USE " (rss|pss|uss|mem|memory|heap|working set|private|resident)"
/* "Total Allocated Memory" and "quota RSS" may be in use, and swap hides a leak from RSS. */
static const char may_be_use[] =
    "^(?!.* (cumulative|accumulated|sum of|freed|released|reclaimed|peak|max|bytes total) ).*"
    "( (vm)?swap(?! ?(in|out) )|(" IN_USE
    "|(?<!total) allocated)( used?| usage| size)?( [kmg]i?b| bytes)? $"
    "|" PROGRAM " ([kmg]i?b|bytes) $)";
static const char free_memory[] =
    " free | avail| frei| verfügbar| kbmemfree| kbavail| memfree| libre| disponib| доступно"
    "| свободн| remaining| unused";
/* These count only in a name that does not mention memory: "download service RSS" is memory. */
static const char other_topics[] =
    " cpu| processor| prozessor| io | disk| net | network| rx | tx | sent | received| recv| jit"
    "| transmit| handle| threads | fds | fps | latency| id | uid | port | file size| percent time"
    "| nproc | index | download| upload| traffic| gc time| user time| privileged time| frame time"
    "| frametime| ingress| egress| bytes in | bytes out | kb in | kb out | mb in | mb out "
    "| rchar | wchar | throughput| payload| packet| volume | dev | sda | nvme | mnt | filesystem"
    "| fs | eth | (processed|served|loaded|copied|scanned|decoded|encoded|streamed|handled) "
    "| output | input | promoted | gesendet| empfangen| gelesen| geschrieben| übertragen";
static const char resident[] =
    " rss|rss | pss | uss | res | resident| privat| privé| privad| working set|workingset| ws "
    "| wss | footprint| process | proc | arbeitsseiten| arbeitssatz| рабочий набор| исключительн"
    "| plage de travail| espacio de trabajo";
static const char memory[] =
    " mem |memory| memus| memutil| rss|rss | pss | uss | res | resident| privat| privé| privad"
    "| working set|workingset| ws | wss | pm | heap| real | commit| footprint| ram | vram | anon"
    "| alloc | in use| inuse| physical| live | leak| retained|speicher| arbeitsseiten"
    "| arbeitssatz| mémoire| memoria| memória| geheugen| pamięć| памят| рабочий набор"
    "| исключительн|内存|記憶體|メモリ|메모리| plage de travail| espacio de trabajo| kbmemused";
static const char virtual_size[] =
    " virt| vsz | vsize | vms | vm size| vmsize| vss | vm | виртуальн| reserved|虚拟|仮想";
static const char machine[] =
    " system | sys | host | machine | node memory| os | kbmemused| percent memused"
    "| systemspeicher";
static const char part[] =
    " peak| hwm | vmhwm| vmpeak| max | maxrss| maximum| пик| high water| swap| vmswap| shared"
    "| shr | shmem | rss file | npm | page file| pagefile| standby| system code| system driver"
    "| nonpaged| pagin| auslagerung| heap committed| committed heap| gc committed";
static const char caches[] = " cache| kbcached| buff| pool ";
/* "Memory cache" is a part of the memory, but "cache memory" is all that a cache server has. */
static const char owners[] = " cache mem| cache ram | cache heap | pool mem| buffer mem";
static const char stored[] = " db | database| log | logs | file | files | wal | journal| storage";
/* Every word is a unit, or as vague as "value". */
static const char amount[] =
    "^( (value|size|used?|usage|current|amount|set|(utiliz|consum)\\S*|wert|in|[kmgt]i?[bo]|[kmg]i"
    "|(kilo|mega|giga|tera)?bytes?|by|octets|[кмг]б|байт\\S*))+ $";
static const char times[] =
    " time| date| elapsed| etime| epoch| uptime| ts | t | when | clock|zeit| datum| temps| heure"
    "| fecha| hora| tiempo| время| дата|时间|時刻|日時";
static const char pids[] =
    "^ id $| pid | process ?id | id process| prozesskennung| tgid | идентификатор процесса";
static const char processes[] =
    " process | processname| command| comm | cmd | program| prozess | image | exe ";
static const char subjects[] =
    " instance| pod | container| host| machine| service| app | application| node | job | server"
    "| path | shard | worker | replica | gpu | rank ";
static const char metrics[] = " name | series| metric| counter| variable | key | measurement ";
static const char from_ps[] =
    " rss | vsz | res | virt | vm rss| vmrss| vm size| vmsize| pss | uss | rss anon| rssanon";

/* "PrivateBytes_MiB" becomes " private bytes mib ". */
static char *words_of(const char *name)
{
    /* A capital or a digit after a small letter starts a word, except in KiB and kB. */
    static const char word[] = "(%)|[[:alnum:]\\x{80}-\\x{10ffff}](?:(?<![a-z])[A-Z\\d]|(?<=[ik])B("
                               "?![a-zA-Z])|[a-z\\x{80}-\\x{10ffff}])*+";
    PL_AUTO pl_buffer spaced = { 0 };
    for (const regex_span *g; (g = regex_search_start(word, name)); name = g->start + g->size)
        pl_buffer_printf(&spaced, g[1].start ? " percent" : " %.*s", (int)g->size, g->start);
    pl_buffer_add_text(&spaced, " ");
    return unicode_folded(spaced.bytes);
}

static size_unit unit_among(const char *words)
{
    static const struct {
        const char *patterns, *unit;
    } others[] = { { " percent| pct | perc | prozent", "%" },
                   { " кб ", "KB" },
                   { " мб ", "MB" },
                   { " гб ", "GB" },
                   { " kbmem| kbcommit", "KiB" },
                   { " байт| octets| by ", "B" } };
    for (size_t i = 0; i < PL_COUNT(others); i++)
        if (regex_search(others[i].patterns, words))
            return size_unit_named(others[i].unit);
    size_unit found = { 0 };
    for (const char *at = words; (at = strchr(at, ' ')) && *++at;) {
        size_unit unit = size_unit_named(at);
        /* A letter alone counts only at the end, as in WS(K); and "Private Bytes (MB)" is in MB. */
        if (unit.known && unit.power >= found.power &&
            (at[1] != ' ' || (!at[2] && at > words + 1 && *at != 't')))
            found = unit;
    }
    return found;
}

static double time_unit_among(const char *words)
{
    static const struct {
        const char *patterns;
        double seconds;
    } units[] = { { " ns | nanos", 1e-9 },
                  { " us | μs | micros| usec", 1e-6 },
                  { " ms | millis| msec", 1e-3 },
                  { " s | sec | secs | second| sekunde", 1 },
                  { " min | mins | minute", 60 },
                  { " h | hr | hrs | hour| stunde", PL_HOUR_S },
                  { " day | days | tage ", PL_DAY_S } };
    for (size_t i = 0; i < PL_COUNT(units); i++)
        if (regex_search(units[i].patterns, words))
            return units[i].seconds;
    return 0;
}

static name_kind kind_of_memory(const char *words, const name_meaning *meaning)
{
    /* "Total PSS" and "total used" add up what is in use; other totals are limits or counters. */
    if (regex_search(" total", words) &&
        !regex_search(" used | usage | in use| rss | pss | privat", words))
        return NAME_OTHER;
    if (regex_search(part, words) ||
        (!meaning->is_resident && regex_search(caches, words) && !regex_search(owners, words)))
        return NAME_PART;
    if (!regex_search(memory, words) && !regex_search(virtual_size, words))
        return regex_search(amount, words)   ? NAME_AMOUNT
               : regex_search(stored, words) ? NAME_OTHER
                                             : NAME_UNKNOWN;
    if (regex_search(" gpu | vram | video ", words))
        return NAME_GPU;
    if (!meaning->is_resident && regex_search(machine, words))
        return NAME_MACHINE;
    if (regex_search(virtual_size, words) && !regex_search(" rss ", words))
        return NAME_VIRTUAL;
    return meaning->unit.percent ? NAME_PERCENT : NAME_MEMORY;
}

static name_kind kind_of(const char *words, const name_meaning *meaning)
{
    bool sized = meaning->unit.known && !meaning->unit.percent;
    bool about_memory = regex_search(memory, words) || regex_search(virtual_size, words);
    if (!about_memory && regex_search(pids, words))
        return NAME_PID;
    if (!sized && regex_search("^ index $| (container|machine|host|instance|gpu) id ", words))
        return NAME_SUBJECT;
    if (!sized && !about_memory && regex_search(" clock ", words))
        return NAME_TIME;
    const regex_span *owner = regex_search(PROGRAM "(?=" IN_USE " )", words);
    if ((regex_search(measures, owner ? owner->start + owner->size : words) &&
         !regex_search(" usage limit ", words)) ||
        regex_search(not_in_use, words) || meaning->is_free ||
        (!about_memory && regex_search(other_topics, words)))
        return NAME_OTHER;
    if (!sized && regex_search(times, words))
        return NAME_TIME;
    if (sized || about_memory || regex_search(amount, words) ||
        regex_search(" total| cached | buffers | swap ", words))
        return kind_of_memory(words, meaning);
    if (regex_search(" cycle| iteration| iter | zyklus| loop | round ", words))
        return NAME_CYCLE;
    if (regex_search("^ (level|map|scene) $| (level|map|scene) name ", words))
        return NAME_LEVEL;
    if (meaning->time_unit_s && regex_search("^ \\S+ $", words))
        return NAME_TIME;
    if (regex_search(processes, words))
        return NAME_PROCESS;
    if (regex_search(subjects, words))
        return NAME_SUBJECT;
    if (regex_search(metrics, words))
        return NAME_METRIC;
    return meaning->unit.percent || meaning->time_unit_s ? NAME_OTHER : NAME_UNKNOWN;
}

unsigned name_counter_start(const char *name)
{
    return *name == '\\' ? (unsigned)(strrchr(name, '\\') + 1 - name) : 0;
}

/* A counter's object and instance say whose memory it is. */
static name_kind kind_of_counter(const char *path, size_t counter_start, name_kind kind)
{
    if (kind < NAME_PART)
        return kind == NAME_PID || kind == NAME_UNKNOWN ? kind : NAME_OTHER;
    if (regex_search("\\(_Total\\)|\\(_Global_\\)|Disk\\(", path))
        return NAME_OTHER;
    bool has_instance = counter_start >= 2 && path[counter_start - 2] == ')';
    return has_instance || kind == NAME_PART ? kind : NAME_MACHINE;
}

name_meaning name_interpret(const char *name)
{
    size_t start = name_counter_start(name);
    /* A Prometheus series is named by its metric, whatever its labels say. */
    PL_AUTO char *own = pl_copy(name + start, strcspn(name + start, "{")), *words = words_of(own);
    name_meaning meaning = { .unit = unit_among(words),
                             .time_unit_s = time_unit_among(words),
                             .is_elapsed =
                                 regex_search(" elapsed| etime| uptime| duration| runtime", words),
                             .is_free = regex_search(free_memory, words) && !strstr(words, " rss "),
                             .is_resident = regex_search(resident, words),
                             .may_be_machine = regex_search(
                                 " ram used | used ram | mem used | memory used | physical", words),
                             .from_ps = regex_search(from_ps, words) };
    /* "B/s", "Bytes/sec", "B / 10 sec" */
    bool is_rate = regex_search("(?i)/[ \\d]*+(se[ck]|с|min|frame|s(?![a-z]))", own);
    meaning.kind = is_rate ? NAME_OTHER : kind_of(words, &meaning);
    /* "memory_ops" and "live_connections" count something else, unless a unit says otherwise. */
    const regex_span *last = regex_search(" [a-z]\\S* $", words);
    meaning.needs_unit = !start && !meaning.unit.known && !meaning.from_ps && last &&
                         !regex_search(memory, last->start) && !regex_search(amount, last->start);
    meaning.may_be_total =
        !meaning.is_resident && !regex_search(" us(ed|age|e )|inuse| heap (?!size)", words);
    meaning.may_be_use = !start && !is_rate && !meaning.is_free && regex_search(may_be_use, words);
    PL_AUTO char *first = pl_copy(words, strcspn(words + 1, " ") + 2);
    meaning.is_plain_time = regex_search(times, first) || time_unit_among(first);
    if (start) {
        meaning.kind = kind_of_counter(name, start, meaning.kind);
        /* Bytes, unless the counter says otherwise. */
        meaning.unit.known |= meaning.kind >= NAME_PART;
    }
    return meaning;
}

void name_refine(name_meaning *meaning, bool values_have_unit, bool beside_resident)
{
    if (meaning->kind != NAME_MEMORY)
        return;
    if (meaning->needs_unit && !values_have_unit)
        meaning->kind = NAME_UNKNOWN;
    else if (beside_resident && meaning->may_be_machine && !meaning->is_resident)
        meaning->kind = NAME_MACHINE;
}

subject_likelihood name_as_subject(const char *name, const name_meaning *meaning)
{
    name_kind kind = meaning->kind;
    bool like_pod = regex_search("^[a-z\\d]*-[a-z\\d-]*$", name);
    if (like_pod && regex_search("\\d", name))
        return SUBJECT_LIKELY;
    if (meaning->unit.known)
        return SUBJECT_NO;
    if (kind == NAME_UNKNOWN || (kind >= NAME_PROCESS && kind <= NAME_METRIC))
        return SUBJECT_LIKELY;
    return like_pod ? SUBJECT_POSSIBLE : SUBJECT_NO;
}

bool name_is_only_a_unit(const char *cell)
{
    PL_AUTO char *words = words_of(cell);
    return regex_search("^ ((utc|count|b) )?$", words) ||
           (regex_search("^ \\S+ $", words) && (unit_among(words).known || time_unit_among(words)));
}
