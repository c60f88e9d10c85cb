"""The sky has the parallax of something near, as when a small sky box does not move with the eye.

Nothing can be nearer than its own outline. A ceiling recedes to meet the walls, and an overhang takes its edge along
with it. A sky that is drawn near keeps its disparity right down to a skyline that is plainly farther away.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.quantiles import median, quantiles
from stereolint.geometry.rows.strips import STRIP, from_other
from stereolint.geometry.working_size import HEIGHT, WIDTH, grey

PARALLAX_LIMIT = 0.008
"""A share of the width: that of something 3 m away, in a view 100° wide. Lowering it flags errors of matching."""
LEAST_SKY = 0.1
"""The share of the eye that the sky must fill."""
SKYLINE_LEVELS = 28
"""A step of colour that ends the sky. Clouds are softer."""
CLOUD_MATCH = 0.6
"""How well the clouds of the two eyes must correlate. An empty sky has no disparity to measure."""
DAYLIGHT = 100
"""The least mean level of a sky. Lowering it takes glowing walls and holograms for one."""
_KEPT_TO_SKYLINE = 0.75
"""The share of its parallax that a near sky keeps in its lower half. A ceiling loses more."""
_BETTER_MATCH = 0.2
"""By how much better the clouds must correlate at their own disparity than at the skyline's."""
_BLUE_OVER_RED = 1.15
_MARGIN_ROWS = 3
_FEWEST_COLUMNS = 12
_BAND_PX = 16
_NOISE = 0.1
"""The variance of the edges in a sky that is empty."""
_ROWS = np.arange(STRIP[1], dtype=np.int16)[:, None]


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    match, valid = geometry.rows[0], cv2.resize(cv2.erode(geometry.straight_valid[0], np.ones((5, 5))), STRIP) > 0
    skyline = _skyline(geometry.grey_strips[0], valid)
    sky = valid & geometry.shared & (skyline - _MARGIN_ROWS > _ROWS)
    if np.count_nonzero(sky) < LEAST_SKY * sky.size or not _looks_like_sky(geometry.strips[0], sky, valid):
        return
    outline = (np.abs(_ROWS - skyline - 0.5) < 2) & match.sure & (np.abs(_edges(geometry.strips[0])) > SKYLINE_LEVELS)
    # A near wall beside a far view is no contradiction, so each column's sky is compared with its own outline.
    low = sky & (skyline / 2 < _ROWS)
    parts = outline, low, sky & ~low
    columns = np.all([part.any(0) for part in parts], 0)
    if columns.sum() < _FEWEST_COLUMNS:
        return
    at_outline, *above = ((match.disparity * part).sum(0)[columns] / part.sum(0)[columns] for part in parts)
    lower, upper = (float(median(each - at_outline)) for each in above)
    outline_px = float(median(at_outline))
    share = lower / STRIP[0]
    if share < PARALLAX_LIMIT / 2 or lower < _KEPT_TO_SKYLINE * upper:
        return
    if _correlation(geometry, low, match.disparity) > max(
        CLOUD_MATCH, _correlation(geometry, low, outline_px) + _BETTER_MATCH
    ):
        message = f"The sky is nearer than the things that stand in front of it, by {share:.1%} of the width."
        places = [(0, 0, WIDTH, quantiles(skyline, 0.9) / STRIP[1] * HEIGHT)] * 2
        confidence = beyond(share, PARALLAX_LIMIT)
        yield subject.finding(
            "object_position", confidence, message, places, quantity="sky_parallax", size=round(share, 4)
        )


def _skyline(grey_strip: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """For each column, the row of the first strong edge from the top."""
    steps = cv2.morphologyEx(grey_strip, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = (steps > SKYLINE_LEVELS) & valid
    return np.where(edges.any(0), edges.argmax(0), 0).astype(np.int16)


def _looks_like_sky(strip: np.ndarray, sky: np.ndarray, valid: np.ndarray) -> bool:
    """Light, and either blue or lighter than the rest of the view."""
    above, below = (np.array(cv2.mean(strip, part.view(np.uint8))[:3]) for part in (sky, valid & ~sky))
    return bool(above.mean() > DAYLIGHT and (above[2] > _BLUE_OVER_RED * above[0] or above.sum() > below.sum()))


def _edges(strip: np.ndarray) -> np.ndarray:
    return cv2.Sobel(grey(strip), cv2.CV_32F, 1, 0, ksize=1)


def _correlation(geometry: Geometry, area: np.ndarray, disparity: np.ndarray | float) -> float:
    """The median over upright bands, since clouds are everywhere, and one near thing's faint outline is not."""
    eyes = geometry.strips[0], from_other(geometry.strips[1], disparity)
    edges = [cv2.blur(_edges(eye), (3, 3)) for eye in eyes]
    correlations = []
    for first in range(0, STRIP[0], _BAND_PX):
        band = np.s_[:, first : first + _BAND_PX]
        own, seen = (eye[band][area[band]] for eye in edges)
        if len(own) >= 2 * _BAND_PX:
            own, seen = own - own.mean(), seen - seen.mean()
            correlations.append(own @ seen / (np.linalg.norm(own) * np.linalg.norm(seen) + _NOISE * len(own)))
    return float(median(np.array(correlations))) if correlations else 0.0
