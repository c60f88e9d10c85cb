"""Adjusting a video: measured in one pass, and rendered in a second."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from stereolint import media
from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.files import PathLike
from stereolint.retarget.adjustment import Adjustment, after_plan, limit_of
from stereolint.retarget.clip import Course, plan_course, render_clip, with_windows
from stereolint.retarget.goal import Goal, Plan
from stereolint.retarget.masking import common_window
from stereolint.retarget.mending import Mend
from stereolint.retarget.spot_check import are_mostly_swapped, find_probes, restrained
from stereolint.retarget.widening import widest
from stereolint.viewing.clip import Survey, survey
from stereolint.viewing.reader import Clip
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import Widest, solve


@dataclass(eq=False, kw_only=True)
class VideoAdjustment(Adjustment):
    video: media.Video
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


def adjust_video(clip: Clip, goal: Goal, mend: Mend | None) -> VideoAdjustment:
    """Measure the whole video and plan its course. `save` reads it a second time to render."""
    fields: dict[str, Any] = {"goal": goal, "video": clip.video, "display": clip.display, "pair": clip.first}
    fields |= {"mend": mend, "mended": mend.notes if mend else ()}
    course = Course({}, Plan(1.0 if goal.baseline_scale is None else goal.baseline_scale))
    if clip.display is None:
        fixed = course.otherwise.scale
        return VideoAdjustment(
            before=None, after=None, baseline_scale=fixed, shift_px=0, course=course, survey=None, **fields
        )

    # A given baseline is kept, whatever the detector says.
    probes = find_probes(clip.video, mend) if goal.baseline_scale is None else []
    is_swapped = are_mostly_swapped(probes)

    def widest_wanted(scene: Scene) -> Widest:
        """Measuring this needs the left eye's match too, so it is done only for a frame that is to be widened."""
        if is_swapped:
            return Widest(1, "swapped_eyes")
        is_widened = goal.baseline_scale is None and solve(scene.profile, goal.target, converge=goal.converge)[0] > 1
        return widest(scene) if is_widened else Widest()

    original = survey(clip.video, clip.display, widest=widest_wanted)
    if original.error:
        raise original.error
    if original.lens:
        original.lens.require_upright()
    found = survey(clip.video, clip.display, mend, widest_wanted) if mend and mend.notes else original
    assert found.worst
    worst, scene = found.worst
    course = replace(course, cuts=found.cuts, lens=found.lens)
    if goal.baseline_scale is None:
        course = replace(course, shots=plan_course(found.samples, goal.target, converge=goal.converge).shots)
        course = with_windows(restrained(course, probes, found.samples, clip.display), found.samples, scene)
    plans = [course.at(sample.shot, sample.time_s) for sample in found.samples]
    moved = [
        sample._replace(depth=sample.depth.moved(plan.scale, plan.shift))
        for sample, plan in zip(found.samples, plans, strict=True)
    ]
    profile = after_plan(scene.profile, course.at(worst.shot, worst.time_s))
    after = found.comfort(moved, profile)
    scales = {sample.frame: round(plan.scale, 4) for sample, plan in zip(found.samples, plans, strict=True)}
    timeline = [replace(point, baseline_scale=scales[point.frame]) for point in after.timeline or []]
    held_by = min(sample.widest for sample in found.samples).limit if after.score > goal.target else None
    return VideoAdjustment(
        before=original.comfort(),
        after=replace(after, timeline=timeline),
        baseline_scale=median(scales.values()),
        shift_px=median(plan.shift for plan in plans) * clip.first.size[0],
        baseline_range=(min(scales.values()), max(scales.values())),
        limit="swapped_eyes" if is_swapped else limit_of(profile, goal, "detector" if course.is_held_back else held_by),
        window=common_window(course.windows.values()) if course.windows else None,
        softened=any(course.blur_shares.values()),
        course=course,
        survey=found,
        **fields,
    )
