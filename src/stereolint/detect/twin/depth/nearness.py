"""Things at the viewer's nose, as when the head has strayed into a wall.

They break two assumptions: that the twin's millimetre gives no parallax, and that each eye of the pair looks much like
that eye of the twin. A fault breaks only one of them, so a place that breaks both is no fault.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.detect.twin.frames import SEPARATION_M, Frames
from stereolint.detect.twin.pixels.comparing import differing
from stereolint.detect.twin.pixels.flow import MATCHED
from stereolint.detect.twin.pixels.homographies import pulled, reduced, rescaled, shift
from stereolint.detect.twin.pixels.patches import Patch
from stereolint.geometry.working_size import unexplained

COARSE_PX = 128
"""The width at which each eye of the pair is compared with that eye of the twin."""
USUAL_NEAREST_M = 0.3
"""They may differ by the parallax of a thing this near."""
UNLIKE_LEVELS = 32
"""A pixel is unlike the twin if nothing within that parallax comes this close to it."""
NEAREST_M = 0.03
"""The twin's eyes may differ by the parallax of a thing this near, at a place where the pair is unlike the twin."""
UNLIKE_PART = 0.5
"""More than this share of a patch must lie at such a place."""
SHIFTS = 8
"""How many sizes of that parallax are tried."""


@dataclass(frozen=True, eq=False)
class Nearness:
    frames: Frames

    @cached_property
    def unlike(self) -> list[np.ndarray]:
        """For each eye, a coarse map of where the pair shows what the twin does not, of what both eyes see."""
        return [_unlike(self.frames, side) for side in (0, 1)]

    def explains(self, patch: Patch) -> bool:
        """Whether a patch in which the twin's eyes differ is only the parallax of something very near."""
        if not any(each.any() for each in self.unlike) or patch.share_in(self._either_unlike) <= UNLIKE_PART:
            return False
        overlay, unexplained_part = self.frames.overlay, patch.mask.copy()
        most_px = math.ceil(self.frames.focal_px * SEPARATION_M / NEAREST_M)
        for by_px in np.unique(np.linspace(1, most_px, SHIFTS).round()):
            unexplained_part &= differing(overlay.left, pulled(overlay.right, shift(-by_px)), within=patch)
        return patch.share_in(unexplained_part) < MATCHED

    @cached_property
    def _either_unlike(self) -> np.ndarray:
        """In the twin's left eye. It is widened, since such parallax shows at the very edge of a thing."""
        left, right = (cv2.resize(cv2.dilate(each, None), self.frames.size) > 0 for each in self.unlike)
        return left | pulled(right, shift(-self.frames.offset_px))


def _unlike(frames: Frames, side: int) -> np.ndarray:
    scale = COARSE_PX / frames.size[0]
    to_pair = rescaled(frames.twin_to_pair(side), scale)
    in_pair, in_twin = pulled(reduced(frames.pair[side], scale), to_pair), reduced(frames.twin[side], scale)
    reach_px = round(frames.focal_px * scale * frames.headset.ipd_m / 2 / USUAL_NEAREST_M)
    slack = np.ones((3, 1 + 2 * reach_px), np.uint8)
    whole = np.full(in_twin.shape[:2], 255, np.uint8)
    to_other_eye = shift(scale * (frames.offset_px if side else -frames.offset_px))
    shared = pulled(whole, to_pair) & pulled(whole, to_other_eye)
    unlike = (unexplained(in_pair, in_twin, slack) > UNLIKE_LEVELS) & (cv2.erode(shared, slack, borderValue=0) == 255)
    return unlike.view(np.uint8)
