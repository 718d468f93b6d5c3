// A library that the actor loads and unloads.
#include <stdexcept>
#include <string>
#include <vector>

static std::vector<int> table(100);

// Asks through the C++ runtime, which must not be charged for it.
extern "C" void plugin_leak(size_t size)
{
    (new std::string)->reserve(size - sizeof(std::string) - 1);
}

extern "C" void plugin_throw()
{
    throw std::runtime_error(std::string(table.size(), 'x'));
}
