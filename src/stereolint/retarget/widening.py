"""How far a pair can be widened before it tears, judged from its match alone."""

import cv2
import numpy as np

from stereolint.geometry.dense.refine import spread
from stereolint.geometry.dense.search import contrast
from stereolint.geometry.quantiles import quantiles
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import grey, resize
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import Widest

_TEAR_SHARE = 0.002
"""Neighbours whose match is doubtful may be pulled apart by this share of the width. Higher deepens more, and breaks
more fences and letters."""
_TORN_AREA = 0.001
"""The share of the picture that may be pulled apart further than that."""
_VISIBLE_LEVELS = 30
"""The contrast at which a tear shows, and the error in grey that makes a match doubtful."""
_PAINTED_AREA = 0.015
"""The share of the picture that may be painted in. Higher deepens more, and invents more."""
_OUTLINE_PX = 2.0
"""A step in disparity that opens a hole. A smaller one is stretched over."""


def widest(scene: Scene) -> Widest:
    """Holes and tears both grow in proportion to the widening, so no render is needed to find where they show."""
    match = scene.reduced
    disparity, valid, width = match.disparity[0], match.valid[0], match.size[0]
    steps = np.diff(disparity, axis=1)
    opened = float(steps[(steps > _OUTLINE_PX) & valid[:, 1:]].sum()) / disparity.size
    parting = float(quantiles(spread(disparity) * _doubtful(scene), 1 - _TORN_AREA)) / width
    return min(
        Widest(),
        Widest(1 + _PAINTED_AREA / max(opened, 1e-9), "holes"),
        Widest(1 + _TEAR_SHARE / max(parting, 1e-9), "matching"),
    )


def _doubtful(scene: Scene) -> np.ndarray:
    """Where the left eye has detail that the right should show at the matched place, and does not."""
    match = scene.reduced
    disparity, partners = match.disparity[0], partner_columns(match.disparity[0])
    left = resize(scene.eyes[0], match.size)
    own, other = grey(left), grey(scene.picture)
    square = np.ones((3, 3), np.uint8)
    # The eyes sample an edge at other places, so a pixel fits if it lies within the range around its partner.
    darkest, brightest = (sample_rows(extreme(other, square), partners) for extreme in (cv2.erode, cv2.dilate))
    error = cv2.max(cv2.subtract(own, brightest), cv2.subtract(darkest, own))
    is_hidden = sample_rows(match.disparity[1], partners, cv2.INTER_NEAREST) > disparity + _OUTLINE_PX
    is_hidden &= sample_rows(match.matched[1].view(np.uint8), partners, cv2.INTER_NEAREST).view(bool)
    is_in_view = match.valid[0] & (partners >= 0) & (partners < match.size[0])
    is_guessed = cv2.morphologyEx(np.uint8(~match.matched[0] & ~is_hidden), cv2.MORPH_OPEN, square, iterations=2)
    is_wrong = np.uint8(((error > _VISIBLE_LEVELS) | is_guessed) & is_in_view & ~is_hidden)
    is_wrong = cv2.dilate(is_wrong, square, iterations=2)
    return is_wrong.view(bool) & (contrast(left, 7) > _VISIBLE_LEVELS)
