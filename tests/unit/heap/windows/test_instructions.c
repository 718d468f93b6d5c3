/* Trampolines for the ways in which Microsoft's compiler and GCC begin a function. Each is run. */
#include <string.h>

#include "probes/preload/windows/instructions.h"
#include "store/base/os/windows/win32.h"
#include "tests/unit/unit.h"

typedef int64_t function(int64_t);

enum { FUNCTION_AT = 256 };
static uint8_t *page;

static int map_page(void **state)
{
    page = VirtualAlloc(NULL, 4096, MEM_RESERVE | MEM_COMMIT, PAGE_EXECUTE_READWRITE);
    return !page;
}

/* The function's first bytes are then overwritten, as a hook does. */
static function *moved(const char *code, size_t size)
{
    memcpy(page + FUNCTION_AT, code, size);
    bool made = instructions_make_trampoline(page + FUNCTION_AT, page);
    memset(page + FUNCTION_AT, 0xcc, JUMP_BYTES);
    return made ? (function *)page : NULL;
}

#define MOVED(code) moved(code, sizeof(code) - 1)
#define RETURN_ARGUMENT "\x48\x89\xc8\xc3"

static void prologues_do_what_they_did(void **state)
{
    /* mov [rsp+8], rbx */
    assert_int_equal(MOVED("\x48\x89\x5c\x24\x08" RETURN_ARGUMENT)(7), 7);
    /* push rbx; sub rsp, 0x120; add rsp, 0x120; pop rbx */
    assert_int_equal(
        MOVED("\x40\x53\x48\x81\xec\x20\x01\0\0\x48\x81\xc4\x20\x01\0\0\x5b" RETURN_ARGUMENT)(7),
        7);
    /* mov rax, rsp; mov [rax+0x10], rdx */
    assert_int_equal(MOVED("\x48\x8b\xc4\x48\x89\x50\x10" RETURN_ARGUMENT)(7), 7);
    /* lea rsp, [rsp+0] */
    assert_int_equal(MOVED("\x48\x8d\xa4\x24\0\0\0\0" RETURN_ARGUMENT)(7), 7);
    /* mov r10, rcx; mov eax, 0x18: a system call */
    assert_int_equal(MOVED("\x4c\x8b\xd1\xb8\x18\0\0\0\xc3")(7), 0x18);
    /* mov rax, gs:[0x30] */
    assert_true(MOVED("\x65\x48\x8b\x04\x25\x30\0\0\0\xc3")(7));
}

static void relative_operands_still_lead_to_their_places(void **state)
{
    /* mov rax, [rip+1]; ret; 42 */
    assert_int_equal(MOVED("\x48\x8b\x05\x01\0\0\0\xc3\x2a\0\0\0\0\0\0\0")(7), 42);
    /* test rcx, rcx; je over the return; mov eax, 9 */
    function *branching = MOVED("\x48\x85\xc9\x74\x04" RETURN_ARGUMENT "\xb8\x09\0\0\0\xc3");
    assert_int_equal(branching(7), 7);
    assert_int_equal(branching(0), 9);
    /* Somebody else's hook. */
    assert_int_equal(MOVED("\xe9\x01\0\0\0\xcc" RETURN_ARGUMENT)(7), 7);
}

static void what_cannot_be_moved_is_refused(void **state)
{
    assert_null(MOVED("\xe8\0\0\0\0\xc3"));         /* a call */
    assert_null(MOVED("\x31\xc0\xc3\x90\x90"));     /* it ends too soon */
    assert_null(MOVED("\x90\x75\xfd\x90\x90\xc3")); /* a loop within the jump's bytes */
    assert_null(MOVED("\xc5\xf8\x77\x90\x90\xc3")); /* not known */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prologues_do_what_they_did),
        cmocka_unit_test(relative_operands_still_lead_to_their_places),
        cmocka_unit_test(what_cannot_be_moved_is_refused),
    };
    return cmocka_run_group_tests(tests, map_page, NULL);
}
