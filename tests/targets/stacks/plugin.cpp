// A plug-in that is unloaded after each use, and leaves an object behind every time.
#include <vector>

namespace effects
{

struct Reverb {
    __attribute__((noinline)) void prepare(int taps);
    std::vector<float> *buffer;
};

void Reverb::prepare(int taps)
{
    buffer = new std::vector<float>(taps);
}

} // namespace effects

extern "C" void plugin_run()
{
    effects::Reverb reverb;
    reverb.prepare(256);
    __asm__ volatile("" : : "r"(reverb.buffer) : "memory");
}
