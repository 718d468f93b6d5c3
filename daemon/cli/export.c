#include <errno.h>
#include <string.h>

#include "daemon/cli/blocks_csv.h"
#include "daemon/cli/commands.h"
#include "daemon/service/output.h"
#include "daemon/snapshots/symbol_queue.h"
#include "report/findings/findings.h"
#include "report/history/baseline.h"
#include "report/render/export/export.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

typedef enum { EXPORT_CSV, EXPORT_PPROF, EXPORT_FOLDED, EXPORT_BLOCKS } export_format;

typedef struct {
    int format; /* an export_format */
    char *heap, *role, *path;
    bool grown;
    output_settings output;
} export_settings;

static bool parse_format(void *field, const char *text, pl_error *err)
{
    static const char *const names[] = { "csv", "pprof", "folded", "blocks" };
    *(int *)field = pl_name_position(text, names, PL_COUNT(names));
    return *(int *)field >= 0 ||
           pl_fail(err, "'%s' is not one of csv, pprof, folded and blocks", text);
}

static const option export_options[] = {
    { "format", "FORMAT", "csv (the default), pprof, folded or blocks", parse_format,
      offsetof(export_settings, format), false },
    { "heap", "NAME", "Only this heap: malloc, mmap, stacks or a custom one", option_text,
      offsetof(export_settings, heap), false },
    { "role", "NAME", "Of a run with several roles, this one (default: the first)", option_text,
      offsetof(export_settings, role), false },
    { "grown", NULL, "pprof and folded: what grew after warm-up, not all that is live", option_flag,
      offsetof(export_settings, grown), false },
    { "output", "FILE", "Write here instead of to standard output", option_text,
      offsetof(export_settings, path), false },
    { 0 },
};

static bool check_settings(const export_settings *settings, pl_error *err)
{
    if (settings->grown && settings->format != EXPORT_PPROF && settings->format != EXPORT_FOLDED)
        return pl_fail(err, "--grown goes with --format pprof or folded");
    if (settings->format == EXPORT_PPROF && !settings->path && os_is_terminal(stdout))
        return pl_fail(err, "a pprof profile is not text; give --output FILE, or redirect it");
    return true;
}

/* Takes a heap by its own name or by its series'. */
static bool find_heap(export_request *request, const char *typed, pl_error *err)
{
    const pl_recording *recording = request->recording;
    PL_AUTO pl_buffer known = { 0 };
    PL_EACH (series, recording->series) {
        const char *heap = pl_series_heap(series->name);
        if (heap && (!strcmp(heap, typed) || !strcmp(series->name, typed)))
            request->heap = heap;
        if (heap)
            pl_buffer_printf(&known, "%s%s", known.size ? ", " : "", heap);
    }
    if (!request->heap)
        pl_fail(err, "run %lld has no heap '%s'; it has %s", (long long)recording->run.id, typed,
                known.size ? known.bytes : "none");
    return request->heap != NULL;
}

static bool find_baseline(export_request *request, pl_error *err)
{
    const pl_recording *recording = request->recording;
    if (recording->profile.snapshots.count < 2)
        return pl_fail(err, "run %lld has one snapshot, and growth takes two",
                       (long long)recording->run.id);
    findings found;
    if (!findings_build(recording, &(findings_options){ .deciding_only = true }, &found, err))
        return false;
    request->baseline = growth_baseline(&recording->profile, found.warm_up_s);
    findings_clear(&found);
    return true;
}

static bool prepare(export_request *request, const export_settings *settings, pl_error *err)
{
    const pl_recording *recording = request->recording;
    long long id = recording->run.id;
    if (settings->format == EXPORT_CSV && !recording->series.count)
        return pl_fail(err, "run %lld has no readings", id);
    if (settings->format != EXPORT_CSV && !recording->profile.snapshots.count)
        return pl_fail(err, "run %lld has no call stacks; they come from --probe stacks", id);
    return (!settings->heap || find_heap(request, settings->heap, err)) &&
           (!settings->grown || find_baseline(request, err));
}

static bool write_format(const export_request *request, export_format format, store *s, FILE *out,
                         pl_error *err)
{
    if (format == EXPORT_CSV)
        return export_csv(request, out, err);
    if (format == EXPORT_PPROF)
        return export_pprof(request, out, err);
    if (format == EXPORT_BLOCKS)
        return blocks_csv_write(s, request->recording, request->heap, out, err);
    export_folded(request, out);
    return true;
}

static bool write_export(const export_request *request, const export_settings *settings, store *s,
                         pl_error *err)
{
    const char *name = settings->path ? settings->path : "to standard output";
    FILE *out = settings->path ? os_open_for_writing(settings->path, OS_SHARED, false) : stdout;
    if (!out)
        return pl_fail_errno(err, errno, "write %s", name);
    os_make_binary(out);
    bool ok = write_format(request, settings->format, s, out, err);
    if (ok && (fflush(out) != 0 || ferror(out)) && (settings->path || !os_reader_is_gone(errno)))
        ok = pl_fail_errno(err, errno, "write %s", name);
    if (settings->path && fclose(out) != 0 && ok)
        ok = pl_fail_errno(err, errno, "write %s", name);
    return ok;
}

static bool export(void *context, const pl_strings *operands, pl_error *err)
{
    const export_settings *settings = context;
    const output_settings *output = &settings->output;
    const char *run = operands->count ? operands->items[0] : NULL;
    pl_recording recording = { 0 };
    export_request request = { .baseline = PL_NONE };
    store_load_options options = { .without_profile = settings->format == EXPORT_CSV };
    bool usable = check_settings(settings, err) &&
                  (!settings->path || output_check_file(output, settings->path, err));
    store *s = usable ? output_open_store(output, err) : NULL;
    bool ok = s && snapshots_load_run(s, run, &options, &recording, err) &&
              (request.recording = pl_recording_of_role(&recording, settings->role, err)) &&
              prepare(&request, settings, err) && write_export(&request, settings, s, err);
    pl_recording_clear(&recording);
    store_close(s);
    return ok;
}

int command_export(int argc, char **argv)
{
    export_settings settings = { 0 };
    const option_syntax syntax = {
        .usage = "export [OPTIONS] [RUN]",
        .about = "Writes a run's data for other tools: the readings as CSV, memory by call stack\n"
                 "for pprof or flame graphs, or the blocks that were alive at the end.",
        .examples = "  plateau export --format csv > readings.csv\n"
                    "  plateau export arena --format pprof --grown --output grown.pb.gz\n"
                    "  plateau export --format blocks --heap textures\n",
        .groups = (const option_group[]){ { "Export", export_options, &settings },
                                          { "Database", db_options, &settings.output },
                                          { 0 } },
        .most_operands = 1,
    };
    return command_execute(&syntax, argc, argv, export, &settings);
}
