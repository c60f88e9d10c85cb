"""The extensions by which an app sets up its graphics API, and the device that a session then gets."""

import ctypes

from stereolint.capture.openxr.abi import d3d, xr
from stereolint.capture.openxr.abi.structures import pointer, u64
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.graphics.d3d11 import D3D11
from stereolint.capture.openxr.graphics.d3d12 import D3D12
from stereolint.capture.openxr.graphics.device import Device
from stereolint.capture.openxr.graphics.dxgi import best_adapter_luid
from stereolint.capture.openxr.graphics.opengl import OpenGL
from stereolint.capture.openxr.graphics.vulkan import Vulkan, VulkanInstance
from stereolint.capture.openxr.runtime.calls import (
    Answer,
    Listing,
    Output,
    entry_point,
    load_chained,
    require_pointers,
)
from stereolint.capture.openxr.runtime.headset import require_system
from stereolint.capture.openxr.runtime.objects import Instance, XrError, require

_BINDINGS = {
    xr.GraphicsBindingVulkanKHR: "Vulkan",
    xr.GraphicsBindingOpenGLXlibKHR: "OpenGL",
    xr.GraphicsBindingOpenGLWin32KHR: "OpenGL",
    xr.GraphicsBindingD3D11KHR: "D3D11",
    xr.GraphicsBindingD3D12KHR: "D3D12",
}


def bind_device(app: AppThread, instance: Instance, info: xr.SessionCreateInfo) -> Device:
    for kind, api in _BINDINGS.items():
        if (binding := load_chained(app, info, kind)) is None:
            continue
        is_known = api in instance.known_requirements
        require(is_known, xr.Result.ERROR_GRAPHICS_REQUIREMENTS_CALL_MISSING, f"the app never asked what {api} needs")
        match binding:
            case xr.GraphicsBindingVulkanKHR() if binding.instance and binding.physicalDevice and binding.device:
                return Vulkan(app, binding, instance.vulkan_get_proc_address)
            case xr.GraphicsBindingOpenGLXlibKHR() if binding.xDisplay and binding.glxContext:
                return OpenGL(binding)
            case xr.GraphicsBindingOpenGLWin32KHR() if binding.hDC and binding.hGLRC:
                return OpenGL(binding)
            case xr.GraphicsBindingD3D11KHR() if binding.device:
                return D3D11(app, binding)
            case xr.GraphicsBindingD3D12KHR() if binding.device and binding.queue:
                return D3D12(app, binding)
    raise XrError(
        xr.Result.ERROR_GRAPHICS_DEVICE_INVALID, "no device of Vulkan, Direct3D, or OpenGL on Xlib or Windows"
    )


def _note_requirements(instance: Instance, system: int, api: str) -> None:
    require_system(system)
    instance.known_requirements.add(api)


@entry_point("XR_KHR_opengl_enable")
def xrGetOpenGLGraphicsRequirementsKHR(instance: Instance, system: u64, requirements: Answer) -> None:
    """An app that asks for OpenGL 3.3 is given its driver's latest version, which has what we need."""
    _note_requirements(instance, system, "OpenGL")
    oldest, newest = xr.make_version(3, 3), xr.make_version(4, 6)
    requirements.fill(xr.GraphicsRequirementsOpenGLKHR(minApiVersionSupported=oldest, maxApiVersionSupported=newest))


@entry_point("XR_KHR_D3D11_enable")
def xrGetD3D11GraphicsRequirementsKHR(app: AppThread, instance: Instance, system: u64, requirements: Answer) -> None:
    _note_requirements(instance, system, "D3D11")
    level = d3d.D3D_FEATURE_LEVEL_11_0
    requirements.fill(xr.GraphicsRequirementsD3D11KHR(adapterLuid=best_adapter_luid(app), minFeatureLevel=level))


