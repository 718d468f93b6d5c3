/* A series of heap profiles into one series and a profile. */
#include "probes/import/dumps/heap_dump.h"
#include "probes/import/recording/sequence.h"
#include "store/base/text.h"

#define MAX_PPROF_BYTES ((size_t)256 << 20)
#define TEARDOWN_FALL 0.1

typedef struct {
    importer *imp;
    sequence files;
    frame_table frames;
    heap_dump first;
    pl_readings heap;
    double allocated_bytes;  /* by the time of the latest dump that was kept */
    double least_step_bytes; /* allocated between two dumps */
} dump_series;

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
    if (!place)
        d->first = *dump;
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
    frames_end_snapshot(&d->frames, (uint32_t)place);
    readings_add(&d->heap, d->files.items[place].time_s, round(dump->bytes));
    if (place)
        d->least_step_bytes = fmin(d->least_step_bytes, dump->allocated_bytes - d->allocated_bytes);
    d->allocated_bytes = dump->allocated_bytes;
    return true;
}

static bool read_dump(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err)
{
    PL_AUTO pl_buffer contents = { 0 };
    bool ok = pl_input_resume(in, err), is_pprof = ok && pl_input_is_binary(in);
    frames->mappings.count = 0;
    ok = ok && (!is_pprof || pl_input_limit(in, MAX_PPROF_BYTES, err)) &&
         pl_input_read_all(in, &contents, err) &&
         (contents.size || pl_input_fail(in, err, "the file is empty")) &&
         (is_pprof ? pprof_parse : heap_dump_parse)(in, &contents, frames, dump, err);
    pl_input_suspend(in);
    return ok;
}

/* A pprof profile says when it was taken, and the files are ordered before they are read. */
static bool read_time(sequence_item *file, pl_error *err)
{
    PL_AUTO_OF(pl_profile) scratch = { 0 };
    PL_AUTO_OF(frame_table) frames = { .profile = &scratch };
    heap_dump dump = { 0 };
    bool ok = pl_input_resume(file->in, err) &&
              (!pl_input_is_binary(file->in) || read_dump(file->in, &frames, &dump, err));
    pl_input_suspend(file->in);
    file->wall_s = dump.unix_s ? dump.unix_s : NAN;
    file->is_unix = dump.unix_s;
    return ok;
}

bool dumps_read(importer *imp, const input_list *files, pl_error *err)
{
    dump_series d = { imp, .frames.profile = &imp->recording->profile,
                      .least_step_bytes = INFINITY };
    bool numbered = true, ok = true;
    PL_EACH (in, *files) {
        /* gperftools writes PREFIX.0001.heap, and jemalloc PREFIX.PID.7.i7.heap. */
        numbered = numbered && regex_search("\\.\\d.*\\.heap", pl_file_name(pl_input_name(*in)));
        PL_PUSH(d.files, (sequence_item){ *in, .wall_s = NAN });
        ok = ok && (files->count == 1 || read_time(&PL_LAST(d.files), err));
    }
    ok = ok && sequence_order(&d.files, imp, "dump", numbered, err);
    for (size_t place = 0; ok && place < d.files.count; place++) {
        heap_dump dump = { 0 };
        ok = read_dump(d.files.items[place].in, &d.frames, &dump, err) &&
             take_dump(&d, place, &dump, err);
    }
    if (ok) {
        const pl_profile *profile = &imp->recording->profile;
        importer_note(imp, "Read %zu heap dump%s of %s, ending with %s.", d.heap.count,
                      d.heap.count > 1 ? "s" : "", d.first.tool, PL_LAST(profile->snapshots).label);
        if (profile->sampled)
            importer_note(
                imp, "The dumps sample one allocation in every %s, so their sizes are estimates.",
                pl_bytes(d.first.period_bytes).text);
        importer_add_series(imp, IMPORT_HEAP, &d.heap, !profile->sampled);
    }
    free(d.files.items);
    free(d.heap.items);
    frame_table_clear(&d.frames);
    return ok;
}
