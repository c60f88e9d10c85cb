"""Adjusting a whole input with any method: a picture or a video."""

from collections.abc import Iterable

from stereolint.core.displays import Display
from stereolint.core.errors import UsageError
from stereolint.core.files import PathLike
from stereolint.core.pair import StereoPair
from stereolint.detect.checks import eye_order
from stereolint.geometry.analysis import Geometry
from stereolint.retarget.adjustment import Adjustment
from stereolint.retarget.goal import Goal, Plan, Planner
from stereolint.retarget.mending import find_common_mend, find_mend
from stereolint.retarget.picture import adjust_picture
from stereolint.retarget.video.adjustment import adjust_video
from stereolint.viewing.inputs.choice import ASK_FOR_DISPLAY
from stereolint.viewing.inputs.reader import Clip
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import solve


def plan_by_solver(scene: Scene, *, target: float, converge: bool) -> Plan:
    """The default method."""
    return Plan(*solve(scene.profile, target, converge=converge))


def adjust(opened: Scene | Clip, goal: Goal, planner: Planner, inputs: Iterable[PathLike]) -> Adjustment:
    """`inputs` are the files that the adjustment must never be saved over."""
    if isinstance(opened, Scene):
        _require_display(opened.display, opened.pair, goal)
        mend = find_mend(opened.pair, _is_swapped) if goal.align else None
        return adjust_picture(opened, goal, planner, mend, inputs)
    if planner is not plan_by_solver:
        raise UsageError(f"--method {goal.method} adjusts pictures, not video")
    _require_display(opened.display, opened.first, goal)
    mend = find_common_mend(opened.video.samples(), _is_swapped) if goal.align else None
    return adjust_video(opened, goal, mend)


def _is_swapped(geometry: Geometry) -> bool:
    return eye_order.swapped(geometry) > 0.5


def _require_display(display: Display | None, pair: StereoPair, goal: Goal) -> None:
    """A given baseline needs a display only for its frustum offset, which a picture with lens masks will have."""
    if display is None and (goal.baseline_scale is None or Geometry(pair).masked):
        raise UsageError(ASK_FOR_DISPLAY)