@entry_point("XR_KHR_D3D12_enable")
def xrGetD3D12GraphicsRequirementsKHR(app: AppThread, instance: Instance, system: u64, requirements: Answer) -> None:
    _note_requirements(instance, system, "D3D12")
    level = d3d.D3D_FEATURE_LEVEL_11_0
    requirements.fill(xr.GraphicsRequirementsD3D12KHR(adapterLuid=best_adapter_luid(app), minFeatureLevel=level))


@entry_point("XR_KHR_vulkan_enable")
@entry_point("XR_KHR_vulkan_enable2", name="xrGetVulkanGraphicsRequirements2KHR")
def xrGetVulkanGraphicsRequirementsKHR(instance: Instance, system: u64, requirements: Answer) -> None:
    _note_requirements(instance, system, "Vulkan")
    oldest, newest = xr.make_version(1, 0), xr.make_version(1, 1023)
    requirements.fill(xr.GraphicsRequirementsVulkanKHR(minApiVersionSupported=oldest, maxApiVersionSupported=newest))


# We need no Vulkan extension. But an app that splits an empty list at its spaces asks for one with no name, so each
# list names one that every driver has.


@entry_point("XR_KHR_vulkan_enable")
def xrGetVulkanInstanceExtensionsKHR(instance: Instance, system: u64, names: Listing) -> None:
    require_system(system)
    names.fill_text("VK_KHR_get_physical_device_properties2")


@entry_point("XR_KHR_vulkan_enable")
def xrGetVulkanDeviceExtensionsKHR(instance: Instance, system: u64, names: Listing) -> None:
    require_system(system)
    names.fill_text("VK_KHR_get_memory_requirements2")


@entry_point("XR_KHR_vulkan_enable")
def xrGetVulkanGraphicsDeviceKHR(
    app: AppThread, instance: Instance, system: u64, vulkan: pointer, device: Output
) -> None:
    require_system(system)
    require_pointers(vulkan)
    instance.vulkan_instance = vulkan
    device.set(ctypes.c_uint64(VulkanInstance(app, vulkan, instance.vulkan_get_proc_address).best_physical_device(app)))


@entry_point("XR_KHR_vulkan_enable2")
def xrGetVulkanGraphicsDevice2KHR(
    app: AppThread, instance: Instance, info: xr.VulkanGraphicsDeviceGetInfoKHR, device: Output
) -> None:
    xrGetVulkanGraphicsDeviceKHR(app, instance, info.systemId, info.vulkanInstance, device)


@entry_point("XR_KHR_vulkan_enable2")
def xrCreateVulkanInstanceKHR(
    app: AppThread, instance: Instance, info: xr.VulkanInstanceCreateInfoKHR, made: Output, result: Output
) -> None:
    require_system(info.systemId)
    require_pointers(info.pfnGetInstanceProcAddr, info.vulkanCreateInfo)
    instance.vulkan_get_proc_address = info.pfnGetInstanceProcAddr
    vulkan = VulkanInstance(app, 0, info.pfnGetInstanceProcAddr)
    arguments = (info.vulkanCreateInfo, info.vulkanAllocator)
    result.set(ctypes.c_int32(vulkan.call(app, "CreateInstance", *arguments, made.address)))


@entry_point("XR_KHR_vulkan_enable2")
def xrCreateVulkanDeviceKHR(
    app: AppThread, instance: Instance, info: xr.VulkanDeviceCreateInfoKHR, made: Output, result: Output
) -> None:
    require_system(info.systemId)
    require(instance.vulkan_instance, reason="the app never called xrGetVulkanGraphicsDevice2KHR")
    require_pointers(info.pfnGetInstanceProcAddr, info.vulkanPhysicalDevice, info.vulkanCreateInfo)
    vulkan = VulkanInstance(app, instance.vulkan_instance, info.pfnGetInstanceProcAddr)
    arguments = (info.vulkanPhysicalDevice, info.vulkanCreateInfo, info.vulkanAllocator)
    result.set(ctypes.c_int32(vulkan.call(app, "CreateDevice", *arguments, made.address)))
