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
    _copies: dict[int, bytearray] = field(default_factory=dict)

    @property
    def is_multisampled(self) -> bool:
        return self.info.sampleCount > 1

    @property
    def row_bytes(self) -> int:
        return self.info.width * self.pixels.size

    def fetch(self, app: AppThread, layer: int, address: int, pitch_bytes: int | None = None) -> np.ndarray:
        """One layer's bytes from the app's memory: (height, width, bytes a pixel). The next fetch writes over them."""
        height, pitch_bytes = self.info.height, pitch_bytes or self.row_bytes
        if layer not in self._copies:  # Fresh memory would cost more than the copying does.
            self._copies[layer] = bytearray(pitch_bytes * (height - 1) + self.row_bytes)  # The last row has no padding.
        app.read_into(address, memoryview(self._copies[layer]))
        shape, strides = (height, self.info.width, self.pixels.size), (pitch_bytes, self.pixels.size, 1)
        return np.ndarray(shape, np.uint8, self._copies[layer], strides=strides)


class Device(ABC):
    """The device or context that a session was created with."""

    image_structure: ClassVar[type[Typed]]
    """How an image is handed to the app. Its one field is the image."""
    rows_run_upward: ClassVar[bool] = False
    """Whether the app counts the rows of a rectangle from the bottom."""
    formats: Mapping[int, PixelFormat]
    """By the API's own numbers, the best first."""

    @abstractmethod
    def create_image(self, app: AppThread, images: Images) -> int:
        """One more image. How to free it is added to `images.frees`."""

    @abstractmethod
    def read(self, app: AppThread, images: Images, image: int, layer: int) -> np.ndarray:
        """One layer of an image that the app has released, as `Images.fetch` gives it, with its top row first.

        It is never asked for multisampled depth.
        """

    def prepare(self, app: AppThread, images: Images, image: int) -> None:  # noqa: B027
        """Called when the app first acquires an image."""

    def free(self, app: AppThread, images: Images) -> None:
        while images.frees:
            images.frees.pop()(app)

    def close(self, app: AppThread) -> None:  # noqa: B027
        """Free what the device itself made."""
