"""The structures by which OpenXR meets each graphics API."""

from stereolint.capture.openxr.abi.structures import Typed, pointer, structure, u32, u64


@structure(XR_TYPE_GRAPHICS_BINDING_OPENGL_WIN32_KHR=1000023000)
class GraphicsBindingOpenGLWin32KHR(Typed):
    hDC: pointer
    hGLRC: pointer


@structure(XR_TYPE_GRAPHICS_BINDING_OPENGL_XLIB_KHR=1000023001)
class GraphicsBindingOpenGLXlibKHR(Typed):
    xDisplay: pointer
    visualid: u32
    glxFBConfig: pointer
    glxDrawable: u64
    glxContext: pointer


@structure(XR_TYPE_SWAPCHAIN_IMAGE_OPENGL_KHR=1000023004)
class SwapchainImageOpenGLKHR(Typed):
    image: u32


@structure(XR_TYPE_GRAPHICS_REQUIREMENTS_OPENGL_KHR=1000023005)
class GraphicsRequirementsOpenGLKHR(Typed):
    minApiVersionSupported: u64
    maxApiVersionSupported: u64


@structure(XR_TYPE_GRAPHICS_BINDING_VULKAN_KHR=1000025000)
class GraphicsBindingVulkanKHR(Typed):
    instance: pointer
    physicalDevice: pointer
    device: pointer
    queueFamilyIndex: u32
    queueIndex: u32


@structure(XR_TYPE_SWAPCHAIN_IMAGE_VULKAN_KHR=1000025001)
class SwapchainImageVulkanKHR(Typed):
    image: u64


@structure(XR_TYPE_GRAPHICS_REQUIREMENTS_VULKAN_KHR=1000025002)
class GraphicsRequirementsVulkanKHR(Typed):
    minApiVersionSupported: u64
    maxApiVersionSupported: u64


@structure(XR_TYPE_VULKAN_INSTANCE_CREATE_INFO_KHR=1000090000)
class VulkanInstanceCreateInfoKHR(Typed):
    systemId: u64
    createFlags: u64
    pfnGetInstanceProcAddr: pointer
    vulkanCreateInfo: pointer
    vulkanAllocator: pointer


@structure(XR_TYPE_VULKAN_DEVICE_CREATE_INFO_KHR=1000090001)
class VulkanDeviceCreateInfoKHR(Typed):
    systemId: u64
    createFlags: u64
    pfnGetInstanceProcAddr: pointer
    vulkanPhysicalDevice: pointer
    vulkanCreateInfo: pointer
    vulkanAllocator: pointer


@structure(XR_TYPE_VULKAN_GRAPHICS_DEVICE_GET_INFO_KHR=1000090003)
class VulkanGraphicsDeviceGetInfoKHR(Typed):
    systemId: u64
    vulkanInstance: pointer


@structure(XR_TYPE_GRAPHICS_BINDING_D3D11_KHR=1000027000)
class GraphicsBindingD3D11KHR(Typed):
    device: pointer


@structure(XR_TYPE_SWAPCHAIN_IMAGE_D3D11_KHR=1000027001)
class SwapchainImageD3D11KHR(Typed):
    texture: pointer


@structure(XR_TYPE_GRAPHICS_REQUIREMENTS_D3D11_KHR=1000027002)
class GraphicsRequirementsD3D11KHR(Typed):
    adapterLuid: u64
    minFeatureLevel: u32


@structure(XR_TYPE_GRAPHICS_BINDING_D3D12_KHR=1000028000)
class GraphicsBindingD3D12KHR(Typed):
    device: pointer
    queue: pointer


@structure(XR_TYPE_SWAPCHAIN_IMAGE_D3D12_KHR=1000028001)
class SwapchainImageD3D12KHR(Typed):
    texture: pointer


@structure(XR_TYPE_GRAPHICS_REQUIREMENTS_D3D12_KHR=1000028002)
class GraphicsRequirementsD3D12KHR(Typed):
    adapterLuid: u64
    minFeatureLevel: u32
