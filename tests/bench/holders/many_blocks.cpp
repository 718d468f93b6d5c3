// usage: many_blocks COUNT   Holds about that many blocks in two maps, a tenth of them lost. It
// prints its heap's size, and waits for the end of its input.
#include <cstdio>
#include <cstdlib>
#include <malloc.h>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

struct Asset {
    std::string name;
    char header[64];
};

std::unordered_map<long, std::unique_ptr<Asset>> g_assets;
std::map<long, std::string> g_names;
static void *volatile sink;

int main(int, char **argv)
{
    for (long count = 0; count < atol(argv[1]); count += 10) {
        for (int i = 0; i < 3; i++) {
            auto &asset = g_assets[rand()] = std::make_unique<Asset>();
            asset->name.resize(i ? 0 : 200);
        }
        g_names[rand()].resize(200);
        sink = malloc(150);
    }
    struct mallinfo2 heap = mallinfo2();
    printf("%zu\n", heap.arena + heap.hblkhd);
    fflush(stdout);
    return getchar() != EOF;
}
