#include <vulkan/vulkan.h>
#define XR_USE_GRAPHICS_API_VULKAN
#include <openxr/openxr_platform.h>

#define EXTENSION "XR_KHR_vulkan_enable2"
#define IMAGE_TYPE XR_TYPE_SWAPCHAIN_IMAGE_VULKAN_KHR
#define ROWS_RUN_UPWARD 0
#define VK(name, ...) ((PFN_vk##name)get_vulkan(vk.instance, "vk" #name))(__VA_ARGS__)
#ifdef _WIN32
#define VULKAN_LOADER "vulkan-1.dll"
#else
#define VULKAN_LOADER "libvulkan.so.1"
#endif

static PFN_vkGetInstanceProcAddr get_vulkan;
static XrGraphicsBindingVulkanKHR vk = {XR_TYPE_GRAPHICS_BINDING_VULKAN_KHR};
static VkQueue queue;
static VkCommandBuffer commands;

static int is_depth(int64_t format) { return format >= VK_FORMAT_D16_UNORM; }

static const void *open_device(void) {
    VkResult result;
    get_vulkan = SYMBOL(VULKAN_LOADER, "vkGetInstanceProcAddr");
    XR(GetVulkanGraphicsRequirements2KHR, instance, system_id, &(XrGraphicsRequirementsVulkanKHR){XR_TYPE_GRAPHICS_REQUIREMENTS_VULKAN_KHR});
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    XR(CreateVulkanInstanceKHR, instance, &(XrVulkanInstanceCreateInfoKHR){XR_TYPE_VULKAN_INSTANCE_CREATE_INFO_KHR, 0, system_id, 0,
        get_vulkan, &(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, 0, 0, &application}}, &vk.instance, &result);
    check(result == VK_SUCCESS, "no Vulkan");
    XR(GetVulkanGraphicsDevice2KHR, instance, &(XrVulkanGraphicsDeviceGetInfoKHR){XR_TYPE_VULKAN_GRAPHICS_DEVICE_GET_INFO_KHR, 0,
        system_id, vk.instance}, &vk.physicalDevice);
    VkPhysicalDeviceVulkan13Features features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = 1};
    VkDeviceQueueCreateInfo one_queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, 0, 0, 0, 1, &(float){1}};
    XR(CreateVulkanDeviceKHR, instance, &(XrVulkanDeviceCreateInfoKHR){XR_TYPE_VULKAN_DEVICE_CREATE_INFO_KHR, 0, system_id, 0, get_vulkan,
        vk.physicalDevice, &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &one_queue}}, &vk.device, &result);
    check(result == VK_SUCCESS, "no Vulkan 1.3 device");
    VkCommandPool pool;
    VK(GetDeviceQueue, vk.device, 0, 0, &queue);
    VK(CreateCommandPool, vk.device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, 0,
        VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT}, 0, &pool);
    VK(AllocateCommandBuffers, vk.device, &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, 0, pool, 0, 1}, &commands);
    return &vk;
}

static VkRenderingAttachmentInfo attachment(Image image, int layer, VkImageAspectFlags aspect, VkImageLayout layout) {
    VkRenderingAttachmentInfo info = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageLayout = layout};
    VK(CreateImageView, vk.device, &(VkImageViewCreateInfo){VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, 0, 0, (VkImage)image.handle,
        VK_IMAGE_VIEW_TYPE_2D, image.format, {0}, {aspect, 0, 1, layer, 1}}, 0, &info.imageView);
    return info;
}

static void paint(Target target, Fill *fills, int count) {
    VkRenderingAttachmentInfo colour = attachment(target.colour, target.layer, VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    VkRenderingAttachmentInfo depth = attachment(target.depth, target.layer, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    VK(BeginCommandBuffer, commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
    VK(CmdBeginRendering, commands, &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO, 0, 0, {{0, 0}, {target.width, target.height}}, 1, 0, 1, &colour, &depth});
    for (Fill *fill = fills; fill < fills + count; fill++) {
        VkClearAttachment clears[] = {{VK_IMAGE_ASPECT_COLOR_BIT}, {VK_IMAGE_ASPECT_DEPTH_BIT, 0, {.depthStencil = {fill->depth}}}};
        memcpy(clears[0].clearValue.color.float32, fill->light, sizeof fill->light);
        VK(CmdClearAttachments, commands, 2, clears, 1, &(VkClearRect){{{fill->x, fill->y}, {fill->width, fill->height}}, 0, 1});
    }
    VK(CmdEndRendering, commands);
    VK(EndCommandBuffer, commands);
    VK(QueueSubmit, queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, 0);
    VK(QueueWaitIdle, queue);
    VK(DestroyImageView, vk.device, colour.imageView, 0);
    VK(DestroyImageView, vk.device, depth.imageView, 0);
}
