"""OpenGL, through the direct state access of version 4.5, so that the app's bindings stay as they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_int32, c_uint32
from typing import Any, NamedTuple

import cv2
import numpy as np

from stereolint.capture.openxr.abi import gl, xr
from stereolint.capture.openxr.bridge.thread import C_LIBRARY, AppThread
from stereolint.capture.openxr.graphics import pixels
from stereolint.capture.openxr.graphics.device import Device, GraphicsError, Images

FORMATS = {
    gl.SRGB8_ALPHA8: pixels.RGBA_SRGB,
    gl.RGBA16F: pixels.RGBA_HALF_FLOAT,
    gl.RGB10_A2: pixels.RGBA_10_BIT,
    gl.RGBA8: pixels.RGBA_LINEAR,
    gl.DEPTH_COMPONENT32F: pixels.DEPTH_FLOAT,
    gl.DEPTH32F_STENCIL8: pixels.DEPTH_FLOAT,
    gl.DEPTH_COMPONENT24: pixels.DEPTH_FLOAT,
    gl.DEPTH24_STENCIL8: pixels.DEPTH_FLOAT,
    gl.DEPTH_COMPONENT16: pixels.DEPTH_FLOAT,
}
_READ_AS = {
    pixels.RGBA_SRGB: (gl.RGBA, gl.UNSIGNED_BYTE),
    pixels.RGBA_LINEAR: (gl.RGBA, gl.UNSIGNED_BYTE),
    pixels.RGBA_HALF_FLOAT: (gl.RGBA, gl.HALF_FLOAT),
    pixels.RGBA_10_BIT: (gl.RGBA, gl.UNSIGNED_INT_2_10_10_10_REV),
    pixels.DEPTH_FLOAT: (gl.DEPTH_COMPONENT, gl.FLOAT),
}
_PLAIN_PACKING = {
    gl.PACK_ALIGNMENT: 4,
    gl.PACK_ROW_LENGTH: 0,
    gl.PACK_IMAGE_HEIGHT: 0,
    gl.PACK_SKIP_PIXELS: 0,
    gl.PACK_SKIP_ROWS: 0,
    gl.PACK_SKIP_IMAGES: 0,
    gl.PIXEL_PACK_BUFFER_BINDING: 0,
}


class _WindowSystem(NamedTuple):
    library: str
    get_proc_address: str
    make_current: str
    get_current: tuple[str, ...]
    """One function for each argument of `make_current`, of which the context is the last."""


_GLX = _WindowSystem(
    "libGL.so.1",
    "glXGetProcAddressARB",
    "glXMakeCurrent",
    ("glXGetCurrentDisplay", "glXGetCurrentDrawable", "glXGetCurrentContext"),
)
_WGL = _WindowSystem("opengl32.dll", "wglGetProcAddress", "wglMakeCurrent", ("wglGetCurrentDC", "wglGetCurrentContext"))


class _Reader(NamedTuple):
    memory: int
    resolved: int
    """A texture of one sample a pixel, if the swapchain's have more."""


