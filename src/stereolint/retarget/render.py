"""Carrying out a plan on a scene's own pixels."""

import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.matching import Both
from stereolint.geometry.warp.view import Pivot, render_left
from stereolint.retarget.goal import Plan
from stereolint.viewing.scene import Scene
from stereolint.viewing.zone import Zone


def stored_eyes(pair: StereoPair) -> Both:
    """The eyes at the bit depth of their file."""
    return pair.deep or pair.eyes


def render(scene: Scene, plan: Plan, disparity: Both | None = None) -> np.ndarray:
    """The new left eye, at the input's bit depth. `disparity` replaces the scene's own."""
    pair = scene.pair
    if not plan.moves:
        return stored_eyes(pair)[0]
    eyes = (pair.deep[0], scene.framing.level(pair.deep[1])) if pair.deep else scene.eyes
    return render_left(
        *eyes,
        disparity or scene.match.disparity,
        plan.scale,
        shift_px=plan.shift * pair.size[0],
        pivot_px=_pivot_px(scene),
        valid=scene.valid,
    )


def _pivot_px(scene: Scene) -> Pivot:
    if scene.lens:
        return scene.lens.offset * scene.pair.size[0]
    return Zone(scene.display).pivot_px(scene.pair.size[0]) if scene.display else 0.0
