"""Direct3D 12."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_uint64
from typing import NamedTuple

import numpy as np

from stereolint.capture.openxr.abi import d3d, xr
from stereolint.capture.openxr.abi.d3d import ID3D12CommandQueue, ID3D12Device, ID3D12GraphicsCommandList
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.graphics import dxgi, pixels
from stereolint.capture.openxr.graphics.device import Device, Images

FORMATS = dxgi.FORMATS | {d3d.DXGI_FORMAT_D32_FLOAT_S8X24_UINT: pixels.DEPTH_FLOAT}
"""Here the stencil has a plane of its own, so depth is read without it."""


class _Reader(NamedTuple):
    buffer: int
    layout: d3d.D3D12_PLACED_SUBRESOURCE_FOOTPRINT
    resolved: int
    """A texture of one sample a pixel, if the swapchain's have more. It rests as a source of copies."""


class D3D12(Device):
    image_structure = xr.SwapchainImageD3D12KHR
    formats = FORMATS

    def __init__(self, app: AppThread, binding: xr.GraphicsBindingD3D12KHR) -> None:
        self._device = device = binding.device
        self._queue = binding.queue
        direct = d3d.D3D12_COMMAND_LIST_TYPE_DIRECT
        allocator_id, list_id = d3d.IID_ID3D12CommandAllocator.bytes_le, d3d.IID_ID3D12GraphicsCommandList.bytes_le
        self._allocator = dxgi.make(app, device, ID3D12Device.CreateCommandAllocator, direct, allocator_id)
        self._list = dxgi.make(app, device, ID3D12Device.CreateCommandList, 0, direct, self._allocator, 0, list_id)
        dxgi.require(app, self._list, ID3D12GraphicsCommandList.Close)
        self._fence = dxgi.make(app, device, ID3D12Device.CreateFence, 0, 0, d3d.IID_ID3D12Fence.bytes_le)
        self._submissions = 0

    def create_image(self, app: AppThread, images: Images) -> int:
        description = _texture(images, images.info.sampleCount)
        return self._new_resource(app, images, d3d.D3D12_HEAP_TYPE_DEFAULT, description, _resting_state(images))

    def read(self, app: AppThread, images: Images, image: int, layer: int) -> np.ndarray:
        reader = images.reader = images.reader or self._new_reader(app, images)
        part = layer * images.info.mipCount
        resting, copying = _resting_state(images), d3d.D3D12_RESOURCE_STATE_COPY_SOURCE
        with self._recording(app):
            if reader.resolved:
                with (
                    self._in_state(app, image, resting, d3d.D3D12_RESOURCE_STATE_RESOLVE_SOURCE),
                    self._in_state(app, reader.resolved, copying, d3d.D3D12_RESOURCE_STATE_RESOLVE_DEST),
                ):
                    resolve = (reader.resolved, part, image, part, images.info.format)
                    app.call_method(self._list, ID3D12GraphicsCommandList.ResolveSubresource, *resolve)
                self._copy(app, reader.resolved, part, reader)
            else:
                with self._in_state(app, image, resting, copying):
                    self._copy(app, image, part, reader)
        mapped = dxgi.make(app, reader.buffer, d3d.ID3D12Resource.Map, 0, 0)
        raw = images.fetch(app, layer, mapped, reader.layout.Footprint.RowPitch)
        app.call_method(reader.buffer, d3d.ID3D12Resource.Unmap, 0, 0)
        return raw

    def close(self, app: AppThread) -> None:
        for made in (self._fence, self._list, self._allocator):
            dxgi.release(app, made)

    def _new_reader(self, app: AppThread, images: Images) -> _Reader:
        texture, layout, size = _texture(images, 1), d3d.D3D12_PLACED_SUBRESOURCE_FOOTPRINT(), c_uint64()
        app.call_method(self._device, ID3D12Device.GetCopyableFootprints, texture, 0, 1, 0, layout, 0, 0, size)
        description = d3d.D3D12_RESOURCE_DESC(
            Dimension=d3d.D3D12_RESOURCE_DIMENSION_BUFFER,
            Width=size.value,
            Height=1,
            DepthOrArraySize=1,
            MipLevels=1,
            SampleDesc=(1, 0),
            Layout=d3d.D3D12_TEXTURE_LAYOUT_ROW_MAJOR,
        )
        written, read = d3d.D3D12_RESOURCE_STATE_COPY_DEST, d3d.D3D12_RESOURCE_STATE_COPY_SOURCE
        buffer = self._new_resource(app, images, d3d.D3D12_HEAP_TYPE_READBACK, description, written)
        if not images.is_multisampled:
            return _Reader(buffer, layout, 0)
        return _Reader(buffer, layout, self._new_resource(app, images, d3d.D3D12_HEAP_TYPE_DEFAULT, texture, read))

    def _new_resource(
        self, app: AppThread, images: Images, heap: int, description: d3d.D3D12_RESOURCE_DESC, state: int
    ) -> int:
        arguments = (d3d.D3D12_HEAP_PROPERTIES(Type=heap), 0, description, state, 0, d3d.IID_ID3D12Resource.bytes_le)
        return dxgi.owned_by(images, dxgi.make(app, self._device, ID3D12Device.CreateCommittedResource, *arguments))

    def _copy(self, app: AppThread, texture: int, part: int, reader: _Reader) -> None:
        source = d3d.D3D12_TEXTURE_COPY_LOCATION(pResource=texture, PlacedFootprint=(part,))
        target = d3d.D3D12_TEXTURE_COPY_LOCATION(
            reader.buffer, d3d.D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT, reader.layout
        )
        app.call_method(self._list, ID3D12GraphicsCommandList.CopyTextureRegion, target, 0, 0, 0, source, 0)

    @contextmanager
    def _in_state(self, app: AppThread, resource: int, resting: int, state: int) -> Iterator[None]:
        def change(old: int, new: int) -> None:
            transition = (resource, d3d.D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, old, new)
            barrier = d3d.D3D12_RESOURCE_BARRIER(Transition=transition)
            app.call_method(self._list, ID3D12GraphicsCommandList.ResourceBarrier, 1, barrier)

        change(resting, state)
        yield
        change(state, resting)

    @contextmanager
    def _recording(self, app: AppThread) -> Iterator[None]:
        """Runs the commands that the block records, on the app's queue, and waits for them."""
        dxgi.require(app, self._allocator, d3d.ID3D12CommandAllocator.Reset)
        dxgi.require(app, self._list, ID3D12GraphicsCommandList.Reset, self._allocator, 0)
        yield
        dxgi.require(app, self._list, ID3D12GraphicsCommandList.Close)
        self._submissions += 1
        app.call_method(self._queue, ID3D12CommandQueue.ExecuteCommandLists, 1, c_uint64(self._list))
        dxgi.require(app, self._queue, ID3D12CommandQueue.Signal, self._fence, self._submissions)
        # With no event to set, this waits.
        dxgi.require(app, self._fence, d3d.ID3D12Fence.SetEventOnCompletion, self._submissions, 0)


def _texture(images: Images, samples: int) -> d3d.D3D12_RESOURCE_DESC:
    info = images.info
    flags = d3d.D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET
    if images.pixels.is_depth:
        flags = d3d.D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL
    elif info.usageFlags & xr.SWAPCHAIN_USAGE_UNORDERED_ACCESS_BIT:
        flags |= d3d.D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS
    return d3d.D3D12_RESOURCE_DESC(
        Dimension=d3d.D3D12_RESOURCE_DIMENSION_TEXTURE2D,
        Width=info.width,
        Height=info.height,
        DepthOrArraySize=info.arraySize,
        MipLevels=info.mipCount,
        Format=dxgi.TYPELESS[info.format],
        SampleDesc=(samples, 0),
        Flags=flags,
    )


def _resting_state(images: Images) -> int:
    return d3d.D3D12_RESOURCE_STATE_DEPTH_WRITE if images.pixels.is_depth else d3d.D3D12_RESOURCE_STATE_RENDER_TARGET
