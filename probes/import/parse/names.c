#include "probes/import/parse/names.h"

#include "probes/import/parse/scan.h"
#include "probes/import/parse/unicode.h"
#include "store/base/memory.h"
#include "store/base/text.h"
#include "store/base/units.h"

/* Patterns, with bars between. They match within a name's words, so a space beside one pins it to
 * the start or the end of a word. */
static const char not_in_use[] =
    " fault| minflt| majflt| pgfault| read | reads | write| written| per sec| rate | count "
    "| limit| capacity| quota| request| budget| target| goal | threshold| delta| diff | change"
    "| growth| objects| blocks| ratio | pressure| bandwidth| transfer| cumulative| freed | frees "
    "| allocs | allocations| mallocs| released| reclaimed| idle | installed| fragmentation"
    "| score | pro sek| в сек| всего| gesamt| per frame| clock | temperatur| sum of| accumulated"
    "| gc alloc| allocated| percent commit| churn";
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
    "| fs | eth ";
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
static const char amounts[] =
    " value | size | used | usage | use | current | amount | set | utiliz| consum| wert | in ";
static const char times[] =
    " time| date| elapsed| etime| epoch| uptime| ts | t | when | clock|zeit| datum| temps| heure"
    "| fecha| hora| tiempo| время| дата|时间|時刻|日時";
static const char pids[] =
    " pid | process id | id process| processid| prozesskennung| tgid | идентификатор процесса";
static const char processes[] =
    " process | processname| command| comm | cmd | program| prozess | image | exe ";
static const char subjects[] =
    " instance| pod | container| host| machine| service| app | application| node | job | server"
    "| path | shard | worker | replica | gpu | rank ";
static const char metrics[] = " name | series| metric| counter| variable | key | measurement ";
static const char from_ps[] =
    " rss | vsz | res | virt | vm rss| vmrss| vm size| vmsize| pss | uss | rss anon| rssanon";

static bool mentions(const char *words, const char *patterns)
{
    for (size_t length; *patterns; patterns += length + (patterns[length] == '|')) {
        char pattern[64] = "";
        length = strcspn(patterns, "|");
        if (strstr(words, memcpy(pattern, patterns, length)))
            return true;
    }
    return false;
}

/* "PrivateBytes_MiB" becomes " private bytes mib ". */
static char *words_of(const char *name)
{
    pl_buffer spaced = { 0 };
    pl_buffer_add_text(&spaced, " ");
    for (const char *at = name; *at; at++) {
        bool after_word = spaced.bytes[spaced.size - 1] != ' ';
        bool after_lower = at > name && at[-1] >= 'a' && at[-1] <= 'z';
        bool ends_unit = *at == 'B' && !is_letter(at[1]) && after_lower && strchr("ik", at[-1]);
        if (*at == '%') {
            pl_buffer_add_text(&spaced, after_word ? " percent " : "percent ");
        } else if (is_letter(*at) || is_digit(*at) || *at & 0x80) {
            if (after_lower && (*at <= 'Z' && !(*at & 0x80)) && !ends_unit)
                pl_buffer_add_text(&spaced, " ");
            pl_buffer_add(&spaced, at, 1);
        } else if (after_word) {
            pl_buffer_add_text(&spaced, " ");
        }
    }
    if (spaced.bytes[spaced.size - 1] != ' ')
        pl_buffer_add_text(&spaced, " ");
    char *words = unicode_folded(spaced.bytes);
    pl_buffer_clear(&spaced);
    return words;
}

