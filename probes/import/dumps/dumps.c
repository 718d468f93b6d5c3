/* A series of heap profiles into one series and a profile. */
#include "probes/import/dumps/pprof.h"
#include "probes/import/parse/scan.h"
#include "probes/import/recording/formats.h"
#include "probes/import/recording/sequence.h"
#include "store/base/text.h"

#define HEAP_NAME "heap"
#define TEARDOWN_FALL 0.1

bool dumps_recognise(const char *head)
{
    head += strspn(head, " \t\n");
    return pl_starts_with(head, "heap_v2/") || pl_starts_with(head, "heap profile:");
}

typedef struct {
    importer *imp;
    sequence files;
    frame_table frames;
    pl_index paths;  /* path n is the profile's stack n */
    heap_dump first; /* without its records */
    pl_readings heap;
    double allocated_bytes;  /* by the time of the latest dump that was kept */
    double least_step_bytes; /* allocated between two dumps */
} dump_series;

static bool is_allocator(const pl_profile *profile, uint32_t location)
{
    const pl_location *at = &profile->locations.items[location];
    if (at->frames.count) /* Go's runtime allocates on behalf of its caller */
        return pl_starts_with(at->frames.items->function, "runtime.");
    uint32_t module = at->module;
    const char *name = module == PL_NONE ? "" : pl_file_name(profile->modules.items[module].path);
    return pl_starts_with(name, "libjemalloc") || pl_starts_with(name, "libtcmalloc");
}

static uint32_t stack_of(dump_series *d, const heap_dump *dump, const dump_record *record)
{
    pl_profile *profile = d->frames.profile;
    uint32_t path[IMPORT_MAX_FRAMES], depth = 0;
    for (size_t i = 0; i < record->depth; i++) {
        dump_frame frame = dump->frames.items[record->first + i];
        path[depth] = frame.location != PL_NONE ? frame.location
                                                : frames_at_address(&d->frames, frame.address);
        depth += depth || i + 1 == record->depth || !is_allocator(profile, path[depth]);
    }
    uint32_t stack = pl_index_add(&d->paths, depth ? (void *)path : "", depth * sizeof *path);
    if (stack == profile->stacks.count) {
        PL_PUSH(profile->stacks, (pl_stack){ .heap = pl_strdup(HEAP_NAME) });
        for (uint32_t i = 0; i < depth; i++)
            PL_PUSH(PL_LAST(profile->stacks).locations, path[i]);
    }
    return stack;
}

static void record_dump(dump_series *d, uint32_t place, const heap_dump *dump)
{
    pl_profile *profile = d->frames.profile;
    pl_usage *usage = pl_alloc(profile->stacks.count + dump->records.count, sizeof *usage);
    PL_EACH (record, dump->records) {
        pl_usage *of_stack = &usage[stack_of(d, dump, record)];
        of_stack->bytes += llround(record->bytes);
        of_stack->blocks += llround(fmin(record->blocks, record->bytes));
    }
    for (size_t i = 0; i < profile->stacks.count; i++) {
        usage[i].snapshot = place;
        pl_stack_set_usage(&profile->stacks.items[i], usage[i]);
    }
    free(usage);
    PL_PUSH(d->heap,
            (pl_reading){ d->files.items[place].time_s, round(dump->bytes), PL_NO_CYCLE, false });
    if (place)
        d->least_step_bytes = fmin(d->least_step_bytes, dump->allocated_bytes - d->allocated_bytes);
    d->allocated_bytes = dump->allocated_bytes;
}

/* The dump at exit comes at no regular step, and may follow the program's teardown. jemalloc names
 * it; in gperftools' series it shows by how little was allocated since the one before. */
static bool is_exit_dump(const dump_series *d, size_t place, const heap_dump *dump)
{
    if (place + 1 < d->files.count || place < 3 || !dump->program_start)
        return false;
    double mean_step = (d->allocated_bytes - d->first.allocated_bytes) / (double)(place - 1);
    double step = dump->allocated_bytes - d->allocated_bytes;
    bool torn_down = dump->bytes < (1 - TEARDOWN_FALL) * PL_LAST(d->heap).value;
    return strstr(pl_file_name(pl_input_name(d->files.items[place].in)), ".f.heap") ||
           (mean_step > 0 && (step < mean_step / 2 || (torn_down && step < d->least_step_bytes)));
}

