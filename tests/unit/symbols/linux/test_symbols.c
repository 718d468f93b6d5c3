/* Addresses of this very program, through copies of its file. */
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "probes/symbols/symbols.h"
#include "tests/unit/unit.h"

static uint32_t call_line;
static pl_location location;
static char *hint;

static __attribute__((noinline)) uint64_t return_offset(void)
{
    return (uintptr_t)__builtin_return_address(0) - _r_debug.r_map->l_addr;
}

static inline __attribute__((always_inline)) uint64_t inner(void)
{
    volatile uint64_t offset = (call_line = __LINE__, return_offset());
    return offset;
}

static __attribute__((noinline)) uint64_t outer(void)
{
    return inner();
}

static void copy_program(const char *path)
{
    FILE *from = fopen("/proc/self/exe", "rb"), *to = fopen(path, "wb");
    char chunk[8192];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, from));)
        assert_int_equal(fwrite(chunk, 1, size, to), size);
    assert_int_equal(fclose(from) | fclose(to), 0);
}

static int forget(void **state)
{
    pl_location_clear(&location);
    location = (pl_location){ 0 };
    pl_replace(&hint, NULL);
    return 0;
}

/* Returns the number of frames. */
static size_t resolve(char *build_id, const module_file *file, uint64_t offset)
{
    forget(NULL);
    location.offset = offset;
    pl_module module = { .path = "game", .build_id = build_id };
    hint = symbols_resolve(&(symbols_source){ &module, file, NULL }, &location, 1);
    return location.frames.count;
}

static void an_address_gives_its_inlined_frames_innermost_first(void **state)
{
    copy_program("game");
    assert_int_equal(resolve(NULL, NULL, outer()), 2);
    const pl_frame *frames = location.frames.items;
    assert_string_equal(frames[0].function, "inner");
    assert_contains(frames[0].file, "test_symbols.c");
    assert_int_equal(frames[0].line, call_line);
    assert_string_equal(frames[1].function, "outer");
    assert_true(frames[0].inlined && !frames[1].inlined);
    assert_null(hint);
}

static void an_address_outside_the_code_gives_nothing(void **state)
{
    copy_program("game");
    assert_int_equal(resolve(NULL, NULL, 0), 0);
    assert_int_equal(resolve(NULL, NULL, UINT64_MAX), 0);
}

static void another_build_is_not_believed(void **state)
{
    copy_program("game");
    assert_int_equal(resolve("00112233445566778899aabbccddeeff00112233", NULL, outer()), 0);
    assert_contains(hint, "game has been rebuilt");
}

static void a_held_file_outlasts_its_removal(void **state)
{
    copy_program("game");
    module_file *held = module_file_open("game");
    assert_int_equal(remove("game"), 0);
    assert_int_equal(resolve(NULL, held, outer()), 2);
    module_file_close(held);
    assert_int_equal(resolve(NULL, NULL, outer()), 0);
    assert_contains(hint, "game cannot be read");
}

static void a_file_that_is_cut_short_gives_a_hint(void **state)
{
    copy_program("game");
    for (off_t size = 64 << 10; size; size /= 8) {
        assert_int_equal(truncate("game", size), 0);
        assert_int_equal(resolve(NULL, NULL, outer()), 0);
        assert_contains(hint, "game");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        unit_test_in_scratch(an_address_gives_its_inlined_frames_innermost_first),
        unit_test_in_scratch(an_address_outside_the_code_gives_nothing),
        unit_test_in_scratch(another_build_is_not_believed),
        unit_test_in_scratch(a_held_file_outlasts_its_removal),
        unit_test_in_scratch(a_file_that_is_cut_short_gives_a_hint),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
