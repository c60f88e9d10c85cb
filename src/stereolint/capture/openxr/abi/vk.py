"""Vulkan."""

import ctypes
from typing import Annotated, Any

from stereolint.capture.openxr.abi.structures import (
    Struct,
    Typed,
    i32,
    pointer,
    structure,
    u32,
    u64,
)

FORMAT_R8G8B8A8_UNORM = 37
FORMAT_R8G8B8A8_SRGB = 43
FORMAT_B8G8R8A8_UNORM = 44
FORMAT_B8G8R8A8_SRGB = 50
FORMAT_A2B10G10R10_UNORM_PACK32 = 64
FORMAT_R16G16B16A16_SFLOAT = 97
FORMAT_D16_UNORM = 124
FORMAT_D32_SFLOAT = 126
FORMAT_D24_UNORM_S8_UINT = 129
FORMAT_D32_SFLOAT_S8_UINT = 130

PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU = 1
PHYSICAL_DEVICE_TYPE_DISCRETE_GPU = 2
MEMORY_PROPERTY_DEVICE_LOCAL_BIT = 1
MEMORY_PROPERTY_HOST_VISIBLE_BIT = 2
MEMORY_PROPERTY_HOST_COHERENT_BIT = 4
MEMORY_PROPERTY_HOST_CACHED_BIT = 8
BUFFER_USAGE_TRANSFER_DST_BIT = 2

IMAGE_TYPE_2D = 1
IMAGE_TILING_OPTIMAL = 0
IMAGE_CREATE_MUTABLE_FORMAT_BIT = 8
IMAGE_USAGE_TRANSFER_SRC_BIT = 1
IMAGE_USAGE_TRANSFER_DST_BIT = 2
IMAGE_USAGE_SAMPLED_BIT = 4
IMAGE_USAGE_STORAGE_BIT = 8
IMAGE_USAGE_COLOR_ATTACHMENT_BIT = 0x10
IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT = 0x20
IMAGE_USAGE_INPUT_ATTACHMENT_BIT = 0x80
IMAGE_ASPECT_COLOR_BIT = 1
IMAGE_ASPECT_DEPTH_BIT = 2
IMAGE_ASPECT_STENCIL_BIT = 4
IMAGE_LAYOUT_UNDEFINED = 0
IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL = 2
IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL = 3
IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL = 6
IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL = 7

COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT = 2
PIPELINE_STAGE_HOST_BIT = 0x4000
PIPELINE_STAGE_ALL_COMMANDS_BIT = 0x10000
ACCESS_HOST_READ_BIT = 0x2000
ACCESS_MEMORY_READ_BIT = 0x8000
ACCESS_MEMORY_WRITE_BIT = 0x10000
QUEUE_FAMILY_IGNORED = 0xFFFFFFFF


@structure()
class Offset3D(Struct):
    x: i32
    y: i32
    z: i32


@structure()
class Extent3D(Struct):
    width: u32
    height: u32
    depth: u32


@structure()
class PhysicalDeviceProperties(Struct):
    apiVersion: u32
    driverVersion: u32
    vendorID: u32
    deviceID: u32
    deviceType: u32
    _rest: Annotated[Any, ctypes.c_uint64 * 100]


@structure()
class MemoryType(Struct):
    propertyFlags: u32
    heapIndex: u32


@structure()
class PhysicalDeviceMemoryProperties(Struct):
    memoryTypeCount: u32
    memoryTypes: Annotated[Any, MemoryType * 32]
    memoryHeapCount: u32
    memoryHeaps: Annotated[Any, ctypes.c_uint64 * 32]


@structure()
class ImageFormatProperties(Struct):
    maxExtent: Extent3D
    maxMipLevels: u32
    maxArrayLayers: u32
    sampleCounts: u32
    maxResourceSize: u64


@structure()
class MemoryRequirements(Struct):
    size: u64
    alignment: u64
    memoryTypeBits: u32


@structure(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO=5)
class MemoryAllocateInfo(Typed):
    allocationSize: u64
    memoryTypeIndex: u32


@structure(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO=12)
class BufferCreateInfo(Typed):
    flags: u32
    size: u64
    usage: u32
    sharingMode: u32
    queueFamilyIndexCount: u32
    pQueueFamilyIndices: pointer


@structure(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO=14)
class ImageCreateInfo(Typed):
    flags: u32
    imageType: u32
    format: u32
    extent: Extent3D
    mipLevels: u32
    arrayLayers: u32
    samples: u32
    tiling: u32
    usage: u32
    sharingMode: u32
    queueFamilyIndexCount: u32
    pQueueFamilyIndices: pointer
    initialLayout: u32


@structure(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO=39)
class CommandPoolCreateInfo(Typed):
    flags: u32
    queueFamilyIndex: u32


@structure(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO=40)
class CommandBufferAllocateInfo(Typed):
    commandPool: u64
    level: u32
    commandBufferCount: u32


@structure(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO=42)
class CommandBufferBeginInfo(Typed):
    flags: u32
    pInheritanceInfo: pointer


@structure(VK_STRUCTURE_TYPE_SUBMIT_INFO=4)
class SubmitInfo(Typed):
    waitSemaphoreCount: u32
    pWaitSemaphores: pointer
    pWaitDstStageMask: pointer
    commandBufferCount: u32
    pCommandBuffers: pointer
    signalSemaphoreCount: u32
    pSignalSemaphores: pointer


@structure()
class ImageSubresourceRange(Struct):
    aspectMask: u32
    baseMipLevel: u32
    levelCount: u32
    baseArrayLayer: u32
    layerCount: u32


@structure()
class ImageSubresourceLayers(Struct):
    aspectMask: u32
    mipLevel: u32
    baseArrayLayer: u32
    layerCount: u32


@structure(VK_STRUCTURE_TYPE_MEMORY_BARRIER=46)
class MemoryBarrier(Typed):
    srcAccessMask: u32
    dstAccessMask: u32


@structure(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER=45)
class ImageMemoryBarrier(Typed):
    srcAccessMask: u32
    dstAccessMask: u32
    oldLayout: u32
    newLayout: u32
    srcQueueFamilyIndex: u32
    dstQueueFamilyIndex: u32
    image: u64
    subresourceRange: ImageSubresourceRange


@structure()
class BufferImageCopy(Struct):
    bufferOffset: u64
    bufferRowLength: u32
    bufferImageHeight: u32
    imageSubresource: ImageSubresourceLayers
    imageOffset: Offset3D
    imageExtent: Extent3D


@structure()
class ImageResolve(Struct):
    srcSubresource: ImageSubresourceLayers
    srcOffset: Offset3D
    dstSubresource: ImageSubresourceLayers
    dstOffset: Offset3D
    extent: Extent3D
