#include "probes/holders/linux/marker/locals.h"

#include <dwarf.h>
#include <elfutils/version.h>

enum { MOST_FRAMES = 256 };

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
    (void)dwfl;
    const stopped_threads *threads = &((const image *)context)->system->threads;
    stopped_thread *next = *thread ? (stopped_thread *)*thread + 1 : threads->items;
    *thread = next;
    return next < threads->items + threads->count ? next->id : 0;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    *word = image_word_at(context, address);
    return true;
}

static bool set_registers(Dwfl_Thread *handle, void *context)
{
    const stopped_thread *thread = context;
    dwfl_thread_state_register_pc(handle, thread->program_counter);
    return dwfl_thread_state_registers(handle, 0, THREAD_REGISTERS, thread->registers);
}

static int add_frame(Dwfl_Frame *state, void *context)
{
    stack_frames *frames = context;
    stack_frame frame = { 0 };
    bool is_first;
    if (frames->count == MOST_FRAMES || !dwfl_frame_pc(state, &frame.program_counter, &is_first))
        return DWARF_CB_ABORT;
    frame.program_counter -= !is_first;
#if _ELFUTILS_PREREQ(0, 188)
    for (unsigned i = 0; i < THREAD_REGISTERS; i++)
        frame.known |= (uint64_t)(dwfl_frame_reg(state, i, &frame.registers[i]) == 0) << i;
#endif
    if (frames->count)
        PL_LAST(*frames).caller_stack = frame.registers[STACK_POINTER];
    PL_PUSH(*frames, frame);
    return DWARF_CB_OK;
}

stack_frames *locals_unwind(const modules *all, const image *copy)
{
    static const Dwfl_Thread_Callbacks callbacks = { .next_thread = next_thread,
                                                     .memory_read = read_word,
                                                     .set_initial_registers = set_registers };
    const stopped_threads *threads = &copy->system->threads;
    stack_frames *frames = pl_alloc(threads->count, sizeof *frames);
    if (dwfl_attach_state(all->dwfl, NULL, copy->system->pid, &callbacks, (void *)copy))
        for (size_t i = 0; i < threads->count; i++)
            dwfl_getthread_frames(all->dwfl, threads->items[i].id, add_frame, &frames[i]);
    return frames;
}

/* One word, looked for in one frame. */
typedef struct {
    const image *copy;
    const stack_frame *frame;
    uint64_t program_counter; /* of the file */
    uint64_t base;            /* the frame's, or 0 */
    uint64_t address, value;
    bool by_value;
} search;

static uint64_t register_of(const stack_frame *frame, unsigned number)
{
    return number < THREAD_REGISTERS && frame->known >> number & 1 ? frame->registers[number] : 0;
}

static size_t location_of(const search *s, Dwarf_Die *die, unsigned name, Dwarf_Op **ops)
{
    Dwarf_Attribute attribute;
    size_t count;
    return dwarf_attr(die, name, &attribute) &&
                   dwarf_getlocation_addr(&attribute, s->program_counter, ops, &count, 1) == 1
               ? count
               : 0;
}

static bool is_register(const Dwarf_Op *op)
{
    return op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31;
}

/* What a single operation yields, or 0. */
static uint64_t evaluate(const search *s, const Dwarf_Op *op)
{
    if (op->atom == DW_OP_call_frame_cfa)
        return s->frame->caller_stack;
    if (is_register(op))
        return register_of(s->frame, op->atom - DW_OP_reg0);
    bool is_relative = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
    uint64_t base = is_relative               ? register_of(s->frame, op->atom - DW_OP_breg0)
                    : op->atom == DW_OP_fbreg ? s->base
                                              : 0;
    return base ? base + op->number : 0;
}

/* The word's offset in a piece of a variable, or UINT64_MAX. */
static uint64_t offset_in_piece(const search *s, const Dwarf_Op *op, debug_type type, uint64_t size)
{
    uint64_t place = evaluate(s, op);
    if (!place)
        return UINT64_MAX;
    if (is_register(op))
        return s->by_value && place == s->value ? 0 : UINT64_MAX;
    if (s->by_value)
        return image_word_at(s->copy, place) == s->value ? 0 : UINT64_MAX;
    uint64_t offset = s->address - place;
    return (size ? offset < size : type_reaches(type, offset)) ? offset : UINT64_MAX;
}

static bool find_in_variable(const search *s, Dwarf_Die *die, local_variable *found)
{
    Dwarf_Op *ops;
    size_t count = location_of(s, die, DW_AT_location, &ops);
    uint64_t start = 0;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && ops[end].atom != DW_OP_piece)
            end++;
        uint64_t size = end < count ? ops[end].number : 0;
        uint64_t offset =
            end == first + 1 ? offset_in_piece(s, &ops[first], found->type, size) : UINT64_MAX;
        if (offset != UINT64_MAX) {
            found->offset = start + offset;
            return true;
        }
        start += size;
    }
    return false;
}

static bool find_in_frame(search *s, module *m, local_variable *found)
{
    s->program_counter = s->frame->program_counter - m->bias;
    PL_AUTO scope_list scopes = module_scopes_at(m, s->program_counter);
    Dwarf_Op *ops;
    s->base = scopes.count && location_of(s, scopes.items, DW_AT_frame_base, &ops) == 1
                  ? evaluate(s, ops)
                  : 0;
    bool is_found = false;
    const char *function = NULL;
    PL_EACH (scope, scopes) {
        function = dwarf_tag(scope) == DW_TAG_lexical_block ? function : dwarf_diename(scope);
        Dwarf_Die die;
        for (bool more = !is_found && dwarf_child(scope, &die) == 0; more;
             more = !is_found && dwarf_siblingof(&die, &die) == 0) {
            local_variable candidate = { function, dwarf_diename(&die), type_of_entry(m, &die), 0 };
            is_found =
                candidate.function && candidate.name && find_in_variable(s, &die, &candidate);
            *found = is_found ? candidate : *found;
        }
    }
    return is_found;
}

local_variable locals_find(const modules *all, const image *copy, const stack_frames *frames,
                           uint64_t address)
{
    local_variable found = { 0 };
    for (int by_value = 0; by_value < 2; by_value++)
        for (size_t i = frames->count; i--;) {
            search s = { copy,    &frames->items[i], 0, 0, address, image_word_at(copy, address),
                         by_value };
            module *m = modules_at(all, s.frame->program_counter);
            if (m && find_in_frame(&s, m, &found))
                return found;
        }
    return found;
}
