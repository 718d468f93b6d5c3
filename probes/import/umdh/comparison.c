#include "probes/import/umdh/comparison.h"

#include "probes/import/parse/scan.h"

#define HEAP_NAME "changed traces"
#define MAX_BYTES ((uint64_t)1 << 48)

enum { HEX, DECIMAL, RADIXES };

/* "+ <delta> ( <new> - <old>) <blocks> allocs BackTrace<id>", which may be followed by the same for
 * blocks: "+ <delta> ( <new> - <old>) BackTrace<id> allocations". Nothing says in what radix. */
typedef struct {
    bool of_blocks;
    uint32_t trace;
    bool fits[RADIXES];
    uint64_t now[RADIXES], before[RADIXES], blocks[RADIXES];
} change;

static bool scan_field(const char **at, change *c, uint64_t *values)
{
    const char *as_decimal = *at;
    int64_t whole = 0;
    if (!scan_hex(at, &values[HEX]) || values[HEX] > MAX_BYTES)
        return false;
    c->fits[DECIMAL] &= scan_whole(&as_decimal, &whole) && as_decimal == *at;
    values[DECIMAL] = (uint64_t)whole;
    return true;
}

/* Leaves *at before the trace's id. */
static bool scan_change(const char **at, change *c)
{
    *c = (change){ .fits = { true, true } };
    uint64_t delta[RADIXES];
    bool rose = scan_text(at, "+");
    if ((!rose && !scan_text(at, "-")) || !scan_field(at, c, delta) || !scan_text(at, "(") ||
        !scan_field(at, c, c->now) || !scan_text(at, "-") || !scan_field(at, c, c->before) ||
        !scan_text(at, ")"))
        return false;
    for (int radix = 0; radix < RADIXES; radix++)
        c->fits[radix] &= c->now[radix] - c->before[radix] == (rose ? delta[radix] : -delta[radix]);
    const char *id = *at;
    c->of_blocks = scan_text(&id, "BackTrace");
    return c->of_blocks || (scan_field(at, c, c->blocks) && scan_text(at, "allocs"));
}

bool umdh_is_comparison(const char *head)
{
    if (strstr(head, "// Each log entry has the following syntax") && !strstr(head, "Logtime "))
        return true;
    for (; *head; head = next_line(head))
        if (scan_change(&(const char *){ head }, &(change){ 0 }))
            return true;
    return false;
}

typedef PL_LIST(change) change_list;

static bool read_changes(pl_input *in, trace_table *traces, bool add, change_list *changes,
                         pl_error *err)
{
    pl_profile *profile = traces->frames.profile;
    uint32_t framed = PL_NONE;
    bool first_frame = false;
    for (const char *line; (line = pl_input_line(in));) {
        const char *at = skip_blanks(line);
        change c;
        if ((*at == '+' || *at == '-') && strchr(at, '(')) {
            if (!scan_change(&at, &c) || !traces_scan(traces, &at, add, &c.trace))
                return pl_input_expected(
                    in, "'+ <bytes> ( <new> - <old>) <blocks> allocs BackTrace<id>'", line, err);
            if (changes->count >= 2 * IMPORT_MAX_STACKS)
                return pl_input_fail(in, err, "more than %d traces, the limit", IMPORT_MAX_STACKS);
            PL_PUSH(*changes, c);
            framed = c.trace;
            first_frame = true;
        } else if (framed != PL_NONE && !strcmp(at, "Alias")) {
            profile->stacks.items[framed].ambiguous = true;
            framed = PL_NONE;
        } else if (framed != PL_NONE && strchr(at, '!') && *at != '/' && !strstr(at, "DBGHELP:")) {
            if (first_frame)
                profile->stacks.items[framed].locations.count = 0;
            first_frame = false;
            traces_add_frame(traces, framed, at);
        }
    }
    return pl_input_finished(in, err);
}