class OpenGL(Device):
    image_structure = xr.SwapchainImageOpenGLKHR
    rows_run_upward = True
    formats = FORMATS

    def __init__(self, binding: xr.GraphicsBindingOpenGLXlibKHR | xr.GraphicsBindingOpenGLWin32KHR) -> None:
        self._context: tuple[int, ...]
        if isinstance(binding, xr.GraphicsBindingOpenGLXlibKHR):
            self._system, self._context = _GLX, (binding.xDisplay, binding.glxDrawable, binding.glxContext)
        else:
            self._system, self._context = _WGL, (binding.hDC, binding.hGLRC)
        self._functions: dict[str, int] = {}

    def create_image(self, app: AppThread, images: Images) -> int:
        with self._current(app):
            return self._new_texture(app, images, images.info.sampleCount)

    def read(self, app: AppThread, images: Images, image: int, layer: int) -> np.ndarray:
        width, height = images.info.width, images.info.height
        with self._current(app), self._plain_packing(app):
            reader = images.reader = images.reader or self._new_reader(app, images)
            if reader.resolved:
                self._resolve(app, images, image, reader.resolved, layer)
            box, size = (0, 0, layer, width, height, 1), images.row_bytes * height
            source = reader.resolved or image
            self._gl(app, "GetTextureSubImage", source, 0, *box, *_READ_AS[images.pixels], size, reader.memory)
        raw = images.fetch(app, layer, reader.memory)
        return cv2.flip(raw, 0, dst=raw)

    def free(self, app: AppThread, images: Images) -> None:
        with self._current(app):
            super().free(app, images)

    def _gl(self, app: AppThread, name: str, *arguments: Any) -> int:
        if name not in self._functions:
            # On Windows the functions of OpenGL 1.1 are only in the library itself.
            found = self._window_system(app, self._system.get_proc_address, f"gl{name}")
            self._functions[name] = found or app.symbol(self._system.library, f"gl{name}")
        if not self._functions[name]:
            raise GraphicsError(f"the driver has no gl{name}; OpenGL 4.5 is needed")
        return app.call(self._functions[name], *arguments)

    def _window_system(self, app: AppThread, name: str, *arguments: Any) -> int:
        return app.call(app.symbol(self._system.library, name), *arguments)

    @contextmanager
    def _current(self, app: AppThread) -> Iterator[None]:
        """OpenXR lets the app call with its context bound to no thread at all."""
        if self._window_system(app, self._system.get_current[-1]) == self._context[-1]:
            yield
            return
        display, *before = (self._window_system(app, name) for name in self._system.get_current)
        if not self._window_system(app, self._system.make_current, *self._context) & 0xFFFFFFFF:
            raise GraphicsError("the session's OpenGL context is in use on another thread")
        try:
            yield
        finally:
            self._window_system(app, self._system.make_current, display or self._context[0], *before)

    @contextmanager
    def _plain_packing(self, app: AppThread) -> Iterator[None]:
        """With the app's own settings, the pixels might be written past our memory or into a buffer of the app's."""
        changed = {}
        for setting, plain in _PLAIN_PACKING.items():
            value = c_int32()
            self._gl(app, "GetIntegerv", setting, value)
            if value.value != plain:
                changed[setting] = value.value
                self._set_packing(app, setting, plain)
        yield
        for setting, before in changed.items():
            self._set_packing(app, setting, before)

    def _set_packing(self, app: AppThread, setting: int, value: int) -> None:
        if setting == gl.PIXEL_PACK_BUFFER_BINDING:
            self._gl(app, "BindBuffer", gl.PIXEL_PACK_BUFFER, value)
        else:
            self._gl(app, "PixelStorei", setting, value)

    def _new_texture(self, app: AppThread, images: Images, samples: int) -> int:
        info, name, has_storage = images.info, c_uint32(), c_int32()
        is_array = info.arraySize > 1
        size = (info.width, info.height, info.arraySize) if is_array else (info.width, info.height)
        if samples > 1:
            target = gl.TEXTURE_2D_MULTISAMPLE_ARRAY if is_array else gl.TEXTURE_2D_MULTISAMPLE
            self._gl(app, "CreateTextures", target, 1, name)
            self._gl(app, f"TextureStorage{len(size)}DMultisample", name.value, samples, info.format, *size, True)
        else:
            self._gl(app, "CreateTextures", gl.TEXTURE_2D_ARRAY if is_array else gl.TEXTURE_2D, 1, name)
            self._gl(app, f"TextureStorage{len(size)}D", name.value, info.mipCount, info.format, *size)
        images.frees.append(lambda app: self._gl(app, "DeleteTextures", 1, name))
        self._gl(app, "GetTextureParameteriv", name.value, gl.TEXTURE_IMMUTABLE_FORMAT, has_storage)
        if not has_storage:
            raise GraphicsError(f"the driver made no texture of format {info.format:#x} with {samples} samples")
        return name.value

    def _new_reader(self, app: AppThread, images: Images) -> _Reader:
        memory = app.call(app.symbol(C_LIBRARY, "malloc"), images.row_bytes * images.info.height)
        if not memory:
            raise GraphicsError("the app has no memory left to read its picture into")
        images.frees.append(lambda app: app.call(app.symbol(C_LIBRARY, "free"), memory))
        return _Reader(memory, self._new_texture(app, images, 1) if images.is_multisampled else 0)

    def _resolve(self, app: AppThread, images: Images, source: int, target: int, layer: int) -> None:
        framebuffers = (c_uint32 * 2)()
        self._gl(app, "CreateFramebuffers", 2, framebuffers)
        for framebuffer, texture in zip(framebuffers, (source, target), strict=True):
            if images.info.arraySize > 1:
                self._gl(app, "NamedFramebufferTextureLayer", framebuffer, gl.COLOR_ATTACHMENT0, texture, 0, layer)
            else:
                self._gl(app, "NamedFramebufferTexture", framebuffer, gl.COLOR_ATTACHMENT0, texture, 0)
        had_scissor = self._gl(app, "IsEnabled", gl.SCISSOR_TEST) & 0xFF
        self._gl(app, "Disable", gl.SCISSOR_TEST)
        whole = (0, 0, images.info.width, images.info.height)
        self._gl(app, "BlitNamedFramebuffer", *framebuffers, *whole, *whole, gl.COLOR_BUFFER_BIT, gl.NEAREST)
        if had_scissor:
            self._gl(app, "Enable", gl.SCISSOR_TEST)
        self._gl(app, "DeleteFramebuffers", 2, framebuffers)
