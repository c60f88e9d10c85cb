"""Swapchains: the images that the app draws into, and whose turn each is."""

import ctypes
from collections import deque

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.graphics.device import MAX_SAMPLES, GraphicsError, Images
from stereolint.capture.openxr.runtime.calls import Listing, Output, entry_point
from stereolint.capture.openxr.runtime.headset import LARGEST_IMAGE_PX
from stereolint.capture.openxr.runtime.objects import Handle, Session, XrError, require

IMAGES = 3


class Swapchain(Handle):
    def __init__(self, session: Session, images: Images) -> None:
        super().__init__(session.runtime, session)
        self.device, self.images = session.device, images
        self.acquisitions = 0
        self.acquired: deque[int] = deque()
        """Indices of the images that the app holds, the oldest first."""
        self.has_waited = False
        """Whether it has waited for the oldest."""
        self.released: int | None = None
        """The index of the image that a layer shows."""

    def free(self, app: AppThread | None) -> None:
        if app:
            self.device.free(app, self.images)


def _is_static(info: xr.SwapchainCreateInfo) -> bool:
    return bool(info.createFlags & xr.SWAPCHAIN_CREATE_STATIC_IMAGE_BIT)


@entry_point()
def xrEnumerateSwapchainFormats(session: Session, formats: Listing) -> None:
    formats.fill([ctypes.c_int64(number) for number in session.device.formats])


@entry_point()
def xrCreateSwapchain(app: AppThread, session: Session, info: xr.SwapchainCreateInfo, made: Output) -> None:
    device, unsupported = session.device, xr.Result.ERROR_FEATURE_UNSUPPORTED
    counts = (info.width, info.height, info.sampleCount, info.arraySize, info.mipCount)
    require(min(counts) > 0 and info.faceCount in (1, 6), reason="a size or a count is 0")
    require(max(info.width, info.height) <= LARGEST_IMAGE_PX, reason=f"{info.width}x{info.height} is too large")
    require(info.mipCount <= max(info.width, info.height).bit_length(), reason="too many mip levels")
    require(info.format in device.formats, xr.Result.ERROR_SWAPCHAIN_FORMAT_UNSUPPORTED, f"format {info.format}")
    require(info.faceCount == 1, unsupported, "cube maps")
    require(info.sampleCount in (1, 2, MAX_SAMPLES), unsupported, f"{info.sampleCount} samples a pixel")
    require(not info.createFlags & xr.SWAPCHAIN_CREATE_PROTECTED_CONTENT_BIT, unsupported, "protected content")
    images = Images(info, device.formats[info.format])
    try:
        images.handles = [device.create_image(app, images) for _ in range(1 if _is_static(info) else IMAGES)]
    except GraphicsError as error:
        device.free(app, images)
        raise XrError(unsupported, str(error)) from error
    made.set_handle(Swapchain(session, images))


@entry_point()
def xrDestroySwapchain(app: AppThread, swapchain: Swapchain) -> None:
    swapchain.destroy(app)


@entry_point()
def xrEnumerateSwapchainImages(swapchain: Swapchain, images: Listing) -> None:
    kind = swapchain.device.image_structure
    field = kind._fields_[0][0]
    images.fill([kind(**{field: handle}) for handle in swapchain.images.handles])


@entry_point()
def xrAcquireSwapchainImage(
    app: AppThread, swapchain: Swapchain, info: xr.SwapchainImageAcquireInfo | None, index: Output
) -> None:
    images, count = swapchain.images, len(swapchain.images.handles)
    is_spent = _is_static(images.info) and swapchain.acquisitions
    require(len(swapchain.acquired) < count and not is_spent, xr.Result.ERROR_CALL_ORDER_INVALID, "no image is free")
    turn = swapchain.acquisitions % count
    if swapchain.acquisitions < count:
        swapchain.device.prepare(app, images, images.handles[turn])
    swapchain.acquisitions += 1
    swapchain.acquired.append(turn)
    index.set(ctypes.c_uint32(turn))


@entry_point()
def xrWaitSwapchainImage(swapchain: Swapchain, info: xr.SwapchainImageWaitInfo) -> None:
    """An image is never in use by us, since it is read within xrEndFrame."""
    is_due = swapchain.acquired and not swapchain.has_waited
    require(is_due, xr.Result.ERROR_CALL_ORDER_INVALID, "there is no acquired image to wait for")
    swapchain.has_waited = True


@entry_point()
def xrReleaseSwapchainImage(swapchain: Swapchain, info: xr.SwapchainImageReleaseInfo | None) -> None:
    require(swapchain.has_waited, xr.Result.ERROR_CALL_ORDER_INVALID, "no image has been waited for")
    swapchain.released, swapchain.has_waited = swapchain.acquired.popleft(), False
