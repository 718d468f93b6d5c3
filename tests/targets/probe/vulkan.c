/* Vulkan device memory, through the loader's functions or through the device's own. */
#include <vulkan/vulkan.h>

#include "tests/targets/probe/stage.h"

static VkDevice device;
static VkDeviceMemory memory;
static PFN_vkAllocateMemory allocate_memory = vkAllocateMemory;
static PFN_vkFreeMemory free_memory = vkFreeMemory;

ACT(start)
{
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkInstanceCreateInfo wanted = { .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO };
    CHECK(vkCreateInstance(&wanted, NULL, &instance) == VK_SUCCESS);
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){ 1 }, &gpu) >= 0);
    VkDeviceQueueCreateInfo queue = { .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &(float){ 1 } };
    VkDeviceCreateInfo info = { .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue };
    CHECK(vkCreateDevice(gpu, &info, NULL, &device) == VK_SUCCESS);
    if (!number)
        return;
    PFN_vkGetDeviceProcAddr find =
        (PFN_vkGetDeviceProcAddr)vkGetInstanceProcAddr(instance, "vkGetDeviceProcAddr");
    allocate_memory = (PFN_vkAllocateMemory)find(device, "vkAllocateMemory");
    free_memory = (PFN_vkFreeMemory)find(device, "vkFreeMemory");
}

ACT(allocate)
{
    VkMemoryAllocateInfo info = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .allocationSize = number };
    CHECK(allocate_memory(device, &info, NULL, &memory) == VK_SUCCESS);
}

ACT(free)
{
    free_memory(device, memory, NULL);
}

ACT(destroy_device)
{
    vkDestroyDevice(device, NULL);
}

ACT(load_level)
{
    act_allocate(1 << 20);
    act_free(0);
    if (number)
        act_allocate(number);
}
