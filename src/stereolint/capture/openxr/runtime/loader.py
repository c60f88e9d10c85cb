"""What the OpenXR loader asks of a runtime: a handshake, and the addresses of its functions."""

import ctypes

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import pointer, u64
from stereolint.capture.openxr.bridge.thread import NEGOTIATION_ENTRY, AppThread
from stereolint.capture.openxr.runtime.calls import ENTRY_POINTS, Output, entry_point
from stereolint.capture.openxr.runtime.dispatch import entry_numbers
from stereolint.capture.openxr.runtime.objects import Instance, Runtime, require

INTERFACE_VERSION = 1
API_VERSION = xr.make_version(1, 1)
_NEED_NO_INSTANCE = ("xrEnumerateInstanceExtensionProperties", "xrEnumerateApiLayerProperties", "xrCreateInstance")


@entry_point()
def xrNegotiateLoaderRuntimeInterface(runtime: Runtime, app: AppThread, offer_address: pointer, answer: Output) -> None:
    require(offer_address, xr.Result.ERROR_INITIALIZATION_FAILED)
    offer = app.load(xr.NegotiateLoaderInfo, offer_address)
    require(
        offer.minInterfaceVersion <= INTERFACE_VERSION <= offer.maxInterfaceVersion,
        xr.Result.ERROR_INITIALIZATION_FAILED,
        f"the app's loader does not speak version {INTERFACE_VERSION} of the runtime interface",
    )
    request = app.load(xr.NegotiateRuntimeRequest, answer.address)
    request.runtimeInterfaceVersion = INTERFACE_VERSION
    request.runtimeApiVersion = min(API_VERSION, offer.maxApiVersion)
    request.getInstanceProcAddr = app.entry_addresses[entry_numbers()["xrGetInstanceProcAddr"]]
    answer.set(request)
    if not runtime.session:
        runtime.progress = "loaded the OpenXR runtime but never started a session"


@entry_point()
def xrGetInstanceProcAddr(runtime: Runtime, app: AppThread, instance: u64, name: str, function: Output) -> None:
    function.set(ctypes.c_uint64(0))
    if instance or name not in _NEED_NO_INSTANCE:
        extensions, entry = runtime.find(Instance, instance).extensions, ENTRY_POINTS.get(name)
        is_enabled = entry and entry.extension in (None, *extensions)
        require(is_enabled and entry_numbers()[name] != NEGOTIATION_ENTRY, xr.Result.ERROR_FUNCTION_UNSUPPORTED)
    function.set(ctypes.c_uint64(app.entry_addresses[entry_numbers()[name]]))
