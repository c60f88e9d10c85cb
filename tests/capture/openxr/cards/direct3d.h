/* What Direct3D 11 and 12 share. */
#include <dxgi.h>

#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)
#define MUST(call) check(SUCCEEDED(call), #call)

static int is_depth(int64_t format) {
    return format == DXGI_FORMAT_D32_FLOAT || format == DXGI_FORMAT_D32_FLOAT_S8X24_UINT ||
           format == DXGI_FORMAT_D24_UNORM_S8_UINT || format == DXGI_FORMAT_D16_UNORM;
}

static IDXGIAdapter *find_adapter(LUID luid) {
    IDXGIFactory1 *factory;
    MUST(CreateDXGIFactory1(&IID_IDXGIFactory1, (void **)&factory));
    for (UINT index = 0;; index++) {
        IDXGIAdapter *adapter;
        DXGI_ADAPTER_DESC description;
        MUST(CALL(factory, EnumAdapters, index, &adapter));
        CALL(adapter, GetDesc, &description);
        if (!memcmp(&description.AdapterLuid, &luid, sizeof luid)) return adapter;
    }
}
