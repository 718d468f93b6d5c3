/* Tells the reader of a crash, with its stack. The probe only notes where each exception was
 * raised, and handles none. If the thread then ends the process with that code, it was the crash.
 */
#include "probes/preload/calls.h"
#include "probes/preload/stacks.h"
#include "probes/preload/unwind/stack_bounds.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"

#define IS_SYSTEM_ERROR(code) ((code) >> 16 == 0xC000)

static _Atomic uint64_t latest; /* an exception's code, above the number of its stack */
static _Atomic DWORD latest_thread;

static bool read_word(const probe_thread *thread, uintptr_t address, uintptr_t *word)
{
    bool within = address % 8 == 0 && address >= thread->stack_low && address < thread->stack_high;
    *word = within ? *(const uintptr_t *)address : 0;
    return within;
}

/* Readers take each address for a return address, which follows its instruction. A function that
 * calls no other needs no unwind codes. */
static uint32_t stack_at(probe_thread *thread, const CONTEXT *context)
{
    stack_trace trace;
    trace.depth = 0;
    uintptr_t rsp = context->Rsp, rbp = context->Rbp, code = context->Rip + 1;
    find_own_stack(thread, rsp);
    for (bool first = true; code; first = false) {
        unwind_rule rule = stacks_rule(code);
        if (!stacks_add_frame(&trace, rule) || (rule.step == STEP_NONE && !first))
            break;
        uintptr_t cfa = rule.step == STEP_NONE       ? rsp + 8
                        : rule.step == STEP_FROM_RSP ? rsp + rule.cfa_offset
                                                     : rbp + rule.cfa_offset;
        intptr_t words = rule.rbp_slot < 0 ? rule.rbp_slot : rule.rbp_slot - RBP_ABOVE;
        if (rule.rbp_slot != RBP_UNCHANGED)
            read_word(thread, rule.rbp_slot == RBP_LOST ? 0 : cfa + 8 * words, &rbp);
        if (cfa <= rsp || !read_word(thread, cfa - 8, &code))
            break;
        rsp = cfa;
    }
    return stacks_number(&trace);
}

/* After an overflow there is no stack to spare. */
static LONG CALLBACK note_exception(EXCEPTION_POINTERS *exception)
{
    DWORD code = exception->ExceptionRecord->ExceptionCode;
    probe_thread *thread =
        IS_SYSTEM_ERROR(code) && code != STATUS_STACK_OVERFLOW ? probe_enter() : NULL;
    if (thread) {
        latest = (uint64_t)code << 32 | stack_at(thread, exception->ContextRecord);
        latest_thread = GetCurrentThreadId();
        probe_leave(thread);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

void crashes_note_end(DWORD status)
{
    uint64_t noted = latest;
    probe_thread *thread = noted && noted >> 32 == status && latest_thread == GetCurrentThreadId()
                               ? probe_enter()
                               : NULL;
    if (thread) {
        char code[9] = "";
        for (int i = 0; i < 8; i++)
            code[i] = "0123456789abcdef"[noted >> (60 - 4 * i) & 15];
        calls_make(WIRE_CALL_CRASH, (uint32_t)noted, code);
        probe_leave(thread);
    }
}

void crashes_start(void)
{
    AddVectoredExceptionHandler(TRUE, note_exception);
}
