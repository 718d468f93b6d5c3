/* memory_profiler's `mprof run`: "MEM <MiB> <Unix time>", and the same for each child. */
#include "probes/import/formats.h"
#include "probes/import/scan.h"

#define MAX_CHILDREN 10000

bool mprof_recognises(const char *head)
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
    track_list *tracks;
    size_t first;    /* of this file's tracks */
    pl_index owners; /* -1 for the process itself, else a child's number */
    size_t readings;
} mprof_file;

static track *track_of(mprof_file *file, const source *in, int64_t child)
{
    size_t place = file->first + pl_index_add(&file->owners, &child, sizeof child);
    if (place == file->tracks->count)
        PL_PUSH(*file->tracks,
                (track){ .name = child < 0 ? pl_strdup("MEM") : pl_format("CHLD %ld", (long)child),
                         .file = source_name(in),
                         .decides = true,
                         .clock = TRACK_UNIX });
    return &file->tracks->items[place];
}

static bool read_line(mprof_file *file, const source *in, const char *line, pl_error *err)
{
    const char *at = line;
    if (scan_text(&at, "CMDLINE")) { /* another run, appended */
        for (size_t i = file->first; i < file->tracks->count; i++) {
            track *t = &file->tracks->items[i];
            if (!isnan(PL_LAST(t->readings).value))
                track_add(t, PL_LAST(t->readings).time_s, TRACK_RESTART);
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
        return source_expected(in, "mprof's MEM <MiB> <Unix time>", line, err);
    track_add(track_of(file, in, child), unix_s, round(mib * PL_MIB));
    file->readings++;
    return true;
}

bool mprof_read(import_job *job, source *in, track_list *tracks, pl_error *err)
{
    mprof_file file = { tracks, tracks->count, .readings = 0 };
    bool ok = true;
    for (const char *line; ok && (line = source_line(in));)
        ok = read_line(&file, in, line, err);
    pl_index_clear(&file.owners);
    job_note(job, "Read %s readings from %s, as mprof's output, in MiB.",
             pl_count((double)file.readings).text, source_name(in));
    return ok && source_finished(in, err) &&
           (file.readings || source_fail(in, err, "expected mprof's MEM lines, but found none"));
}
