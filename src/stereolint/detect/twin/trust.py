"""Whether a twin can stand for its pair."""

import cv2
import numpy as np

from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.parallax import Parallax
from stereolint.detect.twin.pixels.homographies import pulled, reduced, rescaled, shift
from stereolint.detect.twin.screen_space import ScreenSpace
from stereolint.detect.twin.stereo_content import StereoContent
from stereolint.geometry.working_size import unexplained

COARSE_PX = 128
"""The width at which each eye of the pair is compared with that eye of the twin."""
NEAREST_M = 0.3
"""They may differ by the parallax of a thing this near."""
UNLIKE_LEVELS = 32
"""A pixel is unlike the twin if nothing within that parallax comes this close to it."""
UNLIKE_SHARE, LOPSIDED = 0.002, 4
"""With more of an eye unlike than this, and so many times as much as of the other eye, the twin is not trusted."""
_GLINT = np.ones((3, 3), np.uint8)
"""Whatever is thinner than this is left out."""


def why_untrusted(frames: Frames, parallax: Parallax, screen: ScreenSpace, content: StereoContent | None) -> str | None:
    if not parallax.resembles_pair:
        return "with its eyes at one point, the app draws something else"
    if parallax.keeps_own_eyes or screen.ignores_frusta:
        return "the app does not take its cameras from the headset"
    if content and content.fills_view and not parallax.is_mostly_far:
        return "the view is near and has parallax even with the eyes at one point"
    # What moves or glints changes in both eyes. A fault that comes and goes, or needs the eyes apart, is in one.
    less, more = sorted(_unlike_share(frames, side) for side in (0, 1))
    if more > max(UNLIKE_SHARE, LOPSIDED * less):
        return "one eye of the pair shows something that it does not show in the twin"
    return None


def _unlike_share(frames: Frames, side: int) -> float:
    """How much of what both eyes see is, in this eye of the pair, unlike anything near there in the twin."""
    scale = COARSE_PX / frames.size[0]
    to_pair = rescaled(frames.twin_to_pair(side), scale)
    in_pair, in_twin = pulled(reduced(frames.pair[side], scale), to_pair), reduced(frames.twin[side], scale)
    reach_px = round(frames.focal_px * scale * frames.headset.ipd_m / 2 / NEAREST_M)
    slack = np.ones((3, 1 + 2 * reach_px), np.uint8)
    whole = np.full(in_twin.shape[:2], 255, np.uint8)
    to_other_eye = shift(scale * (frames.offset_px if side else -frames.offset_px))
    shared = pulled(whole, to_pair) & pulled(whole, to_other_eye)
    unlike = (unexplained(in_pair, in_twin, slack) > UNLIKE_LEVELS) & (cv2.erode(shared, slack, borderValue=0) == 255)
    return float(cv2.morphologyEx(unlike.view(np.uint8), cv2.MORPH_OPEN, _GLINT).mean())
