/* A small OpenXR app whose picture is known: a ring of flat cards that face the eye.
 *
 *     cc cards.c -DAPI_VULKAN -lm -ldl && ./a.out LIBRARY      (or -DAPI_OPENGL, -DAPI_D3D11, -DAPI_D3D12)
 *
 * LIBRARY is the OpenXR loader or a runtime's own library. The right trigger moves on to the next kind of swapchain, the
 * right grip starts another session, and the left trigger shows a quad layer to the left eye alone. */

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#define COBJMACROS
#include <windows.h>
#include <initguid.h>
#include <unknwn.h>
#define XR_USE_PLATFORM_WIN32
#define SYMBOL(library, name) ((void *)GetProcAddress(LoadLibraryA(library), name))
#else
#include <dlfcn.h>
#define SYMBOL(library, name) dlsym(dlopen(library, RTLD_NOW), name)
#endif
#include <openxr/openxr.h>

static XrInstance instance;
static XrSystemId system_id;
static PFN_xrGetInstanceProcAddr get_function;

static void check(int is_good, const char *what) {
    if (!is_good) printf("ERROR: %s\n", what), exit(1);
}
static PFN_xrVoidFunction function(const char *name) {
    PFN_xrVoidFunction found;
    check(get_function(instance, name, &found) == XR_SUCCESS, name);
    return found;
}
#define XR(name, ...) check(((PFN_xr##name)function("xr" #name))(__VA_ARGS__) >= 0, "xr" #name)

/* Each API's header gives EXTENSION, IMAGE_TYPE, ROWS_RUN_UPWARD, open_device, is_depth and paint. */
typedef struct { uint64_t handle; int64_t format; } Image;
typedef struct { Image colour, depth; int width, height, layer, layers, samples; } Target;
typedef struct { int x, y, width, height; float light[4], depth; } Fill;
#if defined API_VULKAN
#include "vulkan.h"
#elif defined API_OPENGL
#include "opengl.h"
#elif defined API_D3D11
#include "direct3d11.h"
#else
#include "direct3d12.h"
#endif

enum { CARDS = 48, MARGIN = 5, FIRST_MULTISAMPLED = 6 };
enum { ONE_FOR_EACH_EYE, ARRAY, SIDE_BY_SIDE };
static const float NEAR_M = 0.25f, FAR_M = 50;
static const XrPosef ORIGIN = {{0, 0, 0, 1}, {0, 0, 0}};

static XrSession session;
static XrSpace stage;
static XrActionSet actions;
static XrAction next_kind, next_session, show_quad;
static int width, height, kind;
static struct { XrSwapchain colour[2], depth[2], quad[2]; Target target; int arrangement; } chains;

static void load_runtime(const char *library) {
    get_function = SYMBOL(library, "xrGetInstanceProcAddr");
    if (get_function) return;
    struct { uint32_t type, version; size_t size; uint32_t oldest, newest; XrVersion oldest_api, newest_api; } offer = {
        1, 1, sizeof offer, 1, 1, XR_MAKE_VERSION(1, 0, 0), XR_MAKE_VERSION(1, 1023, 0)};
    struct { uint32_t type, version; size_t size; uint32_t chosen; XrVersion api; void *get_function; } answer = {
        3, 1, sizeof answer};
    XrResult (*negotiate)(void *, void *) = SYMBOL(library, "xrNegotiateLoaderRuntimeInterface");
    check(negotiate && negotiate(&offer, &answer) == XR_SUCCESS, "no runtime");
    get_function = answer.get_function;
}

static XrActionSuggestedBinding bind_button(XrAction *action, const char *name, const char *path) {
    XrActionCreateInfo info = {XR_TYPE_ACTION_CREATE_INFO, .actionType = XR_ACTION_TYPE_BOOLEAN_INPUT};
    strcpy(info.actionName, name), strcpy(info.localizedActionName, name);
    XR(CreateAction, actions, &info, action);
    XrActionSuggestedBinding binding = {*action};
    XR(StringToPath, instance, path, &binding.binding);
    return binding;
}

