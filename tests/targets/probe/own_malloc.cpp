// An actor with a malloc of its own, and the C++ runtime's operator new on top of that.
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "tests/targets/probe/stage.h"

alignas(16) static char pool[1 << 20];
static size_t used;

static bool is_own(const void *block)
{
    return reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(pool) < sizeof pool;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

void *malloc(size_t size)
{
    void *block = pool + used;
    used += size / 16 * 16 + 16;
    CHECK(used < sizeof pool / 2);
    return block;
}

void free(void *block)
{
    CHECK(!block || is_own(block));
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
    void *moved = malloc(size);
    return block ? memmove(moved, block, size) : moved;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

ACT(mix)
{
    int *made = new int;
    CHECK(is_own(stage_keep(made)));
    delete made;
    CHECK(is_own(reallocarray(stage_keep(malloc(10)), 10, 10)));
}
