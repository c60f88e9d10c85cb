"""Adjusting a picture."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stereolint import media
from stereolint.core.files import PathLike, refuse_overwrite
from stereolint.retarget.adjustment import Adjustment, after_plan, limit_of
from stereolint.retarget.goal import Goal, Plan, Planner
from stereolint.retarget.mending import Mend
from stereolint.retarget.render import framed, player_shift_after, render_eyes
from stereolint.retarget.soundness import Outcome, sound_outcome
from stereolint.viewing.reasons import explain
from stereolint.viewing.scene import Scene

_UNCHANGED = "The picture is left as it is."


@dataclass(eq=False, kw_only=True)
class PictureAdjustment(Adjustment):
    left: np.ndarray
    right: np.ndarray
    """The new eyes, as RGB at the input's bit depth."""
    left_alpha: np.ndarray | None = None
    """The new left eye's alpha, if the input's had to move."""
    scene: Scene
    plan: Plan
    inputs: tuple[PathLike, ...] = ()

    def save(
        self, path: PathLike, *, layout: str | None = None, codec: str | None = None, quality: int | None = None
    ) -> list[Path]:
        for output in media.output_paths(path, layout):
            refuse_overwrite(output, self.inputs)
        pair = replace(self.pair, player_shift=player_shift_after(self.pair, self.plan))
        if pair.alpha and self.left_alpha is not None:
            pair = replace(pair, alpha=(self.left_alpha, pair.alpha[1]))
        written = media.save_pair(path, pair, self.left, self.right, layout=layout, baseline_scale=self.baseline_scale)
        self.left_out = written.left_out
        return written.paths


def adjust_picture(
    scene: Scene, goal: Goal, planner: Planner, mend: Mend | None, inputs: Iterable[PathLike]
) -> PictureAdjustment:
    """Plan and render. The new eye is always rendered from the original ones."""
    is_scored = scene.display is not None or goal.baseline_scale is None
    before = explain(scene.profile, scene.too_near) if is_scored else None
    notes = mend.notes if mend else ()
    if mend and notes:
        scene = replace(scene, pair=mend(scene.pair))
    plan, (left, right), is_swapped = _outcome(scene, goal, planner)
    after = after_plan(scene.profile, plan) if is_scored else None
    limit = limit_of(after, goal, plan.limit) if after else None
    is_changed = plan.moves or plan.window or notes
    return PictureAdjustment(
        before=before,
        after=explain(after) if after else None,
        baseline_scale=plan.scale,
        shift_px=plan.shift * scene.pair.size[0],
        goal=goal,
        mended=notes,
        pair=scene.pair,
        limit="swapped_eyes" if is_swapped else limit,
        window=plan.window,
        softened=plan.blur_share > 0,
        trace=plan.trace,
        summary=plan.summary or (None if is_changed else _UNCHANGED),
        left=np.ascontiguousarray(left[..., :3]),
        right=right,
        left_alpha=left[..., 3] if left.shape[2] == 4 else None,
        scene=scene,
        plan=plan,
        inputs=tuple(inputs),
    )


def _outcome(scene: Scene, goal: Goal, planner: Planner) -> Outcome:
    """Only our own solver backs off. A given baseline, and the one that the paper's agent chose, are kept."""
    if goal.baseline_scale is not None:
        plan = Plan(goal.baseline_scale)
    else:
        plan = planner(scene, target=goal.target, converge=goal.converge)
        if goal.method == Goal.method:
            return sound_outcome(scene, plan, goal.target)
        plan = framed(scene, plan)
    return Outcome(plan, render_eyes(scene, plan))
