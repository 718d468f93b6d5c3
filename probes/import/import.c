#include "probes/import/import.h"

#include "probes/import/parse/regex.h"
#include "probes/import/recording/raw_series.h"
#include "probes/import/umdh/umdh.h"
#include "store/base/text.h"

#define MAX_FILES 10000
#define GIB ((size_t)1 << 30)

typedef struct {
    const char *name, *description, *signature; /* the first and last are regular expressions */
    series_reader *read_series;
    profile_reader *read_profile;
    size_t max_bytes;
} format;

static const format formats[] = {
    { "prometheus", "an answer of Prometheus",
      "(?s)\\A[\\[\\s]*+\\{.*?\"((result|values)\"\\s*:\\s*\\[|errorType\"|resultType\"|"
      "status\"\\s*:\\s*\"error\")",
      prometheus_read, NULL, GIB },
    { "heap", "a heap dump", "\\A\\s*heap(_v2/| profile:)", NULL, dumps_read, 2 * GIB },
    { "massif", "the output of massif", "^(time_unit: (i|ms|s|B)$|mem_heap_B=)", NULL, massif_read,
      2 * GIB },
    { "umdh", "a UMDH log",
      "UMDH: | by:? BackTrace|Start of data for heap @|_NT_SYMBOL_PATH|"
      "// (Loaded modules:|Debug library initialized|Each log entry has the)|" UMDH_CHANGE,
      NULL, umdh_read, 16 * GIB },
    { "table|log|mprof|pidstat", "a table or a log", "", table_read, NULL, 2 * GIB },
};

/* Files that cannot be read, by their first bytes. In the advice, %s is the file. */
static const struct {
    const char *start, *advice;
} unreadable[] = {
    { "v 10",
      "heaptrack's own file; run 'heaptrack_print -f %s -M massif.out' and judge massif.out" },
    { "\x28\xb5\x2f\xfd",
      "compressed with zstd. If it is heaptrack's, run 'heaptrack_print -f %s -M "
      "massif.out' and judge massif.out; unpack any other with zstd -d" },
    { "PK\3\4", "a binary workbook or archive; save the sheet as CSV, or unpack it" },
    { "\x96\xd5", "sysstat's binary file; judge the output of 'sar -r -f %s'" },
    { "JAVA PROFILE", "a binary heap dump of one moment; judge the log of java -Xlog:gc" },
};

static bool check_readable(const pl_input *in, pl_error *err)
{
    const char *head = pl_input_head(in);
    for (size_t i = 0; i < PL_COUNT(unreadable); i++)
        if (pl_starts_with(head, unreadable[i].start)) {
            pl_fail(err, unreadable[i].advice, pl_input_name(in));
            return pl_fail_within(err, "%s", pl_input_name(in));
        }
    /* A pprof profile starts with the tag of one of its fields. */
    if (pl_input_is_binary(in))
        return (*head && strchr("\x0a\x12\x1a\x22\x2a\x32\x48\x5a", *head)) ||
               pl_fail(err, "%s is a binary file of an unknown kind; export it as text or CSV%s",
                       pl_input_name(in),
                       pl_ends_with(pl_input_name(in), ".blg") ? ", with relog -f csv" : "");
    return head[strspn(head, " \t\n")] ||
           pl_input_fail_at(in, 1, err, "expected a recording, but the file is empty");
}

static const format *format_of(const pl_input *in, const char *forced, pl_error *err)
{
    for (const format *f = formats; f < formats + PL_COUNT(formats); f++)
        if (forced ? regex_match(f->name, forced) : regex_search(f->signature, pl_input_head(in)))
            return f;
    pl_fail(err,
            "--input-format: '%s' is none of table, log, pidstat, mprof, umdh, massif, heap and "
            "prometheus",
            forced);
    return NULL;
}

/* What has been read from the inputs so far. */
typedef struct {
    importer imp;
    input_list files;
    const format *first_format;
    raw_series_list raw;
} import_state;

static bool read_input(import_state *state, const char *path, pl_error *err)
{
    const import_options *options = state->imp.options;
    const char *encoding = options->encoding ? options->encoding : "UTF-8";
    pl_input *in = pl_input_open(strcmp(path, "-") ? path : NULL, encoding, err);
    if (!in)
        return false;
    PL_PUSH(state->files, in);
    const char *forced = pl_input_is_binary(in) ? "heap"
                         : options->pattern     ? "log"
                                                : options->format;
    const format *f = check_readable(in, err) ? format_of(in, forced, err) : NULL;
    if (!f || !pl_input_limit(in, f->max_bytes, err))
        return false;
    if (!state->first_format)
        state->first_format = f;
    if (f->read_profile != state->first_format->read_profile)
        return pl_fail(err, "%s looks like %s, but %s like %s; judge them apart",
                       pl_input_name(state->files.items[0]), state->first_format->description,
                       pl_input_name(in), f->description);
    bool ok = !f->read_series || f->read_series(&state->imp, in, &state->raw, err);
    pl_input_suspend(in);
    return ok;
}

bool import_recording(const import_options *options, const pl_strings *inputs,
                      pl_recording *recording, pl_error *no_pass, pl_error *err)
{
    if (!inputs->count || inputs->count > MAX_FILES)
        return pl_fail(err, "expected from 1 to %d files", MAX_FILES);
    if ((options->query || options->range_s || options->end_unix_s || options->step_s) &&
        !import_is_url(*inputs->items))
        return pl_fail(err, "--query, --range, --end and --step need a Prometheus's URL, such as "
                            "http://localhost:9090");
    recording->run.kind = PL_KIND_JUDGE;
    recording->run.end = PL_END_COMPLETED;
    import_state state = { .imp = { options, recording, no_pass, .url = *inputs->items } };
    bool ok = true;
    PL_EACH (input, *inputs)
        ok = ok && (!import_is_url(*input) ? read_input(&state, *input, err)
                    : inputs->count == 1   ? prometheus_read(&state.imp, NULL, &state.raw, err)
                                           : pl_fail(err, "a URL must be the only input"));
    if (ok && state.first_format && state.first_format->read_profile)
        ok = state.first_format->read_profile(&state.imp, &state.files, err);
    else if (ok)
        ok = raw_series_finish(&state.raw, &state.imp, err);
    if (ok && state.files.count)
        recording->run.name = pl_text_line(pl_file_name(pl_input_name(state.files.items[0])));
    raw_series_list_clear(&state.raw);
    pl_index_clear(&state.imp.series_names);
    PL_EACH (in, state.files)
        pl_input_close(*in);
    free(state.files.items);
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
