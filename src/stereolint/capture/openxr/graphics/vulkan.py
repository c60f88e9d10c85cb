"""Vulkan."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_uint32, c_uint64
from typing import Any, NamedTuple

import numpy as np

from stereolint.capture.openxr.abi import vk, xr
from stereolint.capture.openxr.bridge.thread import AppThread, signed32
from stereolint.capture.openxr.graphics import pixels
from stereolint.capture.openxr.graphics.device import Device, GraphicsError, Images

LOADER = "vulkan-1.dll" if sys.platform == "win32" else "libvulkan.so.1"
FORMATS = {
    vk.FORMAT_R8G8B8A8_SRGB: pixels.RGBA_SRGB,
    vk.FORMAT_B8G8R8A8_SRGB: pixels.BGRA_SRGB,
    vk.FORMAT_R16G16B16A16_SFLOAT: pixels.RGBA_HALF_FLOAT,
    vk.FORMAT_A2B10G10R10_UNORM_PACK32: pixels.RGBA_10_BIT,
    vk.FORMAT_R8G8B8A8_UNORM: pixels.RGBA_LINEAR,
    vk.FORMAT_B8G8R8A8_UNORM: pixels.BGRA_LINEAR,
    vk.FORMAT_D32_SFLOAT: pixels.DEPTH_FLOAT,
    vk.FORMAT_D32_SFLOAT_S8_UINT: pixels.DEPTH_FLOAT,
    vk.FORMAT_D24_UNORM_S8_UINT: pixels.DEPTH_24,
    vk.FORMAT_D16_UNORM: pixels.DEPTH_16,
}
_WITH_STENCIL = (vk.FORMAT_D32_SFLOAT_S8_UINT, vk.FORMAT_D24_UNORM_S8_UINT)
_EXTRA_USAGES = {
    xr.SWAPCHAIN_USAGE_UNORDERED_ACCESS_BIT: vk.IMAGE_USAGE_STORAGE_BIT,
    xr.SWAPCHAIN_USAGE_INPUT_ATTACHMENT_BIT_KHR: vk.IMAGE_USAGE_INPUT_ATTACHMENT_BIT,
}
_COMMON_USAGE = vk.IMAGE_USAGE_SAMPLED_BIT | vk.IMAGE_USAGE_TRANSFER_SRC_BIT | vk.IMAGE_USAGE_TRANSFER_DST_BIT
_DEVICE_RANKS = {vk.PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: 2, vk.PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: 1}
_MAPPABLE = vk.MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.MEMORY_PROPERTY_HOST_COHERENT_BIT


class VulkanInstance:
    """The functions of one `VkInstance`, by their names less "vk"."""

    def __init__(self, app: AppThread, handle: int, get_proc_address: int = 0) -> None:
        self.handle = handle
        self._get_proc_address = get_proc_address or app.symbol(LOADER, "vkGetInstanceProcAddr")
        self._functions: dict[str, int] = {}

    def call(self, app: AppThread, name: str, *arguments: Any) -> int:
        if name not in self._functions:
            self._functions[name] = app.call(self._get_proc_address, self.handle, f"vk{name}")
        return signed32(app.call(self._functions[name], *arguments))

    def require(self, app: AppThread, name: str, *arguments: Any) -> None:
        if (result := self.call(app, name, *arguments)) < 0:
            raise GraphicsError(f"vk{name} failed with VkResult {result}")

    def make(self, app: AppThread, name: str, *arguments: Any) -> int:
        """Call a function whose last argument receives a handle."""
        handle = c_uint64()
        self.require(app, name, *arguments, handle)
        return handle.value

    def best_physical_device(self, app: AppThread) -> int:
        """A graphics card if there is one, as a headset would be plugged into."""
        devices = (c_uint64 * 32)()
        count = c_uint32(len(devices))
        self.require(app, "EnumeratePhysicalDevices", self.handle, count, devices)
        if not count.value:
            raise GraphicsError("Vulkan has no device")

        def rank(device: int) -> int:
            properties = vk.PhysicalDeviceProperties()
            self.call(app, "GetPhysicalDeviceProperties", device, properties)
            return _DEVICE_RANKS.get(properties.deviceType, 0)

        return max(devices[: count.value], key=rank)


class _Reader(NamedTuple):
    buffer: int
    mapped: int
    resolved: int
    """An image of one sample a pixel, if the swapchain's have more."""


