#include "probes/import/parse/names.h"

#include "probes/import/parse/scan.h"
#include "probes/import/parse/unicode.h"
#include "store/base/memory.h"
#include "store/base/text.h"
#include "store/base/units.h"

/* Patterns, with bars between. They match within a name's words, so a space beside one pins it to
 * the start or the end of a word. */
static const char not_memory[] =
    " cpu| processor| prozessor| fault| minflt| majflt| io | read | reads | write| written| disk"
    "| net | network| rx | tx | sent | received| recv| transmit| per sec| rate | count | handle"
    "| threads | fds | fps | latency| temperatur| requests| free | avail| limit| capacity| quota"
    "| delta| diff | change| growth| id | uid | port | frei| verfügbar| file size| objects| blocks"
    "| percent time| kbmemfree| kbavail| memfree| nproc | index | download| upload| traffic"
    "| gc time| user time| privileged time| frame time| frametime| ratio | pressure| bandwidth"
    "| transfer| cumulative| total alloc | alloc bytes total | allocated bytes total ";
static const char memory[] =
    " mem|memory| rss|rss | pss | uss | res | resident| private| privat| working set|workingset"
    "| ws | wss | pm | heap| real | commit| footprint| ram | vram | anon| alloc| in use| inuse"
    "|speicher| arbeitsseiten| arbeitssatz| mémoire| memoria| memória| geheugen| pamięć| памят| "
    "рабочий набор"
    "| байт|内存|記憶體|メモリ|메모리| octets| plage de travail| espacio de trabajo| kbmemused";
static const char virtual_size[] =
    " virt| vsz | vsize | vms | vm size| vmsize| vss | vm | виртуальн| reserved|虚拟|仮想";
static const char peak[] = " peak| hwm | vmhwm| vmpeak| max | maxrss| maximum| пик| high water";
static const char part[] = " swap| vmswap| cache| kbcached| buff| pool | npm | page file| pagefile"
                           "| shared| shr | standby| system code| system driver| nonpaged| pagin"
                           "| auslagerung";
static const char stored[] = " db | database| log | logs | file | files | wal | journal| storage";
static const char times[] =
    " time| date| elapsed| etime| epoch| uptime| ts | t | when | clock|zeit"
    "| datum| temps| heure| fecha| hora| tiempo| время| дата|时间|時刻|日時";
static const char pids[] = " pid | process id | id process| processid| prozesskennung| tgid "
                           "| идентификатор процесса";
static const char processes[] =
    " process | processname| command| comm | cmd | program| prozess | image | exe ";
static const char subjects[] = " name | series| metric| instance| pod | container| host| machine"
                               "| service| app | application| node | job | server| counter| path "
                               "| shard | worker | replica ";
static const char from_ps[] = " rss | vsz | res | virt | vm rss| vmrss| vm size| vmsize| pss | uss "
                              "| rss anon| rssanon";

static bool mentions(const char *words, const char *patterns)
{
    for (size_t length; *patterns; patterns += length + (patterns[length] == '|')) {
        length = strcspn(patterns, "|");
        if (memmem(words, strlen(words), patterns, length))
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
                   { " байт| octets", "B" } };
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

static name_kind kind_of(const char *words, const name_meaning *meaning)
{
    bool sized = meaning->unit.known && !meaning->unit.percent;
    bool about_memory = mentions(words, memory) || mentions(words, virtual_size);
    if (mentions(words, pids) || !strcmp(words, " id "))
        return NAME_PID;
    if (!sized && mentions(words, " container id | machine id | host id | instance id "))
        return NAME_SUBJECT;
    if (mentions(words, not_memory) && !mentions(words, " usage limit ")) /* docker's pair */
        return NAME_OTHER;
    if (!sized && mentions(words, times))
        return NAME_TIME;
    if (sized || about_memory) {
        if (mentions(words, peak))
            return NAME_PEAK;
        if (mentions(words, part) || (!about_memory && mentions(words, stored)))
            return NAME_PART;
        if (mentions(words, virtual_size))
            return NAME_VIRTUAL;
        return meaning->unit.percent ? NAME_PERCENT : NAME_MEMORY;
    }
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
    return meaning->unit.percent || meaning->time_unit_s ? NAME_OTHER : NAME_UNKNOWN;
}

unsigned name_counter_start(const char *name)
{
    return *name == '\\' ? (unsigned)(strrchr(name, '\\') + 1 - name) : 0;
}

static bool is_rate(const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        if (!strncasecmp(slash, "/sec", 4) || pl_starts_with(slash, "/с") ||
            ((slash[1] | 0x20) == 's' && !is_letter(slash[2])))
            return true;
    return false;
}

/* A counter's object and instance say whose memory it is. */
static name_kind kind_of_counter(const char *path, size_t counter_start, name_kind kind)
{
    if (kind < NAME_PEAK)
        return kind == NAME_PID || kind == NAME_UNKNOWN ? kind : NAME_OTHER;
    if (strcasestr(path, "(_Total)") || strcasestr(path, "Disk("))
        return NAME_OTHER;
    bool has_instance = counter_start >= 2 && path[counter_start - 2] == ')';
    return has_instance || kind == NAME_PEAK ? kind : NAME_PART;
}

static bool starts_with_time(const char *words)
{
    const char *word = skip_blanks(words);
    char *first = pl_format(" %.*s ", (int)strcspn(word, " "), word);
    bool found = mentions(first, times) || time_unit_among(first);
    free(first);
    return found;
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
                             .is_total = mentions(words, "total"),
                             .from_ps = mentions(words, from_ps),
                             .from_psrecord =
                                 !strcmp(words, " mem real ") || !strcmp(words, " mem virtual ") };
    meaning.kind = is_rate(own) ? NAME_OTHER : kind_of(words, &meaning);
    meaning.is_plain_time = starts_with_time(words);
    if (start) {
        meaning.kind = kind_of_counter(name, start, meaning.kind);
        meaning.unit.known |=
            meaning.kind >= NAME_PEAK; /* bytes, unless the counter says otherwise */
    }
    free(own);
    free(words);
    return meaning;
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
