/* The reader on a segment that this test writes, as a target could: sound, and then damaged. */
#include <math.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

#include "probes/heap/heap_stacks.h"
#include "probes/wire/wire.h"
#include "store/base/text.h"
#include "tests/unit/unit.h"

enum { SEGMENT_BYTES = WIRE_SMALLEST_SEGMENT - WIRE_SIZE_MARK, STACK = 2, BLOCK_BYTES = 48 };

static uv_loop_t loop;
static heap_probe *probe;
static wire_header *header;

/* The probe's private memory: one batch with one leaf. */
static struct {
    _Alignas(WIRE_PAGE) wire_batch batch;
    _Alignas(WIRE_PAGE) uint64_t leaf[WIRE_LEAF_WORDS];
} shadow;

static void *at(wire_offset offset)
{
    return (char *)header + offset;
}

static wire_offset put(const void *bytes, size_t size)
{
    wire_offset offset = header->shared_bytes;
    header->shared_bytes += (size + 7) / 8 * 8;
    if (bytes)
        memcpy(at(offset), bytes, size);
    return offset;
}

#define PUT_TABLE(table, type, ...)                                                           \
    (header->table.chunks[0] = put((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ })), \
     header->table.count = PL_COUNT(((type[]){ __VA_ARGS__ })))

/* Two malloc blocks and one of the heap "actors", all from one stack. */
static void write_segment(void)
{
    memset(header, 0, 64 << 10);
    header->magic = WIRE_MAGIC;
    header->version = WIRE_VERSION;
    header->flags = WIRE_WITH_STACKS | WIRE_GLIBC_MALLOC;
    header->shared_bytes = sizeof *header;
    header->declarations = 1;
    PUT_TABLE(modules, wire_module, { put("/bin/game", 9), 9, 0, 2, { 0xab, 0x12 } });
    PUT_TABLE(locations, wire_location, 0, 0x1234);
    PUT_TABLE(stacks, wire_stack, { 0 }, { 0 }, { put((uint32_t[]){ 1, 0 }, 8), 2, 0 });
    PUT_TABLE(heaps, wire_heap,
              [WIRE_FIRST_CUSTOM_HEAP] = {
                  .bytes = 500, .blocks = 1, .allocations = 1, .name = "act\033[31mors" });
    PUT_TABLE(accounts, wire_account,
              { WIRE_FIRST_CUSTOM_HEAP, WIRE_NO_KIND, STACK, .held = { 500, 1 } });
    PUT_TABLE(blocks, wire_block, { 0 },
              { 0x9000, 500, 500, .heap = WIRE_FIRST_CUSTOM_HEAP, .live = true });
    PUT_TABLE(gauges, wire_gauge, { 7, "players" });
    header->calls = put(NULL, WIRE_CALLS * sizeof(wire_call));
    wire_thread thread = { 2 * BLOCK_BYTES, 2, .frees = 0 };
    wire_counter counters[WIRE_PAGE_COUNTERS] = { [STACK] = { 2 * BLOCK_BYTES, 2 } };
    thread.counter_pages[0] = put(counters, sizeof counters);
    PUT_TABLE(threads, wire_offset, put(&thread, sizeof thread));
    shadow.batch = (wire_batch){ .count = 1, .keys = { 0x100000 } };
    shadow.leaf[0] = shadow.leaf[9] = (uint64_t)STACK << WIRE_STACK_SHIFT | BLOCK_BYTES;
    header->newest_batch = (uintptr_t)&shadow;
}

static void open_reader(void)
{
    write_segment();
    probe =
        heap_probe_open(&(heap_probe_options){ .stacks = true, .loop = &loop }, &(pl_error){ 0 });
    assert_non_null(probe);
}

static void close_reader(void)
{
    heap_probe_close(probe);
    uv_run(&loop, UV_RUN_DEFAULT);
}

static int set_up(void **state)
{
    int segment = shmget(IPC_PRIVATE, SEGMENT_BYTES, 0600);
    header = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    uv_loop_init(&loop);
    open_reader();
    return 0;
}

static int tear_down(void **state)
{
    close_reader();
    shmdt(header);
    return uv_loop_close(&loop);
}

static void assert_clean(const char *name)
{
    char *clean = pl_text_line(name);
    assert_string_equal(name, clean);
    free(clean);
}

/* Takes a reading, and returns one series of it, or NAN. */
static double read_series(const char *name)
{
    pl_measures measures = { 0 };
    heap_probe_read(probe, &(pid_list){ &(int){ getpid() }, .count = 1 }, &measures,
                    &(probe_overhead){ 0 });
    double value = NAN;
    PL_EACH (measure, measures) {
        assert_clean(measure->name);
        if (!strcmp(measure->name, name))
            value = measure->value;
    }
    free(measures.items);
    return value;
}

static heap_stack first_stack(void)
{
    heap_usages usages = { 0 };
    heap_stack stack;
    heap_probe_usage(probe, &usages);
    assert_true(usages.count);
    heap_probe_stack(probe, usages.items[0].stack, &stack);
    free(usages.items);
    return stack;
}

/* The bytes that a census lists, or -1 if it is not complete. */
static int64_t census_bytes(void)
{
    heap_cohorts cohorts = { 0 };
    bool complete = heap_probe_census(probe, &cohorts);
    uint64_t bytes = 0;
    PL_EACH (cohort, cohorts) {
        assert_in_range(cohort->stack, 0, heap_probe_stack_count(probe) - 1);
        bytes += cohort->bytes;
    }
    free(cohorts.items);
    return complete ? (int64_t)bytes : -1;
}

