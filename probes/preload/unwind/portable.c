/* Walks stacks with the compiler's own unwinder, on any processor. The probe links a private copy,
 * which has no registered frames and so takes no lock and allocates nothing. */
#include <errno.h>
#include <unwind.h>

#include "probes/preload/stacks.h"
#include "probes/preload/unwind/unwind.h"

unwind_rule unwind_rule_at(const void *unwind_table, uintptr_t code)
{
    (void)unwind_table;
    (void)code;
    return (unwind_rule){ .step = STEP_NONE };
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *trace)
{
    uintptr_t code = _Unwind_GetIP(frame);
    if (!code)
        return _URC_END_OF_STACK;
    unwind_rule rule = stacks_rule(code);
    bool more = stacks_add_frame(trace, rule) && rule.location != WIRE_GENERATED_CODE;
    return more ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t unwind_stack(probe_thread *thread, call_site site)
{
    (void)site;
    stack_trace *trace = stacks_scratch(thread, sizeof *trace);
    if (!trace)
        return WIRE_UNKNOWN_STACK;
    int error = errno;
    trace->depth = 0;
    _Unwind_Backtrace(add_frame, trace);
    errno = error;
    return stacks_number(trace);
}
