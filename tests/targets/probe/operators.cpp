// Every form of operator new and delete.
#include <cstdint>
#include <new>

#include "tests/targets/probe/stage.h"

namespace
{
constexpr std::align_val_t wide{ 128 };
constexpr size_t size = 256;
void *held[12];
volatile size_t too_much = PTRDIFF_MAX / 2;
int handler_calls;

void give_up()
{
    if (++handler_calls % 2 == 0)
        std::set_new_handler(nullptr);
}

template <typename Allocate> bool throws(Allocate allocate)
{
    try {
        stage_keep(allocate());
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}
} // namespace

ACT(new_all_forms)
{
    void *blocks[] = {
        operator new(size),
        operator new(size),
        operator new(size, std::nothrow),
        operator new[](size),
        operator new[](size),
        operator new[](size, std::nothrow),
        operator new(size, wide),
        operator new(size, wide),
        operator new(size, wide, std::nothrow),
        operator new[](size, wide),
        operator new[](size, wide),
        operator new[](size, wide, std::nothrow),
    };
    for (size_t i = 0; i < 12; i++) {
        held[i] = stage_keep(blocks[i]);
        CHECK(i < 6 || reinterpret_cast<uintptr_t>(held[i]) % size_t(wide) == 0);
    }
}

ACT(delete_all_forms)
{
    operator delete(held[0]);
    operator delete(held[1], size);
    operator delete(held[2], std::nothrow);
    operator delete[](held[3]);
    operator delete[](held[4], size);
    operator delete[](held[5], std::nothrow);
    operator delete(held[6], wide);
    operator delete(held[7], size, wide);
    operator delete(held[8], wide, std::nothrow);
    operator delete[](held[9], wide);
    operator delete[](held[10], size, wide);
    operator delete[](held[11], wide, std::nothrow);
}

ACT(fail_to_new)
{
    CHECK(!operator new(too_much, std::nothrow));
    CHECK(!operator new[](too_much, wide, std::nothrow));
    CHECK(throws([] { return operator new[](too_much, wide); }));
    handler_calls = 0;
    std::set_new_handler(give_up);
    CHECK(throws([] { return operator new(too_much); }) && handler_calls == 2);
}
