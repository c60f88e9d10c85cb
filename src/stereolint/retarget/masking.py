"""The black bars that hide what neither eye saw, and float the window in front of what it cuts off."""

from collections.abc import Iterable

from stereolint.viewing.window import MAX_BAR_SHARE, VIOLATION_DEG, Edges, Window
from stereolint.viewing.zone import Zone

_PAINTED_SHARE = 0.004
"""An unseen strip that is narrower than this share of the width is painted in, not masked."""


def window_for(before: Edges, after: Edges, zone: Zone, window: Window) -> Window:
    """The bars for a pair whose left eye is rendered anew. `window` holds those that it has already."""
    left_side, right_side = (side - zone.offset for side in window.disparities)
    # Neither eye saw the strip that opens at the left where things come forward, or at the right where they go back.
    unseen_left = _growth(before.left_near - left_side, after.left_near - left_side)
    unseen_right = _growth(right_side - before.right_far, right_side - after.right_far)
    if zone.is_headset:
        added = Window(unseen_left, unseen_right)
    else:
        float_left = _floating(after.left_near, left_side, zone)
        float_right = _floating(after.right_near, right_side, zone)
        added = Window(max(unseen_left, float_left), unseen_right, 0.0, unseen_right + float_right)
    return Window(*(min(had + more, MAX_BAR_SHARE) for had, more in zip(window, added, strict=True)))


def common_window(windows: Iterable[Window]) -> Window:
    """One that serves wherever each of these does, so that the bars stand still through a shot."""
    windows = list(windows)
    left_outer, left_inner, right_inner, _ = (max(bars) for bars in zip(*windows, strict=True))
    right_side = max(window.disparities[1] for window in windows)
    return Window(left_outer, left_inner, right_inner, min(max(left_inner + right_side, 0), MAX_BAR_SHARE))


def _growth(before: float, after: float) -> float:
    growth = max(after, 0) - max(before, 0)
    return growth if growth > _PAINTED_SHARE else 0.0


def _floating(nearest: float, side: float, zone: Zone) -> float:
    """How far a side of the window must come forward. It stays within the zone itself."""
    forward = min(nearest, zone.near_deg / zone.degrees_per_width) - side
    return forward if forward * zone.degrees_per_width > VIOLATION_DEG else 0.0
