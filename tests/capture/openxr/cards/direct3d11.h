#include <d3d11.h>
#include <d3dcompiler.h>
#define XR_USE_GRAPHICS_API_D3D11
#include <openxr/openxr_platform.h>

#define EXTENSION "XR_KHR_D3D11_enable"
#define IMAGE_TYPE XR_TYPE_SWAPCHAIN_IMAGE_D3D11_KHR
#define ROWS_RUN_UPWARD 0
#include "direct3d.h"

static XrGraphicsBindingD3D11KHR d3d = {XR_TYPE_GRAPHICS_BINDING_D3D11_KHR};
static ID3D11DeviceContext *context;
static ID3D11Buffer *light;

static ID3DBlob *compile(const char *source, const char *model) {
    ID3DBlob *code;
    MUST(((pD3DCompile)SYMBOL("d3dcompiler_47.dll", "D3DCompile"))(source, strlen(source), 0, 0, 0, "main", model, 0, 0, &code, 0));
    return code;
}
#define BYTES(blob) ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob)

/* A fill is one triangle that covers the viewport, whose depth range starts at the fill's depth. */
static const void *open_device(void) {
    XrGraphicsRequirementsD3D11KHR needs = {XR_TYPE_GRAPHICS_REQUIREMENTS_D3D11_KHR};
    XR(GetD3D11GraphicsRequirementsKHR, instance, system_id, &needs);
    MUST(D3D11CreateDevice(find_adapter(needs.adapterLuid), D3D_DRIVER_TYPE_UNKNOWN, 0, 0, &needs.minFeatureLevel, 1,
                           D3D11_SDK_VERSION, &d3d.device, 0, &context));
    ID3DBlob *vertex_code = compile("float4 main(float4 at : POSITION) : SV_Position { return at; }", "vs_4_0");
    ID3DBlob *pixel_code = compile("float4 light; float4 main() : SV_Target { return light; }", "ps_4_0");
    ID3D11VertexShader *vertex_shader;
    ID3D11PixelShader *pixel_shader;
    ID3D11InputLayout *layout;
    ID3D11Buffer *corners;
    ID3D11DepthStencilState *always;
    float triangle[] = {-1, -1, -1, 3, 3, -1};
    MUST(CALL(d3d.device, CreateVertexShader, BYTES(vertex_code), 0, &vertex_shader));
    MUST(CALL(d3d.device, CreatePixelShader, BYTES(pixel_code), 0, &pixel_shader));
    MUST(CALL(d3d.device, CreateInputLayout, &(D3D11_INPUT_ELEMENT_DESC){"POSITION", 0, DXGI_FORMAT_R32G32_FLOAT}, 1, BYTES(vertex_code), &layout));
    MUST(CALL(d3d.device, CreateBuffer, &(D3D11_BUFFER_DESC){sizeof triangle, 0, D3D11_BIND_VERTEX_BUFFER}, &(D3D11_SUBRESOURCE_DATA){triangle}, &corners));
    MUST(CALL(d3d.device, CreateBuffer, &(D3D11_BUFFER_DESC){16, 0, D3D11_BIND_CONSTANT_BUFFER}, 0, &light));
    MUST(CALL(d3d.device, CreateDepthStencilState, &(D3D11_DEPTH_STENCIL_DESC){1, D3D11_DEPTH_WRITE_MASK_ALL, D3D11_COMPARISON_ALWAYS}, &always));
    CALL(context, IASetInputLayout, layout);
    CALL(context, IASetVertexBuffers, 0, 1, &corners, &(UINT){8}, &(UINT){0});
    CALL(context, IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    CALL(context, VSSetShader, vertex_shader, 0, 0);
    CALL(context, PSSetShader, pixel_shader, 0, 0);
    CALL(context, PSSetConstantBuffers, 0, 1, &light);
    CALL(context, OMSetDepthStencilState, always, 0);
    return &d3d;
}

static void paint(Target target, Fill *fills, int count) {
    D3D11_RENDER_TARGET_VIEW_DESC colour = {target.colour.format, D3D11_RTV_DIMENSION_TEXTURE2DARRAY, .Texture2DArray = {0, target.layer, 1}};
    D3D11_DEPTH_STENCIL_VIEW_DESC depth = {target.depth.format, D3D11_DSV_DIMENSION_TEXTURE2DARRAY, .Texture2DArray = {0, target.layer, 1}};
    if (target.samples > 1) {
        colour.ViewDimension = D3D11_RTV_DIMENSION_TEXTURE2DMSARRAY, colour.Texture2DMSArray = (D3D11_TEX2DMS_ARRAY_RTV){target.layer, 1};
        depth.ViewDimension = D3D11_DSV_DIMENSION_TEXTURE2DMSARRAY, depth.Texture2DMSArray = (D3D11_TEX2DMS_ARRAY_DSV){target.layer, 1};
    }
    ID3D11RenderTargetView *colour_view;
    ID3D11DepthStencilView *depth_view;
    MUST(CALL(d3d.device, CreateRenderTargetView, (void *)target.colour.handle, &colour, &colour_view));
    MUST(CALL(d3d.device, CreateDepthStencilView, (void *)target.depth.handle, &depth, &depth_view));
    CALL(context, OMSetRenderTargets, 1, &colour_view, depth_view);
    for (Fill *fill = fills; fill < fills + count; fill++) {
        CALL(context, RSSetViewports, 1, &(D3D11_VIEWPORT){fill->x, fill->y, fill->width, fill->height, fill->depth, 1});
        CALL(context, UpdateSubresource, (void *)light, 0, 0, fill->light, 0, 0);
        CALL(context, Draw, 3, 0);
    }
    CALL(context, OMSetRenderTargets, 0, 0, 0);
    ID3D11RenderTargetView_Release(colour_view);
    ID3D11DepthStencilView_Release(depth_view);
}
