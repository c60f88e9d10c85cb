"""Adjusting a video: measured in one pass, and rendered in a second."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from stereolint import media
from stereolint.core.comfort import Limit
from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.files import PathLike
from stereolint.retarget.adjustment import Adjustment, after_plan, limit_of
from stereolint.retarget.goal import Goal, Plan
from stereolint.retarget.masking import common_window
from stereolint.retarget.mending import Mend
from stereolint.retarget.video.course import Course, plan_shots, with_windows
from stereolint.retarget.video.frames import render_clip
from stereolint.retarget.video.spot_check import are_mostly_swapped, find_probes, restrained
from stereolint.retarget.widening import widest
from stereolint.viewing.inputs.reader import Clip
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import Widest, solve
from stereolint.viewing.video.survey import Survey, survey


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
    given_scale = 1.0 if goal.baseline_scale is None else goal.baseline_scale
    unmeasured = VideoAdjustment(
        before=None,
        after=None,
        baseline_scale=given_scale,
        shift_px=0,
        goal=goal,
        mended=mend.notes if mend else (),
        pair=clip.first,
        video=clip.video,
        display=clip.display,
        course=Course({}, Plan(given_scale)),
        mend=mend,
        survey=None,
    )
    if clip.display is None:
        return unmeasured

    # A given baseline is kept, whatever the detector says.
    probes = find_probes(clip.video, mend) if goal.baseline_scale is None else []
    is_swapped = are_mostly_swapped(probes)
    widest_wanted = partial(_widest_wanted, goal, is_swapped)
    original = survey(clip.video, clip.display, widest=widest_wanted)
    if original.error:
        raise original.error
    if original.lens:
        original.lens.require_upright()
    found = survey(clip.video, clip.display, mend, widest_wanted) if mend and mend.notes else original
    assert found.worst

    course = replace(unmeasured.course, cuts=found.cuts, lens=found.lens)
    if goal.baseline_scale is None:
        course = replace(course, shots=plan_shots(found.samples, goal.target, converge=goal.converge))
        course = restrained(course, probes, found.samples, clip.display)
        course = with_windows(course, found.samples, found.worst.scene)
    adjustment = _following(replace(unmeasured, before=original.comfort()), course, found)
    return replace(adjustment, limit="swapped_eyes") if is_swapped else adjustment


def _widest_wanted(goal: Goal, is_swapped: bool, scene: Scene) -> Widest:
    """Measuring this needs the left eye's match too, so it is done only for a frame that is to be widened."""
    if is_swapped:
        return Widest(1, "swapped_eyes")
    is_widened = goal.baseline_scale is None and solve(scene.profile, goal.target, converge=goal.converge)[0] > 1
    return widest(scene) if is_widened else Widest()


def _following(adjustment: VideoAdjustment, course: Course, found: Survey) -> VideoAdjustment:
    """The adjustment with a course, and with the comfort that this leads to."""
    assert found.worst
    worst, scene = found.worst
    plans = {sample.frame: course.at(sample.shot, sample.time_s) for sample in found.samples}
    moved = [
        sample._replace(depth=sample.depth.moved(plans[sample.frame].scale, plans[sample.frame].shift))
        for sample in found.samples
    ]
    profile = after_plan(scene.profile, plans[worst.frame])
    after = found.comfort(moved, profile)
    scales = {frame: round(plan.scale, 4) for frame, plan in plans.items()}
    timeline = [replace(point, baseline_scale=scales[point.frame]) for point in after.timeline or []]
    held_by: Limit | None = None
    if course.is_held_back:
        held_by = "detector"
    elif after.score > adjustment.goal.target:
        held_by = min(sample.widest for sample in found.samples).limit
    return replace(
        adjustment,
        after=replace(after, timeline=timeline),
        baseline_scale=median(scales.values()),
        shift_px=median(plan.shift for plan in plans.values()) * adjustment.pair.size[0],
        baseline_range=(min(scales.values()), max(scales.values())),
        limit=limit_of(profile, adjustment.goal, held_by),
        window=common_window(course.windows.values()) if course.windows else None,
        softened=any(course.blur_shares.values()),
        course=course,
        survey=found,
    )
