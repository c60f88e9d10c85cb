"""Both eyes see a near scene from the same place."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.detect.model import NEARNESS
from stereolint.detect.outputs import NEARNESS_THRESHOLD
from stereolint.detect.subject import Subject, sigmoid
from stereolint.geometry.frame import grey
from stereolint.result import Finding

FLAT_PX = 0.6
"""Disparities that differ by less than this, in working pixels, are one disparity."""


def glance(cells: np.ndarray) -> np.ndarray:
    """What the nearness network is shown of one eye: its detail, with the contrast evened out."""
    picture = grey(cells).astype(np.float32)
    detail = picture - cv2.blur(picture, (9, 9))
    return (detail / (cv2.blur(np.abs(detail), (15, 15)) + 3))[None, None]


def check(subject: Subject) -> Iterator[Finding]:
    left, right = subject.geometry.points
    if len(left) >= 30 and np.ptp(np.quantile((left - right)[:, 0], [0.04, 0.96])) < FLAT_PX:
        # A sky or a title card has no parallax either, so a network says whether the content looks near.
        [logit] = subject.run(NEARNESS, glances=glance(subject.geometry.cells[0]))
        message = "The scene looks near but has no parallax: both eyes see it from the same place."
        yield subject.finding("no_stereo", sigmoid(logit - NEARNESS_THRESHOLD).item(), message)
