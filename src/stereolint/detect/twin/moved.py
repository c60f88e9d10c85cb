"""Telling a thing that has moved or changed size from a stereo picture.

Its outline moves too. So may that of a picture on a plain ground, but then along rows, and by many amounts.
"""

import cv2
import numpy as np

from stereolint.detect.twin.pixels.comparing import gap
from stereolint.detect.twin.pixels.flow import MATCHED, Flow, is_sideways
from stereolint.detect.twin.pixels.homographies import pulled, shift
from stereolint.detect.twin.pixels.measures import EDGE_LEVELS
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch

RESIZED = 0.15
"""A patch has grown or shrunk if more than this share of it has shifted up or down."""
ONE_SHIFT = 0.8
"""A patch has moved as one if a single shift matches this share of the pixels that any shift matches."""
SHIFT_SPREAD = 0.15
"""That shift may vary by this share, since a thing's far side moves less."""
MOVED_OUTLINE = 0.5
"""Its outline has moved if this share of its rows end at an edge that only one eye has."""
OUTLINE_REACH = 1 / 128
"""How far to each side of a patch's end that edge is looked for, as a share of an eye's width. Shade blurs it."""
ONE_SIDED = 2
"""Only one eye has an edge if it is this many times as strong there."""
SHIFT_STEP_PX = 0.5
STRAY_FLOW = 0.02
"""Shifts are tried in that step, over all of a patch's flow but this share at each end."""


def has_moved(overlay: Overlay, flow: Flow, patch: Patch) -> bool:
    across_px, down_px = np.abs(flow.shifts_px(patch)).T
    if _moved_ends(overlay, patch, np.median(across_px)) <= MOVED_OUTLINE:
        return False
    is_resized = bool(1 - is_sideways(across_px, down_px).mean() > RESIZED)
    return is_resized or _share_with_one_shift(overlay, flow, patch) > ONE_SHIFT


def _moved_ends(overlay: Overlay, patch: Patch, shift_px: float) -> float:
    """The share of the ends of a patch's rows at which one eye has an edge and the other goes on as before."""
    rows, width = np.flatnonzero(patch.mask.any(axis=1)), patch.mask.shape[1]
    first, last = patch.mask[rows].argmax(axis=1), width - 1 - patch.mask[rows, ::-1].argmax(axis=1)
    one_sided, reach_px = [], max(1, round(OUTLINE_REACH * width))
    # Further in than the thing has moved, both eyes show it.
    inner_px = int(np.clip(shift_px - 1, 1, reach_px))
    for end, inward in ((first, 1), (last, -1)):
        inside, outside = (np.clip(end + by_px * inward, 0, width - 1) for by_px in (inner_px, -reach_px))
        eyes = overlay.left, overlay.right
        steps = [np.abs(eye[rows, inside].astype(int) - eye[rows, outside]).max(axis=1) for eye in eyes]
        weaker, stronger = np.sort(steps, axis=0)
        # Where the patch runs out of the overlap, its end cannot be seen and says nothing.
        is_seen = overlay.shared[rows, outside] & (outside != end)
        one_sided += list(((stronger > EDGE_LEVELS) & (stronger > ONE_SIDED * weaker))[is_seen])
    return float(np.mean(one_sided or 0))


def _share_with_one_shift(overlay: Overlay, flow: Flow, patch: Patch) -> float:
    """Flow blurs a thing's shift into its background's, so each shift is tried by itself here."""
    low_px, high_px = np.quantile(flow.shifts_px(patch)[:, 0], (STRAY_FLOW, 1 - STRAY_FLOW))
    shifts_px = np.arange(np.floor(low_px) - 1, high_px + 1 + SHIFT_STEP_PX, SHIFT_STEP_PX)
    window = patch.window(margin_px=round(np.abs(shifts_px).max()) + 2)
    left, right, mask = overlay.left[window], overlay.right[window], patch.mask[window]

    def cost(by_px: float) -> np.ndarray:
        return cv2.blur(gap(left, pulled(right, shift(by_px))), (5, 3))[mask]

    matches = np.array([cost(by_px) for by_px in shifts_px]) < cost(0) * MATCHED

    def count_matched_near(by_px: float) -> int:
        is_near = np.abs(shifts_px - by_px) <= SHIFT_SPREAD * abs(by_px) + SHIFT_STEP_PX / 2
        return int(matches[is_near].any(axis=0).sum())

    return max(map(count_matched_near, shifts_px)) / max(int(matches.any(axis=0).sum()), 1)
