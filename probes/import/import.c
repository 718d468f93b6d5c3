#include "probes/import/import.h"

#include <string.h>

#include "probes/import/formats.h"
#include "store/base/text.h"

#define MAX_FILES 10000
#define GIB ((size_t)1 << 30)

typedef struct {
    const char *name, *description;
    format_test *recognises; /* NULL for the last resort */
    track_reader *read_tracks;
    profile_reader *read_profile;
    size_t max_bytes;
} format;

static const format formats[] = {
    { "prometheus", "an answer of Prometheus", prometheus_recognises, prometheus_read, NULL, GIB },
    { "heap", "a heap dump", dumps_recognise, NULL, dumps_read, 2 * GIB },
    { "massif", "the output of massif", massif_recognises, NULL, massif_read, 2 * GIB },
    { "umdh", "a UMDH log", umdh_recognises, NULL, umdh_read, 16 * GIB },
    { "mprof", "the output of mprof", mprof_recognises, mprof_read, NULL, 2 * GIB },
    { "pidstat", "the output of pidstat", pidstat_recognises, pidstat_read, NULL, 8 * GIB },
    { "table", "a table", NULL, table_read, NULL, 2 * GIB },
};

static const format *format_of(const source *in, const char *forced, pl_error *err)
{
    for (const format *f = formats; f < formats + PL_COUNT(formats); f++)
        if (forced ? !strcmp(f->name, forced) : !f->recognises || f->recognises(source_head(in)))
            return f;
    pl_fail(err,
            "--input-format: '%s' is none of table, pidstat, mprof, umdh, massif, heap and "
            "prometheus",
            forced);
    return NULL;
}

/* What has been gathered from the inputs so far. */
typedef struct {
    import_job job;
    source_list files;
    const format *first_format;
    track_list tracks;
} gathering;

static bool gather_file(gathering *g, const char *path, pl_error *err)
{
    source *in = source_open(path, g->job.options->encoding, err);
    if (!in)
        return false;
    PL_PUSH(g->files, in);
    if (!source_head(in)[strspn(source_head(in), " \t\n")])
        return source_fail_at(in, 1, err, "expected a recording, but the file is empty");
    const format *f = format_of(in, g->job.options->format, err);
    if (!f || !source_limit(in, f->max_bytes, err))
        return false;
    if (!g->first_format)
        g->first_format = f;
    if (f->read_profile != g->first_format->read_profile)
        return pl_fail(err, "%s looks like %s, but %s like %s; judge them apart",
                       source_name(g->files.items[0]), g->first_format->description,
                       source_name(in), f->description);
    bool ok = !f->read_tracks || f->read_tracks(&g->job, in, &g->tracks, err);
    source_park(in);
    return ok;
}

bool import_recording(const import_options *options, const pl_strings *inputs,
                      pl_recording *recording, pl_error *err)
{
    if (!inputs->count || inputs->count > MAX_FILES)
        return pl_fail(err, "expected from 1 to %d files", MAX_FILES);
    if ((options->query || options->range_s || options->end_unix_s || options->step_s) &&
        !import_is_url(*inputs->items))
        return pl_fail(err, "--query, --range, --end and --step need a Prometheus's URL, such as "
                            "http://localhost:9090");
    recording->run.kind = PL_KIND_JUDGE;
    recording->run.end = PL_END_COMPLETED;
    gathering g = { .job = { .options = options, .recording = recording } };
    bool ok = true;
    PL_EACH (input, *inputs) {
        if (!import_is_url(*input))
            ok = ok && gather_file(&g, *input, err);
        else if (inputs->count == 1)
            ok = prometheus_fetch(&g.job, *input, &g.tracks, err);
        else
            ok = pl_fail(err, "a URL must be the only input");
    }
    if (ok && g.first_format && g.first_format->read_profile)
        ok = g.first_format->read_profile(&g.job, &g.files, err);
    else if (ok)
        ok = tracks_finish(&g.tracks, &g.job, err);
    if (ok && g.files.count)
        recording->run.name = pl_text_line(pl_file_name(source_name(g.files.items[0])));
    tracks_clear(&g.tracks);
    pl_index_clear(&g.job.series_names);
    PL_EACH (in, g.files)
        source_close(*in);
    free(g.files.items);
    return ok;
}

bool import_is_url(const char *input)
{
    return pl_starts_with(input, "http://") || pl_starts_with(input, "https://");
}

void import_options_clear(import_options *options)
{
    free(options->format);
    free(options->encoding);
    pl_strings_clear(&options->columns);
    free(options->time_column);
    free(options->subject_column);
    free(options->pattern);
    free(options->query);
    free(options->token_path);
    *options = (import_options){ 0 };
}
