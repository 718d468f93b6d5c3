#include "probes/process/linux/process_series.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "probes/process/linux/resource_scan.h"
#include "store/base/text.h"
#include "store/base/work/pacer.h"

/* A cycle's end is the reading that counts most, and the target is idle then. */
#define PAGE_WALK_SHARE_AT_CYCLE_END 0.1
#define SCAN_SHARE_AT_CYCLE_END 0.02
/* Scans, and walks that matter, may take their share of this much time in advance, for a short
 * run's sake. */
#define ADVANCE_S 200.0
/* Growth by this factor since the latest walk may be pages that were lazily freed. */
#define OUTGROWN 1.25
/* An old figure for lazily freed pages will do while they are less than this much of the total. */
#define NEGLIGIBLE_LAZY_SHARE (1.0 / 64)
enum { MAX_EXECUTABLES = 32 };

typedef struct {
    char *path, *series;
    double bytes, lifetime_sum;
} executable;

struct process_series {
    pl_pacer page_walks, scans;
    uint64_t walked_group; /* which forked processes there were at the latest walk */
    double walked_bytes;   /* private, then */
    double latest_reading_s;
    resource_scan scanned;
    PL_LIST(executable) executables;
};

typedef struct {
    double anonymous, lazily_freed, shared, shared_once, resident, virtual_size, fds, threads;
} totals;

process_series *process_series_new(void)
{
    return PL_NEW(process_series);
}

void process_series_free(process_series *meter)
{
    PL_EACH (known, meter->executables) {
        free(known->path);
        free(known->series);
    }
    free(meter->executables.items);
    free(meter);
}

const char *process_series_executable(const process_series *meter)
{
    const executable *main = NULL;
    PL_EACH (known, meter->executables)
        if (!main || known->lifetime_sum > main->lifetime_sum)
            main = known;
    return main ? main->path : NULL;
}

/* Identifies the members that may share pages since a fork; 0 if none can. */
static uint64_t fork_group_id(const process_tree *tree)
{
    uint64_t group = 0;
    size_t with_memory = 0;
    PL_EACH (member, tree->members) {
        with_memory += member->has_memory;
        if (member->has_memory && member->stat.forked)
            group = pl_hash(group + PL_HASH_START, &member->pid, sizeof member->pid);
    }
    return with_memory > 1 ? group : 0;
}

/* smaps_rollup walks the page tables and holds up the target's mmap meanwhile: about 15 ms a GiB.
 * False if a member left meanwhile, which changes the others' shares. */
static bool walk_pages(process_tree *tree)
{
    bool whole = true;
    PL_EACH (member, tree->members) {
        if (!member->has_memory || !member->executable)
            continue;
        int folder = process_tree_enter(tree, member);
        bool read = folder >= 0 && procfs_read(folder, "smaps_rollup", &tree->text);
        if (folder >= 0)
            close(folder);
        whole &= read;
        if (!read) {
            member->others_anonymous_bytes = member->anonymous_bytes;
            continue;
        }
        const char *text = tree->text.bytes;
        double own = procfs_value(text, "Pss_Anon:") + procfs_value(text, "SwapPss:");
        member->lazily_freed_bytes = procfs_value_or_zero(text, "LazyFree:");
        member->others_anonymous_bytes =
            fmax(procfs_value(text, "Anonymous:") + procfs_value(text, "Swap:") - own, 0);
        member->others_shared_bytes =
            fmax(member->shared_bytes - procfs_value(text, "Pss_Shmem:"), 0);
    }
    return whole;
}

static double private_bytes_of(const process *member, bool sharing)
{
    double others = sharing ? member->others_anonymous_bytes : 0;
    return fmax(member->anonymous_bytes - member->lazily_freed_bytes - others, 0);
}

static totals add_up(const process_tree *tree, bool sharing)
{
    totals sum = { .fds = NAN };
    PL_EACH (member, tree->members) {
        if (!member->has_memory)
            continue;
        sum.anonymous += private_bytes_of(member, sharing);
        sum.lazily_freed += member->lazily_freed_bytes;
        sum.shared += member->shared_bytes;
        sum.shared_once +=
            fmax(member->shared_bytes - (sharing ? member->others_shared_bytes : 0), 0);
        sum.resident += member->resident_bytes;
        sum.virtual_size += member->virtual_bytes;
        sum.threads += member->stat.threads;
        if (!isnan(member->fds))
            sum.fds = fmax(sum.fds, 0) + member->fds;
    }
    return sum;
}

/* Whoever asks for more than one reading a second accepts that they cost more. */
static double share_for_needed_walks(const process_series *meter, const meter_request *request)
{
    double readings_a_second = 1 / (request->time_s - meter->latest_reading_s);
    double share = request->cpu_share * fmax(readings_a_second, 1);
    return request->ends_cycle ? PAGE_WALK_SHARE_AT_CYCLE_END
                               : fmin(share, PAGE_WALK_SHARE_AT_CYCLE_END);
}

static bool begin_walk(process_series *meter, const meter_request *request, bool needed)
{
    if (!needed)
        return pl_pacer_begin(&meter->page_walks, request->time_s, request->cpu_share);
    return pl_pacer_begin_ahead(&meter->page_walks, request->time_s,
                                share_for_needed_walks(meter, request),
                                ADVANCE_S * request->cpu_share);
}

static bool may_be_over_limit(const totals *uncorrected, const meter_request *request)
{
    return request->without_gaps ||
           (request->private_limit_bytes > 0 &&
            uncorrected->anonymous + uncorrected->lazily_freed > request->private_limit_bytes);
}

