#include "probes/preload/windows/instructions.h"

#include <string.h>

enum { JUMP = 0xe9, TWO_BYTES = 0x0f };

typedef struct {
    size_t size;            /* 0 if it is not known */
    size_t displacement_at; /* of 32 bits from its end; or 0 */
} instruction;

/* The operand that a ModRM byte describes, and then an immediate. */
static instruction with_operand(const uint8_t *code, size_t at, size_t immediate)
{
    int mode = code[at] >> 6, base = code[at] & 7;
    at++;
    if (mode == 0 && base == 5)
        return (instruction){ at + 4 + immediate, at };
    if (mode != 3 && base == 4)
        base = code[at++] & 7;
    return (instruction){ at +
                              (mode == 1                           ? 1
                               : mode == 2 || (!mode && base == 5) ? 4
                                                                   : 0) +
                              immediate,
                          0 };
}

static instruction decode_two_bytes(const uint8_t *code, size_t at)
{
    uint8_t op = code[at++];
    if (op >= 0x80 && op <= 0x8f) /* conditional jump */
        return (instruction){ at + 4, at };
    bool known = op == 0x10 || op == 0x11 || op == 0x1e || op == 0x1f || op == 0x28 || op == 0x29 ||
                 op == 0x57 || (op >= 0x40 && op <= 0x4f) || op == 0xb6 || op == 0xb7;
    return known ? with_operand(code, at, 0) : (instruction){ 0 };
}

/* No call is moved: its return address would lie where no unwinder could follow. */
static instruction decode(const uint8_t *code)
{
    size_t at = 0, word = 4;
    for (; at < 3 && (code[at] == 0x65 || code[at] == 0x66 || code[at] == 0xf3); at++)
        word = code[at] == 0x66 ? 2 : word;
    bool wide = (code[at] & 0xf8) == 0x48;
    at += (code[at] & 0xf0) == 0x40;
    word = wide ? 4 : word;
    uint8_t op = code[at++];
    int extension = code[at] >> 3 & 7;
    if ((op >= 0x50 && op <= 0x5f) || op == 0x90) /* push, pop, nop */
        return (instruction){ at, 0 };
    if ((op < 0x40 && (op & 7) < 4) || (op >= 0x84 && op <= 0x8b) || op == 0x8d || op == 0x63 ||
        (op == 0xff && extension != 2 && extension != 3))
        return with_operand(code, at, 0);
    if (op == 0x80 || op == 0x83 || op == 0xc1 || op == 0xc6 || (op == 0xf6 && !extension))
        return with_operand(code, at, 1);
    if (op == 0x81 || op == 0xc7 || (op == 0xf7 && !extension))
        return with_operand(code, at, word);
    if (op >= 0xb8 && op <= 0xbf) /* mov of an immediate */
        return (instruction){ at + (wide ? 8 : word), 0 };
    if (op == JUMP)
        return (instruction){ at + 4, at };
    return op == TWO_BYTES ? decode_two_bytes(code, at) : (instruction){ 0 };
}

static bool put_displacement(uint8_t *place, const uint8_t *end, const uint8_t *to)
{
    int64_t distance = (intptr_t)to - (intptr_t)end;
    memcpy(place, &(int32_t){ (int32_t)distance }, 4);
    return distance == (int32_t)distance;
}

bool instructions_make_jump(uint8_t *bytes, const uint8_t *from, const uint8_t *to)
{
    bytes[0] = JUMP;
    return put_displacement(bytes + 1, from + JUMP_BYTES, to);
}

bool instructions_make_trampoline(const uint8_t *function, uint8_t *trampoline)
{
    const uint8_t *code = function;
    uint8_t *out = trampoline;
    while (code < function + JUMP_BYTES) {
        instruction found = decode(code);
        const uint8_t *target = NULL;
        size_t size = found.size;
        if ((*code & 0xf0) == 0x70) { /* a short conditional jump becomes a long one */
            out[0] = TWO_BYTES;
            out[1] = *code + 0x10;
            found = (instruction){ 6, 2 };
            size = 2;
            target = code + size + (int8_t)code[1];
        } else if (!size) {
            return false;
        } else {
            memcpy(out, code, size);
            int32_t distance;
            memcpy(&distance, code + found.displacement_at, 4);
            target = found.displacement_at ? code + size + distance : NULL;
        }
        if (target && ((target >= function && target < function + JUMP_BYTES) ||
                       !put_displacement(out + found.displacement_at, out + found.size, target)))
            return false;
        code += size;
        out += found.size;
    }
    return instructions_make_jump(out, out, code);
}
