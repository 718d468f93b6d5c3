/* memory_profiler's `mprof run`: "MEM <MiB> <Unix time>", and the same for each child. */
#include "probes/import/parse/scan.h"
#include "probes/import/recording/formats.h"

#define MAX_CHILDREN 10000

bool mprof_recognise(const char *head)
{
    for (int lines = 0; *head && lines < 5; head = next_line(head), lines++) {
        const char *at = head;
        if (scan_text(&at, "CMDLINE ") || (scan_text(&at, "MEM ") && is_digit(*at)))
            return true;
    }
    return false;
}

static bool scan_decimal(const char **at, double *value)
{
    char *end;
    *value = strtod(*at, &end);
    bool ok = is_digit(*skip_blanks(*at)) && *value < 1e12;
    *at = end;
    return ok;
}

typedef struct {
    raw_series_list *raw;
    size_t first;    /* of this file's raw */
    pl_index owners; /* -1 for the process itself, else a child's number */
    size_t readings;
} mprof_file;

static raw_series *track_of(mprof_file *file, const pl_input *in, int64_t child)
{
    size_t place = file->first + pl_index_add(&file->owners, &child, sizeof child);
    if (place == file->raw->count)
        PL_PUSH(*file->raw, (raw_series){ .name = child < 0 ? pl_strdup("MEM")
                                                            : pl_format("CHLD %ld", (long)child),
                                          .file = pl_input_name(in),
                                          .decides = true,
                                          .clock = TIME_UNIX });
    return &file->raw->items[place];
}

static bool read_line(mprof_file *file, const pl_input *in, const char *line, pl_error *err)
{
    const char *at = line;
    if (scan_text(&at, "CMDLINE")) { /* another run, appended */
        for (size_t i = file->first; i < file->raw->count; i++) {
            raw_series *t = &file->raw->items[i];
            if (!isnan(PL_LAST(t->readings).value))
                raw_series_add(t, PL_LAST(t->readings).time_s, READING_RESTART);
        }
        return true;
    }
    if (!*skip_blanks(line) || scan_text(&at, "FUNC ") || scan_text(&at, "#"))
        return true;
    int64_t child = -1;
    double mib, unix_s;
    if (!(scan_text(&at, "MEM ") ||
          (scan_text(&at, "CHLD ") && scan_whole(&at, &child) && child < MAX_CHILDREN)) ||
        !scan_decimal(&at, &mib) || !scan_decimal(&at, &unix_s) || *skip_blanks(at) || unix_s < 1e9)
        return pl_input_expected(in, "mprof's MEM <MiB> <Unix time>", line, err);
    raw_series_add(track_of(file, in, child), unix_s, round(mib * PL_MIB));
    file->readings++;
    return true;
}

bool mprof_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    mprof_file file = { raw, raw->count, .readings = 0 };
    bool ok = true;
    for (const char *line; ok && (line = pl_input_line(in));)
        ok = read_line(&file, in, line, err);
    pl_index_clear(&file.owners);
    importer_note(imp, "Read %s readings from %s, as mprof's output, in MiB.",
                  pl_count((double)file.readings).text, pl_input_name(in));
    return ok && pl_input_finished(in, err) &&
           (file.readings || pl_input_fail(in, err, "expected mprof's MEM lines, but found none"));
}
