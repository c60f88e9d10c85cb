"""An OpenXR app inside the test's own process. It calls the real library, and draws into plain memory."""

import ctypes
from ctypes import byref, c_uint32, c_uint64
from importlib.resources import files

import numpy as np

from stereolint.capture.driving import Setup, cameras_of
from stereolint.capture.openxr import system
from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.graphics import pixels
from stereolint.capture.openxr.graphics.device import Device
from stereolint.capture.openxr.lockstep import FRAME_NS, Moment, Request

LIBRARY = str(files("stereolint.capture.openxr.bridge") / system.LIBRARY_NAME)
CAMERAS = cameras_of(Setup.headset)
ORIGIN = xr.Posef((0, 0, 0, 1))
TOUCH = "/interaction_profiles/oculus/touch_controller"
COLOUR = 1


class Memory(Device):
    """Stands in for a graphics API, and counts the images that are alive."""

    image_structure = xr.SwapchainImageVulkanKHR
    formats = {COLOUR: pixels.RGBA_SRGB}  # noqa: RUF012

    def __init__(self):
        self.alive = 0

    def create_image(self, app, images):
        self.alive += 1
        images.frees.append(lambda app: setattr(self, "alive", self.alive - 1))
        return self.alive

    def read(self, app, images, image, layer):
        return np.full((images.info.height, images.info.width, 4), image, np.uint8)


def negotiate():
    """The result, and the address of xrGetInstanceProcAddr."""
    offer = xr.NegotiateLoaderInfo(minInterfaceVersion=1, maxInterfaceVersion=1, maxApiVersion=xr.make_version(1, 1023))
    answer = xr.NegotiateRuntimeRequest()
    result = ctypes.CDLL(LIBRARY).xrNegotiateLoaderRuntimeInterface(byref(offer), byref(answer))
    return result, answer.getInstanceProcAddr


def array(*items):
    return (type(items[0]) * len(items))(*items) if not isinstance(items[0], int) else (c_uint64 * len(items))(*items)


def _argument(value):
    if isinstance(value, int):
        return c_uint64(value)
    if isinstance(value, float):
        return ctypes.c_float(value)
    return value.encode() if isinstance(value, str) else byref(value)


class Client:
    """`client.xrAnything(...)` gives the result's name. Numbers go by value, and ctypes objects by pointer."""

    def __init__(self, runtime):
        self.runtime, self.instance, self._kept = runtime, 0, []
        self._get_function = ctypes.CFUNCTYPE(ctypes.c_int32)(negotiate()[1])

    def __getattr__(self, name):
        function = c_uint64()
        found = self._get_function(c_uint64(self.instance), name.encode(), byref(function))
        call = (lambda *_: found) if found else ctypes.CFUNCTYPE(ctypes.c_int32)(function.value)
        return lambda *arguments: xr.Result(call(*map(_argument, arguments))).name

    def address(self, value):
        self._kept.append(value)
        return ctypes.addressof(value)

    def get(self, name, *arguments):
        """Call a function that must succeed, and give its last argument."""
        assert getattr(self, name)(*arguments) == "SUCCESS"
        return arguments[-1]

    def make(self, name, *arguments):
        return self.get(name, *arguments, c_uint64()).value

    def instance_info(self, *extensions, version=(1, 1)):
        names = [self.address(ctypes.create_string_buffer(name.encode())) for name in extensions]
        return xr.InstanceCreateInfo(
            applicationInfo=xr.ApplicationInfo(b"test", apiVersion=xr.make_version(*version)),
            enabledExtensionCount=len(names),
            enabledExtensionNames=self.address(array(*names)) if names else 0,
        )

    def start(self, *extensions, version=(1, 1)):
        self.instance = self.make("xrCreateInstance", self.instance_info(*extensions, version=version))
        self.session = self.make("xrCreateSession", self.instance, xr.SessionCreateInfo(systemId=1))
        return self

    def begin(self):
        return self.xrBeginSession(self.session, xr.SessionBeginInfo(primaryViewConfigurationType=2))

    def focus(self):
        assert self.begin() == "SUCCESS"
        self.frame()
        return self

    def wait(self, step=None, elapsed_ns=FRAME_NS, **wishes):
        self.request = Request(Moment(step or self.runtime.timeline.now.step, CAMERAS, elapsed_ns), **wishes)
        self.runtime.lockstep.ask([self.request])
        self.time = self.get("xrWaitFrame", self.session, 0, xr.FrameState()).predictedDisplayTime

    def end(self, *layers, **changes):
        listed = self.address(array(*map(self.address, layers))) if layers else 0
        fields = {"displayTime": self.time, "environmentBlendMode": 1, "layerCount": len(layers), "layers": listed}
        return self.xrEndFrame(self.session, xr.FrameEndInfo(**fields | changes))

    def frame(self, *arguments):
        self.wait(*arguments)
        assert (self.xrBeginFrame(self.session, 0), self.end()) == ("SUCCESS", "SUCCESS")

    def events(self):
        while self.xrPollEvent(self.instance, event := xr.EventDataBuffer()) == "SUCCESS":
            yield event

    def states(self):
        changes = (xr.EventDataSessionStateChanged.from_buffer(event) for event in self.events())
        return [change.state for change in changes if change.type == change.TYPE]

    def path(self, text):
        return self.make("xrStringToPath", self.instance, text) if text else 0

    def space(self, kind, pose=ORIGIN):
        info = xr.ReferenceSpaceCreateInfo(referenceSpaceType=kind, poseInReferenceSpace=pose)
        return self.make("xrCreateReferenceSpace", self.session, info)

    def swapchain_info(self, **changes):
        counts = dict.fromkeys(("sampleCount", "faceCount", "arraySize", "mipCount"), 1)
        return xr.SwapchainCreateInfo(**{"format": COLOUR, "width": 8, "height": 8} | counts | changes)

    def swapchain(self, **changes):
        return self.make("xrCreateSwapchain", self.session, self.swapchain_info(**changes))

    def draw(self, swapchain):
        self.get("xrAcquireSwapchainImage", swapchain, 0, c_uint32())
        self.get("xrWaitSwapchainImage", swapchain, xr.SwapchainImageWaitInfo())
        self.get("xrReleaseSwapchainImage", swapchain, 0)
