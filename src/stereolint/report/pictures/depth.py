"""The report's pictures for `comfort` and `adjust`. They show the right eye, which is the one that is scored."""

from pathlib import Path

import cv2
import numpy as np

from stereolint import media
from stereolint.core.comfort import EDGE_OF_COMFORT, Comfort, NearThing
from stereolint.core.result import Illustration
from stereolint.media.pictures import to_depth
from stereolint.report.pictures.charts import COMFORTABLE, Chart
from stereolint.report.pictures.drawing import INK, MARK, beside, label, outline, overlapping, shown
from stereolint.report.pictures.saving import save
from stereolint.retarget.adjustment import Adjustment
from stereolint.retarget.goal import Plan
from stereolint.retarget.picture import PictureAdjustment
from stereolint.retarget.video.adjustment import VideoAdjustment
from stereolint.viewing.pipeline import Rating
from stereolint.viewing.profile import DepthProfile
from stereolint.viewing.scene import Scene

TOO_NEAR, TOO_FAR, DIVERGENT = (255, 110, 30), (50, 140, 255), (235, 60, 220)
BEFORE = (150, 156, 168)
_ZONE_KEY = "orange is too near, blue too far, and magenta divergent"
_NAME_LETTERS = 30
_HISTOGRAM_BARS = 60
_LEAST_RANGE_DEG = 0.2
"""The colours of a disparity map span at least this, so that a flat scene's noise does not look like depth."""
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
    if rating.comfort.too_near:
        drawn.insert(0, (f"Too near{when}: what to move", near_things(scene, rating.comfort.too_near)))
    if clip:
        drawn.insert(0, ("Comfort over time", timeline({"score": clip})))
    return _save_all(report, source, drawn)


def illustrate_adjustment(report: Path, source: str, adjustment: Adjustment) -> list[Illustration]:
    drawn: Captioned = []
    before, after = adjustment.before, adjustment.after
    if isinstance(adjustment, PictureAdjustment):
        drawn += _old_and_new(adjustment)
        if after:
            drawn += _before_and_after(adjustment.scene, adjustment.plan)
        drawn += adjustment.plan.pictures
    elif isinstance(adjustment, VideoAdjustment) and adjustment.survey and adjustment.survey.worst and before and after:
        sample, scene = adjustment.survey.worst
        drawn.append(("Comfort over time", timeline({"before": before, "after": after})))
        drawn.append(("The baseline over time", baseline_course(after)))
        drawn += _before_and_after(scene, adjustment.course.at(sample.shot, sample.time_s))
    return _save_all(report, source, drawn)


def near_things(scene: Scene, things: list[NearThing]) -> np.ndarray:
    """The eye with a box around each thing that is too near."""
    canvas = shown(scene.pair, scene.pair.right)
    zoom = np.divide(canvas.shape[1::-1], scene.pair.size).tolist() * 2
    for spot, thing in reversed(list(zip(scene.spots, things, strict=True))):  # the nearest ends on top
        x, y, width, height = (round(value) for value in np.multiply(spot.boxes[1], zoom))
        name = f"{thing.name.encode('ascii', 'replace').decode()[:_NAME_LETTERS]}: " if thing.name else ""
        outline(canvas, (x, y, width, height))
        label(canvas, f"{name}{thing.distance_m:.2f} m, move beyond {thing.move_beyond_m:g} m", x - 3, max(y - 3, 22))
    return canvas


def _old_and_new(adjustment: PictureAdjustment) -> Captioned:
    """The left eye before and after side by side, and the same for both eyes as an anaglyph."""
    pair = adjustment.scene.pair
    lefts: list[np.ndarray] = []
    anaglyphs: list[np.ndarray] = []
    for name, eyes, comfort in (
        ("before", pair.eyes, adjustment.before),
        ("after", (adjustment.left, adjustment.right), adjustment.after),
    ):
        left, right = (shown(pair, to_depth(eye, np.uint8)) for eye in eyes)
        offset = round(adjustment.scene.profile.zone.offset * left.shape[1]) if comfort else 0
        fused = np.ascontiguousarray(media.anaglyph(*overlapping(left, right, offset)))
        for canvas, pictures in ((left, lefts), (fused, anaglyphs)):
            label(canvas, f"{name}: {comfort.score:.1f} of 5" if comfort else name, 0, len(canvas))
            pictures.append(canvas)
    return [
        ("Before and after: the left eye", beside(lefts)),
        ("Before and after, for red-cyan glasses", beside(anaglyphs)),
    ]


def outside_zone(scene: Scene, plan: Plan = _UNCHANGED) -> np.ndarray:
    """The eye in grey, coloured where its depth leaves the zone."""
    zone, sight = scene.profile.zone, scene.sight
    depth = plan.scale * scene.depth_deg + plan.shift * zone.degrees_per_width
    picture = cv2.cvtColor(cv2.cvtColor(sight.picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    marked = picture.copy()
    parts = {TOO_NEAR: depth > zone.near_deg, TOO_FAR: depth < zone.far_deg, DIVERGENT: depth < zone.divergence_deg}
    for colour, part in parts.items():
        marked[part & sight.valid] = colour
    return shown(scene.pair, cv2.addWeighted(picture, 0.45, marked, 0.55, 0))


def disparity_map(scene: Scene) -> np.ndarray:
    far, near = scene.profile.depths_deg[[0, -1]]
    nearness = (scene.depth_deg - far) / max(near - far, _LEAST_RANGE_DEG)
    coloured = cv2.applyColorMap(np.uint8(20 + 220 * nearness.clip(0, 1)), cv2.COLORMAP_TURBO)[..., ::-1]
    return shown(scene.pair, np.where(scene.sight.valid[..., None], coloured, np.array(INK, np.uint8)))


def histogram(profiles: dict[str, DepthProfile]) -> np.ndarray:
    """How much of the picture lies at each depth, over the zone of comfort."""
    zone = next(iter(profiles.values())).zone
    series = {name: profile.depths_deg for name, profile in profiles.items()}
    if len(profiles) == 1:
        series["what draws the eye"] = next(iter(profiles.values())).weighted_depths_deg
    reach = np.concatenate([*series.values(), [zone.near_deg, zone.far_deg]])
    span = reach.min() - 0.08 * np.ptp(reach), reach.max() + 0.08 * np.ptp(reach)
    edges = np.linspace(*span, _HISTOGRAM_BARS + 1)
    counts = {name: np.histogram(depths, edges)[0] for name, depths in series.items()}
    top = 1.05 * max(count.max() for count in counts.values())
    origin = "infinity" if zone.is_headset else "the screen"
    chart = Chart(span, (0, top), f"depth in degrees: 0 is {origin}, and nearer is to the right")
    chart.box((zone.far_deg, zone.near_deg), (0, top), COMFORTABLE)
    chart.key("comfort zone", COMFORTABLE)
    chart.grid()
    for limit_deg in (zone.near_deg,) if zone.is_headset else (zone.far_deg, zone.near_deg):
        where = f" at {zone.distance_m(limit_deg):.2f} m" if zone.is_headset else ""
        chart.mark((limit_deg,) * 2, (0, top), f"score {EDGE_OF_COMFORT:g}{where}")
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
    chart.mark(span[::-1], (EDGE_OF_COMFORT,) * 2, f"{EDGE_OF_COMFORT:g}: the edge of comfort")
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
