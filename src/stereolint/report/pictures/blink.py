"""The two pictures of a blink. Whatever flashes between them should be the fault, and nothing else."""

import cv2
import numpy as np

from stereolint.core.displays import Headset
from stereolint.core.judgement import Evidence
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.report.pictures.drawing import overlapping, shown

LEAST_RESPONSE = 0.02
"""How clear the peak of the eyes' correlation must be, to go by it. Unrelated or blank eyes stay below this."""
LARGEST_OFFSET = 0.4
"""No headset's frusta are offset by more than this share of the width."""


def frames(pair: StereoPair, finding: Finding, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Aligning the eyes would undo a fault of the whole view, so there the right eye is only slid sideways."""
    if not finding.is_of_whole_view:
        return shown(pair, evidence.left), shown(pair, evidence.aligned_right)
    left, right = (shown(pair, eye) for eye in pair.eyes)
    # An eye that is wrongly shifted sideways looks just like a frustum offset, so measuring one would hide the fault.
    offset_px = _offset_px(pair, left, right, may_measure=finding.quantity != "undrawn_share")
    return overlapping(left, right, offset_px)


def _offset_px(pair: StereoPair, left: np.ndarray, right: np.ndarray, *, may_measure: bool) -> int:
    width = left.shape[1]
    if isinstance(pair.display, Headset):
        return round(pair.display.offset * width)
    greys = [cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY).astype(np.float32) for eye in (right, left)]
    if not may_measure or min(grey.std() for grey in greys) < 1:
        return 0
    (offset_px, _), response = cv2.phaseCorrelate(*greys, cv2.createHanningWindow(greys[0].shape[::-1], cv2.CV_32F))
    return round(offset_px) if response >= LEAST_RESPONSE and abs(offset_px) <= LARGEST_OFFSET * width else 0
