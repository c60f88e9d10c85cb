"""Carrying out a plan on a scene's own pixels."""

from dataclasses import replace

import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.warp.view import Pivot, render_left
from stereolint.media.pictures import to_depth
from stereolint.retarget.goal import Plan
from stereolint.retarget.masking import window_for
from stereolint.viewing.scene import Scene
from stereolint.viewing.window import Edges
from stereolint.viewing.zone import Zone


def stored_eyes(pair: StereoPair) -> Both:
    """The eyes at the bit depth of their file."""
    return pair.deep or pair.eyes


def render(scene: Scene, plan: Plan, disparity: Both | None = None) -> np.ndarray:
    """The new left eye, at the input's bit depth and without its bars. A video gives its held `disparity`.

    The eye has a fourth channel if the input's alpha had to move with it.
    """
    pair = scene.pair
    if not plan.moves:
        return stored_eyes(pair)[0]
    left, right = (pair.deep[0], scene.framing.level(pair.deep[1])) if pair.deep else scene.eyes
    if pair.alpha and any(np.ptp(alpha) for alpha in pair.alpha):
        left = np.dstack([left, to_depth(pair.alpha[0], left.dtype)])
        right = np.dstack([right, to_depth(scene.framing.level(pair.alpha[1]), right.dtype)])
    return render_left(
        left,
        right,
        disparity or scene.match.disparity,
        plan.scale,
        shift_px=_pixel_shift(pair, plan) * pair.size[0],
        pivot_px=_pivot_px(scene),
        valid=scene.valid,
        blur_share=plan.blur_share,
        steady=disparity is not None,
    )


def render_eyes(scene: Scene, plan: Plan, disparity: Both | None = None) -> Both:
    """The new left eye and the right one, with their bars."""
    eyes = render(scene, plan, disparity), stored_eyes(scene.pair)[1]
    return plan.window.masked(*eyes) if plan.window else eyes


def framed(scene: Scene, plan: Plan, edges: Edges | None = None) -> Plan:
    """The plan with the bars that it needs. `edges` replace the scene's own.

    A panorama has no sides, and a lens mask keeps its shape, so what they lack is painted in.
    """
    if scene.pair.projection or scene.lens or scene.framing.outlines:
        return plan
    profile = scene.profile
    before = (edges or profile.edges).moved(shift=-scene.pair.player_shift)
    window = window_for(before, before.moved(plan.scale, _pixel_shift(scene.pair, plan)), profile.zone, profile.window)
    return plan if window == profile.window else replace(plan, window=window)


def player_shift_after(pair: StereoPair, plan: Plan) -> float:
    """What is left for a player to add. A plan that places the screen plane itself takes it into the pixels."""
    return 0.0 if plan.shift else plan.scale * pair.player_shift


def _pixel_shift(pair: StereoPair, plan: Plan) -> float:
    return plan.shift + plan.scale * pair.player_shift - player_shift_after(pair, plan)


def _pivot_px(scene: Scene) -> Pivot:
    if scene.lens:
        return scene.lens.offset * scene.pair.size[0]
    return Zone(scene.display).pivot_px(scene.pair.size[0]) if scene.display else 0.0
