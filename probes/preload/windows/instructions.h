/* Moves the x64 instructions with which functions begin to another address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define JUMP_BYTES 5
#define TRAMPOLINE_BYTES 48

/* Writes code that does what the function's first JUMP_BYTES do and then goes on within it. False
 * for an instruction that is not known, or cannot be moved that far. */
bool instructions_make_trampoline(const uint8_t *function, uint8_t *trampoline);
/* Fills `bytes` with a jump that is to lie at `from`. */
bool instructions_make_jump(uint8_t *bytes, const uint8_t *from, const uint8_t *to);