/* Walks the pages if there is time for it. False if private memory cannot be known without. */
static bool update_corrections(process_series *meter, process_tree *tree, uint64_t group,
                               const meter_request *request)
{
    totals before = add_up(tree, false);
    bool lazy = before.lazily_freed > NEGLIGIBLE_LAZY_SHARE * before.anonymous;
    bool outgrown = before.anonymous > OUTGROWN * meter->walked_bytes;
    /* A write to a shared page shows in no cheap figure, so the last walk says nothing here. */
    bool required = (lazy || group) && may_be_over_limit(&before, request);
    bool walking = required || begin_walk(meter, request, lazy || group || outgrown);
    meter->latest_reading_s = request->time_s;
    if (!walking)
        return !lazy && (!group || group == meter->walked_group);
    meter->walked_group = walk_pages(tree) ? group : 0;
    meter->walked_bytes = add_up(tree, false).anonymous;
    if (!required)
        pl_pacer_end(&meter->page_walks);
    return group == meter->walked_group;
}

static executable *executable_of(process_series *meter, const char *path)
{
    PL_EACH (known, meter->executables)
        if (!strcmp(pl_file_name(known->path), pl_file_name(path)))
            return known;
    if (meter->executables.count == MAX_EXECUTABLES)
        return NULL;
    PL_PUSH(meter->executables,
            (executable){ .path = pl_strdup(path),
                          .series = pl_format("executable/%s", pl_file_name(path)),
                          .bytes = NAN });
    return &PL_LAST(meter->executables);
}

static void add(pl_measures *measures, const char *name, pl_unit unit, bool decides, double value)
{
    if (!isnan(value))
        PL_PUSH(*measures,
                (pl_measure){ name, unit, decides, unit == PL_UNIT_COUNT, round(fmax(value, 0)) });
}

/* scale takes the probe's memory out of each in proportion, so that they add up to the total. */
static void add_executables(process_series *meter, const process_tree *tree, bool sharing,
                            double scale, pl_measures *measures)
{
    PL_EACH (known, meter->executables)
        known->bytes = NAN;
    PL_EACH (member, tree->members) {
        executable *known = member->executable ? executable_of(meter, member->executable) : NULL;
        if (known) {
            known->bytes = fmax(known->bytes, 0) + private_bytes_of(member, sharing);
            known->lifetime_sum += private_bytes_of(member, sharing);
        }
    }
    if (meter->executables.count > 1)
        PL_EACH (known, meter->executables)
            add(measures, known->series, PL_UNIT_BYTES, false, known->bytes * scale);
}

double process_series_read(process_series *meter, process_tree *tree, const meter_request *request,
                           pl_measures *measures)
{
    if (!process_tree_largest(tree))
        return NAN;
    uint64_t group = fork_group_id(tree);
    bool known_exactly = update_corrections(meter, tree, group, request);
    bool scanning =
        pl_pacer_begin_ahead(&meter->scans, request->time_s,
                             request->ends_cycle ? SCAN_SHARE_AT_CYCLE_END : request->cpu_share,
                             ADVANCE_S * request->cpu_share);
    if (scanning || request->without_gaps)
        meter->scanned = scan_resources(tree);
    if (scanning)
        pl_pacer_end(&meter->scans);
    scanning |= request->without_gaps;
    const resource_scan *scanned = &meter->scanned;
    totals sum = add_up(tree, group != 0);
    double private_bytes = fmax(sum.anonymous - request->overhead.private_bytes, 0);
    /* When workers keep leaving in the middle of a walk, what was walked still shows a breach. */
    if (!known_exactly &&
        !(request->private_limit_bytes > 0 && private_bytes > request->private_limit_bytes))
        private_bytes = NAN;
    double touched = fmin(sum.shared_once, sum.shared - request->overhead.shared_bytes);
    /* The touched pages of an object that is both mapped and held open are in both figures. */
    double shared = fmax(touched, scanned->mapped_object_bytes) + scanned->unmapped_object_bytes;
    bool stale = !scanning && scanned->mapped_object_bytes + scanned->unmapped_object_bytes > 0;
    double own_resident = request->overhead.private_bytes + request->overhead.shared_bytes;

    add(measures, "process/private", PL_UNIT_BYTES, true, private_bytes);
    add(measures, "process/shared", PL_UNIT_BYTES, true, known_exactly && !stale ? shared : NAN);
    add(measures, "process/shared-mapped", PL_UNIT_BYTES, true,
        scanning ? scanned->closed_object_bytes : NAN);
    double untouched = scanned->unmeasured_bytes + scanned->mapped_object_bytes - touched;
    if (scanned->unmeasured_bytes > 0)
        add(measures, "process/shared-unseen", PL_UNIT_BYTES, false,
            scanning ? fmin(untouched, scanned->unmeasured_bytes) : NAN);
    add(measures, "process/gpu", PL_UNIT_BYTES, true, scanning ? scanned->gpu_bytes : NAN);
    add(measures, "process/fds", PL_UNIT_COUNT, true, sum.fds);
    add(measures, "process/threads", PL_UNIT_COUNT, true, sum.threads);
    add(measures, "process/mappings", PL_UNIT_COUNT, true,
        scanning ? scanned->mappings - request->overhead.mappings : NAN);
    add(measures, "process/children", PL_UNIT_COUNT, true, (double)tree->members.count - 1);
    add(measures, "process/rss", PL_UNIT_BYTES, false, sum.resident - own_resident);
    add(measures, "process/virtual", PL_UNIT_BYTES, false,
        sum.virtual_size - request->overhead.virtual_bytes);
    add_executables(meter, tree, group != 0, private_bytes / sum.anonymous, measures);
    return private_bytes;
}