static void create_instance(void) {
    const char *extensions[] = {EXTENSION, "XR_KHR_composition_layer_depth"};
    XrInstanceCreateInfo info = {XR_TYPE_INSTANCE_CREATE_INFO, .enabledExtensionCount = 2,
        .enabledExtensionNames = extensions, .applicationInfo = {"cards", .apiVersion = XR_MAKE_VERSION(1, 0, 0)}};
    XR(CreateInstance, &info, &instance);
    XR(GetSystem, instance, &(XrSystemGetInfo){XR_TYPE_SYSTEM_GET_INFO, 0, XR_FORM_FACTOR_HEAD_MOUNTED_DISPLAY}, &system_id);
    XrViewConfigurationView views[2] = {{XR_TYPE_VIEW_CONFIGURATION_VIEW}, {XR_TYPE_VIEW_CONFIGURATION_VIEW}};
    XR(EnumerateViewConfigurationViews, instance, system_id, XR_VIEW_CONFIGURATION_TYPE_PRIMARY_STEREO, 2, &(uint32_t){0}, views);
    width = views[0].recommendedImageRectWidth, height = views[0].recommendedImageRectHeight;

    XR(CreateActionSet, instance, &(XrActionSetCreateInfo){XR_TYPE_ACTION_SET_CREATE_INFO, 0, "all", "all"}, &actions);
    XrActionSuggestedBinding bindings[] = {
        bind_button(&next_kind, "kind", "/user/hand/right/input/trigger/value"),
        bind_button(&next_session, "session", "/user/hand/right/input/squeeze/value"),
        bind_button(&show_quad, "quad", "/user/hand/left/input/trigger/value")};
    XrInteractionProfileSuggestedBinding suggestion = {XR_TYPE_INTERACTION_PROFILE_SUGGESTED_BINDING, 0, 0, 3, bindings};
    XR(StringToPath, instance, "/interaction_profiles/oculus/touch_controller", &suggestion.interactionProfile);
    XR(SuggestInteractionProfileBindings, instance, &suggestion);
}

static int64_t nth_format(int wants_depth, int n) {
    int64_t offered[64], fitting[64];
    uint32_t count, fits = 0;
    XR(EnumerateSwapchainFormats, session, 64, &count, offered);
    for (uint32_t i = 0; i < count; i++)
        if (is_depth(offered[i]) == wants_depth) fitting[fits++] = offered[i];
    return fitting[n % fits];
}

static void create_pair(Target *target, XrSwapchain *colour, XrSwapchain *depth) {
    XrSwapchainCreateInfo info = {XR_TYPE_SWAPCHAIN_CREATE_INFO, 0, 0, XR_SWAPCHAIN_USAGE_COLOR_ATTACHMENT_BIT,
        target->colour.format, target->samples, target->width, target->height, 1, target->layers, 1};
    XR(CreateSwapchain, session, &info, colour);
    info.usageFlags = XR_SWAPCHAIN_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, info.format = target->depth.format;
    XR(CreateSwapchain, session, &info, depth);
}

static void create_chains(void) {
    int arrangement = chains.arrangement = kind % 3;
    Target *target = &chains.target;
    *target = (Target){{0, nth_format(0, kind)}, {0, nth_format(1, kind)}, width, height, 0, arrangement == ARRAY ? 2 : 1,
        kind < FIRST_MULTISAMPLED ? 1 : 4};
    if (arrangement == SIDE_BY_SIDE) target->width = 2 * width + 3 * MARGIN, target->height = height + 3 * MARGIN;
    for (int eye = 0; eye < (arrangement == ONE_FOR_EACH_EYE ? 2 : 1); eye++)
        create_pair(target, &chains.colour[eye], &chains.depth[eye]);
    if (arrangement != ONE_FOR_EACH_EYE) chains.colour[1] = chains.colour[0], chains.depth[1] = chains.depth[0];
    create_pair(target, &chains.quad[0], &chains.quad[1]);
    printf("kind %d: colour %d, depth %d, %d samples\n", kind, (int)target->colour.format, (int)target->depth.format, target->samples);
}

static void destroy_chains(void) {
    for (int i = 0; i < 2; i++) {
        XR(DestroySwapchain, chains.quad[i]);
        if (i && chains.arrangement != ONE_FOR_EACH_EYE) continue;
        XR(DestroySwapchain, chains.colour[i]);
        XR(DestroySwapchain, chains.depth[i]);
    }
}

static void create_session(const void *binding) {
    XR(CreateSession, instance, &(XrSessionCreateInfo){XR_TYPE_SESSION_CREATE_INFO, binding, 0, system_id}, &session);
    XR(CreateReferenceSpace, session,
       &(XrReferenceSpaceCreateInfo){XR_TYPE_REFERENCE_SPACE_CREATE_INFO, 0, XR_REFERENCE_SPACE_TYPE_STAGE, ORIGIN}, &stage);
    XR(AttachSessionActionSets, session, &(XrSessionActionSetsAttachInfo){XR_TYPE_SESSION_ACTION_SETS_ATTACH_INFO, 0, 1, &actions});
    create_chains();
}