bool umdh_take_names(importer *imp, pl_input *in, trace_table *traces, pl_error *err)
{
    change_list changes = { 0 };
    bool ok = read_changes(in, traces, false, &changes, err);
    size_t named = 0;
    PL_EACH (c, changes)
        named += !c->of_blocks && c->trace != PL_NONE;
    importer_note(imp, "Took the names for %zu of the traces from the comparison %s.", named,
                  pl_input_name(in));
    free(changes.items);
    return ok;
}

static bool choose_radix(importer *imp, const pl_input *in, const change_list *changes, int *radix,
                         pl_error *err)
{
    bool fits[RADIXES] = { true, true }, matters = false;
    PL_EACH (c, *changes) {
        fits[HEX] &= c->fits[HEX];
        fits[DECIMAL] &= c->fits[DECIMAL];
        matters |= c->now[HEX] != c->now[DECIMAL] || c->before[HEX] != c->before[DECIMAL];
    }
    int given = imp->options->radix;
    *radix = (given ? given == 16 : fits[HEX]) ? HEX : DECIMAL;
    if (!fits[*radix])
        return pl_fail(err, "%s: the differences do not add up in %s", pl_input_name(in),
                       !given        ? "hexadecimal or in decimal"
                       : given == 16 ? "hexadecimal"
                                     : "decimal");
    if (!given && fits[HEX] && fits[DECIMAL] && matters)
        return pl_fail(err,
                       "%s: the numbers add up both in hexadecimal and in decimal; give --radix 10 "
                       "if the comparison was made with -d, else --radix 16",
                       pl_input_name(in));
    importer_note(imp,
                  "Read %s as a UMDH comparison, in %s. It ranks the traces, but a verdict needs "
                  "the snapshots themselves, four or more.",
                  pl_input_name(in), *radix == HEX ? "hexadecimal" : "decimal");
    return true;
}

static void record_changes(importer *imp, const change_list *changes, int radix)
{
    pl_recording *recording = imp->recording;
    size_t count = recording->profile.stacks.count;
    pl_usage(*usage)[2] = pl_alloc(count, sizeof *usage);
    PL_EACH (c, *changes) {
        pl_usage *both = usage[c->trace];
        if (c->of_blocks) {
            both[0].blocks = (int64_t)c->before[radix];
        } else {
            both[0].bytes = (int64_t)c->before[radix];
            both[1] = (pl_usage){ 1, (int64_t)c->now[radix], (int64_t)c->blocks[radix] };
        }
    }
    pl_series *series = importer_add_series(imp, HEAP_NAME);
    series->exact = true;
    for (uint32_t snapshot = 0; snapshot < 2; snapshot++) {
        double bytes = 0;
        for (size_t i = 0; i < count; i++) {
            usage[i][snapshot].snapshot = snapshot;
            pl_stack_set_usage(&recording->profile.stacks.items[i], usage[i][snapshot]);
            bytes += (double)usage[i][snapshot].bytes;
        }
        PL_PUSH(series->readings, (pl_reading){ snapshot, bytes, PL_NO_CYCLE, false });
        PL_PUSH(
            recording->profile.snapshots,
            (pl_snapshot){ snapshot, PL_NO_CYCLE, .label = pl_strdup(snapshot ? "new" : "old") });
    }
    PL_EACH (stack, recording->profile.stacks)
        stack->heap = pl_strdup(HEAP_NAME);
    recording->run.step_name = pl_strdup("snapshot");
    recording->run.duration_s = 1;
    free(usage);
}

bool umdh_read_comparison(importer *imp, pl_input *in, trace_table *traces, pl_error *err)
{
    change_list changes = { 0 };
    int radix;
    bool ok =
        read_changes(in, traces, true, &changes, err) &&
        (changes.count ||
         pl_input_fail(in, err, "the comparison lists no traces; give the snapshots themselves")) &&
        choose_radix(imp, in, &changes, &radix, err);
    if (ok)
        record_changes(imp, &changes, radix);
    free(changes.items);
    return ok;
}
