"""A pair as the translators see it."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from stereolint.core.pair import StereoPair
from stereolint.geometry.mask import valid_areas
from stereolint.papers.backbones import as_batch
from stereolint.papers.stereoid.depth import Estimator, depth_maps
from stereolint.papers.stereoid.presets import Preset

OFFSETS = (-0.2, 0.36)
"""The offsets that real screenshots have, as shares of an eye's width."""
SEARCH_WIDTH = 256


def shrunk(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The picture at `size` = (width, height)."""
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def _overlap(eyes: list[np.ndarray], offset_px: int) -> tuple[np.ndarray, np.ndarray]:
    left, right = eyes
    width = left.shape[1] - abs(offset_px)
    return left[:, max(offset_px, 0) :][:, :width], right[:, max(-offset_px, 0) :][:, :width]


@dataclass(frozen=True)
class Views:
    """The eyes that a translator works on, and where they lie in the pair."""

    eyes: np.ndarray
    """(2, height, width, 3), at least as large as the preset asks, since a depth model gains from the detail."""
    offset: float = 0.0
    """The disparity that was taken out, as a share of an eye's width. So much of each eye's outer side is cut off."""

    def stacked(self, preset: Preset, estimator: Estimator | None) -> np.ndarray:
        """uint8 (2, height, width, 4): each eye's colours and depth. Without an estimator the depth is 0."""
        size = preset.eye_width, preset.eye_height
        depths = depth_maps(estimator, self.eyes, size) if estimator else np.zeros((2, *size[::-1]), np.uint8)
        return np.stack([np.dstack([shrunk(eye, size), depth]) for eye, depth in zip(self.eyes, depths, strict=True)])


def make_views(pair: StereoPair, preset: Preset) -> Views:
    """Resize the eyes and, if the preset says so, keep only what both can see."""
    width = max(preset.eye_width, SEARCH_WIDTH)
    left, right = (shrunk(eye, (width, width * preset.eye_height // preset.eye_width)) for eye in pair.eyes)
    if not preset.removes_offset:
        return Views(np.stack([left, right]))
    masks = [valid.astype(np.uint8) for valid in valid_areas(left, right)]
    offset_px = _find_offset(left, right, masks)
    shared = np.minimum(*_overlap(masks, offset_px))[..., None]
    return Views(np.stack(_overlap([left, right], offset_px)) * shared, offset_px / width)


def _find_offset(left: np.ndarray, right: np.ndarray, masks: list[np.ndarray]) -> int:
    """The sideways shift at which the eyes differ least. Of equally good ones, the smallest."""
    grays = [cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY) for eye in (left, right)]

    def difference(offset_px: int) -> float:
        shared = cv2.min(*_overlap(masks, offset_px))
        return cv2.mean(cv2.absdiff(*_overlap(grays, offset_px)), shared)[0] if shared.any() else np.inf

    return min(sorted(range(*(round(share * left.shape[1]) for share in OFFSETS)), key=abs), key=difference)


def as_tensors(stacks: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """For a batch of stacks, the nine channels (left eye, left depth, right depth) and the right eyes."""
    left, right = stacks[:, 0], stacks[:, 1]
    nine = np.concatenate([left[..., [0, 1, 2, 3, 3, 3]], right[..., [3, 3, 3]]], axis=-1)
    return as_batch(nine, device), as_batch(right[..., :3], device)
