#include "probes/import/import.h"

#include <string.h>

#include "probes/import/recording/formats.h"
#include "store/base/text.h"

#define MAX_FILES 10000
#define GIB ((size_t)1 << 30)

typedef struct {
    const char *name, *description;
    format_test *recognises; /* NULL for the last resort */
    series_reader *read_raw_series;
    profile_reader *read_profile;
    size_t max_bytes;
} format;

static const format formats[] = {
    { "prometheus", "an answer of Prometheus", prometheus_recognise, prometheus_read, NULL, GIB },
    { "heap", "a heap dump", dumps_recognise, NULL, dumps_read, 2 * GIB },
    { "massif", "the output of massif", massif_recognise, NULL, massif_read, 2 * GIB },
    { "umdh", "a UMDH log", umdh_recognise, NULL, umdh_read, 16 * GIB },
    { "mprof", "the output of mprof", mprof_recognise, mprof_read, NULL, 2 * GIB },
    { "pidstat", "the output of pidstat", pidstat_recognise, pidstat_read, NULL, 8 * GIB },
    { "table", "a table", NULL, table_read, NULL, 2 * GIB },
};

static const format *format_of(const pl_input *in, const char *forced, pl_error *err)
{
    for (const format *f = formats; f < formats + PL_COUNT(formats); f++)
        if (forced ? !strcmp(f->name, forced) : !f->recognises || f->recognises(pl_input_head(in)))
            return f;
    pl_fail(err,
            "--input-format: '%s' is none of table, pidstat, mprof, umdh, massif, heap and "
            "prometheus",
            forced);
    return NULL;
}

/* What has been gathered from the inputs so far. */
typedef struct {
    importer imp;
    input_list files;
    const format *first_format;
    raw_series_list raw;
} import_state;

static bool read_input(import_state *g, const char *path, pl_error *err)
{
    const char *encoding = g->imp.options->encoding;
    pl_input *in =
        pl_input_open(strcmp(path, "-") ? path : NULL, encoding ? encoding : "UTF-8", err);
    if (!in)
        return false;
    PL_PUSH(g->files, in);
    if (pl_input_is_binary(in))
        return pl_fail(err, "%s is a binary file; export it as text", path);
    if (!pl_input_head(in)[strspn(pl_input_head(in), " \t\n")])
        return pl_input_fail_at(in, 1, err, "expected a recording, but the file is empty");
    const format *f = format_of(in, g->imp.options->format, err);
    if (!f || !pl_input_limit(in, f->max_bytes, err))
        return false;
    if (!g->first_format)
        g->first_format = f;
    if (f->read_profile != g->first_format->read_profile)
        return pl_fail(err, "%s looks like %s, but %s like %s; judge them apart",
                       pl_input_name(g->files.items[0]), g->first_format->description,
                       pl_input_name(in), f->description);
    bool ok = !f->read_raw_series || f->read_raw_series(&g->imp, in, &g->raw, err);
    pl_input_suspend(in);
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
    import_state g = { .imp = { .options = options, .recording = recording } };
    bool ok = true;
    PL_EACH (input, *inputs) {
        if (!import_is_url(*input))
            ok = ok && read_input(&g, *input, err);
        else if (inputs->count == 1)
            ok = prometheus_fetch(&g.imp, *input, &g.raw, err);
        else
            ok = pl_fail(err, "a URL must be the only input");
    }
    if (ok && g.first_format && g.first_format->read_profile)
        ok = g.first_format->read_profile(&g.imp, &g.files, err);
    else if (ok)
        ok = raw_series_finish(&g.raw, &g.imp, err);
    if (ok && g.files.count)
        recording->run.name = pl_text_line(pl_file_name(pl_input_name(g.files.items[0])));
    raw_series_clear(&g.raw);
    pl_index_clear(&g.imp.series_names);
    PL_EACH (in, g.files)
        pl_input_close(*in);
    free(g.files.items);
    return ok;
}

bool import_is_url(const char *input)
{
    return pl_starts_with(input, "http://") || pl_starts_with(input, "https://");
}

bool import_parse_time(const char *text, double *unix_s, pl_error *err)
{
    return timestamp_parse_unix(text, unix_s, err);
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
