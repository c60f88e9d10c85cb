"""The instance: its extensions, its events, the names of things, and the clock."""

import ctypes
import sys

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import TYPE_NAMES, i32, i64, pointer
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.runtime.calls import (
    Answer,
    Listing,
    Output,
    entry_point,
    load_array,
    require_pointers,
)
from stereolint.capture.openxr.runtime.objects import Instance, Runtime, require

EXTENSIONS = {
    "XR_KHR_vulkan_enable": 8,
    "XR_KHR_vulkan_enable2": 2,
    "XR_KHR_opengl_enable": 10,
    "XR_KHR_composition_layer_depth": 6,
    "XR_KHR_locate_spaces": 1,
    "XR_KHR_swapchain_usage_input_attachment_bit": 3,
    "XR_EXT_active_action_set_priority": 1,
    "XR_EXT_local_floor": 1,
    "XR_EXT_palm_pose": 3,
    "XR_FB_display_refresh_rate": 1,
}
"""Each with its version. With no visibility mask an app draws the corners, and with no cylinders it draws its own."""
if sys.platform == "win32":
    EXTENSIONS |= {
        "XR_KHR_D3D11_enable": 9,
        "XR_KHR_D3D12_enable": 9,
        "XR_KHR_win32_convert_performance_counter_time": 1,
    }
else:
    EXTENSIONS |= {"XR_KHR_convert_timespec_time": 1}

_Timespec = ctypes.c_int64 * 2


@entry_point()
def xrEnumerateApiLayerProperties(layers: Listing) -> None:
    layers.fill([])


@entry_point()
def xrEnumerateInstanceExtensionProperties(layer_name: pointer, extensions: Listing) -> None:
    require(not layer_name, xr.Result.ERROR_API_LAYER_NOT_PRESENT)
    extensions.fill(
        [xr.ExtensionProperties(extensionName=name.encode(), extensionVersion=n) for name, n in EXTENSIONS.items()]
    )


@entry_point()
def xrCreateInstance(runtime: Runtime, app: AppThread, info: xr.InstanceCreateInfo, made: Output) -> None:
    require(info.applicationInfo.applicationName, xr.Result.ERROR_NAME_INVALID, "the application has no name")
    api_version = info.applicationInfo.apiVersion
    require(xr.make_version(1, 0) <= api_version < xr.make_version(1, 2), xr.Result.ERROR_API_VERSION_UNSUPPORTED)
    names = load_array(app, ctypes.c_uint64, info.enabledExtensionNames, info.enabledExtensionCount)
    require_pointers(*names)
    extensions = set(map(app.load_text, names))
    missing = ", ".join(sorted(extensions - EXTENSIONS.keys()))
    require(not missing, xr.Result.ERROR_EXTENSION_NOT_PRESENT, f"stereolint does not offer {missing}")
    if api_version >= xr.make_version(1, 1):
        extensions.add("XR_VERSION_1_1")
    made.set_handle(Instance(runtime, app.process_id, frozenset(extensions)))


@entry_point()
def xrDestroyInstance(app: AppThread, instance: Instance) -> None:
    instance.destroy(app)


@entry_point()
def xrGetInstanceProperties(instance: Instance, properties: Answer) -> None:
    properties.fill(xr.InstanceProperties(runtimeVersion=xr.make_version(1, 0), runtimeName=b"stereolint"))


@entry_point()
def xrPollEvent(runtime: Runtime, instance: Instance, buffer: Output) -> xr.Result:
    if runtime.lockstep.is_over and runtime.session and runtime.session.is_running:
        runtime.session.stop()
    if not instance.events:
        return xr.Result.EVENT_UNAVAILABLE
    buffer.set(instance.events.popleft())
    return xr.Result.SUCCESS


@entry_point()
def xrResultToString(instance: Instance, value: i32, text: Output) -> None:
    names = {result.value: f"XR_{result.name}" for result in xr.Result}
    _set_name(text, names.get(value, f"XR_UNKNOWN_{'FAILURE' if value < 0 else 'SUCCESS'}_{value}"))


@entry_point()
def xrStructureTypeToString(instance: Instance, value: i32, text: Output) -> None:
    names = {number: name for name, number in (TYPE_NAMES | xr.UNSENT_EVENT_TYPES).items() if name.startswith("XR_")}
    _set_name(text, names.get(value, f"XR_UNKNOWN_STRUCTURE_TYPE_{value}"))


def _set_name(text: Output, name: str) -> None:
    text.set(name.encode()[: xr.MAX_RESULT_STRING_SIZE - 1] + b"\0")


# The system's clock is tied to display time anew at each frame, so "now" is always the latest frame.


@entry_point("XR_KHR_convert_timespec_time")
def xrConvertTimespecTimeToTimeKHR(app: AppThread, instance: Instance, timespec: pointer, time: Output) -> None:
    ((seconds, nanoseconds),) = load_array(app, _Timespec, timespec, 1)
    time.set(_display_time(instance.runtime, seconds * 10**9 + nanoseconds))


@entry_point("XR_KHR_convert_timespec_time")
def xrConvertTimeToTimespecTimeKHR(instance: Instance, time_ns: i64, timespec: Output) -> None:
    timespec.set(_Timespec(*divmod(_clock_ns(instance.runtime, time_ns), 10**9)))


@entry_point("XR_KHR_win32_convert_performance_counter_time")
def xrConvertWin32PerformanceCounterToTimeKHR(
    app: AppThread, instance: Instance, counter: pointer, time: Output
) -> None:
    (ticks,) = load_array(app, ctypes.c_int64, counter, 1)
    time.set(_display_time(instance.runtime, ticks * 10**9 // _ticks_per_second(app)))


@entry_point("XR_KHR_win32_convert_performance_counter_time")
def xrConvertTimeToWin32PerformanceCounterKHR(
    app: AppThread, instance: Instance, time_ns: i64, counter: Output
) -> None:
    counter.set(ctypes.c_int64(_clock_ns(instance.runtime, time_ns) * _ticks_per_second(app) // 10**9))


def _display_time(runtime: Runtime, clock_ns: int) -> ctypes.c_int64:
    time_ns = runtime.timeline.now_ns + clock_ns - runtime.timeline.clock_ns
    require(time_ns > 0, xr.Result.ERROR_TIME_INVALID)
    return ctypes.c_int64(time_ns)


def _clock_ns(runtime: Runtime, time_ns: int) -> int:
    require(time_ns > 0, xr.Result.ERROR_TIME_INVALID)
    return runtime.timeline.clock_ns + time_ns - runtime.timeline.now_ns


def _ticks_per_second(app: AppThread) -> int:
    frequency = ctypes.c_int64()
    app.call(app.symbol("kernel32.dll", "QueryPerformanceFrequency"), frequency)
    return frequency.value
