#include "daemon/schedule/retention.h"

#include <math.h>

#include "daemon/service/output.h"
#include "report/history/summary.h"
#include "store/base/text.h"
#include "store/sqlite/housekeeping.h"

enum { READINGS_KEPT = 2000 };

/* A run that was interrupted has not been judged yet. */
static bool ensure_summary(store *s, int64_t run_id, run_summary *summary, pl_error *err)
{
    return store_load_summary(s, run_id, summary, err) &&
           (summary->headline ||
            (summary_complete(s, summary, err) && store_save_summary(s, summary, err)));
}

static void remove_file(char *path)
{
    remove(path);
    free(path);
}

/* A copy of a database names the logs of the original, which are not its to remove. */
static void remove_files(const store *s, const pl_run *run)
{
    remove_file(output_default_report_path(store_path(s), run->id));
    if (!run->log_path)
        return;
    const char *name = pl_file_name(run->log_path);
    remove_file(pl_format("%s-logs/%s", store_path(s), name));
    remove_file(pl_format("%s-logs/%s.1", store_path(s), name));
}

static bool thin(store *s, const run_summary *summary, pl_error *err)
{
    PL_AUTO char *note =
        pl_format("The readings of this old run have been thinned. With all of them, the "
                  "verdict was: %s.",
                  pl_verdict_name(summary->verdict));
    bool ok = store_thin_run(s, &summary->run, READINGS_KEPT, note, err);
    return ok;
}

static bool drop(store *s, const run_summary *summary, pl_error *err)
{
    remove_files(s, &summary->run);
    return store_drop_run(s, summary->run.id, err);
}

bool retention_step(store *s, const maintenance_settings *settings, double now, int64_t *run_id,
                    pl_error *err)
{
    double thin_before = settings->thin_after_s ? now - settings->thin_after_s : -INFINITY;
    double drop_before = settings->drop_after_s ? now - settings->drop_after_s : -INFINITY;
    if (!store_find_old_run(s, thin_before, drop_before, run_id, err))
        return false;
    if (!*run_id)
        return true;
    run_summary summary = { 0 };
    bool ok = ensure_summary(s, *run_id, &summary, err);
    bool expired = summary.run.started_at + summary.run.duration_s < drop_before;
    ok = ok && (expired ? drop : thin)(s, &summary, err);
    run_summary_clear(&summary);
    return ok || pl_fail_within(err, "run %lld", (long long)*run_id);
}
