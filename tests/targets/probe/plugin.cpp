// A library that the actor loads and unloads.
#include <dlfcn.h>
#include <sys/mman.h>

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

extern "C" void *plugin_take(size_t size)
{
    return malloc(size);
}

extern "C" void plugin_give(void *block)
{
    free(block);
}

extern "C" void *plugin_map(size_t size)
{
    return mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// The next definition after this library's own, which is right only if dlsym knows its caller.
extern "C" void *plugin_next()
{
    return dlsym(RTLD_NEXT, "plugin_next");
}
