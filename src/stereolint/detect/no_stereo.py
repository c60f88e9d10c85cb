"""Both eyes see a near scene from the same place."""

from collections.abc import Iterator

import numpy as np

from stereolint.detect.subject import Subject
from stereolint.result import Finding

FLAT_PX = 0.6
"""Disparities that differ by less than this, in working pixels, are one disparity."""


def check(subject: Subject) -> Iterator[Finding]:
    left, right = subject.geometry.points
    if len(left) >= 30 and np.ptp(np.quantile((left - right)[:, 0], [0.04, 0.96])) < FLAT_PX:
        # A sky or a title card has no parallax either, so the network says whether the content looks near.
        message = "The scene looks near but has no parallax: both eyes see it from the same place."
        yield subject.finding("no_stereo", subject.prediction.view["no_stereo"], message)
