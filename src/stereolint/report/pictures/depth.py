"""The report's pictures for `comfort` and `adjust`. They show the right eye, which is the one that is scored."""

from pathlib import Path

import cv2
import numpy as np

from stereolint import media
from stereolint.core.comfort import EDGE_OF_COMFORT, Comfort
from stereolint.core.result import Illustration
from stereolint.media.pictures import to_depth
from stereolint.report.pictures.charts import COMFORTABLE, Chart
from stereolint.report.pictures.drawing import INK, MARK, shown
from stereolint.report.pictures.saving import save
from stereolint.retarget.adjustment import Adjustment, PictureAdjustment, VideoAdjustment
from stereolint.retarget.goal import Plan
from stereolint.viewing.rating import Rating
from stereolint.viewing.scene import Scene
from stereolint.viewing.score import DepthProfile

TOO_NEAR, TOO_FAR, DIVERGENT = (255, 110, 30), (50, 140, 255), (235, 60, 220)
BEFORE = (150, 156, 168)
_ZONE_KEY = "orange is too near, blue too far, and magenta divergent"
_UNCHANGED = Plan(1.0)
Captioned = list[tuple[str, np.ndarray]]


def illustrate_comfort(report: Path, source: str, rating: Rating) -> list[Illustration]:
    """Save the pictures of a scene, or of a video and its worst moment."""
    clip = rating.comfort if rating.comfort.timeline else None
    scene, when = rating.scene.scored, " at the worst moment" if clip else ""
    drawn = [
        (f"Outside the zone{when}: {_ZONE_KEY}", outside_zone(scene)),
        (f"Disparity{when}: red is near, blue is far", disparity_map(scene)),
        (f"Depth against the limits{when}", histogram({"area": scene.profile})),
    ]
    return _save_all(report, source, ([("Comfort over time", timeline({"score": clip}))] if clip else []) + drawn)


def illustrate_adjustment(report: Path, source: str, adjustment: Adjustment) -> list[Illustration]:
    drawn: Captioned = []
    before, after = adjustment.before, adjustment.after
    if isinstance(adjustment, PictureAdjustment):
        pair, plan = adjustment.scene.pair, adjustment.plan
        for name, eyes in (("Before", pair.eyes), ("After", (adjustment.left, adjustment.right))):
            left, right = (shown(pair, to_depth(eye, np.uint8)) for eye in eyes)
            offset = round(adjustment.scene.profile.zone.offset * left.shape[1]) if after else 0
            start, end = max(offset, 0), left.shape[1] + min(offset, 0)
            fused = media.anaglyph(left[:, start:end], right[:, start - offset : end - offset])
            drawn.append((f"{name}, for red-cyan glasses", fused))
        drawn += (_before_and_after(adjustment.scene, plan) if after else []) + plan.pictures
    elif isinstance(adjustment, VideoAdjustment) and adjustment.survey and adjustment.survey.worst and before and after:
        sample, scene = adjustment.survey.worst
        drawn.append(("Comfort over time", timeline({"before": before, "after": after})))
        drawn.append(("The baseline over time", baseline_course(after)))
        drawn += _before_and_after(scene, adjustment.course.at(sample.shot, sample.time_s))
    return _save_all(report, source, drawn)


