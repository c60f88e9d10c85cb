"""What the runtime needs of a graphics API."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import Typed
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.graphics.pixels import PixelFormat

MAX_SAMPLES = 4
"""Every device that any of the four APIs runs on can take this many samples a pixel."""


class GraphicsError(Exception):
    """The app's graphics API refused a call of ours."""


@dataclass
class Images:
    """A swapchain's images, and whatever else was made to read them."""

    info: xr.SwapchainCreateInfo
    pixels: PixelFormat
    handles: list[int] = field(default_factory=list)
    reader: Any = None
    """The device's own means of reading them, made at the first read."""
    frees: list[Callable[[AppThread], object]] = field(default_factory=list)
    """Each frees one thing that was made for these images."""

    @property
    def is_multisampled(self) -> bool:
        return self.info.sampleCount > 1

    @property
    def row_bytes(self) -> int:
        return self.info.width * self.pixels.size

    def fetch(self, app: AppThread, address: int, pitch_bytes: int | None = None) -> np.ndarray:
        """One layer's bytes from the app's memory: (height, width, bytes a pixel)."""
        height, pitch_bytes = self.info.height, pitch_bytes or self.row_bytes
        data = app.read(address, pitch_bytes * (height - 1) + self.row_bytes)  # The last row may have no padding.
        shape, strides = (height, self.info.width, self.pixels.size), (pitch_bytes, self.pixels.size, 1)
        return np.ndarray(shape, np.uint8, data, strides=strides)


class Device(ABC):
    """The device or context that a session was created with."""

    image_structure: ClassVar[type[Typed]]
    """How an image is handed to the app. Its one field is the image."""
    rows_run_upward: ClassVar[bool] = False
    formats: Mapping[int, PixelFormat]
    """By the API's own numbers, the best first."""

    @abstractmethod
    def create_image(self, app: AppThread, images: Images) -> int:
        """One more image. How to free it is added to `images.frees`."""

    @abstractmethod
    def read(self, app: AppThread, images: Images, image: int, layer: int) -> np.ndarray:
        """One layer of an image that the app has released, as `Images.fetch` gives it. Not multisampled depth."""

    def prepare(self, app: AppThread, images: Images, image: int) -> None:  # noqa: B027
        """Called when the app first acquires an image."""

    def free(self, app: AppThread, images: Images) -> None:
        while images.frees:
            images.frees.pop()(app)

    def close(self, app: AppThread) -> None:  # noqa: B027
        """Free what the device itself made."""