static bool take_dump(dump_series *d, size_t place, const heap_dump *dump, pl_error *err)
{
    const char *name = pl_input_name(d->files.items[place].in);
    if (!place) {
        d->first = *dump;
        d->first.records.items = NULL;
        d->first.frames.items = NULL;
    }
    if (dump->tool != d->first.tool || dump->program_start != d->first.program_start)
        return pl_fail(err, "%s and %s are dumps of different processes, which cannot be compared",
                       pl_input_name(d->files.items->in), name);
    /* The sum of scaled samples may fall a little. */
    if (dump->allocated_bytes < (dump->period_bytes > 1 ? 0.5 : 1) * d->allocated_bytes)
        return pl_fail(err,
                       "%s was written before %s, or after a restart; give the dumps of one "
                       "process, oldest first",
                       name, pl_input_name(d->files.items[place - 1].in));
    if (is_exit_dump(d, place, dump)) {
        importer_note(d->imp, "%s was left out: it is the dump at exit.", name);
        free(d->frames.profile->snapshots.items[--d->frames.profile->snapshots.count].label);
        return true;
    }
    if (dump->period_bytes > 1 && dump->listed_bytes && place + 1 == d->files.count)
        importer_note(d->imp,
                      "The last dump lists %s blocks of %s bytes, which stand for about %s.",
                      pl_count(dump->listed_blocks).text, pl_count(dump->listed_bytes).text,
                      pl_bytes(dump->bytes).text);
    d->frames.profile->sampled |= dump->period_bytes > 1;
    record_dump(d, (uint32_t)place, dump);
    return d->frames.profile->stacks.count <= IMPORT_MAX_STACKS ||
           pl_fail(err, "%s: more than %d stacks, the limit", name, IMPORT_MAX_STACKS);
}

static bool read_dump(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err)
{
    return pl_input_resume(in, err) &&
           (pl_input_is_binary(in) ? pprof_read : heap_dump_read)(in, frames, dump, err);
}

/* A pprof profile says when it was taken, which the files must be ordered by before they are read.
 */
static bool read_time(sequence_item *file, pl_error *err)
{
    pl_profile scratch = { 0 };
    frame_table frames = { .profile = &scratch };
    heap_dump dump = { 0 };
    bool ok = pl_input_resume(file->in, err) &&
              (!pl_input_is_binary(file->in) || read_dump(file->in, &frames, &dump, err));
    file->wall_s = dump.unix_s ? dump.unix_s : NAN;
    file->is_unix = dump.unix_s;
    pl_input_suspend(file->in);
    heap_dump_clear(&dump);
    frames_clear(&frames);
    pl_profile_clear(&scratch);
    return ok;
}

static bool read_dumps(dump_series *d, pl_error *err)
{
    bool ok = true;
    for (size_t place = 0; ok && place < d->files.count; place++) {
        pl_input *in = d->files.items[place].in;
        heap_dump dump = { 0 };
        ok = read_dump(in, &d->frames, &dump, err) && take_dump(d, place, &dump, err);
        heap_dump_clear(&dump);
        pl_input_suspend(in);
    }
    return ok;
}

/* Both tools number their files: PREFIX.0001.heap, PREFIX.PID.7.i7.heap. */
static bool is_numbered(const char *path)
{
    const char *name = pl_file_name(path), *dot = strchr(name, '.');
    while (dot && !is_digit(dot[1]))
        dot = strchr(dot + 1, '.');
    return dot && strstr(dot, ".heap");
}

static void add_series(dump_series *d)
{
    importer *imp = d->imp;
    const pl_profile *profile = &imp->recording->profile;
    importer_note(imp, "Read %zu heap dump%s of %s, ending with %s.", d->heap.count,
                  d->heap.count > 1 ? "s" : "", d->first.tool, PL_LAST(profile->snapshots).label);
    if (profile->sampled)
        importer_note(imp,
                      "The dumps sample one allocation in every %s, so their sizes are estimates.",
                      pl_bytes(d->first.period_bytes).text);
    if (d->heap.count < 4)
        importer_note(imp, "So few dumps cannot tell a leak from warm-up: take four or more.");
    imp->recording->run.duration_s = PL_LAST(d->heap).time_s;
    pl_series *series = importer_add_series(imp, HEAP_NAME);
    series->exact = !profile->sampled;
    series->readings = d->heap;
    d->heap = (pl_readings){ 0 };
}

bool dumps_read(importer *imp, const input_list *files, pl_error *err)
{
    dump_series d = { imp, .frames.profile = &imp->recording->profile,
                      .least_step_bytes = INFINITY };
    bool numbered = true, ok = true;
    PL_EACH (in, *files) {
        numbered &= is_numbered(pl_input_name(*in));
        PL_PUSH(d.files, (sequence_item){ *in, .wall_s = NAN });
        ok = ok && (files->count == 1 || read_time(&PL_LAST(d.files), err));
    }
    ok = ok && sequence_order(&d.files, imp, "dump", numbered, err) && read_dumps(&d, err);
    if (ok)
        add_series(&d);
    free(d.files.items);
    free(d.heap.items);
    frames_clear(&d.frames);
    pl_index_clear(&d.paths);
    return ok;
}
