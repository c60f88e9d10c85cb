"""DXGI, Direct3D 11 and Direct3D 12. Their names keep their prefixes."""

import ctypes
from enum import IntEnum
from typing import Annotated, Any
from uuid import UUID

from stereolint.capture.openxr.abi.structures import (
    Struct,
    pointer,
    structure,
    u16,
    u32,
    u64,
)

DXGI_FORMAT_R16G16B16A16_TYPELESS = 9
DXGI_FORMAT_R16G16B16A16_FLOAT = 10
DXGI_FORMAT_R32G8X24_TYPELESS = 19
DXGI_FORMAT_D32_FLOAT_S8X24_UINT = 20
DXGI_FORMAT_R10G10B10A2_TYPELESS = 23
DXGI_FORMAT_R10G10B10A2_UNORM = 24
DXGI_FORMAT_R8G8B8A8_TYPELESS = 27
DXGI_FORMAT_R8G8B8A8_UNORM = 28
DXGI_FORMAT_R8G8B8A8_UNORM_SRGB = 29
DXGI_FORMAT_R32_TYPELESS = 39
DXGI_FORMAT_D32_FLOAT = 40
DXGI_FORMAT_R24G8_TYPELESS = 44
DXGI_FORMAT_D24_UNORM_S8_UINT = 45
DXGI_FORMAT_R16_TYPELESS = 53
DXGI_FORMAT_D16_UNORM = 55
DXGI_FORMAT_B8G8R8A8_UNORM = 87
DXGI_FORMAT_B8G8R8A8_TYPELESS = 90
DXGI_FORMAT_B8G8R8A8_UNORM_SRGB = 91
D3D_FEATURE_LEVEL_11_0 = 0xB000

D3D11_USAGE_STAGING = 3
D3D11_BIND_SHADER_RESOURCE = 8
D3D11_BIND_RENDER_TARGET = 0x20
D3D11_BIND_DEPTH_STENCIL = 0x40
D3D11_BIND_UNORDERED_ACCESS = 0x80
D3D11_CPU_ACCESS_READ = 0x20000
D3D11_MAP_READ = 1

D3D12_COMMAND_LIST_TYPE_DIRECT = 0
D3D12_HEAP_TYPE_DEFAULT = 1
D3D12_HEAP_TYPE_READBACK = 3
D3D12_RESOURCE_DIMENSION_BUFFER = 1
D3D12_RESOURCE_DIMENSION_TEXTURE2D = 3
D3D12_TEXTURE_LAYOUT_ROW_MAJOR = 1
D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET = 1
D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL = 2
D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS = 4
D3D12_RESOURCE_STATE_RENDER_TARGET = 4
D3D12_RESOURCE_STATE_DEPTH_WRITE = 0x10
D3D12_RESOURCE_STATE_COPY_DEST = 0x400
D3D12_RESOURCE_STATE_COPY_SOURCE = 0x800
D3D12_RESOURCE_STATE_RESOLVE_DEST = 0x1000
D3D12_RESOURCE_STATE_RESOLVE_SOURCE = 0x2000
D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES = 0xFFFFFFFF
D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT = 1

IID_IDXGIFactory1 = UUID("770aae78-f26f-4dba-a829-253c83d1b387")
IID_ID3D12CommandAllocator = UUID("6102dee4-af59-4b09-b999-b44d73f09b24")
IID_ID3D12GraphicsCommandList = UUID("5b160d0f-ac1b-4185-8ba8-b3ae42a5a455")
IID_ID3D12Fence = UUID("0a753dcf-c4d8-4b91-adf6-be5a60d95a76")
IID_ID3D12Resource = UUID("696442be-a72e-4059-bc79-5b5c98040fad")

# Each interface gives the places of its methods in its table of functions.


class IUnknown(IntEnum):
    Release = 2


class IDXGIFactory1(IntEnum):
    EnumAdapters = 7


class IDXGIAdapter(IntEnum):
    GetDesc = 8


class ID3D11Device(IntEnum):
    CreateTexture2D = 5
    GetImmediateContext = 40


class ID3D11DeviceContext(IntEnum):
    Map = 14
    Unmap = 15
    CopySubresourceRegion = 46
    ResolveSubresource = 57


class ID3D12Device(IntEnum):
    CreateCommandAllocator = 9
    CreateCommandList = 12
    CreateCommittedResource = 27
    CreateFence = 36
    GetCopyableFootprints = 38


class ID3D12CommandAllocator(IntEnum):
    Reset = 8


class ID3D12GraphicsCommandList(IntEnum):
    Close = 9
    Reset = 10
    CopyTextureRegion = 16
    ResolveSubresource = 19
    ResourceBarrier = 26


class ID3D12CommandQueue(IntEnum):
    ExecuteCommandLists = 10
    Signal = 14


class ID3D12Fence(IntEnum):
    SetEventOnCompletion = 9


class ID3D12Resource(IntEnum):
    Map = 8
    Unmap = 9


@structure()
class DXGI_ADAPTER_DESC(Struct):
    Description: Annotated[Any, ctypes.c_uint16 * 128]
    VendorId: u32
    DeviceId: u32
    SubSysId: u32
    Revision: u32
    DedicatedVideoMemory: u64
    DedicatedSystemMemory: u64
    SharedSystemMemory: u64
    AdapterLuid: u64


@structure()
class DXGI_SAMPLE_DESC(Struct):
    Count: u32
    Quality: u32


@structure()
class D3D11_TEXTURE2D_DESC(Struct):
    Width: u32
    Height: u32
    MipLevels: u32
    ArraySize: u32
    Format: u32
    SampleDesc: DXGI_SAMPLE_DESC
    Usage: u32
    BindFlags: u32
    CPUAccessFlags: u32
    MiscFlags: u32


@structure()
class D3D11_MAPPED_SUBRESOURCE(Struct):
    pData: pointer
    RowPitch: u32
    DepthPitch: u32


@structure()
class D3D12_HEAP_PROPERTIES(Struct):
    Type: u32
    CPUPageProperty: u32
    MemoryPoolPreference: u32
    CreationNodeMask: u32
    VisibleNodeMask: u32


@structure()
class D3D12_RESOURCE_DESC(Struct):
    Dimension: u32
    Alignment: u64
    Width: u64
    Height: u32
    DepthOrArraySize: u16
    MipLevels: u16
    Format: u32
    SampleDesc: DXGI_SAMPLE_DESC
    Layout: u32
    Flags: u32


@structure()
class D3D12_RESOURCE_TRANSITION_BARRIER(Struct):
    pResource: pointer
    Subresource: u32
    StateBefore: u32
    StateAfter: u32


@structure()
class D3D12_RESOURCE_BARRIER(Struct):
    Type: u32
    Flags: u32
    Transition: D3D12_RESOURCE_TRANSITION_BARRIER


@structure()
class D3D12_SUBRESOURCE_FOOTPRINT(Struct):
    Format: u32
    Width: u32
    Height: u32
    Depth: u32
    RowPitch: u32


@structure()
class D3D12_PLACED_SUBRESOURCE_FOOTPRINT(Struct):
    Offset: u64
    Footprint: D3D12_SUBRESOURCE_FOOTPRINT


@structure()
class D3D12_TEXTURE_COPY_LOCATION(Struct):
    pResource: pointer
    Type: u32
    PlacedFootprint: D3D12_PLACED_SUBRESOURCE_FOOTPRINT
    """In C this shares its place with SubresourceIndex, which is therefore given as its Offset."""
