/* Reads the x86-64 unwind rule for one address out of .eh_frame. The format is in the Linux
 * Standard Base ("Exception Frames") and in DWARF 5, section 6.4. */
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "probes/preload/frame_rule.h"

enum { RBP = 6, RSP = 7, RETURN_ADDRESS = 16 };
enum { OP_DEREF = 0x06, OP_BREG_RBP = 0x70 + RBP };
enum { TABLE_OF_32_BIT_OFFSETS = 0x3b, COUNT_IN_32_BITS = 0x03 };
enum { MAX_REMEMBERED_ROWS = 4 };

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40, /* these three carry an operand in their low six bits */
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

typedef struct {
    const uint8_t *at, *end;
} reader;

typedef struct {
    enum { SAME, AT_CFA_OFFSET, AT_RBP, ELSEWHERE } where;
    int64_t offset;
} saved_register;

typedef struct {
    enum { CFA_UNKNOWN, CFA_REGISTER_PLUS, CFA_WORD_AT_RBP_PLUS } cfa;
    uint64_t cfa_register;
    int64_t cfa_offset;
    saved_register rbp, return_address;
} cfi_row;

typedef struct {
    uint64_t code_alignment;
    int64_t data_alignment;
    uint8_t address_encoding;
    bool has_augmentation_data;
    uint64_t position, wanted; /* from the function's start */
    cfi_row now, initial, remembered[MAX_REMEMBERED_ROWS];
    size_t remembered_count;
} machine;

static uint64_t read_fixed(reader *in, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, in->at, size);
    in->at += size;
    return value;
}

static uint64_t read_leb128(reader *in, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? value | ~0ull << shift : value;
}

static uint64_t read_unsigned(reader *in)
{
    return read_leb128(in, false);
}

static int64_t read_signed(reader *in)
{
    return read_leb128(in, true);
}

/* Only sizes are read this way, so neither the sign nor the base matters. */
static uint64_t read_encoded(reader *in, uint8_t encoding)
{
    static const uint8_t sizes[8] = { 8, 0, 2, 4, 8 };
    return sizes[encoding & 7] ? read_fixed(in, sizes[encoding & 7]) : read_unsigned(in);
}

static reader read_block(reader *in)
{
    uint64_t size = read_unsigned(in);
    in->at += size;
    return (reader){ in->at - size, in->at };
}

static reader open_record(const uint8_t *record)
{
    reader in = { record, NULL };
    uint64_t size = read_fixed(&in, 4);
    in.end = in.at + size;
    return in;
}

static void save(machine *state, uint64_t number, saved_register saved)
{
    if (number == RBP)
        state->now.rbp = saved;
    else if (number == RETURN_ADDRESS)
        state->now.return_address = saved;
}

static void restore(machine *state, uint64_t number)
{
    save(state, number, number == RBP ? state->initial.rbp : state->initial.return_address);
}

/* The two expressions that GCC writes for a function that realigns its stack. */
static void define_cfa_by(cfi_row *now, reader expression)
{
    now->cfa = CFA_UNKNOWN;
    if (*expression.at++ != OP_BREG_RBP)
        return;
    now->cfa_offset = read_signed(&expression);
    if (expression.at + 1 == expression.end && *expression.at == OP_DEREF)
        now->cfa = CFA_WORD_AT_RBP_PLUS;
}

static saved_register saved_by(reader expression)
{
    bool at_rbp = expression.end - expression.at == 2 && expression.at[0] == OP_BREG_RBP &&
                  expression.at[1] == 0;
    return (saved_register){ .where = at_rbp ? AT_RBP : ELSEWHERE };
}

static bool run_register_instruction(machine *state, uint8_t code, reader *in)
{
    uint64_t number = read_unsigned(in);
    switch (code) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF: {
        int64_t slots = read_leb128(in, code == CFA_OFFSET_EXTENDED_SF);
        save(state, number, (saved_register){ AT_CFA_OFFSET, slots * state->data_alignment });
        return true;
    }
    case CFA_RESTORE_EXTENDED:
        restore(state, number);
        return true;
    case CFA_SAME_VALUE:
        save(state, number, (saved_register){ .where = SAME });
        return true;
    case CFA_REGISTER:
        read_unsigned(in);
        /* fall through */
    case CFA_UNDEFINED:
        save(state, number, (saved_register){ .where = ELSEWHERE });
        return true;
    case CFA_EXPRESSION:
        save(state, number, saved_by(read_block(in)));
        return true;
    default:
        return false;
    }
}

