/* sysstat's `pidstat -r`. Other tables may alternate with the one of memory, and rows carry only
 * the time of day. */
#include <stdio.h>

#include "probes/import/parse/number.h"
#include "probes/import/parse/scan.h"
#include "probes/import/parse/timestamp.h"
#include "probes/import/parse/unicode.h"
#include "probes/import/recording/formats.h"
#include "probes/import/table/rows.h"
#include "store/base/text.h"

#define ABSENT SIZE_MAX

bool pidstat_recognise(const char *head)
{
    bool found = false;
    for (int lines = 0; *head && lines < 20 && !found; head = next_line(head), lines++) {
        size_t size = strcspn(head, "\n");
        char *line = row_plain_text(head, size < 1000 ? size : 0);
        found = (strstr(line, " PID ") || strstr(line, " TGID ")) && strstr(line, " Command") &&
                (strstr(line, " minflt/s ") || strstr(line, " %usr ") || strstr(line, " kB_rd/s "));
        free(line);
    }
    return found;
}

typedef struct {
    importer *imp;
    pl_input *in;
    raw_series_list *raw;
    size_t first; /* of this file's raw */
    pl_index processes;
    size_t pid, memory, command; /* columns of the table that is under way, or ABSENT */
    const char *memory_name;
    PL_LIST(const char *) wanted; /* commands and PIDs; all if there are none */
    double midnight_s;            /* of the banner's date, or NAN */
    double latest_s;
    size_t readings;
} pidstat_file;

static size_t column_named(const row *header, const char *name, size_t skipped)
{
    for (size_t i = skipped; i < row_width(header); i++)
        if (!strcmp(row_cell(header, i), name))
            return i - skipped;
    return ABSENT;
}

static bool read_header(pidstat_file *file, const row *r)
{
    size_t skipped = !strcmp(row_cell(r, 0), "#"); /* -h writes "# Time" */
    size_t pid = column_named(r, "PID", skipped), command = column_named(r, "Command", skipped);
    if (pid == ABSENT)
        pid = column_named(r, "TGID", skipped);
    if (pid == ABSENT || command == ABSENT || pid > command)
        return false;
    file->pid = pid;
    file->command = command;
    file->memory = column_named(r, file->memory_name, skipped);
    return true;
}

static void read_banner(pidstat_file *file, const row *r)
{
    timestamp s;
    for (size_t i = 2; i < row_width(r) && isnan(file->midnight_s); i++)
        if (timestamp_parse(row_cell(r, i), &s) && s.has_date) {
            date_order order = file->imp->options->dates;
            file->midnight_s = timestamp_seconds(&s, order ? order : DATES_MONTH_FIRST);
            if (isnan(file->midnight_s))
                file->midnight_s = timestamp_seconds(&s, DATES_DAY_FIRST);
        }
}

/* Some locales write 21.00.00 or 21时00分00秒. */
static bool read_clock(const char *cell, timestamp *s)
{
    char hours[3], minutes[3], seconds[3], clock[9];
    if (timestamp_parse(cell, s) && !s->has_date)
        return true;
    if (sscanf(cell, "%2[0-9]%*[^0-9]%2[0-9]%*[^0-9]%2[0-9]", hours, minutes, seconds) != 3)
        return false;
    snprintf(clock, sizeof clock, "%s:%s:%s", hours, minutes, seconds);
    return timestamp_parse(clock, s);
}

static bool read_time(pidstat_file *file, const char *cell, clock_kind *clock)
{
    timestamp s;
    int64_t unix_s;
    const char *at = cell;
    if (scan_whole(&at, &unix_s) && !*at && unix_s > 1e9 && unix_s < 1e10) {
        file->latest_s = (double)unix_s;
        *clock = TIME_UNIX;
        return true;
    }
    if (!read_clock(cell, &s))
        return false;
    double time_s = s.clock_s + (isnan(file->midnight_s) ? 0 : file->midnight_s);
    /* The latest day on which this is no more than a change of clocks before the previous row. */
    if (file->readings)
        time_s += PL_DAY_S * ceil((file->latest_s - 2 * PL_HOUR_S - time_s) / PL_DAY_S);
    file->latest_s = time_s;
    *clock = isnan(file->midnight_s) ? TIME_ELAPSED : TIME_LOCAL;
    return true;
}

