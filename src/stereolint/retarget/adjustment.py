"""What `adjust` gives: new eyes for a picture, or the course to render a video by, with comfort before and after."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from stereolint import media
from stereolint.core.comfort import TOLERANCE, Adjusted, CameraMove, Comfort
from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.files import PathLike, refuse_overwrite
from stereolint.core.pair import StereoPair
from stereolint.core.result import Result
from stereolint.media.writing import output_paths
from stereolint.retarget.clip import Course, plan_course, render_clip
from stereolint.retarget.goal import Goal, Plan, Planner
from stereolint.retarget.mending import Mend
from stereolint.retarget.render import render, stored_eyes
from stereolint.viewing.clip import Survey, survey
from stereolint.viewing.reasons import explain
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import MAX_SCALE

_AS_ON_A_SCREEN = "No display is given, so the whole disparity is scaled, as for a screen, and nothing is scored."


@dataclass(eq=False, kw_only=True)
class Adjustment(ABC):
    """The outcome of `adjust`. Nothing is written until `save`."""

    before: Comfort | None
    after: Comfort | None
    """Both are None only for a fixed `baseline_scale` without a display. This one follows from the new disparity."""
    baseline_scale: float
    """The new baseline over the old: in a video, the median."""
    shift_px: float
    """What was added to every disparity, to move the screen plane."""
    goal: Goal
    mended: tuple[str, ...] = ()
    """What `align` did, in sentences."""
    pair: StereoPair
    """The input: in a video, its first frame."""
    is_misaligned: bool = False
    """Whether the output has vertical disparity that viewers notice."""
    trace: list[CameraMove] | None = None
    summary: str | None = None
    """How the method came to its plan."""
    baseline_range: tuple[float, float] | None = None
    unchanged_frames: int | None = None
    left_out: list[str] | None = None
    """What the output could not hold. Like `unchanged_frames`, it is known after `save`."""

    @property
    def reached(self) -> bool | None:
        """Whether the score is within 0.3 of the target, or None if the baseline was given."""
        if self.after is None or self.goal.baseline_scale is not None:
            return None
        return abs(self.after.score - self.goal.target) <= TOLERANCE

    @property
    def shortfall(self) -> str | None:
        """Why the target was not reached."""
        if self.reached is not False or self.after is None:
            return None
        if self.after.score > self.goal.target and self.goal.method == "solver":
            why = f"there is too little depth, even for {MAX_SCALE:g} times the baseline"
        elif self.is_misaligned:
            why = "no baseline mends vertical disparity"
        else:
            return f"The target of {self.goal.target:g} was not reached."
        return f"The target of {self.goal.target:g} is out of reach: {why}."

    @abstractmethod
    def save(
        self, path: PathLike, *, layout: str | None = None, codec: str | None = None, quality: int | None = None
    ) -> list[Path]:
        """Write the result whole or not at all, never over an input, and give the files written.

        `layout` is a value of `--layout`, "two-files" or "anaglyph"; by default it is the input's. `codec` and
        `quality` are for video.
        """

    def result(self, source: str, written: list[Path]) -> Result:
        """What the command says of this, once it is saved."""
        after, files = self.after, [str(file) for file in written]
        adjusted = Adjusted(
            self.baseline_scale,
            round(self.shift_px, 2),
            self.before,
            after,
            target=None if self.reached is None else self.goal.target,
            reached=self.reached,
            mended=list(self.mended) if self.goal.align else None,
            trace=self.trace,
            baseline_range=self.baseline_range,
            unchanged_frames=self.unchanged_frames,
            left_out=self.left_out,
            output=files[0],
            outputs=files,
        )
        sentences = [*self.mended, self.summary, self.shortfall, f"Wrote {' and '.join(files)}"]
        if self.unchanged_frames:
            sentences.insert(0, f"{self.unchanged_frames} of the frames could not be matched, and are as they were.")
        if self.left_out:
            sentences.insert(0, f"The output lacks {' and '.join(self.left_out)}.")
        # Too flat to reach the target is no fault; still hurting is.
        hurts = after and self.reached is False and after.score < self.goal.target
        return Result(
            source,
            "fault" if hurts else "ok",
            after.rank if after else 0.0,
            layout=self.pair.layout,
            assumed=[*self.pair.assumed, *([] if after else [_AS_ON_A_SCREEN])],
            summary=" ".join(filter(None, sentences)),
            display=after.display if after else None,
            adjusted=adjusted,
        )


@dataclass(eq=False, kw_only=True)
class PictureAdjustment(Adjustment):
    left: np.ndarray
    right: np.ndarray
    """The new eyes, at the input's bit depth."""
    scene: Scene
    plan: Plan
    inputs: tuple[PathLike, ...] = ()

    def save(
        self, path: PathLike, *, layout: str | None = None, codec: str | None = None, quality: int | None = None
    ) -> list[Path]:
        for output in output_paths(path, layout):
            refuse_overwrite(output, self.inputs)
        change = {"baseline_scale": self.baseline_scale, "shift_px": self.shift_px}
        return media.write_pair(path, self.scene.pair, self.left, self.right, layout=layout, **change)


