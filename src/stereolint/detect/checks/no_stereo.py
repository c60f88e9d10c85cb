"""Both eyes see a near scene from the same place."""

from collections.abc import Iterator

import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.network import NEARNESS
from stereolint.detect.subject import Subject, sigmoid
from stereolint.detect.thresholds import NEARNESS_THRESHOLD
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import even_contrast, grey

FLAT_PX = 0.7
"""Disparities that differ by less than this, in working pixels, are one disparity."""


def glance(cells: np.ndarray) -> np.ndarray:
    """What the nearness network is shown of one eye: its detail, with the contrast evened out."""
    return even_contrast(grey(cells).astype(np.float32), detail_px=9, floor=3)[None, None]


def has_no_parallax(geometry: Geometry) -> bool:
    left, right = geometry.points
    ordered, strays = np.sort((left - right)[:, 0]), len(left) // 25
    if len(left) < 30 or ordered[-1 - strays] - ordered[strays] >= FLAT_PX:
        return False
    # A starry sky can take every sparse point from the plain ground below it, so the rows must agree.
    disparities_px = 2 * geometry.rows[0].disparity[geometry.rows[0].sure & geometry.detail[0]]
    return len(disparities_px) > 0 and bool((np.abs(disparities_px - np.median(disparities_px)) > 1).mean() < 0.01)


def check(subject: Subject) -> Iterator[Finding]:
    if has_no_parallax(subject.geometry):
        # A sky or a title card has no parallax either, so a network says whether the content looks near.
        [logit] = subject.run(NEARNESS, glances=glance(subject.geometry.cells[0]))
        message = "The scene looks near but has no parallax: both eyes see it from the same place."
        yield subject.finding("no_stereo", sigmoid(logit - NEARNESS_THRESHOLD).item(), message)
