/* What `umdh OLD NEW` writes: the traces that changed, with their frames named. */
#include "probes/import/umdh/umdh.h"

#include "probes/import/parse/scan.h"

#define HEAP_NAME "changed traces"

enum { HEX, DECIMAL, RADIXES };

enum { DELTA, NOW, BEFORE, BLOCKS, FIELDS };

typedef struct {
    bool of_blocks;
    uint32_t trace;
    bool fits[RADIXES];
    int64_t fields[RADIXES][FIELDS];
} change;

/* Leaves *at before the trace's id. */
static bool scan_change(const char **at, change *c)
{
    const regex_span *g = regex_search(UMDH_CHANGE, *at);
    if (!g)
        return false;
    const regex_span *fields = g + 2;
    *c = (change){ !fields[BLOCKS].start, .fits = { true, true } };
    for (int radix = 0; radix < RADIXES; radix++) {
        int64_t *v = c->fields[radix];
        for (int i = 0; i < FIELDS && fields[i].start; i++) {
            char *end;
            v[i] = strtoll(fields[i].start, &end, radix == HEX ? 16 : 10);
            c->fits[radix] &= end >= fields[i].start + fields[i].size;
        }
        c->fits[radix] &= v[NOW] - v[BEFORE] == (*g[1].start == '+' ? v[DELTA] : -v[DELTA]);
    }
    *at += g->size;
    return true;
}

typedef PL_LIST(change) change_list;

static bool read_changes(pl_input *in, frame_table *traces, bool add, change_list *changes,
                         pl_error *err)
{
    pl_profile *profile = traces->profile;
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

static bool choose_radix(importer *imp, const pl_input *in, const change_list *changes, int *radix,
                         pl_error *err)
{
    bool fits[RADIXES] = { true, true }, matters = false;
    PL_EACH (c, *changes) {
        fits[HEX] &= c->fits[HEX];
        fits[DECIMAL] &= c->fits[DECIMAL];
        matters |= c->fields[HEX][NOW] > 9 || c->fields[HEX][BEFORE] > 9;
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
    PL_AUTO pl_usage(*usage)[2] = pl_alloc(count, sizeof *usage);
    PL_EACH (c, *changes) {
        pl_usage *both = usage[c->trace];
        const int64_t *v = c->fields[radix];
        *(c->of_blocks ? &both[0].blocks : &both[0].bytes) = v[BEFORE];
        if (!c->of_blocks)
            both[1] = (pl_usage){ 1, v[NOW], v[BLOCKS] };
    }
    pl_readings readings = { 0 };
    for (uint32_t snapshot = 0; snapshot < 2; snapshot++) {
        double bytes = 0;
        for (size_t i = 0; i < count; i++) {
            usage[i][snapshot].snapshot = snapshot;
            pl_stack_set_usage(&recording->profile.stacks.items[i], usage[i][snapshot]);
            bytes += (double)usage[i][snapshot].bytes;
        }
        readings_add(&readings, snapshot, bytes);
        PL_PUSH(
            recording->profile.snapshots,
            (pl_snapshot){ snapshot, PL_NO_CYCLE, .label = pl_strdup(snapshot ? "new" : "old") });
    }
    PL_EACH (stack, recording->profile.stacks)
        stack->heap = pl_strdup(HEAP_NAME);
    recording->run.step_name = pl_strdup("snapshot");
    importer_add_series(imp, HEAP_NAME, &readings, true);
}

bool umdh_read_comparison(importer *imp, pl_input *in, frame_table *traces, pl_error *err)
{
    bool alone = !traces->profile->stacks.count;
    PL_AUTO change_list changes = { 0 };
    bool ok = pl_input_resume(in, err) && read_changes(in, traces, alone, &changes, err);
    size_t named = 0;
    PL_EACH (c, changes)
        named += !c->of_blocks && c->trace != PL_NONE;
    int radix;
    if (!alone)
        importer_note(imp, "Took the names for %zu of the traces from the comparison %s.", named,
                      pl_input_name(in));
    else if (ok && !changes.count)
        ok =
            pl_input_fail(in, err, "the comparison lists no traces; give the snapshots themselves");
    else if (ok && (ok = choose_radix(imp, in, &changes, &radix, err)))
        record_changes(imp, &changes, radix);
    pl_input_suspend(in);
    return ok;
}
