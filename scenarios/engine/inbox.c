#include "scenarios/engine/inbox.h"

#include <stdint.h>
#include <string.h>

#include "store/base/text.h"

enum {
    MAX_LINE_BYTES = 64 << 10,
    MAX_WAITING_BYTES = 2 << 20, /* past this, the waiting lines are thinned */
    NEWEST_BYTES = 256 << 10,    /* these are never thinned */
    MAX_RARE_BYTES = 256 << 10,  /* of the older ones, this much of rare lines stays, */
    MAX_KEPT_BYTES = 1 << 20,    /* and this much in all, with the awaited ones */
    RARE_COUNT = 4,
    MAX_ECHOES = 1024,
    MAX_FAIL_PATTERNS = 256,
};

/* The line that a stream is in the middle of. */
typedef struct {
    pl_buffer raw;
    int quiet_ticks;
    bool counted; /* its start was taken as a line, so an empty rest is none */
} open_line;

typedef struct {
    char *text;
    size_t column; /* how much of a line the terminal showed when this was typed */
} echo;

struct inbox {
    open_line streams[2];
    pl_buffer lines; /* each ends in a line feed */
    size_t consumed; /* the lines before this offset are gone */
    size_t searched; /* those before this one are not the awaited line */
    pl_buffer scratch;
    PL_LIST(echo) echoes;
    PL_LIST(pattern *) fail_patterns;
    char *failure;
    pattern_cache patterns;
    const pattern *awaited;
    bool keeping;
};

inbox *inbox_open(void)
{
    inbox *box = PL_NEW(inbox);
    box->keeping = true;
    pl_buffer_add_text(&box->lines, "");
    pl_buffer_add_text(&box->scratch, "");
    return box;
}

static void forget_echoes(inbox *box, size_t count)
{
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        free(box->echoes.items[i].text);
    box->echoes.count -= count;
    memmove(box->echoes.items, box->echoes.items + count, box->echoes.count * sizeof(echo));
}

void inbox_close(inbox *box)
{
    for (size_t i = 0; i < PL_COUNT(box->streams); i++)
        pl_buffer_clear(&box->streams[i].raw);
    pl_buffer_clear(&box->lines);
    pl_buffer_clear(&box->scratch);
    forget_echoes(box, box->echoes.count);
    PL_CLEAR(box->echoes);
    PL_EACH (p, box->fail_patterns)
        pattern_free(*p);
    PL_CLEAR(box->fail_patterns);
    pattern_cache_clear(&box->patterns);
    free(box->failure);
    free(box);
}

static void cut_to(pl_buffer *buffer, size_t size)
{
    buffer->size = size;
    if (buffer->bytes)
        buffer->bytes[size] = 0;
}

static void drop_lines(inbox *box)
{
    box->consumed = box->searched = 0;
    cut_to(&box->lines, 0);
}

static span lines_from(const inbox *box, size_t offset)
{
    return (span){ box->lines.bytes + offset, box->lines.size - offset };
}

static size_t plain_length(const char *bytes, size_t size)
{
    size_t at = 0;
    while (at < size && ((bytes[at] >= ' ' && bytes[at] < 0x7f) || bytes[at] == '\n'))
        at++;
    return at;
}

void inbox_add_visible(pl_buffer *out, span raw)
{
    if (plain_length(raw.bytes, raw.size) == raw.size) {
        pl_buffer_add(out, raw.bytes, raw.size);
        return;
    }
    size_t start = out->size;
    for (const char *at = raw.bytes, *end = at + raw.size; at < end;) {
        const char *backspace = memchr(at, '\b', end - at), *stop = backspace ? backspace : end;
        PL_AUTO char *text = pl_text_block(at, stop - at);
        pl_buffer_add_text(out, text);
        if (backspace && out->size > start)
            cut_to(out, start + pl_text_fit(out->bytes + start, out->size - start - 1));
        at = stop + 1;
    }
}

/* Borrowed until the next call. */
static span visible(inbox *box, span raw)
{
    cut_to(&box->scratch, 0);
    if (raw.size)
        inbox_add_visible(&box->scratch, raw);
    return (span){ box->scratch.bytes, box->scratch.size };
}

static span visible_so_far(inbox *box, const open_line *line)
{
    return visible(box, (span){ line->raw.bytes, line->raw.size });
}