static bool is_wanted(const pidstat_file *file, const row *r)
{
    PL_EACH (wanted, file->wanted)
        if (!strcmp(row_cell(r, file->pid), *wanted) ||
            name_matches(row_cell(r, file->command), *wanted, true))
            return true;
    return !file->wanted.count;
}

static bool read_reading(pidstat_file *file, const row *r, const char *line, pl_error *err)
{
    const char *pid = row_cell(r, file->pid);
    if (!strcmp(pid, "-")) /* under -t, a thread repeats its process's memory */
        return true;
    clock_kind clock;
    number size;
    if (row_width(r) <= file->command || !is_digit(*pid) ||
        !number_parse(row_cell(r, file->memory), &size) || !read_time(file, row_cell(r, 0), &clock))
        return pl_input_expected(file->in, "a row of pidstat's table", line, err);
    if (!is_wanted(file, r))
        return true;
    size_t place = file->first + pl_index_add(&file->processes, pid, strlen(pid));
    if (place > IMPORT_MAX_SERIES)
        return pl_input_fail(file->in, err, "more than %d processes, the limit", IMPORT_MAX_SERIES);
    if (place == file->raw->count)
        PL_PUSH(*file->raw, (raw_series){ .name = pl_format("%s (%s %s)", file->memory_name,
                                                            row_cell(r, file->command), pid),
                                          .file = pl_input_name(file->in),
                                          .decides = true,
                                          .clock = clock });
    raw_series_add(&file->raw->items[place], file->latest_s,
                   size.value * (size.unit.known ? size_unit_bytes(size.unit, 1024) : PL_KIB));
    file->readings++;
    return true;
}

static bool read_line(pidstat_file *file, const row *r, const char *line, pl_error *err)
{
    const char *first = row_cell(r, 0);
    if (!strcmp(first, "Linux"))
        read_banner(file, r);
    if (read_header(file, r) || file->memory == ABSENT || !*first || *first == '#' ||
        !strcmp(first, "Linux") || !strcmp(first, "^C"))
        return true;
    /* "Average:", in any language, which may take two words. */
    if (!is_digit(*first) && (pl_ends_with(first, ":") || pl_ends_with(row_cell(r, 1), ":") ||
                              row_width(r) > file->command))
        return true;
    return read_reading(file, r, line, err);
}

static bool choose_column(pidstat_file *file, pl_error *err)
{
    bool resident = false, virtual_size = false;
    PL_EACH (wanted, file->imp->options->columns) {
        if (name_matches("RSS", *wanted, true))
            resident = true;
        else if (name_matches("VSZ", *wanted, true))
            virtual_size = true;
        else
            PL_PUSH(file->wanted, *wanted);
    }
    file->memory_name = virtual_size ? "VSZ" : "RSS";
    return !(resident && virtual_size) ||
           pl_fail(err, "--column: of pidstat's columns, give either RSS or VSZ");
}

bool pidstat_read(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err)
{
    pidstat_file file = { imp, in, raw, raw->count, .memory = ABSENT, .midnight_s = NAN };
    row r = { 0 };
    bool ok = choose_column(&file, err);
    for (const char *line; ok && (line = pl_input_line(in));) {
        row_split(&r, line, strlen(line), SEPARATOR_BLANKS);
        ok = read_line(&file, &r, line, err);
    }
    if (file.processes.entries.count == 1)
        pl_replace(&PL_LAST(*raw).name, file.memory_name);
    importer_note(imp, "Read %s rows from %s, as pidstat's output. Memory: '%s', in KiB.",
                  pl_count((double)file.readings).text, pl_input_name(in), file.memory_name);
    row_clear(&r);
    pl_index_clear(&file.processes);
    free(file.wanted.items);
    return ok && pl_input_finished(in, err) &&
           (file.readings ||
            pl_input_fail(in, err, "expected rows of memory, but found none; %s",
                          file.wanted.count ? "--column takes RSS, VSZ, a command or a PID"
                                            : "run pidstat with -r"));
}