static bool is_one_word(const char *words)
{
    const char *word = skip_blanks(words);
    return !*skip_blanks(word + strcspn(word, " "));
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
        if (mentions(words, others[i].patterns))
            return size_unit_named(others[i].unit);
    size_unit found = { 0 };
    for (const char *at = skip_blanks(words); *at; at = skip_blanks(at)) {
        char word[12] = "";
        size_t length = strcspn(at, " ");
        if (length < sizeof word)
            memcpy(word, at, length);
        at += length;
        size_unit unit = size_unit_named(word);
        /* A letter alone counts only at the end, as in WS(K); and "Private Bytes (MB)" is in MB. */
        if (unit.known && unit.power >= found.power &&
            (length > 1 || (!*skip_blanks(at) && at > words + 2 && *word != 't')))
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
        if (mentions(words, units[i].patterns))
            return units[i].seconds;
    return 0;
}

/* Whether every word is a unit, or as vague as "value". */
static bool is_only_an_amount(const char *words)
{
    bool only = *skip_blanks(words);
    for (const char *at = skip_blanks(words); only && *at; at = skip_blanks(at)) {
        char *word = pl_format(" %.*s ", (int)strcspn(at, " "), at);
        at += strlen(word) - 2;
        only = mentions(word, amounts) || (unit_among(word).known && !unit_among(word).percent);
        free(word);
    }
    return only;
}

static name_kind kind_of_memory(const char *words, const name_meaning *meaning)
{
    /* "Total PSS" and "total used" add up what is in use; any other total is a size or a counter.
     */
    if (mentions(words, " total") && !mentions(words, " used | usage | in use| rss | pss | privat"))
        return NAME_OTHER;
    if (mentions(words, part) ||
        (!meaning->is_resident && mentions(words, caches) && !mentions(words, owners)))
        return NAME_PART;
    if (!mentions(words, memory) && !mentions(words, virtual_size))
        return is_only_an_amount(words)  ? NAME_AMOUNT
               : mentions(words, stored) ? NAME_OTHER
                                         : NAME_UNKNOWN;
    if (mentions(words, " gpu | vram | video "))
        return NAME_GPU;
    if (!meaning->is_resident && mentions(words, machine))
        return NAME_MACHINE;
    if (mentions(words, virtual_size) && !mentions(words, " rss "))
        return NAME_VIRTUAL;
    return meaning->unit.percent ? NAME_PERCENT : NAME_MEMORY;
}

static name_kind kind_of(const char *words, const name_meaning *meaning)
{
    bool sized = meaning->unit.known && !meaning->unit.percent;
    bool about_memory = mentions(words, memory) || mentions(words, virtual_size);
    if (!about_memory && (mentions(words, pids) || !strcmp(words, " id ")))
        return NAME_PID;
    if (!sized && mentions(words, " container id | machine id | host id | instance id | gpu id "))
        return NAME_SUBJECT;
    if (!strcmp(words, " index "))
        return NAME_SUBJECT;
    if (!sized && !about_memory && mentions(words, " clock "))
        return NAME_TIME;
    if ((mentions(words, not_in_use) && !mentions(words, " usage limit ")) || meaning->is_free ||
        (!about_memory && mentions(words, other_topics)))
        return NAME_OTHER;
    if (!sized && mentions(words, times))
        return NAME_TIME;
    if (sized || about_memory || is_only_an_amount(words) ||
        mentions(words, " total| cached | buffers | swap "))
        return kind_of_memory(words, meaning);
    if (mentions(words, " cycle| iteration| iter | zyklus| loop | round "))
        return NAME_CYCLE;
    if (!strcmp(words, " level ") || !strcmp(words, " map ") || !strcmp(words, " scene ") ||
        mentions(words, " level name | map name | scene name "))
        return NAME_LEVEL;
    if (meaning->time_unit_s && is_one_word(words))
        return NAME_TIME;
    if (mentions(words, processes))
        return NAME_PROCESS;
    if (mentions(words, subjects))
        return NAME_SUBJECT;
    if (mentions(words, metrics))
        return NAME_METRIC;
    return meaning->unit.percent || meaning->time_unit_s ? NAME_OTHER : NAME_UNKNOWN;
}

unsigned name_counter_start(const char *name)
{
    return *name == '\\' ? (unsigned)(strrchr(name, '\\') + 1 - name) : 0;
}

/* "B/s", "Bytes/sec", "B / 10 sec" */
static bool is_rate(const char *name)
{
    for (const char *at = name; (at = strchr(at, '/'));) {
        at += strspn(at, "/ 0123456789");
        if (starts_in_any_case(at, "sec") || starts_in_any_case(at, "sek") ||
            pl_starts_with(at, "с") || starts_in_any_case(at, "min") ||
            starts_in_any_case(at, "frame") || ((*at | 0x20) == 's' && !is_letter(at[1])))
            return true;
    }
    return false;
}

/* A counter's object and instance say whose memory it is. */
static name_kind kind_of_counter(const char *path, size_t counter_start, name_kind kind)
{
    if (kind < NAME_PART)
        return kind == NAME_PID || kind == NAME_UNKNOWN ? kind : NAME_OTHER;
    if (strstr(path, "(_Total)") || strstr(path, "(_Global_)") || strstr(path, "Disk("))
        return NAME_OTHER;
    bool has_instance = counter_start >= 2 && path[counter_start - 2] == ')';
    return has_instance || kind == NAME_PART ? kind : NAME_MACHINE;
}

static bool starts_with_time(const char *words)
{
    const char *word = skip_blanks(words);
    char *first = pl_format(" %.*s ", (int)strcspn(word, " "), word);
    bool found = mentions(first, times) || time_unit_among(first);
    free(first);
    return found;
}

/* "memory_ops" and "live_connections" count something else, unless a unit says that they do not. */
static bool ends_in_other_word(const char *words)
{
    const char *last = words + strlen(words) - 1;
    while (last > words && *--last != ' ') {
    }
    return is_letter(last[1]) && !mentions(last, memory) && !mentions(last, amounts) &&
           !mentions(words, from_ps);
}

name_meaning name_interpret(const char *name)
{
    size_t start = name_counter_start(name);
    /* A Prometheus series is named by its metric, whatever its labels say. */
    char *own = pl_copy(name + start, strcspn(name + start, "{")), *words = words_of(own);
    name_meaning meaning = { .unit = unit_among(words),
                             .time_unit_s = time_unit_among(words),
                             .is_elapsed =
                                 mentions(words, " elapsed| etime| uptime| duration| runtime"),
                             .is_free = mentions(words, free_memory),
                             .is_resident = mentions(words, resident),
                             .may_be_machine = mentions(
                                 words, " ram used | used ram | mem used | memory used | physical"),
                             .from_ps = mentions(words, from_ps) };
    meaning.kind = is_rate(own) ? NAME_OTHER : kind_of(words, &meaning);
    meaning.needs_unit = !start && !meaning.unit.known && ends_in_other_word(words);
    meaning.is_plain_time = starts_with_time(words);
    if (start) {
        meaning.kind = kind_of_counter(name, start, meaning.kind);
        /* Bytes, unless the counter says otherwise. */
        meaning.unit.known |= meaning.kind >= NAME_PART;
    }
    free(own);
    free(words);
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
    bool like_pod =
        strchr(name, '-') && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    if (like_pod && strpbrk(name, "0123456789"))
        return SUBJECT_LIKELY;
    if (meaning->unit.known)
        return SUBJECT_NO;
    if (kind == NAME_UNKNOWN || (kind >= NAME_PROCESS && kind <= NAME_METRIC))
        return SUBJECT_LIKELY;
    return like_pod ? SUBJECT_POSSIBLE : SUBJECT_NO;
}

bool name_is_only_a_unit(const char *cell)
{
    char *words = words_of(cell);
    bool only = !*skip_blanks(words) ||
                (is_one_word(words) && (unit_among(words).known || time_unit_among(words) ||
                                        mentions(words, " utc | count | b ")));
    free(words);
    return only;
}
