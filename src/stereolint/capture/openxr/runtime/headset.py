"""What the headset is. OpenXR calls it the system."""

import ctypes

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import f32, u32, u64
from stereolint.capture.openxr.graphics.device import MAX_SAMPLES
from stereolint.capture.openxr.lockstep import REFRESH_RATE_HZ
from stereolint.capture.openxr.runtime.calls import Answer, Listing, Output, entry_point
from stereolint.capture.openxr.runtime.objects import SYSTEM_ID, Instance, Session, require

LARGEST_IMAGE_PX = 16384


def require_system(system: int) -> None:
    require(system == SYSTEM_ID, xr.Result.ERROR_SYSTEM_INVALID)


def require_stereo(view_configuration: int) -> None:
    is_stereo = view_configuration == xr.VIEW_CONFIGURATION_TYPE_PRIMARY_STEREO
    require(is_stereo, xr.Result.ERROR_VIEW_CONFIGURATION_TYPE_UNSUPPORTED, "the headset has exactly two views")


@entry_point()
def xrGetSystem(instance: Instance, info: xr.SystemGetInfo, system: Output) -> None:
    require(info.formFactor != xr.FORM_FACTOR_HANDHELD_DISPLAY, xr.Result.ERROR_FORM_FACTOR_UNSUPPORTED, "handheld")
    require(info.formFactor == xr.FORM_FACTOR_HEAD_MOUNTED_DISPLAY)
    system.set(ctypes.c_uint64(SYSTEM_ID))


@entry_point()
def xrGetSystemProperties(instance: Instance, system: u64, properties: Answer) -> None:
    require_system(system)
    limits = (LARGEST_IMAGE_PX, LARGEST_IMAGE_PX, xr.MIN_COMPOSITION_LAYERS_SUPPORTED)
    properties.fill(
        xr.SystemProperties(
            systemId=system, systemName=b"stereolint", graphicsProperties=limits, trackingProperties=(True, True)
        )
    )


@entry_point()
def xrEnumerateViewConfigurations(instance: Instance, system: u64, configurations: Listing) -> None:
    require_system(system)
    configurations.fill([ctypes.c_uint32(xr.VIEW_CONFIGURATION_TYPE_PRIMARY_STEREO)])


@entry_point()
def xrGetViewConfigurationProperties(instance: Instance, system: u64, configuration: u32, properties: Answer) -> None:
    require_system(system)
    require_stereo(configuration)
    properties.fill(xr.ViewConfigurationProperties(viewConfigurationType=configuration, fovMutable=True))


@entry_point()
def xrEnumerateViewConfigurationViews(instance: Instance, system: u64, configuration: u32, views: Listing) -> None:
    require_system(system)
    require_stereo(configuration)
    width, height = instance.runtime.eye_size
    view = xr.ViewConfigurationView(
        recommendedImageRectWidth=width,
        recommendedImageRectHeight=height,
        maxImageRectWidth=LARGEST_IMAGE_PX,
        maxImageRectHeight=LARGEST_IMAGE_PX,
        recommendedSwapchainSampleCount=1,
        maxSwapchainSampleCount=MAX_SAMPLES,
    )
    views.fill([view, view])


@entry_point()
def xrEnumerateEnvironmentBlendModes(instance: Instance, system: u64, configuration: u32, modes: Listing) -> None:
    require_system(system)
    require_stereo(configuration)
    modes.fill([ctypes.c_uint32(xr.ENVIRONMENT_BLEND_MODE_OPAQUE)])


@entry_point("XR_FB_display_refresh_rate")
def xrEnumerateDisplayRefreshRatesFB(session: Session, rates: Listing) -> None:
    rates.fill([ctypes.c_float(REFRESH_RATE_HZ)])


@entry_point("XR_FB_display_refresh_rate")
def xrGetDisplayRefreshRateFB(session: Session, rate: Output) -> None:
    rate.set(ctypes.c_float(REFRESH_RATE_HZ))


@entry_point("XR_FB_display_refresh_rate")
def xrRequestDisplayRefreshRateFB(session: Session, rate_hz: f32) -> None:
    """0 leaves the choice to the runtime."""
    require(rate_hz in (0, REFRESH_RATE_HZ), xr.Result.ERROR_DISPLAY_REFRESH_RATE_UNSUPPORTED_FB)
