"""The disparity of a video's frame from those of the frames around it, which is quicker than a search and steadier.

Optical flow carries the disparity of an earlier and a later frame here, and this frame's own eyes judge the result.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.dense.matching import DenseMatch
from stereolint.geometry.motion import SIZE, Motion, thumbnail
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import grey, resize

_SAME_SURFACE_PX = 1.5
"""Two carried disparities that differ by less than this are mixed. Otherwise the one that fits better is taken."""
_MISFIT_WINDOW = 5, 5
_UNEXPLAINED_LEVELS, _UNEXPLAINED_SHARE = 4, 0.0015
"""A frame needs its own search if this share of it fits worse than in both other frames, by so many levels of grey.
Lower searches more frames."""
_OUTLINE = np.ones((5, 5), np.uint8)
"""Only what is thicker than this counts as unexplained, since every outline fits a little differently in each frame."""


class _Look(NamedTuple):
    """A frame's eyes, as they are compared."""

    thumbnails: Both
    greys: Both
    """At the size of the match."""

    @classmethod
    def of(cls, eyes: Both, size: tuple[int, int]) -> "_Look":
        left, right = (resize(eye, size) for eye in eyes)
        return cls((thumbnail(left), thumbnail(right)), (grey(left), grey(right)))

    def misfit(self, eye: int, disparity: np.ndarray) -> np.ndarray:
        """By how many levels the area around each pixel differs from what the other eye shows at this disparity."""
        partners = partner_columns(-disparity if eye else disparity)
        in_view = cv2.inRange(partners, 0, partners.shape[1] - 1)
        difference = cv2.subtract(self.greys[eye], sample_rows(self.greys[1 - eye], partners), dtype=cv2.CV_32F)
        # Neither an eye that is brighter all over, nor what the other eye cannot see, is a misfit.
        errors = np.abs(difference - cv2.mean(difference, in_view)[0])
        return cv2.blur(cv2.copyTo(errors, in_view), _MISFIT_WINDOW)


@dataclass(frozen=True, eq=False)
class KeyFrame:
    """What a frame that was searched passes on to those around it."""

    match: DenseMatch
    thumbnails: Both
    misfits: Both

    @classmethod
    def of(cls, match: DenseMatch, eyes: Both) -> "KeyFrame":
        look = _Look.of(eyes, match.size)
        left, right = (look.misfit(eye, match.disparity[eye]) for eye in (0, 1))
        return cls(match, look.thumbnails, (left, right))


class _Carried(NamedTuple):
    """One eye's maps of a key frame, moved to where their points lie now."""

    disparity: np.ndarray
    matched: np.ndarray
    misfit: np.ndarray


def match_between(earlier: KeyFrame, later: KeyFrame, eyes: Both, progress: float) -> DenseMatch | None:
    """The match of a frame that lies `progress` of the way between two others, or None if they do not explain it."""
    size = earlier.match.size
    look, disparities, matched = _Look.of(eyes, size), [], []
    for eye in (0, 1):
        first, second = (_carry(key, eye, look.thumbnails[eye], size) for key in (earlier, later))
        misfits = look.misfit(eye, first.disparity), look.misfit(eye, second.disparity)
        worse = cv2.min(*misfits) - cv2.max(first.misfit, second.misfit) > _UNEXPLAINED_LEVELS
        if cv2.countNonZero(cv2.erode(worse.view(np.uint8), _OUTLINE)) > _UNEXPLAINED_SHARE * worse.size:
            return None
        disparity = cv2.copyTo(second.disparity, cv2.compare(*misfits, cv2.CMP_GT), first.disparity.copy())
        alike = cv2.absdiff(first.disparity, second.disparity) < _SAME_SURFACE_PX
        mixed = cv2.addWeighted(first.disparity, 1 - progress, second.disparity, progress, 0)
        disparities.append(cv2.copyTo(mixed, alike.view(np.uint8), disparity))
        matched.append(first.matched & second.matched)
    return DenseMatch((disparities[0], disparities[1]), (matched[0], matched[1]), earlier.match.valid)


def _carry(key: KeyFrame, eye: int, now: np.ndarray, size: tuple[int, int]) -> _Carried:
    """`now` is the eye's thumbnail. The key frame's match may have another size than the one wanted."""
    flow = cv2.resize(Motion(key.thumbnails[eye], now).flow, size)
    way_back = cv2.transform(flow, np.diag(np.divide(size, SIZE)))

    def moved(values: np.ndarray) -> np.ndarray:
        resized = cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
        how = cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP
        return cv2.remap(resized, way_back, None, how, borderMode=cv2.BORDER_REPLICATE)

    disparity = moved(key.match.disparity[eye]) * (size[0] / key.match.size[0])
    return _Carried(disparity, moved(key.match.matched[eye].view(np.uint8)).view(bool), moved(key.misfits[eye]))
