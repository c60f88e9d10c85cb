"""Whether a twin can stand for its pair."""

import cv2
import numpy as np

from stereolint.detect.twin.depth.nearness import Nearness
from stereolint.detect.twin.depth.parallax import Parallax
from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.screen_space import ScreenSpace
from stereolint.detect.twin.stereo_content import StereoContent

UNLIKE_SHARE, LOPSIDED = 0.002, 4
"""The twin is not trusted if more of one eye than this is unlike it, and so many times as much as of the other."""
_GLINT = np.ones((3, 3), np.uint8)
"""Whatever is thinner than this is left out."""


def why_untrusted(
    frames: Frames, parallax: Parallax, screen: ScreenSpace, content: StereoContent | None, nearness: Nearness
) -> str | None:
    if not parallax.resembles_pair:
        return "with its eyes at one point, the app draws something else"
    if parallax.keeps_own_eyes or screen.ignores_frusta:
        return "the app does not take its cameras from the headset"
    if content and content.fills_view and not parallax.is_mostly_far:
        return "the view is near and has parallax even with the eyes at one point"
    # What moves or glints changes in both eyes. A fault that comes and goes, or needs the eyes apart, is in one.
    less, more = sorted(cv2.morphologyEx(each, cv2.MORPH_OPEN, _GLINT).mean() for each in nearness.unlike)
    if more > max(UNLIKE_SHARE, LOPSIDED * less) and not any(map(nearness.explains, frames.overlay.patches)):
        return "one eye of the pair shows something that it does not show in the twin"
    return None