static void look_for_failure(inbox *box, span lines)
{
    span found;
    PL_EACH (p, box->fail_patterns)
        if (!box->failure && pattern_find_line(*p, lines, &found))
            box->failure = pl_copy(found.bytes, found.size);
}

static void look_for_failure_in_line(inbox *box, span line)
{
    PL_EACH (p, box->fail_patterns)
        if (!box->failure && pattern_matches(*p, line, NULL, 0))
            box->failure = pl_copy(line.bytes, line.size);
}

/* An echo follows what was on the line already, or a prompt. A reply that merely ends in the typed
 * text, such as "loaded town" for "town", has a word before it. */
static bool is_echo(const echo *typed, span line)
{
    if (!pl_ends_with(line.bytes, typed->text))
        return false;
    size_t before = line.size - strlen(typed->text);
    if (before == typed->column)
        return true;
    while (before && line.bytes[before - 1] == ' ')
        before--;
    return !before || strchr(">]$#%:)?", line.bytes[before - 1]);
}

static bool consume_echo(inbox *box, span line)
{
    PL_EACH (typed, box->echoes) {
        if (is_echo(typed, line)) {
            forget_echoes(box, typed - box->echoes.items + 1);
            return true;
        }
    }
    return false;
}

void inbox_ignore_echo(inbox *box, const char *bytes, size_t size)
{
    size_t column = visible_so_far(box, &box->streams[0]).size;
    for (const char *at = bytes, *end = at + size; at < end; column = 0) {
        const char *line_feed = memchr(at, '\n', end - at), *stop = line_feed ? line_feed : end;
        span text = visible(box, (span){ at, stop - at });
        if (box->echoes.count == MAX_ECHOES)
            forget_echoes(box, 1);
        if (text.size)
            PL_PUSH(box->echoes, (echo){ pl_strdup(text.bytes), column });
        at = stop + 1;
    }
}

static void restart(open_line *line, bool counted)
{
    cut_to(&line->raw, 0);
    line->counted = counted;
}

static void end_line(inbox *box, open_line *line, bool by_line_feed)
{
    span text = visible_so_far(box, line);
    bool is_line = text.size || (by_line_feed && !line->counted);
    if (is_line && !consume_echo(box, text)) {
        pl_buffer_add(&box->lines, text.bytes, text.size);
        pl_buffer_add(&box->lines, "\n", 1);
    }
    restart(line, !by_line_feed && (is_line || line->counted));
}

static void split_into_lines(inbox *box, open_line *line, const char *at, const char *end)
{
    while (at < end) {
        if (!line->raw.size && !line->counted && !box->echoes.count) {
            size_t plain = plain_length(at, PL_MIN(end - at, MAX_LINE_BYTES));
            while (plain && at[plain - 1] != '\n')
                plain--;
            if (plain) { /* the usual case: whole lines that need no cleaning */
                pl_buffer_add(&box->lines, at, plain);
                at += plain;
                continue;
            }
        }
        const char *stop = at,
                   *limit = at + PL_MIN((size_t)(end - at), MAX_LINE_BYTES - line->raw.size);
        while (stop < limit && *stop != '\n' && *stop != '\r')
            stop++;
        pl_buffer_add(&line->raw, at, stop - at);
        if (stop < limit || line->raw.size == MAX_LINE_BYTES)
            end_line(box, line, stop < limit && *stop == '\n');
        at = stop + (stop < limit);
    }
}

/* Lines that differ only in their numbers have the same shape. */
static uint32_t shape_of(span line)
{
    uint32_t shape = 0;
    for (size_t i = 0; i < PL_MIN(line.size, 48); i++)
        if (line.bytes[i] >= 'A')
            shape = shape * 31 + (unsigned char)line.bytes[i];
    return shape;
}

/* A flood repeats itself, and a reply that the script has yet to ask for does not. So of the older
 * lines, those stay that are awaited or are among the first few of their shape. */