static bool run_long_instruction(machine *state, uint8_t code, reader *in)
{
    cfi_row *now = &state->now;
    switch (code) {
    case CFA_NOP:
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(in);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->position += read_fixed(in, 1 << (code - CFA_ADVANCE_LOC1)) * state->code_alignment;
        return true;
    case CFA_REMEMBER_STATE:
        if (state->remembered_count == MAX_REMEMBERED_ROWS)
            return false;
        state->remembered[state->remembered_count++] = *now;
        return true;
    case CFA_RESTORE_STATE:
        if (!state->remembered_count)
            return false;
        *now = state->remembered[--state->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
        now->cfa = CFA_REGISTER_PLUS;
        now->cfa_register = read_unsigned(in);
        if (code == CFA_DEF_CFA_REGISTER)
            return true;
        /* fall through */
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        now->cfa_offset = code == CFA_DEF_CFA || code == CFA_DEF_CFA_OFFSET
                              ? (int64_t)read_unsigned(in)
                              : read_signed(in) * state->data_alignment;
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        define_cfa_by(now, read_block(in));
        return true;
    default:
        return run_register_instruction(state, code, in);
    }
}

static bool run(machine *state, reader in)
{
    while (in.at < in.end && state->position <= state->wanted) {
        uint8_t code = *in.at++, operand = code & 0x3f;
        if (code >= CFA_RESTORE) {
            restore(state, operand);
        } else if (code >= CFA_OFFSET) {
            int64_t offset = (int64_t)read_unsigned(&in) * state->data_alignment;
            save(state, operand, (saved_register){ AT_CFA_OFFSET, offset });
        } else if (code >= CFA_ADVANCE_LOC) {
            state->position += operand * state->code_alignment;
        } else if (!run_long_instruction(state, code, &in)) {
            return false;
        }
    }
    return true;
}

static bool read_augmentation(machine *state, const char *letters, reader data)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            state->address_encoding = *data.at++;
        else if (*letters == 'L')
            data.at++;
        else if (*letters == 'P')
            read_encoded(&data, read_fixed(&data, 1));
        else
            return false; /* S among them: a signal's frame */
    }
    return true;
}

static bool run_common_entry(machine *state, reader in)
{
    in.at += 4;
    uint8_t version = *in.at++;
    const char *augmentation = (const char *)in.at;
    in.at += strlen(augmentation) + 1;
    state->code_alignment = read_unsigned(&in);
    state->data_alignment = read_signed(&in);
    if (version > 3 || read_unsigned(&in) != RETURN_ADDRESS)
        return false;
    state->has_augmentation_data = *augmentation;
    if (*augmentation &&
        (*augmentation != 'z' || !read_augmentation(state, augmentation + 1, read_block(&in))))
        return false;
    bool understood = run(state, in);
    state->initial = state->now;
    return understood;
}

static bool run_function_entry(machine *state, reader in)
{
    const uint8_t *link = in.at;
    if (!run_common_entry(state, open_record(link - read_fixed(&in, 4))))
        return false;
    read_encoded(&in, state->address_encoding);
    if (state->wanted >= read_encoded(&in, state->address_encoding))
        return false; /* code without an entry of its own, such as assembly */
    if (state->has_augmentation_data)
        read_block(&in);
    return run(state, in);
}

typedef struct {
    int32_t function, entry; /* from the header */
} table_entry;

static const table_entry *search_table(const uint8_t *header, intptr_t code)
{
    if (header[0] != 1 || header[2] != COUNT_IN_32_BITS || header[3] != TABLE_OF_32_BIT_OFFSETS)
        return NULL;
    reader in = { header + 4, NULL };
    read_encoded(&in, header[1]);
    size_t low = 0, high = read_fixed(&in, 4);
    const table_entry *table = (const table_entry *)in.at;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table[middle].function <= code)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &table[low - 1] : NULL;
}

static unwind_rule rule_of(const cfi_row *found)
{
    unwind_rule rule = { .step = STEP_NONE, .cfa_offset = found->cfa_offset };
    if (found->return_address.where != AT_CFA_OFFSET || found->return_address.offset != -8 ||
        rule.cfa_offset != found->cfa_offset)
        return rule;
    if (found->cfa == CFA_WORD_AT_RBP_PLUS && found->rbp.where == AT_RBP)
        rule.step = STEP_REALIGNED;
    else if (found->cfa == CFA_REGISTER_PLUS && found->cfa_register == RSP)
        rule.step = STEP_FROM_RSP;
    else if (found->cfa == CFA_REGISTER_PLUS && found->cfa_register == RBP)
        rule.step = STEP_FROM_RBP;

    rule.rbp_slot = found->rbp.offset / 8;
    if (found->rbp.where == SAME)
        rule.rbp_slot = RBP_UNCHANGED;
    else if (rule.rbp_slot >= 0 || rule.rbp_slot * 8 != found->rbp.offset)
        rule.rbp_slot = RBP_LOST;
    return rule;
}

unwind_rule unwind_rule_at(const void *unwind_table, uintptr_t code)
{
    const uint8_t *header = unwind_table;
    intptr_t offset = code - (uintptr_t)header;
    const table_entry *found = header ? search_table(header, offset) : NULL;
    machine state = { .wanted = found ? offset - found->function : 0 };
    if (!found || !run_function_entry(&state, open_record(header + found->entry)))
        return (unwind_rule){ .step = STEP_NONE };
    return rule_of(&state.now);
}
