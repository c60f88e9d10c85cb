"""Both eyes see a near scene from the same place."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.network import NEARNESS
from stereolint.detect.subject import Subject, sigmoid
from stereolint.detect.thresholds import NEARNESS_THRESHOLD
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.quantiles import median
from stereolint.geometry.working_size import HALF, even_contrast, grey

FLAT_PX = 0.7
"""Disparities that differ by less than this, in working pixels, are one disparity."""
SURE_LOGIT = 3.0
"""The most that the network's word counts for. A photograph of near ground, used as a sky, looks near to it too."""
BUILT = 3.6
"""The structure that a view needs beside that word, as `_structure` measures it. Raising it passes more photographs."""
BUILT_LOGIT = 4.0
"""The most that structure counts for. Raising it flags distant scenery with straight edges."""
SAME_PICTURE = 1.8
"""What it counts toward that if the eyes have no offset either. A sky is drawn with each eye's own frustum."""
LONG_EDGE = 0.12
"""As a share of the width."""
_LEAST_SLANT = 0.06
_FEWEST_POINTS = 30
_STRAY_SHARE = 0.01
"""How many of a flat pair's row matches may be more than a pixel off."""
_FAINTEST_ENERGY = 30
"""Of the gradients around a pixel. Below it, their direction is noise."""


def glance(cells: np.ndarray) -> np.ndarray:
    """What the nearness network is shown of one eye: its detail, with the contrast evened out."""
    return even_contrast(grey(cells).astype(np.float32), detail_px=9, floor=3)[None, None]


def has_no_parallax(geometry: Geometry) -> bool:
    left, right = geometry.points
    if len(left) < _FEWEST_POINTS:
        return False
    # Most pairs leave at once: even without a tenth of the points at each end, they span more than any flat pair.
    inner_px = np.sort((left - right)[:, 0])[len(left) // 10 : -(len(left) // 10)]
    if inner_px[-1] - inner_px[0] >= 2 * FLAT_PX:
        return False
    across_px, down_px = np.ptp(np.quantile(left - right, [0.04, 0.96], axis=0), axis=0)
    if across_px >= np.clip(2 * down_px, FLAT_PX, 2 * FLAT_PX):  # heights differ only by the errors of matching
        return False
    # A starry sky can take every sparse point from the plain ground below it, so the rows must agree.
    inside = cv2.erode(geometry.shared.view(np.uint8), np.ones((1, 13))) > 0
    disparities_px = 2 * geometry.rows[0].disparity[geometry.rows[0].sure & geometry.detail[0] & inside]
    return len(disparities_px) > 0 and bool((np.abs(disparities_px - median(disparities_px)) > 1).mean() < _STRAY_SHARE)


def check(subject: Subject) -> Iterator[Finding]:
    """A sky or a title card has no parallax either, so the view must look near, and like a rendered scene."""
    geometry = subject.geometry
    if has_no_parallax(geometry):
        [logit] = subject.run(NEARNESS, glances=glance(geometry.cells[0]))
        is_same_picture = abs(median(np.subtract(*geometry.points)[:, 0])) < FLAT_PX
        built = _structure(grey(geometry.halves[0])) + SAME_PICTURE * is_same_picture - BUILT
        evidence = min(logit.item() - NEARNESS_THRESHOLD, SURE_LOGIT) + min(2 * built, BUILT_LOGIT)
        message = "The scene looks near but has no parallax: both eyes see it from the same place."
        yield subject.finding("no_stereo", sigmoid(evidence).item(), message)


def _structure(half: np.ndarray) -> float:
    """How much a view looks built and not grown: the length of its long slanting edges, in widths of the eye.

    Perspective slants edges, whereas those of a flat menu are level or upright. A view of plain surfaces with clean
    outlines gains up to 4 more, since it has few edges of any kind.
    """
    lines = cv2.createLineSegmentDetector().detect(cv2.convertScaleAbs(half, alpha=min(4, 50 / (half.std() + 1))))[0]
    ends = np.zeros((0, 4)) if lines is None else lines.reshape(-1, 4)
    extents = np.abs(ends[:, :2] - ends[:, 2:]) / HALF[0]
    lengths = np.linalg.norm(extents[extents.min(1) > _LEAST_SLANT * extents.max(1)], axis=1)
    gradient = cv2.Sobel(half, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(half, cv2.CV_32F, 0, 1)
    # Squaring a gradient doubles its angle, so the two sides of a line add up, and clutter cancels out.
    real, imaginary, energy = (cv2.blur(part(gradient**2).copy(), (17, 17)) for part in (np.real, np.imag, np.abs))
    coherence = np.hypot(real, imaginary)[energy > _FAINTEST_ENERGY] / energy[energy > _FAINTEST_ENERGY]
    cleanness = max(float(median(coherence)) - 0.5, 0) if len(coherence) else 0
    return float(lengths[lengths > LONG_EDGE].sum()) + 8 * cleanness
