"""Checking the layers that end a frame, and reading their pictures if the agent wants them."""

import ctypes
import math

import numpy as np

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import Typed
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.compositing import Frustum, Layer, depth_in_metres, quad_layer
from stereolint.capture.openxr.runtime.calls import load_array, load_chained
from stereolint.capture.openxr.runtime.objects import Frame, Runtime, XrError, require
from stereolint.capture.openxr.runtime.spaces import Space, checked_pose
from stereolint.capture.openxr.runtime.swapchains import Swapchain

_SEEN_BY = {xr.EYE_VISIBILITY_BOTH: (0, 1), xr.EYE_VISIBILITY_LEFT: (0,), xr.EYE_VISIBILITY_RIGHT: (1,)}


class Submission:
    """One call of xrEndFrame."""

    def __init__(self, runtime: Runtime, app: AppThread, frame: Frame) -> None:
        self._runtime, self._app, self._moment = runtime, app, frame.moment
        self._read_eyes = frame.request.read_eyes if frame.request else ()
        self._reads_depth = bool(frame.request and frame.request.reads_depth)
        self._already_read: dict[tuple[int, int], np.ndarray] = {}
        self._eyes: list[list[Layer]] = [[], []]

    def layers(self, info: xr.FrameEndInfo) -> list[list[Layer]]:
        """What each eye is shown, from back to front."""
        is_few = info.layerCount <= xr.MIN_COMPOSITION_LAYERS_SUPPORTED
        require(is_few, xr.Result.ERROR_LAYER_LIMIT_EXCEEDED, f"{info.layerCount} layers")
        for address in load_array(self._app, ctypes.c_uint64, info.layers, info.layerCount):
            require(address, xr.Result.ERROR_LAYER_INVALID, "a null layer")
            match kind := self._app.load(Typed, address).type:
                case xr.CompositionLayerProjection.TYPE:
                    self._add_projection(self._app.load(xr.CompositionLayerProjection, address))
                case xr.CompositionLayerQuad.TYPE:
                    self._add_quad(self._app.load(xr.CompositionLayerQuad, address))
                case _:
                    raise XrError(xr.Result.ERROR_LAYER_INVALID, f"a layer of type {kind}, neither projection nor quad")
        return self._eyes

    def _add_projection(self, layer: xr.CompositionLayerProjection) -> None:
        require(layer.viewCount == len(self._eyes), reason=f"a projection of {layer.viewCount} views")
        space = self._runtime.find(Space, layer.space).in_room(self._moment)
        views = load_array(self._app, xr.CompositionLayerProjectionView, layer.views, layer.viewCount)
        for eye, view in enumerate(views):
            pose, frustum = checked_pose(view.pose), _checked_frustum(view.fov)
            rgba, depth_m = self._colour(view.subImage, is_wanted=eye in self._read_eyes), self._depth_m(view)
            if space and rgba is not None:
                self._eyes[eye].append(Layer(rgba, space @ pose, frustum, depth_m, **_blending(layer.layerFlags)))

    def _add_quad(self, layer: xr.CompositionLayerQuad) -> None:
        require(layer.eyeVisibility in _SEEN_BY, reason=f"an eye visibility of {layer.eyeVisibility}")
        require(math.isfinite(layer.size.width + layer.size.height), reason="a quad's size is not a number")
        space = self._runtime.find(Space, layer.space).in_room(self._moment)
        eyes = [eye for eye in _SEEN_BY[layer.eyeVisibility] if eye in self._read_eyes]
        pose, rgba = checked_pose(layer.pose), self._colour(layer.subImage, is_wanted=bool(eyes))
        if not space or rgba is None:
            return
        size_m = (layer.size.width, layer.size.height)
        for eye in eyes:
            if seen := quad_layer(rgba, space @ pose, size_m, self._moment.eyes[eye], **_blending(layer.layerFlags)):
                self._eyes[eye].append(seen)

    def _colour(self, part: xr.SwapchainSubImage, *, is_wanted: bool) -> np.ndarray | None:
        swapchain = self._checked_swapchain(part, is_depth=False)
        return self._read(swapchain, part) if is_wanted else None

    def _depth_m(self, view: xr.CompositionLayerProjectionView) -> np.ndarray | None:
        info = load_chained(self._app, view, xr.CompositionLayerDepthInfoKHR)
        if info is None:
            return None
        swapchain = self._checked_swapchain(info.subImage, is_depth=True)
        has_range = 0 <= info.minDepth < info.maxDepth <= 1
        has_planes = info.nearZ != info.farZ and min(info.nearZ, info.farZ) > 0
        # Depth is only an aid, so a frame is not refused for it. Most APIs cannot copy it when it is multisampled.
        if not self._reads_depth or not (has_range and has_planes) or swapchain.images.is_multisampled:
            return None
        stored = self._read(swapchain, info.subImage)
        return depth_in_metres(stored, (info.minDepth, info.maxDepth), (info.nearZ, info.farZ))

    def _checked_swapchain(self, part: xr.SwapchainSubImage, *, is_depth: bool) -> Swapchain:
        swapchain, invalid = self._runtime.find(Swapchain, part.swapchain), xr.Result.ERROR_LAYER_INVALID
        info, corner, size = swapchain.images.info, part.imageRect.offset, part.imageRect.extent
        require(swapchain.released is not None, invalid, "a layer's swapchain has no released image")
        require(swapchain.images.pixels.is_depth == is_depth, invalid, "depth and colour are in each other's place")
        require(part.imageArrayIndex < info.arraySize, reason=f"the swapchain has no layer {part.imageArrayIndex}")
        is_inside = 0 <= corner.x < corner.x + size.width <= info.width
        is_inside &= 0 <= corner.y < corner.y + size.height <= info.height
        require(is_inside, xr.Result.ERROR_SWAPCHAIN_RECT_INVALID, "a layer's rectangle is empty or outside its image")
        return swapchain

    def _read(self, swapchain: Swapchain, part: xr.SwapchainSubImage) -> np.ndarray:
        images, key = swapchain.images, (swapchain.value, part.imageArrayIndex)
        assert swapchain.released is not None
        if key not in self._already_read:  # Both eyes may be in one image.
            image = images.handles[swapchain.released]
            self._already_read[key] = swapchain.device.read(self._app, images, image, part.imageArrayIndex)
        corner, size = part.imageRect.offset, part.imageRect.extent
        top = images.info.height - corner.y - size.height if swapchain.device.rows_run_upward else corner.y
        return images.pixels.decode(self._already_read[key][top : top + size.height, corner.x : corner.x + size.width])


def _checked_frustum(fov: xr.Fovf) -> Frustum:
    angles = (fov.angleLeft, fov.angleRight, fov.angleDown, fov.angleUp)
    has_area = fov.angleLeft != fov.angleRight and fov.angleDown != fov.angleUp
    require(has_area and all(abs(angle) < math.pi / 2 for angle in angles), reason="an impossible field of view")
    return Frustum(*map(math.tan, angles))


def _blending(flags: int) -> dict[str, bool]:
    return {
        "blends": bool(flags & xr.COMPOSITION_LAYER_BLEND_TEXTURE_SOURCE_ALPHA_BIT),
        "is_premultiplied": not flags & xr.COMPOSITION_LAYER_UNPREMULTIPLIED_ALPHA_BIT,
    }