def outside_zone(scene: Scene, plan: Plan = _UNCHANGED) -> np.ndarray:
    """The eye in grey, coloured where its depth leaves the zone."""
    zone = scene.profile.zone
    depth = plan.scale * zone.depth_deg(scene.reduced.disparity[1]) + plan.shift * zone.degrees_per_width
    picture = cv2.cvtColor(cv2.cvtColor(scene.picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    marked = picture.copy()
    parts = {TOO_NEAR: depth > zone.near_deg, TOO_FAR: depth < zone.far_deg, DIVERGENT: depth < zone.divergence_deg}
    for colour, part in parts.items():
        marked[part & scene.reduced.valid[1]] = colour
    return shown(scene.pair, cv2.addWeighted(picture, 0.45, marked, 0.55, 0))


def disparity_map(scene: Scene) -> np.ndarray:
    profile = scene.profile
    far, near = profile.depths_deg[[0, -1]]
    nearness = (profile.zone.depth_deg(scene.reduced.disparity[1]) - far) / max(near - far, 0.2)
    coloured = cv2.applyColorMap(np.uint8(20 + 220 * nearness.clip(0, 1)), cv2.COLORMAP_TURBO)[..., ::-1]
    return shown(scene.pair, np.where(scene.reduced.valid[1][..., None], coloured, np.array(INK, np.uint8)))


def histogram(profiles: dict[str, DepthProfile]) -> np.ndarray:
    """How much of the picture lies at each depth, over the zone of comfort."""
    zone = next(iter(profiles.values())).zone
    series = {name: profile.depths_deg for name, profile in profiles.items()}
    if len(profiles) == 1:
        series["what draws the eye"] = next(iter(profiles.values())).weighted_depths_deg
    reach = np.concatenate([*series.values(), [zone.near_deg, zone.far_deg]])
    span = reach.min() - 0.08 * np.ptp(reach), reach.max() + 0.08 * np.ptp(reach)
    edges = np.linspace(*span, 61)
    counts = {name: np.histogram(depths, edges)[0] for name, depths in series.items()}
    top = 1.05 * max(count.max() for count in counts.values())
    origin = "infinity" if zone.is_headset else "the screen"
    chart = Chart(span, (0, top), f"depth in degrees: 0 is {origin}, and nearer is to the right")
    chart.box((zone.far_deg, zone.near_deg), (0, top), COMFORTABLE)
    chart.key("comfort zone", COMFORTABLE)
    chart.grid()
    if zone.divergence_deg > span[0]:
        chart.line((zone.divergence_deg,) * 2, (0, top), DIVERGENT, 1)
        chart.key("divergence", DIVERGENT)
    for (name, count), colour in zip(counts.items(), (BEFORE, MARK), strict=True):
        chart.line(np.repeat(edges, 2)[1:-1].tolist(), np.repeat(count, 2).tolist(), colour)
        chart.key(name, colour)
    return chart.picture


def timeline(clips: dict[str, Comfort]) -> np.ndarray:
    """The score along a video, with the jumps in depth of the last of `clips`."""
    last = list(clips.values())[-1]
    span = 0, max(_series(last, "score")[0][-1], 0.1)
    chart = Chart(span, (1, 5), "seconds")
    chart.box(span, (EDGE_OF_COMFORT, 5), COMFORTABLE)
    chart.grid(range(1, 6))
    for jump in last.jumps or []:
        chart.line((jump.time_s,) * 2, (1, 5), TOO_NEAR, 1)
    for (name, clip), colour in zip(clips.items(), (BEFORE, MARK)[-len(clips) :], strict=True):
        chart.line(*_series(clip, "score"), colour)
        chart.key(name, colour)
    chart.key("jump in depth", TOO_NEAR)
    return chart.picture


def baseline_course(after: Comfort) -> np.ndarray:
    times_s, scales = _series(after, "baseline_scale")
    top = np.ceil(2.05 * max(1, *scales)) / 2
    chart = Chart((0, max(times_s[-1], 0.1)), (0, top), "seconds")
    chart.grid(np.arange(0, top + 0.1, 0.5).tolist())
    chart.line(times_s, scales, MARK)
    chart.key("the new baseline over the old", MARK)
    return chart.picture


def _series(clip: Comfort, name: str) -> tuple[list[float], list[float]]:
    points = clip.timeline or []
    return [point.time_s for point in points], [getattr(point, name) for point in points]


def _before_and_after(scene: Scene, plan: Plan) -> Captioned:
    scene = scene.scored
    profiles = {"before": scene.profile, "after": scene.profile.moved(plan.scale, plan.shift)}
    return [
        (f"Outside the zone before: {_ZONE_KEY}", outside_zone(scene)),
        ("Outside the zone after", outside_zone(scene, plan)),
        ("Depth against the limits", histogram(profiles)),
        ("Disparity: red is near, blue is far", disparity_map(scene)),
    ]


def _save_all(report: Path, source: str, drawn: Captioned) -> list[Illustration]:
    return [save(report, source, caption, picture) for caption, picture in drawn]
