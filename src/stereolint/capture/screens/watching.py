"""Taking screenshots at an interval, as a source of shots."""

import time
from collections.abc import Iterable, Iterator

import numpy as np

from stereolint.capture.shot import Shot, Shots
from stereolint.core.boxes import Box
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError


def screenshots(pictures: Iterable[np.ndarray], headset: Headset | None, layout: str, crop: Box | None) -> Shots:
    """A source from pictures in which the eyes have yet to be found."""
    for rgb in pictures:
        height, width = rgb.shape[:2]
        x, y, w, h = crop or (0, 0, width, height)
        if x + w > width or y + h > height:
            raise InputError(f"--crop does not lie within the picture, which is {width}x{height}")
        yield Shot(rgb[y : y + h, x : x + w], headset, layout, fills=False)


def every(interval_s: float) -> Iterator[None]:
    """Yield at once and then at the interval. Time lost to a slow step is not made up for in a burst."""
    while True:
        due_s = time.monotonic() + interval_s
        yield
        time.sleep(max(0.0, due_s - time.monotonic()))
