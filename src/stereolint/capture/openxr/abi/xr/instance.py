"""The structures of the loader, the instance, the system, the session and events."""

import ctypes
from typing import Annotated

from stereolint.capture.openxr.abi.structures import (
    Struct,
    Typed,
    i64,
    pointer,
    structure,
    text128,
    text256,
    u32,
    u64,
)


@structure()
class NegotiateLoaderInfo(Struct):
    structType: u32
    structVersion: u32
    structSize: u64
    minInterfaceVersion: u32
    maxInterfaceVersion: u32
    minApiVersion: u64
    maxApiVersion: u64


@structure()
class NegotiateRuntimeRequest(Struct):
    structType: u32
    structVersion: u32
    structSize: u64
    runtimeInterfaceVersion: u32
    runtimeApiVersion: u64
    getInstanceProcAddr: pointer


@structure(XR_TYPE_API_LAYER_PROPERTIES=1)
class ApiLayerProperties(Typed):
    layerName: text256
    specVersion: u64
    layerVersion: u32
    description: text256


@structure(XR_TYPE_EXTENSION_PROPERTIES=2)
class ExtensionProperties(Typed):
    extensionName: text128
    extensionVersion: u32


@structure()
class ApplicationInfo(Struct):
    applicationName: text128
    applicationVersion: u32
    engineName: text128
    engineVersion: u32
    apiVersion: u64


@structure(XR_TYPE_INSTANCE_CREATE_INFO=3)
class InstanceCreateInfo(Typed):
    createFlags: u64
    applicationInfo: ApplicationInfo
    enabledApiLayerCount: u32
    enabledApiLayerNames: pointer
    enabledExtensionCount: u32
    enabledExtensionNames: pointer


@structure(XR_TYPE_INSTANCE_PROPERTIES=32)
class InstanceProperties(Typed):
    runtimeVersion: u64
    runtimeName: text128


@structure(XR_TYPE_SYSTEM_GET_INFO=4)
class SystemGetInfo(Typed):
    formFactor: u32


@structure()
class SystemGraphicsProperties(Struct):
    maxSwapchainImageHeight: u32
    maxSwapchainImageWidth: u32
    maxLayerCount: u32


@structure()
class SystemTrackingProperties(Struct):
    orientationTracking: u32
    positionTracking: u32


@structure(XR_TYPE_SYSTEM_PROPERTIES=5)
class SystemProperties(Typed):
    systemId: u64
    vendorId: u32
    systemName: text256
    graphicsProperties: SystemGraphicsProperties
    trackingProperties: SystemTrackingProperties


@structure(XR_TYPE_VIEW_CONFIGURATION_PROPERTIES=45)
class ViewConfigurationProperties(Typed):
    viewConfigurationType: u32
    fovMutable: u32


@structure(XR_TYPE_VIEW_CONFIGURATION_VIEW=41)
class ViewConfigurationView(Typed):
    recommendedImageRectWidth: u32
    maxImageRectWidth: u32
    recommendedImageRectHeight: u32
    maxImageRectHeight: u32
    recommendedSwapchainSampleCount: u32
    maxSwapchainSampleCount: u32


@structure(XR_TYPE_SESSION_CREATE_INFO=8)
class SessionCreateInfo(Typed):
    createFlags: u64
    systemId: u64


@structure(XR_TYPE_SESSION_BEGIN_INFO=10)
class SessionBeginInfo(Typed):
    primaryViewConfigurationType: u32


@structure(XR_TYPE_EVENT_DATA_BUFFER=16)
class EventDataBuffer(Typed):
    varying: Annotated[bytes, ctypes.c_char * 4000]


@structure(XR_TYPE_EVENT_DATA_SESSION_STATE_CHANGED=18)
class EventDataSessionStateChanged(Typed):
    session: u64
    state: u32
    time: i64


@structure(XR_TYPE_EVENT_DATA_INTERACTION_PROFILE_CHANGED=52)
class EventDataInteractionProfileChanged(Typed):
    session: u64


UNSENT_EVENT_TYPES = {
    "XR_TYPE_UNKNOWN": 0,
    "XR_TYPE_EVENT_DATA_INSTANCE_LOSS_PENDING": 17,
    "XR_TYPE_EVENT_DATA_REFERENCE_SPACE_CHANGE_PENDING": 40,
    "XR_TYPE_EVENT_DATA_EVENTS_LOST": 49,
}
"""The core's other types. An app may still ask for their names."""