static void thin(inbox *box)
{
    uint8_t seen[4093] = { 0 };
    char *start = box->lines.bytes, *end = start + box->lines.size, *kept = start;
    const char *at = start + box->consumed, *searched = start + box->searched;
    span awaited = { 0 };
    bool more =
        box->awaited && pattern_find_line(box->awaited, lines_from(box, box->searched), &awaited);
    box->consumed = box->searched = 0;
    while (end - at > NEWEST_BYTES) {
        span line = { at, (const char *)memchr(at, '\n', end - at) - at };
        at += line.size + 1;
        bool is_awaited = more && line.bytes == awaited.bytes;
        if (is_awaited)
            more = kept - start < MAX_KEPT_BYTES &&
                   pattern_find_line(box->awaited, (span){ at, end - at }, &awaited);
        uint8_t *count = &seen[shape_of(line) % sizeof seen];
        if (!is_awaited && (*count >= RARE_COUNT || kept - start >= MAX_RARE_BYTES))
            continue;
        *count += *count < RARE_COUNT;
        kept = (char *)memmove(kept, line.bytes, line.size + 1) + line.size + 1;
        if (at <= searched)
            box->searched = kept - start;
    }
    if (searched > at)
        box->searched = (kept - start) + (searched - at);
    memmove(kept, at, end - at);
    cut_to(&box->lines, (kept - start) + (end - at));
}

void inbox_feed(inbox *box, int stream, const char *bytes, size_t size)
{
    if (!box->keeping && !box->fail_patterns.count)
        return;
    if (box->consumed > box->lines.size / 2) {
        pl_buffer_consume(&box->lines, box->consumed);
        box->searched -= box->consumed;
        box->consumed = 0;
    }
    open_line *line = &box->streams[stream == 2];
    size_t before = box->lines.size;
    line->quiet_ticks = 0;
    split_into_lines(box, line, bytes, bytes + size);
    look_for_failure(box, lines_from(box, before));
    if (!box->keeping)
        drop_lines(box);
    else if (box->lines.size - box->consumed > MAX_WAITING_BYTES)
        thin(box);
}

static bool is_settling(const open_line *line)
{
    return line->raw.size && line->quiet_ticks < INBOX_QUIET_TICKS;
}

bool inbox_needs_ticks(const inbox *box)
{
    return is_settling(&box->streams[0]) || is_settling(&box->streams[1]);
}

void inbox_tick(inbox *box)
{
    for (open_line *line = box->streams; line < box->streams + PL_COUNT(box->streams); line++)
        if (is_settling(line) && ++line->quiet_ticks == INBOX_QUIET_TICKS)
            look_for_failure_in_line(box, visible_so_far(box, line));
}

bool inbox_fail_on(inbox *box, const char *text, pl_error *err)
{
    PL_EACH (known, box->fail_patterns)
        if (!strcmp((*known)->text, text))
            return true;
    if (box->fail_patterns.count == MAX_FAIL_PATTERNS)
        return pl_fail(err, "more than %d fail patterns", MAX_FAIL_PATTERNS);
    pattern *p = pattern_parse(text, err);
    if (!p)
        return false;
    PL_PUSH(box->fail_patterns, p);
    look_for_failure(box, lines_from(box, box->consumed));
    return true;
}

const char *inbox_failure(const inbox *box)
{
    return box->failure;
}

const pattern *inbox_await(inbox *box, const char *text, pl_error *err)
{
    if (!box->awaited || strcmp(box->awaited->text, text) != 0) {
        box->awaited = pattern_cached(&box->patterns, text, err);
        box->searched = box->consumed;
    }
    return box->awaited;
}

static bool take_open_line(inbox *box, open_line *line, span *text)
{
    if (!line->raw.size || (is_settling(line) && !pattern_is_prompt(box->awaited)))
        return false;
    *text = visible_so_far(box, line);
    if (!text->size || !pattern_matches(box->awaited, *text, NULL, 0))
        return false;
    look_for_failure_in_line(box, *text);
    restart(line, true);
    drop_lines(box);
    return true;
}

bool inbox_take(inbox *box, span *line)
{
    if (pattern_find_line(box->awaited, lines_from(box, box->searched), line)) {
        box->consumed = box->searched = line->bytes + line->size + 1 - box->lines.bytes;
        return true;
    }
    box->searched = box->lines.size;
    return take_open_line(box, &box->streams[0], line) ||
           take_open_line(box, &box->streams[1], line);
}

void inbox_discard(inbox *box)
{
    span earlier_prompt;
    for (size_t i = 0; box->awaited && i < PL_COUNT(box->streams); i++)
        take_open_line(box, &box->streams[i], &earlier_prompt);
    drop_lines(box);
}

void inbox_stop_keeping(inbox *box)
{
    box->keeping = false;
}