static uint64_t acquire(XrSwapchain chain) {
    struct { XrStructureType type; void *next; uint64_t handle; } images[3] = {{IMAGE_TYPE}, {IMAGE_TYPE}, {IMAGE_TYPE}};
    uint32_t index;
    XR(EnumerateSwapchainImages, chain, 3, &index, (XrSwapchainImageBaseHeader *)images);
    XR(AcquireSwapchainImage, chain, 0, &index);
    XR(WaitSwapchainImage, chain, &(XrSwapchainImageWaitInfo){XR_TYPE_SWAPCHAIN_IMAGE_WAIT_INFO, 0, XR_INFINITE_DURATION});
    return images[index].handle;
}

static XrVector3f seen_from(XrPosef eye, XrVector3f point) {
    XrQuaternionf q = {-eye.orientation.x, -eye.orientation.y, -eye.orientation.z, eye.orientation.w};
    XrVector3f v = {point.x - eye.position.x, point.y - eye.position.y, point.z - eye.position.z};
    XrVector3f t = {2 * (q.y * v.z - q.z * v.y), 2 * (q.z * v.x - q.x * v.z), 2 * (q.x * v.y - q.y * v.x)};
    return (XrVector3f){v.x + q.w * t.x + q.y * t.z - q.z * t.y, v.y + q.w * t.y + q.z * t.x - q.x * t.z,
                        v.z + q.w * t.z + q.x * t.y - q.y * t.x};
}

static int pixel(float tangent, float from_angle, float to_angle, int size) {
    return fmin(fmax(round(size * (tangent - tan(from_angle)) / (tan(to_angle) - tan(from_angle))), 0), size);
}

/* The background and then the cards, the furthest first. The last is 0.4 m wide, at (0.1, 1.3, -2). */
static int plan(XrView view, XrOffset2Di corner, float at_0_m, float at_1_m, Fill *fills) {
    int count = 0;
    fills[count++] = (Fill){corner.x, corner.y, width, height, {0.05f, 0.1f, 0.2f, 1}, at_1_m == FAR_M};
    for (int i = CARDS - 1; i >= 0; i--) {
        float radius_m = 2 + 0.1f * i, half_m = 0.1f * radius_m;
        XrVector3f at = {0.1f + radius_m * sin(2.4 * i), 1.3f + 0.3f * radius_m * sin(1.7 * i), -radius_m * cos(2.4 * i)};
        at = seen_from(view.pose, at);
        float depth_m = -at.z;
        if (depth_m < NEAR_M) continue;
        XrFovf fov = view.fov;
        int left = pixel((at.x - half_m) / depth_m, fov.angleLeft, fov.angleRight, width);
        int right = pixel((at.x + half_m) / depth_m, fov.angleLeft, fov.angleRight, width);
        int top = pixel((at.y + half_m) / depth_m, fov.angleUp, fov.angleDown, height);
        int bottom = pixel((at.y - half_m) / depth_m, fov.angleUp, fov.angleDown, height);
        if (left == right || top == bottom) continue;
        fills[count++] = (Fill){corner.x + left, corner.y + (ROWS_RUN_UPWARD ? height - bottom : top), right - left,
            bottom - top, {0.8f - 0.1f * (i % 7), 0.4f + 0.1f * (i % 5), 0.2f + 0.3f * (i % 3), 1},
            (1 / depth_m - 1 / at_0_m) / (1 / at_1_m - 1 / at_0_m)};
    }
    return count;
}

static XrActionStateBoolean state_of(XrAction action) {
    XrActionStateBoolean state = {XR_TYPE_ACTION_STATE_BOOLEAN};
    XR(GetActionStateBoolean, session, &(XrActionStateGetInfo){XR_TYPE_ACTION_STATE_GET_INFO, 0, action}, &state);
    return state;
}
static int was_pressed(XrAction action) { return state_of(action).currentState && state_of(action).changedSinceLastSync; }

static XrCompositionLayerQuad draw_quad(void) {
    Target target = chains.target;
    target.colour.handle = acquire(chains.quad[0]), target.depth.handle = acquire(chains.quad[1]);
    paint(target, &(Fill){0, 0, width, height, {0, 1, 0, 1}}, 1);
    for (int i = 0; i < 2; i++) XR(ReleaseSwapchainImage, chains.quad[i], 0);
    return (XrCompositionLayerQuad){XR_TYPE_COMPOSITION_LAYER_QUAD, 0, 0, stage, XR_EYE_VISIBILITY_LEFT,
        {chains.quad[0], {{0, 0}, {width, height}}}, {{0, 0, 0, 1}, {-0.4f, 1.8f, -1.5f}}, {0.4f, 0.3f}};
}

