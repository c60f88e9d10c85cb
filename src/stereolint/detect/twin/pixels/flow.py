"""How far the twin's eyes can be made to agree by shifting the right one's pixels."""

import cv2
import numpy as np

from stereolint.detect.twin.pixels.comparing import differing, gap
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch
from stereolint.geometry.working_size import grey, remap

MATCHED = 0.3
"""A true match leaves at most this share of a difference. Raising it excuses more as a stereo picture."""
MOST_RISE = 0.5
"""How much of a stereo picture's shift may be vertical: its rows slope when it is seen askew."""
MEASURED_WIDTH_PX = 256
"""Flow is found at about this width of an eye. Raising it follows smaller things, at far more cost."""
_PATCH_PX = 8
"""The side of the squares that OpenCV's matcher compares. A window must hold two of them each way."""


class Flow:
    """Optical flow from the left eye to the right. It is costly, so it is found in one window, and is 0 elsewhere."""

    def __init__(self, overlay: Overlay, reach_px: int) -> None:
        """The window takes in the overlay's patches, and `reach_px` around them."""
        patches = Patch.union(overlay.patches)
        self._overlay = overlay
        self._window = window = patches.window(reach_px)
        left, right = overlay.left[window], overlay.right[window]
        self._shifts_px = _optical_flow(left, right, overlay.left.shape[1])
        # Anything at all can be shifted out of the overlap, so that is no match.
        self._has_match = self._shifted(overlay.shared[window] * np.uint8(255)) == 255
        shifted = overlay.left.copy()
        shifted[window] = cv2.copyTo(self._shifted(right), self._has_match.view(np.uint8), left.copy())
        self._gap_before = overlay.gap[window]
        gap_after = gap(left, shifted[window]) * differing(overlay.left, shifted, within=patches)[window]
        self._gap_after = np.where(self._has_match, gap_after, self._gap_before)

    def shifts_px(self, patch: Patch) -> np.ndarray:
        """Across and down, for each pixel of a patch: (N, 2)."""
        return self._shifts_px[patch.mask[self._window]]

    def left_over(self, patch: Patch) -> float:
        """The share of a patch's difference that shifting leaves."""
        inside = patch.mask[self._window]
        return float(self._gap_after[inside].sum() / max(self._gap_before[inside].sum(), 1))

    def still_differing(self, patch: Patch) -> float:
        """The share of a patch's pixels that differ once shifted, of those that stay inside the overlap."""
        gaps = self._gap_after[patch.mask[self._window] & self._has_match]
        return np.count_nonzero(gaps) / max(len(gaps), 1)

    def unmatched(self, levels: int) -> np.ndarray:
        """Where the eyes differ by more than `levels` both as they are and once shifted, as a map of the whole eye."""
        unmatched = np.zeros_like(self._overlay.shared)
        unmatched[self._window] = self._has_match & (np.minimum(self._gap_before, self._gap_after) > levels)
        return unmatched

    def _shifted(self, picture: np.ndarray) -> np.ndarray:
        rows, columns = (np.arange(side, dtype=np.float32) for side in picture.shape[:2])
        across_px, down_px = cv2.split(self._shifts_px)
        return remap(picture, across_px + columns, down_px + rows[:, None], cv2.INTER_LINEAR)


def is_sideways(across_px: np.ndarray, down_px: np.ndarray) -> np.ndarray:
    """Whether shifts of these sizes keep to their rows, to within a pixel, as a stereo picture's do."""
    return down_px < 1 + MOST_RISE * across_px


def _optical_flow(left: np.ndarray, right: np.ndarray, eye_width_px: int) -> np.ndarray:
    halvings = max(0, round(np.log2(eye_width_px / MEASURED_WIDTH_PX)))
    finder = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(halvings)
    height, width = left.shape[:2]
    below_px, beside_px = (max(0, (2 * _PATCH_PX << halvings) - side) for side in (height, width))
    padded = (cv2.copyMakeBorder(grey(eye), 0, below_px, 0, beside_px, cv2.BORDER_REPLICATE) for eye in (left, right))
    return finder.calc(*padded, None)[:height, :width]
