"""What Direct3D 11 and 12 share: formats, the adapter, and calling COM objects."""

from ctypes import c_uint64
from enum import IntEnum
from typing import Any

from stereolint.capture.openxr.abi import d3d
from stereolint.capture.openxr.bridge.thread import AppThread, signed32
from stereolint.capture.openxr.graphics import pixels
from stereolint.capture.openxr.graphics.device import GraphicsError, Images

_FORMATS = (
    (d3d.DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, d3d.DXGI_FORMAT_R8G8B8A8_TYPELESS, pixels.RGBA_SRGB),
    (d3d.DXGI_FORMAT_B8G8R8A8_UNORM_SRGB, d3d.DXGI_FORMAT_B8G8R8A8_TYPELESS, pixels.BGRA_SRGB),
    (d3d.DXGI_FORMAT_R16G16B16A16_FLOAT, d3d.DXGI_FORMAT_R16G16B16A16_TYPELESS, pixels.RGBA_HALF_FLOAT),
    (d3d.DXGI_FORMAT_R10G10B10A2_UNORM, d3d.DXGI_FORMAT_R10G10B10A2_TYPELESS, pixels.RGBA_10_BIT),
    (d3d.DXGI_FORMAT_R8G8B8A8_UNORM, d3d.DXGI_FORMAT_R8G8B8A8_TYPELESS, pixels.RGBA_LINEAR),
    (d3d.DXGI_FORMAT_B8G8R8A8_UNORM, d3d.DXGI_FORMAT_B8G8R8A8_TYPELESS, pixels.BGRA_LINEAR),
    (d3d.DXGI_FORMAT_D32_FLOAT, d3d.DXGI_FORMAT_R32_TYPELESS, pixels.DEPTH_FLOAT),
    (d3d.DXGI_FORMAT_D32_FLOAT_S8X24_UINT, d3d.DXGI_FORMAT_R32G8X24_TYPELESS, pixels.DEPTH_FLOAT_PADDED),
    (d3d.DXGI_FORMAT_D24_UNORM_S8_UINT, d3d.DXGI_FORMAT_R24G8_TYPELESS, pixels.DEPTH_24),
    (d3d.DXGI_FORMAT_D16_UNORM, d3d.DXGI_FORMAT_R16_TYPELESS, pixels.DEPTH_16),
)
FORMATS = {number: kind for number, _, kind in _FORMATS}
TYPELESS = {number: typeless for number, typeless, _ in _FORMATS}
"""OpenXR hands the app typeless textures, so that it can view them in any format of their family."""


def require(app: AppThread, com_object: int, method: IntEnum, *arguments: Any) -> None:
    if (result := signed32(app.call_method(com_object, method, *arguments))) < 0:
        raise GraphicsError(f"{type(method).__name__}::{method.name} failed with {result & 0xFFFFFFFF:#010x}")


def make(app: AppThread, com_object: int, method: IntEnum, *arguments: Any) -> int:
    """Call a method whose last argument receives a pointer."""
    made = c_uint64()
    require(app, com_object, method, *arguments, made)
    return made.value


def release(app: AppThread, com_object: int) -> None:
    app.call_method(com_object, d3d.IUnknown.Release)


def owned_by(images: Images, com_object: int) -> int:
    images.frees.append(lambda app: release(app, com_object))
    return com_object


def best_adapter_luid(app: AppThread) -> int:
    """The adapter with the most memory of its own. On a laptop the first is often the weaker of two."""
    factory, adapter, descriptions = c_uint64(), c_uint64(), list[d3d.DXGI_ADAPTER_DESC]()
    app.call(app.symbol("dxgi.dll", "CreateDXGIFactory1"), d3d.IID_IDXGIFactory1.bytes_le, factory)
    if factory:
        while signed32(app.call_method(factory.value, d3d.IDXGIFactory1.EnumAdapters, len(descriptions), adapter)) >= 0:
            descriptions.append(d3d.DXGI_ADAPTER_DESC())
            app.call_method(adapter.value, d3d.IDXGIAdapter.GetDesc, descriptions[-1])
            release(app, adapter.value)
        release(app, factory.value)
    if not descriptions:
        raise GraphicsError("DXGI has no adapter")
    return max(descriptions, key=lambda each: each.DedicatedVideoMemory).AdapterLuid