static void draw_frame(void) {
    XrFrameState frame = {XR_TYPE_FRAME_STATE};
    XR(WaitFrame, session, 0, &frame);
    XR(SyncActions, session, &(XrActionsSyncInfo){XR_TYPE_ACTIONS_SYNC_INFO, 0, 1, &(XrActiveActionSet){actions}});
    if (was_pressed(next_kind)) destroy_chains(), kind++, create_chains();
    if (was_pressed(next_session)) XR(RequestExitSession, session);
    XR(BeginFrame, session, 0);
    XrView views[2] = {{XR_TYPE_VIEW}, {XR_TYPE_VIEW}};
    XrViewLocateInfo when = {XR_TYPE_VIEW_LOCATE_INFO, 0, XR_VIEW_CONFIGURATION_TYPE_PRIMARY_STEREO, frame.predictedDisplayTime, stage};
    XR(LocateViews, session, &when, &(XrViewState){XR_TYPE_VIEW_STATE}, 2, &(uint32_t){0}, views);

    XrCompositionLayerProjectionView shown[2];
    XrCompositionLayerDepthInfoKHR depths[2];
    Target target = chains.target;
    float at_0_m = kind % 2 ? FAR_M : NEAR_M, at_1_m = kind % 2 ? NEAR_M : FAR_M;
    for (int eye = 0; eye < 2; eye++) {
        int has_own = chains.arrangement == ONE_FOR_EACH_EYE;
        if (eye == 0 || has_own) target.colour.handle = acquire(chains.colour[eye]), target.depth.handle = acquire(chains.depth[eye]);
        target.layer = chains.arrangement == ARRAY ? eye : 0;
        XrRect2Di rect = {{0, 0}, {width, height}};
        if (chains.arrangement == SIDE_BY_SIDE) rect.offset = (XrOffset2Di){MARGIN + eye * (width + MARGIN), MARGIN};
        Fill fills[CARDS + 1];
        paint(target, fills, plan(views[eye], rect.offset, at_0_m, at_1_m, fills));
        if (eye == 1 || has_own) XR(ReleaseSwapchainImage, chains.colour[eye], 0), XR(ReleaseSwapchainImage, chains.depth[eye], 0);
        depths[eye] = (XrCompositionLayerDepthInfoKHR){XR_TYPE_COMPOSITION_LAYER_DEPTH_INFO_KHR, 0,
            {chains.depth[eye], rect, target.layer}, 0, 1, at_0_m, at_1_m};
        shown[eye] = (XrCompositionLayerProjectionView){XR_TYPE_COMPOSITION_LAYER_PROJECTION_VIEW, &depths[eye],
            views[eye].pose, views[eye].fov, {chains.colour[eye], rect, target.layer}};
    }
    XrCompositionLayerProjection projection = {XR_TYPE_COMPOSITION_LAYER_PROJECTION, 0, 0, stage, 2, shown};
    XrCompositionLayerQuad quad;
    const XrCompositionLayerBaseHeader *layers[] = {(void *)&projection, (void *)&quad};
    int count = state_of(show_quad).currentState ? (quad = draw_quad(), 2) : 1;
    XR(EndFrame, session, &(XrFrameEndInfo){XR_TYPE_FRAME_END_INFO, 0, frame.predictedDisplayTime,
        XR_ENVIRONMENT_BLEND_MODE_OPAQUE, count, layers});
}

/* Gives whether the app itself asked for the session to end. */
static int run_session(void) {
    for (int is_running = 0;;) {
        XrEventDataBuffer event = {XR_TYPE_EVENT_DATA_BUFFER};
        XR(PollEvent, instance, &event);
        if (event.type != XR_TYPE_EVENT_DATA_SESSION_STATE_CHANGED) {
            if (is_running) draw_frame();
            continue;
        }
        XrSessionState state = ((XrEventDataSessionStateChanged *)&event)->state;
        if (state == XR_SESSION_STATE_READY) {
            XR(BeginSession, session, &(XrSessionBeginInfo){XR_TYPE_SESSION_BEGIN_INFO, 0, XR_VIEW_CONFIGURATION_TYPE_PRIMARY_STEREO});
            is_running = 1;
        }
        if (state == XR_SESSION_STATE_STOPPING) XR(EndSession, session), is_running = 0;
        if (state == XR_SESSION_STATE_EXITING) return state_of(next_session).currentState;
    }
}

int main(int count, char **arguments) {
    setvbuf(stdout, 0, _IONBF, 0);
    check(count == 2, "give the library");
    load_runtime(arguments[1]);
    create_instance();
    const void *binding = open_device();
    for (int again = 1; again;) {
        create_session(binding);
        again = run_session();
        XR(DestroySession, session);
    }
    XR(DestroyInstance, instance);
}
