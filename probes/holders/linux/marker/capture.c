#include "probes/holders/marker/capture.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "probes/holders/linux/marker/process_image.h"
#include "probes/holders/protocol.h"
#include "store/base/os/system.h"

/* Memory that is touched before the pause, which its page faults would make five times as long. */
typedef struct {
    char *bytes;
    uint64_t size;
} room;

void capture_limit_self(void)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){ HOLDERS_MAX_CPU_S, HOLDERS_MAX_CPU_S });
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs("1000", score);
        fclose(score);
    }
}

static uint64_t available_bytes(void)
{
    FILE *file = fopen("/proc/meminfo", "re");
    unsigned long long kib = ULLONG_MAX >> 10;
    for (char line[128]; file && fgets(line, sizeof line, file);)
        sscanf(line, "MemAvailable: %llu", &kib);
    if (file)
        fclose(file);
    return kib << 10;
}

/* With room to spare, since the process runs on meanwhile. */
static bool prepare(const probed_process *process, uint64_t limit_bytes, image *copy, room *into,
                    pl_error *err)
{
    if (!areas_read(copy->system->pid, &copy->system->areas, err) ||
        !areas_find_written(process, copy, err))
        return false;
    uint64_t bytes = image_bytes(copy), blocks = capture_count_blocks(process);
    if (!capture_fits(bytes, blocks, limit_bytes, available_bytes(), err))
        return false;
    into->size = 2 * bytes + (256u << 20);
    into->bytes = mmap(NULL, into->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (into->bytes == MAP_FAILED)
        return pl_fail_errno(err, errno, "make room for a copy of it");
    madvise(into->bytes, into->size, MADV_HUGEPAGE);
    memset(into->bytes, 0, bytes);
    PL_RESERVE(copy->blocks, blocks + blocks / 8 + 1);
    memset(copy->blocks.items, 0, blocks * sizeof *copy->blocks.items);
    return true;
}

/* A page that cannot be read stays zero. */
static bool copy_runs(image *copy, const room *into, pl_error *err)
{
    if (image_bytes(copy) > into->size)
        return pl_fail(err, "it grows too fast to be copied");
    char *next = into->bytes;
    PL_EACH (run, copy->runs) {
        run->bytes = next;
        for (uint64_t at = run->start; at < run->end;) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            struct iovec local = { next, run->end - at }, remote = { (void *)at, run->end - at };
            ssize_t size = process_vm_readv(copy->system->pid, &local, 1, &remote, 1, 0);
            if (size < 0 && errno != EFAULT)
                return pl_fail_errno(err, errno, "read its memory");
            size = size > 0 ? size : getpagesize();
            at += (uint64_t)size;
            next += size;
        }
    }
    return true;
}

static void add_block(void *context, uint64_t word, uint64_t key)
{
    image *copy = context;
    PL_PUSH(copy->blocks, (image_block){ wire_word_address(word, key), word });
}

static bool copy_paused(const probed_process *process, image *copy, const room *into, pl_error *err)
{
    process_image *system = copy->system;
    if (process->header->flags & (WIRE_STOPPED | WIRE_EXITING))
        return pl_fail(err, "the probe no longer records its blocks");
    if (!areas_read(system->pid, &system->areas, err) || !areas_find_written(process, copy, err) ||
        !copy_runs(copy, into, err))
        return false;
    roots_note(process, system);
    capture_resized_blocks(process, copy);
    return probed_visit_shadow(process, add_block, copy) ||
           pl_fail(err, "its blocks cannot be listed");
}

bool capture_process(const probed_process *process, uint64_t limit_bytes, image *copy,
                     pl_error *err)
{
    process_image *system = copy->system = PL_NEW(process_image);
    system->pid = transport_memory_id(process->segment.pid);
    room into = { 0 };
    if (!prepare(process, limit_bytes, copy, &into, err))
        return false;
    double from_s = os_time_s(OS_CLOCK_AWAKE);
    bool ok = threads_stop(process->segment.pid, &system->threads, err) &&
              copy_paused(process, copy, &into, err);
    threads_resume(&system->threads);
    copy->pause_s = os_time_s(OS_CLOCK_AWAKE) - from_s;
    if (!ok)
        return false;
    copy->shares_last_word = process->header->flags & WIRE_GLIBC_MALLOC;
    image_sort_blocks(copy);
    roots_find(process, copy);
    return true;
}