@dataclass(eq=False, kw_only=True)
class VideoAdjustment(Adjustment):
    video: "media.Video"
    display: Display | None
    course: Course
    mend: Mend | None
    survey: Survey | None

    def save(
        self, path: PathLike, *, layout: str | None = None, codec: str | None = None, quality: int | None = None
    ) -> list[Path]:
        frames = changed = 0
        with media.write_video(path, self.video, codec=codec, quality=quality, layout=layout) as writer:
            for frame, eyes, done in render_clip(self.video, self.display, self.course, self.mend):
                writer.write(frame, *eyes)
                frames, changed = frames + 1, changed + done
            if not changed:
                raise InputError("the eyes cannot be matched in any frame")
        self.unchanged_frames = frames - changed
        self.left_out = writer.left_out
        return [Path(path)]


def adjust_picture(
    scene: Scene, goal: Goal, planner: Planner, mend: Mend | None, inputs: Iterable[PathLike]
) -> PictureAdjustment:
    """Plan and render. The new eye is rendered once, from the original."""
    scored = scene.display is not None or goal.baseline_scale is None
    before = explain(scene.profile) if scored else None
    if mend and mend.notes:
        scene = replace(scene, pair=mend(scene.pair))
    plan = goal.plan(scene, planner)
    return PictureAdjustment(
        before=before,
        after=explain(scene.profile.moved(plan.scale, plan.shift)) if scored else None,
        baseline_scale=plan.scale,
        shift_px=plan.shift * scene.pair.size[0],
        goal=goal,
        mended=mend.notes if mend else (),
        pair=scene.pair,
        is_misaligned=scored and scene.profile.misalignment.is_noticed,
        trace=plan.trace,
        summary=plan.summary,
        left=render(scene, plan),
        right=stored_eyes(scene.pair)[1],
        scene=scene,
        plan=plan,
        inputs=tuple(inputs),
    )


def adjust_video(
    video: "media.Video", first: StereoPair, display: Display | None, goal: Goal, mend: Mend | None
) -> VideoAdjustment:
    """Measure the whole video and plan its course. `save` reads it a second time to render."""
    fields: dict[str, Any] = {"goal": goal, "video": video, "display": display, "mend": mend, "pair": first}
    fields["mended"] = mend.notes if mend else ()
    course = Course({}, Plan(1.0 if goal.baseline_scale is None else goal.baseline_scale))
    if display is None:
        fixed = course.otherwise.scale
        return VideoAdjustment(
            before=None, after=None, baseline_scale=fixed, shift_px=0, course=course, survey=None, **fields
        )

    original = survey(video, display)
    if original.error:
        raise original.error
    if original.lens:
        original.lens.require_upright()
    found = survey(video, display, mend) if mend and mend.notes else original
    if goal.baseline_scale is None:
        course = plan_course(found.samples, goal.target, converge=goal.converge)
    course = replace(course, cuts=found.cuts, lens=found.lens)
    plans = [course.at(sample.shot, sample.time_s) for sample in found.samples]
    moved = [
        sample._replace(depth=sample.depth.moved(plan.scale, plan.shift))
        for sample, plan in zip(found.samples, plans, strict=True)
    ]
    assert found.worst
    worst, scene = found.worst
    plan = course.at(worst.shot, worst.time_s)
    after = found.comfort(moved, scene.profile.moved(plan.scale, plan.shift))
    scales = {sample.frame: round(plan.scale, 4) for sample, plan in zip(found.samples, plans, strict=True)}
    timeline = [replace(point, baseline_scale=scales[point.frame]) for point in after.timeline or []]
    return VideoAdjustment(
        before=original.comfort(),
        after=replace(after, timeline=timeline),
        baseline_scale=median(scales.values()),
        shift_px=median(plan.shift for plan in plans) * first.size[0],
        is_misaligned=scene.profile.misalignment.is_noticed,
        baseline_range=(min(scales.values()), max(scales.values())),
        course=course,
        survey=found,
        **fields,
    )
