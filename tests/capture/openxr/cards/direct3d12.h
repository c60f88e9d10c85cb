#include <d3d12.h>
#define XR_USE_GRAPHICS_API_D3D12
#include <openxr/openxr_platform.h>

#define EXTENSION "XR_KHR_D3D12_enable"
#define IMAGE_TYPE XR_TYPE_SWAPCHAIN_IMAGE_D3D12_KHR
#define ROWS_RUN_UPWARD 0
#include "direct3d.h"

static XrGraphicsBindingD3D12KHR d3d = {XR_TYPE_GRAPHICS_BINDING_D3D12_KHR};
static ID3D12CommandAllocator *allocator;
static ID3D12GraphicsCommandList *list;
static ID3D12Fence *fence;
static D3D12_CPU_DESCRIPTOR_HANDLE colour_view, depth_view;

static void create_view(D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_CPU_DESCRIPTOR_HANDLE *view) {
    ID3D12DescriptorHeap *heap;
    MUST(CALL(d3d.device, CreateDescriptorHeap, &(D3D12_DESCRIPTOR_HEAP_DESC){type, 1}, &IID_ID3D12DescriptorHeap, (void **)&heap));
    CALL(heap, GetCPUDescriptorHandleForHeapStart, view);
}

static const void *open_device(void) {
    XrGraphicsRequirementsD3D12KHR needs = {XR_TYPE_GRAPHICS_REQUIREMENTS_D3D12_KHR};
    XR(GetD3D12GraphicsRequirementsKHR, instance, system_id, &needs);
    MUST(D3D12CreateDevice((IUnknown *)find_adapter(needs.adapterLuid), needs.minFeatureLevel, &IID_ID3D12Device, (void **)&d3d.device));
    MUST(CALL(d3d.device, CreateCommandQueue, &(D3D12_COMMAND_QUEUE_DESC){0}, &IID_ID3D12CommandQueue, (void **)&d3d.queue));
    MUST(CALL(d3d.device, CreateCommandAllocator, 0, &IID_ID3D12CommandAllocator, (void **)&allocator));
    MUST(CALL(d3d.device, CreateCommandList, 0, 0, allocator, 0, &IID_ID3D12GraphicsCommandList, (void **)&list));
    MUST(CALL(d3d.device, CreateFence, 0, 0, &IID_ID3D12Fence, (void **)&fence));
    create_view(D3D12_DESCRIPTOR_HEAP_TYPE_RTV, &colour_view);
    create_view(D3D12_DESCRIPTOR_HEAP_TYPE_DSV, &depth_view);
    return &d3d;
}

static void paint(Target target, Fill *fills, int count) {
    static UINT64 submissions;
    D3D12_RENDER_TARGET_VIEW_DESC colour = {target.colour.format, D3D12_RTV_DIMENSION_TEXTURE2DARRAY, .Texture2DArray = {0, target.layer, 1}};
    D3D12_DEPTH_STENCIL_VIEW_DESC depth = {target.depth.format, D3D12_DSV_DIMENSION_TEXTURE2DARRAY, .Texture2DArray = {0, target.layer, 1}};
    if (target.samples > 1) {
        colour.ViewDimension = D3D12_RTV_DIMENSION_TEXTURE2DMSARRAY, colour.Texture2DMSArray = (D3D12_TEX2DMS_ARRAY_RTV){target.layer, 1};
        depth.ViewDimension = D3D12_DSV_DIMENSION_TEXTURE2DMSARRAY, depth.Texture2DMSArray = (D3D12_TEX2DMS_ARRAY_DSV){target.layer, 1};
    }
    CALL(d3d.device, CreateRenderTargetView, (void *)target.colour.handle, &colour, colour_view);
    CALL(d3d.device, CreateDepthStencilView, (void *)target.depth.handle, &depth, depth_view);
    for (Fill *fill = fills; fill < fills + count; fill++) {
        D3D12_RECT rect = {fill->x, fill->y, fill->x + fill->width, fill->y + fill->height};
        CALL(list, ClearRenderTargetView, colour_view, fill->light, 1, &rect);
        CALL(list, ClearDepthStencilView, depth_view, D3D12_CLEAR_FLAG_DEPTH, fill->depth, 0, 1, &rect);
    }
    MUST(CALL(list, Close));
    CALL(d3d.queue, ExecuteCommandLists, 1, (ID3D12CommandList **)&list);
    MUST(CALL(d3d.queue, Signal, fence, ++submissions));
    MUST(CALL(fence, SetEventOnCompletion, submissions, 0));
    MUST(CALL(allocator, Reset));
    MUST(CALL(list, Reset, allocator, 0));
}
