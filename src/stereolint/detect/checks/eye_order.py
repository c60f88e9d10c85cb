"""The eyes are swapped."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.displays import Headset
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.detect.subject import Subject, beyond, sigmoid
from stereolint.detect.thresholds import VIEW_THRESHOLDS
from stereolint.geometry.alignment.search import MIN_MATCHES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.quantiles import median
from stereolint.geometry.rows.strips import STRIP
from stereolint.geometry.working_size import SIZE, WIDTH

# In logits. Raising either of the first two gives fewer false alarms and more misses.
ORDER_GAP = 9.0
"""How much more swapped a pair must look than the same pair with its eyes exchanged."""
NO_FLOOR = 0.5
"""What is asked on top where no floor bears the network out, as among fractals or glass."""
SLOPE_WEIGHT = 5.0
"""What a floor that slopes wholly the wrong way adds, and one that slopes the right way takes off."""
LARGE_OFFSET = 0.06
"""A share of the width. An offset beyond it is taken out before the two orders are compared."""
BEHIND_SHARE = 0.25
"""With a known headset, the share of the points that must lie beyond infinity."""
_WRONG_SLOPE = -0.2
_FEWEST_SAMPLES, _SLOPE_SAMPLES = 100, 2000
_LEAST_DEPTH_PX = 0.3
"""A smaller spread of disparity shows no slope."""


def swapped(geometry: Geometry) -> float:
    """The confidence, from 0 to 1, that the left eye holds the right eye's picture."""
    return _confidence(Subject(geometry))


def check(subject: Subject) -> Iterator[Finding]:
    message = "The depth is inside out: the eyes are swapped, or the picture is laid out for crossed viewing."
    yield subject.finding("swapped_eyes", _confidence(subject), message)


def _confidence(subject: Subject) -> float:
    geometry = subject.geometry
    headset, (left, right) = geometry.pair.display, geometry.points
    if not (isinstance(headset, Headset) and geometry.alignment.is_identity and len(left) >= 2 * MIN_MATCHES):
        return _by_looks(subject)
    # A headset that was stored with the pair says where infinity is, and nothing can lie beyond that.
    parallax_px = (left - right)[:, 0] - headset.offset * WIDTH
    behind, before = np.mean(parallax_px < -1), np.mean(parallax_px > 1)
    return max(beyond(behind - 2 * before, BEHIND_SHARE), _by_looks(subject) if behind >= before else 0.0)


def _by_looks(subject: Subject) -> float:
    """A scene that is merely unusual looks wrong in both orders, so a suspect is weighed against its other order."""
    geometry = subject.geometry
    wrong = _looks_swapped(subject)
    # The network looks for the floor at the bottom of the view, which undoing another fault may have left empty.
    is_trimmed = not geometry.masked and not all(area.all() for area in geometry.straight_valid)
    excess = wrong - VIEW_THRESHOLDS["swapped_eyes"]
    if excess > NO_FLOOR - SLOPE_WEIGHT or (is_trimmed and _ground_slope(geometry) < _WRONG_SLOPE):
        left, right = _overlap(geometry)
        orders = (replace(subject, geometry=Geometry(StereoPair(*eyes))) for eyes in ((left, right), (right, left)))
        as_given, exchanged = map(_looks_swapped, orders)
        excess += max(as_given - wrong, 0) if is_trimmed else 0
        excess = min(excess, as_given - exchanged - ORDER_GAP) - SLOPE_WEIGHT * _ground_slope(geometry)
    return float(sigmoid(excess - NO_FLOOR))


def _looks_swapped(subject: Subject) -> float:
    return subject.prediction.view_logits["swapped_eyes"]


def _overlap(geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The straightened eyes, cut to what both show. Phone viewers have the offset of a swapped headset."""
    eyes = np.array([geometry.straight[0], cv2.flip(geometry.straight[1], 1)])
    valid = np.array([cv2.resize(geometry.straight_valid[side], SIZE)[:, :: 1 - 2 * side] for side in (0, 1)])
    offset_px = round(median(np.subtract(*geometry.points)[:, 0])) if len(geometry.points[0]) else 0
    if LARGE_OFFSET < abs(offset_px) / WIDTH < 0.5:
        kept = np.s_[offset_px:] if offset_px > 0 else np.s_[:offset_px]
        eyes, valid = (np.array([each[0], np.roll(each[1], offset_px, 1)])[:, :, kept] for each in (eyes, valid))
    shared = valid.all(0)
    rows, columns = (shared.mean(axis) >= 0.9 * shared.mean(axis).max() for axis in (1, 0))
    left, right = eyes if geometry.masked else eyes.compress(rows, 1).compress(columns, 2)
    return np.ascontiguousarray(left), np.ascontiguousarray(right)


def _ground_slope(geometry: Geometry) -> float:
    """From -1 to 1, how steadily things come nearer toward the bottom of the picture, as they do on a floor."""
    some = geometry.measured[:: len(geometry.measured) // _SLOPE_SAMPLES + 1]
    rows, disparities = some // STRIP[0], geometry.rows[0].disparity.take(some)
    if len(rows) < _FEWEST_SAMPLES or rows.std() < 1 or disparities.std() < _LEAST_DEPTH_PX:
        return 0.0
    return float(np.corrcoef(rows, np.searchsorted(np.sort(disparities), disparities))[0, 1])
