/* Vulkan device memory. The arguments are: d a device, i a VkMemoryAllocateInfo, m memory, o where
 * that is put, n a function's name. */
#include "probes/preload/blocks.h"
#include "probes/preload/hooks/libraries.h"
#include "probes/preload/lock.h"

typedef struct {
    int32_t type;
    const void *extension;
    uint64_t size;
} allocate_info;

/* Two devices may give out the same handle. */
static uint64_t key_of(const hooked_call *call, uint64_t memory)
{
    return memory ^ call_argument(call, 'd') << 20;
}

static uintptr_t allocates(const hooked_call *call)
{
    uintptr_t result = call_real(call);
    probe_thread *thread = (int32_t)result == 0 ? probe_enter() : NULL;
    if (!thread)
        return result;
    block_birth birth = {
        .heap = WIRE_HEAP_VULKAN,
        .stack = unwind_if_wanted(thread, call->site),
        .address = key_of(call, *(const uint64_t *)call_argument(call, 'o')),
        .size = ((const allocate_info *)call_argument(call, 'i'))->size,
        .metadata = call_argument(call, 'd'),
        .kind = WIRE_DEVICE_MEMORY,
    };
    if (lock_take()) {
        blocks_remove_at(birth.heap, birth.address);
        blocks_add(&birth);
        lock_release();
    }
    probe_leave(thread);
    return result;
}

static bool is_of_device(const wire_block *block, const void *device)
{
    return block->metadata == (uintptr_t)device;
}

/* One piece of memory, or all of a device's. */
static uintptr_t frees(const hooked_call *call)
{
    if (probe_is_recording() && lock_take()) {
        if (call_has(call, 'm'))
            blocks_remove_at(WIRE_HEAP_VULKAN, key_of(call, call_argument(call, 'm')));
        else
            blocks_remove_if(WIRE_HEAP_VULKAN, is_of_device, (void *)call_argument(call, 'd'));
        lock_release();
    }
    return call_real(call);
}

static uintptr_t looks_up(const hooked_call *call)
{
    void *found = (void *)call_real(call);
    const hook *row = libraries_find_hook(vulkan_hooks, (const char *)call_argument(call, 'n'));
    return (uintptr_t)(row ? thunk_for(row, found, NULL) : found);
}

const hook vulkan_hooks[] = {
    { "vkGetInstanceProcAddr", looks_up, "-n" }, { "vkGetDeviceProcAddr", looks_up, "-n" },
    { "vkAllocateMemory", allocates, "di-o" },   { "vkFreeMemory", frees, "dm" },
    { "vkDestroyDevice", frees, "d" },           { NULL },
};
