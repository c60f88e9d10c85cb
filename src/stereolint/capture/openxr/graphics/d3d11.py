"""Direct3D 11."""

from ctypes import c_uint64
from typing import NamedTuple

import numpy as np

from stereolint.capture.openxr.abi import d3d, xr
from stereolint.capture.openxr.abi.d3d import ID3D11Device, ID3D11DeviceContext
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.graphics import dxgi
from stereolint.capture.openxr.graphics.device import Device, Images


class _Reader(NamedTuple):
    staging: int
    resolved: int
    """A texture of one sample a pixel, if the swapchain's have more."""


class D3D11(Device):
    image_structure = xr.SwapchainImageD3D11KHR
    formats = dxgi.FORMATS

    def __init__(self, app: AppThread, binding: xr.GraphicsBindingD3D11KHR) -> None:
        self._device, context = binding.device, c_uint64()
        app.call_method(self._device, ID3D11Device.GetImmediateContext, context)
        self._context = context.value

    def create_image(self, app: AppThread, images: Images) -> int:
        info = images.info
        target = d3d.D3D11_BIND_DEPTH_STENCIL if images.pixels.is_depth else d3d.D3D11_BIND_RENDER_TARGET
        if info.usageFlags & xr.SWAPCHAIN_USAGE_UNORDERED_ACCESS_BIT:
            target |= d3d.D3D11_BIND_UNORDERED_ACCESS
        shape = {"MipLevels": info.mipCount, "ArraySize": info.arraySize, "SampleDesc": (info.sampleCount, 0)}
        return self._new_texture(app, images, BindFlags=target | d3d.D3D11_BIND_SHADER_RESOURCE, **shape)

    def read(self, app: AppThread, images: Images, image: int, layer: int) -> np.ndarray:
        reader = images.reader = images.reader or self._new_reader(app, images)
        source = (image, layer * images.info.mipCount)
        if reader.resolved:
            resolved = (reader.resolved, 0)
            app.call_method(
                self._context, ID3D11DeviceContext.ResolveSubresource, *resolved, *source, images.info.format
            )
            source = resolved
        app.call_method(
            self._context, ID3D11DeviceContext.CopySubresourceRegion, reader.staging, 0, 0, 0, 0, *source, 0
        )
        mapped = d3d.D3D11_MAPPED_SUBRESOURCE()
        dxgi.require(app, self._context, ID3D11DeviceContext.Map, reader.staging, 0, d3d.D3D11_MAP_READ, 0, mapped)
        raw = images.fetch(app, layer, mapped.pData, mapped.RowPitch)
        app.call_method(self._context, ID3D11DeviceContext.Unmap, reader.staging, 0)
        return raw

    def close(self, app: AppThread) -> None:
        dxgi.release(app, self._context)

    def _new_reader(self, app: AppThread, images: Images) -> _Reader:
        staging = self._new_texture(
            app, images, Usage=d3d.D3D11_USAGE_STAGING, CPUAccessFlags=d3d.D3D11_CPU_ACCESS_READ
        )
        if not images.is_multisampled:
            return _Reader(staging, 0)
        return _Reader(staging, self._new_texture(app, images, BindFlags=d3d.D3D11_BIND_RENDER_TARGET))

    def _new_texture(self, app: AppThread, images: Images, **fields: object) -> int:
        """A texture of the images' size and format. Unless `fields` say otherwise, it has one layer and one sample."""
        info, plain = images.info, {"MipLevels": 1, "ArraySize": 1, "SampleDesc": (1, 0)}
        description = d3d.D3D11_TEXTURE2D_DESC(
            Width=info.width, Height=info.height, Format=dxgi.TYPELESS[info.format], **plain | fields
        )
        return dxgi.owned_by(images, dxgi.make(app, self._device, ID3D11Device.CreateTexture2D, description, 0))
