// Threads, fork, dlopen, exceptions and signals, all at once. Each worker leaks one block of
// malloc, one page and one block of a custom heap in each round; all else is given back.
#include <dlfcn.h>
#include <plateau.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/targets/probe/stage.h"

namespace
{
constexpr int workers = 4;
constexpr uint16_t heap = 3;

std::atomic<void *> exchanged[64];
std::atomic<long> signals_caught, pool_addresses;

void *map_page()
{
    void *page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    return page;
}

// Blocks pass between threads, so most are freed by another than their maker.
void exchange_blocks(unsigned &seed)
{
    for (int i = 0; i < 200; i++) {
        size_t size = 1 + rand_r(&seed) % 600;
        void *block = i % 3 ? malloc(size) : calloc(size, 1);
        plateau_record_alloc(heap, block, size, 0);
        void *old = exchanged[rand_r(&seed) % 64].exchange(block);
        plateau_record_free(heap, old, 0, 0);
        free(realloc(old, size + 100));
    }
    munmap(map_page(), 1);
    close(dup(STDIN_FILENO));
}

void throw_from_plugin()
{
    void *plugin = stage_keep(dlopen(stage_plugin_path(), RTLD_NOW));
    bool caught = false;
    try {
        reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_throw"))();
    } catch (const std::runtime_error &) {
        caught = true;
    }
    CHECK(caught && dlclose(plugin) == 0);
}

void run_child(unsigned &seed)
{
    pid_t child = fork();
    if (!child) {
        exchange_blocks(seed);
        _exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

NOT_INLINED void leak_under_stress()
{
    static char pool;
    stage_keep(malloc(1234));
    map_page();
    plateau_record_alloc(heap, &pool + pool_addresses++, 10, 0);
}

void work(long rounds, unsigned seed)
{
    for (long round = 0; round < rounds; round++) {
        exchange_blocks(seed);
        throw_from_plugin();
        std::thread([&] { exchange_blocks(seed); }).join();
        if (round % 4 == 0)
            run_child(seed);
        leak_under_stress();
    }
}

void on_signal(int)
{
    signals_caught++;
    plateau_gauge("signalled", 1);
}
} // namespace

ACT(stress)
{
    stage_plugin_path();
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(SIGUSR1, &action, nullptr);
    signals_caught = 0;
    plateau_gauge("signalled", 0);

    std::atomic<int> working{ workers };
    std::vector<std::thread> threads;
    threads.reserve(workers);
    for (int i = 0; i < workers; i++)
        threads.emplace_back([&, i] {
            work(number, i);
            while (!signals_caught)
                usleep(100);
            working--;
        });
    for (size_t i = 0; working; i++, usleep(200))
        pthread_kill(threads[i % workers].native_handle(), SIGUSR1);
    for (std::thread &thread : threads)
        thread.join();
    for (std::atomic<void *> &slot : exchanged) {
        plateau_record_free(heap, slot, 0, 0);
        free(slot.exchange(nullptr));
    }
}
