"""The eyes are swapped."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stereolint.core.displays import Headset
from stereolint.core.result import Finding
from stereolint.detect.subject import Subject, beyond, sigmoid
from stereolint.detect.thresholds import ORDER_GAP, SLOPE_WEIGHT, VIEW_THRESHOLDS
from stereolint.geometry.alignment.search import MIN_MATCHES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import WIDTH


def swapped(geometry: Geometry) -> float:
    """The confidence, from 0 to 1, that the left eye holds the right eye's picture."""
    return _confidence(Subject(geometry))


def check(subject: Subject) -> Iterator[Finding]:
    message = "The depth is inside out: the eyes are swapped, or the picture is laid out for crossed viewing."
    yield subject.finding("swapped_eyes", _confidence(subject), message)


def _confidence(subject: Subject) -> float:
    geometry = subject.geometry
    rig, (left, right) = geometry.pair.display, geometry.points
    if not (isinstance(rig, Headset) and geometry.alignment.is_identity and len(left) >= 2 * MIN_MATCHES):
        return _by_looks(subject)
    # A rig that was stored with the pair says where infinity is, and nothing can lie beyond that.
    parallax_px = (left - right)[:, 0] - rig.offset * WIDTH
    behind, before = np.mean(parallax_px < -1), np.mean(parallax_px > 1)
    return max(beyond(behind - 2 * before, 0.25), _by_looks(subject) if behind >= before else 0.0)


def _by_looks(subject: Subject) -> float:
    """A scene that is merely unusual looks wrong in both orders, so a suspect is weighed against its other order."""
    wrong = subject.prediction.view_logits["swapped_eyes"]
    excess = wrong - VIEW_THRESHOLDS["swapped_eyes"]
    if excess > -SLOPE_WEIGHT:
        pair = subject.geometry.pair
        exchanged = replace(subject, geometry=Geometry(replace(pair, left=pair.right, right=pair.left)))
        excess = min(excess, wrong - exchanged.prediction.view_logits["swapped_eyes"] - ORDER_GAP)
        excess -= SLOPE_WEIGHT * _ground_slope(subject.geometry)
    return float(sigmoid(excess))


def _ground_slope(geometry: Geometry) -> float:
    """From -1 to 1, how steadily things come nearer toward the bottom of the picture, as they do on a floor."""
    matched = geometry.rows[0].sure & geometry.detail[0]
    rows, disparities = np.nonzero(matched)[0], geometry.rows[0].disparity[matched]
    if len(rows) < 100 or rows.std() < 1 or disparities.std() < 0.3:
        return 0.0
    return float(np.corrcoef(rows, np.searchsorted(np.sort(disparities), disparities))[0, 1])
