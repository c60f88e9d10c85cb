"""The structures of swapchains, frames and layers."""

from stereolint.capture.openxr.abi.structures import Struct, Typed, f32, i32, i64, pointer, structure, u32, u64
from stereolint.capture.openxr.abi.xr.spaces import Extent2Df, Fovf, Posef


@structure(XR_TYPE_SWAPCHAIN_CREATE_INFO=9)
class SwapchainCreateInfo(Typed):
    createFlags: u64
    usageFlags: u64
    format: i64
    sampleCount: u32
    width: u32
    height: u32
    faceCount: u32
    arraySize: u32
    mipCount: u32


@structure(XR_TYPE_SWAPCHAIN_IMAGE_ACQUIRE_INFO=55)
class SwapchainImageAcquireInfo(Typed):
    pass


@structure(XR_TYPE_SWAPCHAIN_IMAGE_WAIT_INFO=56)
class SwapchainImageWaitInfo(Typed):
    timeout: i64


@structure(XR_TYPE_SWAPCHAIN_IMAGE_RELEASE_INFO=57)
class SwapchainImageReleaseInfo(Typed):
    pass


@structure(XR_TYPE_FRAME_WAIT_INFO=33)
class FrameWaitInfo(Typed):
    pass


@structure(XR_TYPE_FRAME_STATE=44)
class FrameState(Typed):
    predictedDisplayTime: i64
    predictedDisplayPeriod: i64
    shouldRender: u32


@structure(XR_TYPE_FRAME_BEGIN_INFO=46)
class FrameBeginInfo(Typed):
    pass


@structure(XR_TYPE_FRAME_END_INFO=12)
class FrameEndInfo(Typed):
    displayTime: i64
    environmentBlendMode: u32
    layerCount: u32
    layers: pointer


@structure()
class Offset2Di(Struct):
    x: i32
    y: i32


@structure()
class Extent2Di(Struct):
    width: i32
    height: i32


@structure()
class Rect2Di(Struct):
    offset: Offset2Di
    extent: Extent2Di


@structure()
class SwapchainSubImage(Struct):
    swapchain: u64
    imageRect: Rect2Di
    imageArrayIndex: u32


@structure(XR_TYPE_COMPOSITION_LAYER_PROJECTION_VIEW=48)
class CompositionLayerProjectionView(Typed):
    pose: Posef
    fov: Fovf
    subImage: SwapchainSubImage


@structure(XR_TYPE_COMPOSITION_LAYER_PROJECTION=35)
class CompositionLayerProjection(Typed):
    layerFlags: u64
    space: u64
    viewCount: u32
    views: pointer


@structure(XR_TYPE_COMPOSITION_LAYER_QUAD=36)
class CompositionLayerQuad(Typed):
    layerFlags: u64
    space: u64
    eyeVisibility: u32
    subImage: SwapchainSubImage
    pose: Posef
    size: Extent2Df


@structure(XR_TYPE_COMPOSITION_LAYER_DEPTH_INFO_KHR=1000010000)
class CompositionLayerDepthInfoKHR(Typed):
    subImage: SwapchainSubImage
    minDepth: f32
    maxDepth: f32
    nearZ: f32
    farZ: f32