static void a_sound_segment_is_read_exactly(void **state)
{
    assert_near(read_series("library/game"), 2 * BLOCK_BYTES, 0);
    assert_near(read_series("heap/malloc"), 2 * BLOCK_BYTES, 0);
    assert_near(read_series("heap/actors"), 500, 0);
    assert_near(read_series("gauge/players"), 7, 0);
    heap_stack stack = first_stack();
    assert_int_equal(stack.depth, 2);
    assert_int_equal(stack.frames[0].offset, 0x1234);
    assert_int_equal(stack.frames[1].module, PL_NONE);
    assert_string_equal(heap_probe_module(probe, stack.frames[0].module).build_id, "ab12");
    assert_int_equal(census_bytes(), 2 * BLOCK_BYTES + 500);
}

static void a_segment_of_another_version_is_left_alone(void **state)
{
    header->version++;
    assert_true(isnan(read_series("heap/malloc")));
    assert_int_equal(header->doorbell, 0);
}

static void nothing_outside_the_segment_is_followed(void **state)
{
    header->shared_bytes = UINT64_MAX;
    header->gauges.chunks[0] = SEGMENT_BYTES / 8 * 8;
    ((wire_stack *)at(header->stacks.chunks[0]))[STACK].locations = UINT32_MAX - 3;
    assert_true(isnan(read_series("gauge/players")));
    assert_int_equal(first_stack().depth, 0);
}

static void a_stack_that_is_too_deep_has_no_frames(void **state)
{
    ((wire_stack *)at(header->stacks.chunks[0]))[STACK].depth = HEAP_MAX_FRAMES + 1;
    assert_near(read_series("heap/malloc"), 2 * BLOCK_BYTES, 0);
    assert_int_equal(first_stack().depth, 0);
}

static void a_damaged_shadow_makes_a_census_incomplete(void **state)
{
    read_series("");
    shadow.batch.count = WIRE_BATCH_LEAVES + 1;
    assert_int_equal(census_bytes(), -1);
    shadow.batch = (wire_batch){ .previous = 8 };
    assert_int_equal(census_bytes(), -1);
    shadow.batch = (wire_batch){ .previous = (uintptr_t)&shadow };
    assert_int_equal(census_bytes(), -1);
}

static void a_call_is_taken_once_with_its_name_cut_short(void **state)
{
    read_series("");
    wire_call *posted = at(header->calls);
    posted->kind = WIRE_CALL_CYCLE;
    memset(posted->level, 'x', sizeof posted->level);
    header->posted = 1;
    heap_call call;
    assert_true(heap_probe_next_call(probe, &call));
    assert_int_equal(strlen(call.name), sizeof posted->level - 1);
    heap_probe_answer(probe, &call);
    assert_int_equal(header->answered, 1);
    assert_false(heap_probe_next_call(probe, &call));
    header->posted += WIRE_CALLS + 1;
    assert_false(heap_probe_next_call(probe, &call));
}

static void check_block(void *context, const heap_block *block)
{
    assert_clean(block->heap);
    assert_true(block->stack == PL_NONE || block->stack < heap_probe_stack_count(probe));
}

static void read_everything(void)
{
    read_series("");
    heap_usages usages = { 0 };
    heap_probe_usage(probe, &usages);
    PL_EACH (usage, usages) {
        heap_stack stack;
        heap_probe_stack(probe, usage->stack, &stack);
        assert_in_range(stack.depth, 0, HEAP_MAX_FRAMES);
        for (size_t i = 0; i < stack.depth; i++)
            if (stack.frames[i].module != PL_NONE)
                assert_non_null(heap_probe_module(probe, stack.frames[i].module).path);
    }
    free(usages.items);
    census_bytes();
    heap_probe_blocks(probe, true, check_block, NULL);
    int calls = 0;
    for (heap_call call; heap_probe_next_call(probe, &call); assert_clean(call.name))
        assert_in_range(++calls, 1, WIRE_CALLS + WIRE_MAX_HEAPS);
}

/* Under the sanitizers this also shows that nothing is read out of bounds. */
static void any_word_may_hold_anything(void **state)
{
    static const uint32_t values[] = {
        0, 1, 3, 64, 0x7fffffff, 0x80000000, 0xfffffff8, 0xffffffff
    };
    size_t words = (header->calls + sizeof(wire_call)) / 4;
    for (size_t word = 0; word < words; word++)
        for (size_t i = 0; i < PL_COUNT(values); i++) {
            close_reader();
            open_reader();
            if (i % 2) /* it may also change after the reader has seen it */
                read_series("");
            ((uint32_t *)header)[word] = values[i];
            read_everything();
        }
}

static void counters_may_overflow(void **state)
{
    wire_heap huge = { INT64_MAX, INT64_MAX, .name = "same" };
    PUT_TABLE(heaps, wire_heap, [WIRE_FIRST_CUSTOM_HEAP] = huge, huge);
    wire_account full = { WIRE_FIRST_CUSTOM_HEAP, WIRE_NO_KIND, STACK,
                          .held = { INT64_MAX, INT64_MAX } };
    PUT_TABLE(accounts, wire_account, full, full);
    read_everything();
    assert_near(read_series("heap/malloc"), 2 * BLOCK_BYTES, 0);
}

#define reader_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        reader_test(a_sound_segment_is_read_exactly),
        reader_test(a_segment_of_another_version_is_left_alone),
        reader_test(nothing_outside_the_segment_is_followed),
        reader_test(a_stack_that_is_too_deep_has_no_frames),
        reader_test(a_damaged_shadow_makes_a_census_incomplete),
        reader_test(a_call_is_taken_once_with_its_name_cut_short),
        reader_test(any_word_may_hold_anything),
        reader_test(counters_may_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
