#include "probes/import/recording/sequence.h"

#include <string.h>

#include "probes/import/parse/scan.h"
#include "store/base/text.h"

/* log2 comes before log10. */
static int by_numbered_name(const void *a, const void *b)
{
    const char *x = pl_input_name(((const sequence_item *)a)->in);
    const char *y = pl_input_name(((const sequence_item *)b)->in);
    while (*x && *y) {
        bool numbers = is_digit(*x) && is_digit(*y);
        uint64_t m = numbers ? strtoull(x, (char **)&x, 10) : (unsigned char)*x++;
        uint64_t n = numbers ? strtoull(y, (char **)&y, 10) : (unsigned char)*y++;
        if (m != n)
            return PL_ORDER(m, n);
    }
    return PL_ORDER(*x != 0, *y != 0);
}

static int by_wall_clock(const void *a, const void *b)
{
    const sequence_item *x = a, *y = b;
    return x->wall_s != y->wall_s ? PL_ORDER(x->wall_s, y->wall_s) : PL_ORDER(x->given, y->given);
}

/* UMDH gives only the minute, so the snapshots of one minute are spread over it. */
static void time_by_clock(sequence *files, importer *imp)
{
    PL_SORT(*files, by_wall_clock);
    sequence_item *items = files->items;
    for (size_t first = 0, end = 0; first < files->count; first = end) {
        while (end < files->count && items[end].wall_s == items[first].wall_s)
            end++;
        double room_s = end < files->count ? fmin(60, items[end].wall_s - items[first].wall_s) : 60;
        for (size_t i = first; i < end; i++)
            items[i].time_s = items[i].wall_s - items->wall_s +
                              room_s * (double)(i - first) / (double)(end - first);
        if (end - first > 1 && !imp->options->interval_s)
            importer_note(imp, "Some files state the same time, and were spread over that minute; "
                               "--interval gives the true spacing.");
    }
    imp->recording->run.started_at =
        items->is_unix ? items->wall_s : timestamp_local_to_unix(items->wall_s);
}

/* Where only some files have a time, those must at least agree with the order. */
static bool check_oldest_first(const sequence *files, pl_error *err)
{
    const sequence_item *latest = NULL;
    PL_EACH (file, *files) {
        if (latest && file->wall_s < latest->wall_s)
            return pl_fail(err,
                           "%s was written before %s; not all the files have a time, so give them "
                           "oldest first",
                           pl_input_name(file->in), pl_input_name(latest->in));
        latest = isnan(file->wall_s) ? latest : file;
    }
    return true;
}

bool sequence_order(sequence *files, importer *imp, const char *step_name, bool by_number,
                    pl_error *err)
{
    /* A shell's * lists log10 before log2. */
    bool alphabetical = true, stated = true, dated = true;
    PL_AUTO_OF(pl_index) names = { 0 };
    const char *previous = "";
    PL_EACH (file, *files) {
        const char *name = pl_input_name(file->in);
        alphabetical &= strcmp(previous, name) <= 0;
        if (pl_index_add(&names, name, strlen(name)) < file - files->items)
            return pl_fail(err, "%s is given twice", name);
        previous = name;
    }
    if (by_number || alphabetical)
        PL_SORT(*files, by_numbered_name);
    PL_EACH (file, *files) {
        file->given = file - files->items;
        stated &= !isnan(file->wall_s);
        if (isnan(file->wall_s))
            file->wall_s = timestamp_in_file_name(pl_file_name(pl_input_name(file->in)));
        dated &= !isnan(file->wall_s);
    }
    /* One time in every name is when the run began, and says nothing of each file. */
    bool timed = stated || (dated && files->items->wall_s != PL_LAST(*files).wall_s);
    double interval_s = imp->options->interval_s;
    if (timed)
        time_by_clock(files, imp);
    else if (!check_oldest_first(files, err))
        return false;
    if (files->count < 4)
        importer_note(imp, "So few files cannot tell a leak from warm-up: take four or more.");
    if (timed && !stated)
        importer_note(imp, "Times are taken from the files' names.");
    if (interval_s)
        importer_note(imp, "The files are taken to be %s apart.", pl_duration(interval_s).text);
    if (!timed && !interval_s) {
        imp->recording->run.step_name = pl_strdup(step_name);
        importer_note(imp, "The files have no clock, so rates are per %s; --interval gives one.",
                      step_name);
    }
    PL_EACH (file, *files) {
        if (interval_s || !timed)
            file->time_s = (double)(file - files->items) * (interval_s ? interval_s : 1);
        PL_PUSH(imp->recording->profile.snapshots,
                (pl_snapshot){ file->time_s, PL_NO_CYCLE,
                               .label = pl_text_line(pl_file_name(pl_input_name(file->in))) });
    }
    return true;
}
