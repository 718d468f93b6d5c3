/* A frame's rule from the tables by which Windows unwinds exceptions on x64. Each function's codes
 * undo its prologue, last instruction first. */
#include <stdbool.h>
#include <windows.h>

#include "probes/preload/frame_rule.h"

enum {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    EPILOGUE,
    SAVE_XMM = 8,
    SAVE_XMM_FAR,
};
enum { RBP = 5, CHAINED = 4, MAX_CHAIN = 32, LARGEST_FRAME = 1 << 28, FARTHEST_SLOT = 2047 };

typedef struct {
    uint8_t version_and_flags, prologue_size, code_count, frame;
    uint16_t codes[];
} unwind_info;

/* Both offsets are from rsp or, once that is the base, from rbp. */
typedef struct {
    bool from_rbp, saves_rbp;
    int64_t top, rbp_at;
} frame;

static int slots_of(uint16_t code) /* or 0 for one that cannot be followed */
{
    static const uint8_t slots[16] = { 1, 2, 1, 1, 2, 3, 1, 0, 2, 3 };
    return slots[code >> 8 & 15] + ((code >> 8 & 15) == ALLOCATE_LARGE && code >> 12);
}

static bool apply(const unwind_info *info, uint64_t offset_in_function, frame *f)
{
    /* Registers are saved above the bottom of the frame's fixed part. */
    int64_t frame_offset = 16 * (int64_t)(info->frame >> 4);
    int64_t bottom = info->frame & 15 ? -frame_offset : f->top;
    for (int i = 0, slots; i < info->code_count; i += slots) {
        const uint16_t *code = &info->codes[i];
        int operation = *code >> 8 & 15, detail = *code >> 12;
        if (!(slots = slots_of(*code)) || i + slots > info->code_count)
            return false;
        int64_t operand = slots == 3   ? code[1] | (int64_t)code[2] << 16
                          : slots == 2 ? 8 * code[1]
                                       : 0;
        if (offset_in_function < (*code & 0xffu) || operation == EPILOGUE)
            continue;
        bool saves = operation == SAVE_REGISTER || operation == SAVE_REGISTER_FAR;
        if ((saves || operation == PUSH_REGISTER) && detail == RBP) {
            f->saves_rbp = true;
            f->rbp_at = saves ? bottom + operand : f->top;
        }
        if (operation == SET_FRAME_REGISTER) {
            if ((info->frame & 15) != RBP)
                return false;
            f->from_rbp = true;
            f->top = -frame_offset;
        }
        f->top += operation == PUSH_REGISTER    ? 8
                  : operation == ALLOCATE_SMALL ? 8 * detail + 8
                  : operation == ALLOCATE_LARGE ? operand
                                                : 0;
    }
    return true;
}

static const RUNTIME_FUNCTION *function_around(const char *base, IMAGE_DATA_DIRECTORY table,
                                               uint64_t offset)
{
    const RUNTIME_FUNCTION *functions = (const void *)(base + table.VirtualAddress);
    for (size_t low = 0, high = table.Size / sizeof *functions; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < functions[middle].BeginAddress)
            high = middle;
        else if (offset >= functions[middle].EndAddress)
            low = middle + 1;
        else
            return &functions[middle];
    }
    return NULL;
}

static unwind_rule rule_of(const frame *f)
{
    int64_t cfa_offset = f->top + 8, rbp_slot = f->saves_rbp ? (f->rbp_at - cfa_offset) / 8 : 0;
    if (cfa_offset >= LARGEST_FRAME)
        return (unwind_rule){ .step = STEP_NONE };
    /* rbp may be saved in the caller's home space, above the CFA. */
    bool lost = rbp_slot < -FARTHEST_SLOT || rbp_slot + RBP_ABOVE > FARTHEST_SLOT;
    return (unwind_rule){ .step = f->from_rbp ? STEP_FROM_RBP : STEP_FROM_RSP,
                          .cfa_offset = (int32_t)cfa_offset,
                          .rbp_slot = !f->saves_rbp  ? RBP_UNCHANGED
                                      : lost         ? RBP_LOST
                                      : rbp_slot < 0 ? (int32_t)rbp_slot
                                                     : (int32_t)rbp_slot + RBP_ABOVE };
}

unwind_rule unwind_rule_at(const void *unwind_table, uintptr_t code)
{
    const char *base = unwind_table; /* the whole module */
    const IMAGE_OPTIONAL_HEADER64 *options =
        &((const IMAGE_NT_HEADERS64 *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew))
             ->OptionalHeader;
    IMAGE_DATA_DIRECTORY table = options->DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION];
    uint64_t offset = code - (uintptr_t)base, size = options->SizeOfImage;
    const RUNTIME_FUNCTION *function = options->Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC &&
                                               (uint64_t)table.VirtualAddress + table.Size <= size
                                           ? function_around(base, table, offset)
                                           : NULL;
    frame f = { 0 };
    for (int links = 0; function && links < MAX_CHAIN; links++) {
        uint64_t at = function->UnwindData;
        const unwind_info *info = (const void *)(base + at);
        if (at + sizeof *function > size)
            break;
        if (at & 1) { /* it shares another entry's codes */
            function = (const void *)(base + at - 1);
            continue;
        }
        const RUNTIME_FUNCTION *parent = (const void *)&info->codes[(info->code_count + 1) & ~1];
        if ((const char *)(parent + 1) > base + size ||
            !apply(info, links ? UINT64_MAX : offset + 1 - function->BeginAddress, &f))
            break;
        if (!(info->version_and_flags >> 3 & CHAINED))
            return rule_of(&f);
        function = parent;
    }
    return (unwind_rule){ .step = STEP_NONE };
}
