"""Doing to the right eye what is written for the left, and searching and shrinking both."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from stereolint.geometry.dense.fill import consistent
from stereolint.geometry.dense.refine import resize_mask
from stereolint.geometry.dense.search import LANES, describe, search
from stereolint.geometry.threads import for_both_eyes
from stereolint.geometry.working_size import resize

Both = tuple[np.ndarray, np.ndarray]
"""An array for the left eye and one for the right."""
T = TypeVar("T")


@dataclass(frozen=True)
class View:
    """One eye seen as a left eye. The right eye is mirrored for that, so the same code serves both."""

    eye: int

    def turn(self, values: np.ndarray) -> np.ndarray:
        if not self.eye:
            return np.ascontiguousarray(values)
        return cv2.flip(values.view(np.uint8), 1).view(bool) if values.dtype == bool else cv2.flip(values, 1)

    def own(self, both: Both) -> np.ndarray:
        return self.turn(both[self.eye])

    def other(self, both: Both) -> np.ndarray:
        return self.turn(both[1 - self.eye])


def for_both(work: Callable[[View], T]) -> tuple[T, T]:
    return for_both_eyes(lambda eye: work(View(eye)))


def search_both(eyes: Both, valid: Both, low: float, high: float) -> tuple[Both, Both, Both]:
    """Each eye's raw disparity between two shares of the width, where the eyes agree on it, and its cost."""
    first, count = steps(low, high, valid[0].shape[1])

    described = for_both_eyes(lambda eye: describe(eyes[eye], valid[eye]))

    def find(view: View) -> Both:
        own, other = (described[1].mirrored(), described[0].mirrored()) if view.eye else described
        disparity, cost = search(own, other, first, count)
        return view.turn(disparity), view.turn(cost)

    (left, left_cost), (right, right_cost) = for_both(find)
    found = left, right
    matched = for_both(
        lambda view: view.turn(consistent(view.own(found), view.other(found), view.own(valid), view.other(valid)))
    )
    return found, matched, (left_cost, right_cost)


def steps(low: float, high: float, width: int) -> tuple[int, int]:
    """The first whole disparity and the number of them that cover a range."""
    count = LANES * max(1, math.ceil((high - low) * width / LANES))
    # What is to spare goes to the near side: the small search misses small near things, and nothing lies beyond far.
    return math.floor(low * width), count


def reduced(eyes: Both, valid: Both, zoom: float) -> tuple[Both, Both]:
    left, right = for_both_eyes(lambda eye: shrink(eyes[eye], zoom))
    size = left.shape[1], left.shape[0]
    return (left, right), (resize_mask(valid[0], size), resize_mask(valid[1], size))


def shrink(picture: np.ndarray, zoom: float) -> np.ndarray:
    """`picture` at `zoom` times its size, without aliasing."""
    return resize(picture, (max(8, round(picture.shape[1] * zoom)), max(8, round(picture.shape[0] * zoom))))