class Vulkan(Device):
    image_structure = xr.SwapchainImageVulkanKHR

    def __init__(self, app: AppThread, binding: xr.GraphicsBindingVulkanKHR, get_proc_address: int) -> None:
        self._vk = VulkanInstance(app, binding.instance, get_proc_address)
        self._physical, self._device = binding.physicalDevice, binding.device
        queue, self._memory = c_uint64(), vk.PhysicalDeviceMemoryProperties()
        self._vk.call(app, "GetDeviceQueue", self._device, binding.queueFamilyIndex, binding.queueIndex, queue)
        self._queue = queue.value
        self._vk.call(app, "GetPhysicalDeviceMemoryProperties", self._physical, self._memory)
        pool = vk.CommandPoolCreateInfo(
            flags=vk.COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, queueFamilyIndex=binding.queueFamilyIndex
        )
        self._pool = self._vk.make(app, "CreateCommandPool", self._device, pool, 0)
        commands = vk.CommandBufferAllocateInfo(commandPool=self._pool, commandBufferCount=1)
        self._commands = self._vk.make(app, "AllocateCommandBuffers", self._device, commands)
        self.formats = {
            number: kind for number, kind in FORMATS.items() if self._sample_counts(app, number, _usage(kind, 0))
        }

    def create_image(self, app: AppThread, images: Images) -> int:
        return self._new_image(app, images, images.info.sampleCount)

    def prepare(self, app: AppThread, images: Images, image: int) -> None:
        with self._recording(app):
            self._change_layout(app, images, image, vk.IMAGE_LAYOUT_UNDEFINED, _resting_layout(images))

    def read(self, app: AppThread, images: Images, image: int, layer: int) -> np.ndarray:
        reader = images.reader = images.reader or self._new_reader(app, images)
        aspect = vk.IMAGE_ASPECT_DEPTH_BIT if images.pixels.is_depth else vk.IMAGE_ASPECT_COLOR_BIT
        part = vk.ImageSubresourceLayers(aspectMask=aspect, baseArrayLayer=layer, layerCount=1)
        extent = vk.Extent3D(images.info.width, images.info.height, 1)
        source, target = vk.IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, vk.IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL
        with self._recording(app):
            self._change_layout(app, images, image, _resting_layout(images), source)
            if reader.resolved:
                resolve = vk.ImageResolve(srcSubresource=part, dstSubresource=part, extent=extent)
                self._change_layout(app, images, reader.resolved, vk.IMAGE_LAYOUT_UNDEFINED, target)
                self._record(app, "ResolveImage", image, source, reader.resolved, target, 1, resolve)
                self._change_layout(app, images, reader.resolved, target, source)
            copy = vk.BufferImageCopy(imageSubresource=part, imageExtent=extent)
            self._record(app, "CopyImageToBuffer", reader.resolved or image, source, reader.buffer, 1, copy)
            self._change_layout(app, images, image, source, _resting_layout(images))
            to_host = vk.MemoryBarrier(srcAccessMask=vk.ACCESS_MEMORY_WRITE_BIT, dstAccessMask=vk.ACCESS_HOST_READ_BIT)
            stages = (vk.PIPELINE_STAGE_ALL_COMMANDS_BIT, vk.PIPELINE_STAGE_HOST_BIT)
            self._record(app, "PipelineBarrier", *stages, 0, 1, to_host, 0, 0, 0, 0)
        return images.fetch(app, layer, reader.mapped)

    def close(self, app: AppThread) -> None:
        self._vk.call(app, "DestroyCommandPool", self._device, self._pool, 0)

    def _sample_counts(self, app: AppThread, number: int, usage: int) -> int:
        """A bit for each count of samples that such an image can have."""
        limits, kind = vk.ImageFormatProperties(), (vk.IMAGE_TYPE_2D, vk.IMAGE_TILING_OPTIMAL, usage, 0)
        result = self._vk.call(app, "GetPhysicalDeviceImageFormatProperties", self._physical, number, *kind, limits)
        return 0 if result < 0 else limits.sampleCounts

    def _new_image(self, app: AppThread, images: Images, samples: int) -> int:
        info, usage = images.info, _usage(images.pixels, images.info.usageFlags)
        if not self._sample_counts(app, info.format, usage) & samples:
            raise GraphicsError(f"the device has no image of format {info.format}, usage {usage:#x}, {samples} samples")
        description = vk.ImageCreateInfo(
            flags=0 if images.pixels.is_depth else vk.IMAGE_CREATE_MUTABLE_FORMAT_BIT,
            imageType=vk.IMAGE_TYPE_2D,
            format=info.format,
            extent=(info.width, info.height, 1),
            mipLevels=info.mipCount,
            arrayLayers=info.arraySize,
            samples=samples,
            usage=usage,
        )
        return self._new_with_memory(app, images, "Image", description, (vk.MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0))[0]

    def _new_reader(self, app: AppThread, images: Images) -> _Reader:
        size = images.row_bytes * images.info.height
        description = vk.BufferCreateInfo(size=size, usage=vk.BUFFER_USAGE_TRANSFER_DST_BIT)
        wishes = (_MAPPABLE | vk.MEMORY_PROPERTY_HOST_CACHED_BIT, _MAPPABLE)
        buffer, memory = self._new_with_memory(app, images, "Buffer", description, wishes)
        mapped = self._vk.make(app, "MapMemory", self._device, memory, 0, size, 0)
        return _Reader(buffer, mapped, self._new_image(app, images, 1) if images.is_multisampled else 0)

    def _new_with_memory(
        self, app: AppThread, images: Images, kind: str, description: Any, wishes: tuple[int, ...]
    ) -> tuple[int, int]:
        """An "Image" or a "Buffer", and its memory, which has the first of the wished properties that can be had."""
        handle = self._vk.make(app, f"Create{kind}", self._device, description, 0)
        images.frees.append(lambda app: self._vk.call(app, f"Destroy{kind}", self._device, handle, 0))
        needs = vk.MemoryRequirements()
        self._vk.call(app, f"Get{kind}MemoryRequirements", self._device, handle, needs)
        types = {
            i: each.propertyFlags for i, each in enumerate(self._memory.memoryTypes) if needs.memoryTypeBits >> i & 1
        }
        index = next(i for wish in wishes for i, properties in types.items() if properties & wish == wish)
        allocation = vk.MemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=index)
        memory = self._vk.make(app, "AllocateMemory", self._device, allocation, 0)
        images.frees.append(lambda app: self._vk.call(app, "FreeMemory", self._device, memory, 0))
        self._vk.require(app, f"Bind{kind}Memory", self._device, handle, memory, 0)
        return handle, memory

    @contextmanager
    def _recording(self, app: AppThread) -> Iterator[None]:
        """Runs the commands that the block records, on the app's queue, and waits for them."""
        self._vk.require(app, "BeginCommandBuffer", self._commands, vk.CommandBufferBeginInfo())
        yield
        self._vk.require(app, "EndCommandBuffer", self._commands)
        submission = vk.SubmitInfo(commandBufferCount=1, pCommandBuffers=app.place(c_uint64(self._commands)))
        self._vk.require(app, "QueueSubmit", self._queue, 1, submission, 0)
        self._vk.require(app, "QueueWaitIdle", self._queue)

    def _record(self, app: AppThread, command: str, *arguments: Any) -> None:
        self._vk.call(app, f"Cmd{command}", self._commands, *arguments)

    def _change_layout(self, app: AppThread, images: Images, image: int, old: int, new: int) -> None:
        aspects = vk.IMAGE_ASPECT_DEPTH_BIT if images.pixels.is_depth else vk.IMAGE_ASPECT_COLOR_BIT
        if images.info.format in _WITH_STENCIL:
            aspects |= vk.IMAGE_ASPECT_STENCIL_BIT
        barrier = vk.ImageMemoryBarrier(
            srcAccessMask=vk.ACCESS_MEMORY_WRITE_BIT,
            dstAccessMask=vk.ACCESS_MEMORY_READ_BIT | vk.ACCESS_MEMORY_WRITE_BIT,
            oldLayout=old,
            newLayout=new,
            srcQueueFamilyIndex=vk.QUEUE_FAMILY_IGNORED,
            dstQueueFamilyIndex=vk.QUEUE_FAMILY_IGNORED,
            image=image,
            subresourceRange=(aspects, 0, images.info.mipCount, 0, images.info.arraySize),
        )
        stage = vk.PIPELINE_STAGE_ALL_COMMANDS_BIT
        self._record(app, "PipelineBarrier", stage, stage, 0, 0, 0, 0, 0, 1, barrier)


def _usage(kind: pixels.PixelFormat, xr_usage: int) -> int:
    """Every image is an attachment, since OpenXR hands it over in an attachment's layout.

    It can also be sampled and copied, as on any headset, so that an app that forgets to ask for that still works.
    """
    attachment = vk.IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT if kind.is_depth else vk.IMAGE_USAGE_COLOR_ATTACHMENT_BIT
    extras = sum(usage for asked, usage in _EXTRA_USAGES.items() if xr_usage & asked)
    return attachment | _COMMON_USAGE | extras


def _resting_layout(images: Images) -> int:
    if images.pixels.is_depth:
        return vk.IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
    return vk.IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL
