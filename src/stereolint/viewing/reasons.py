"""A score with its reasons, in users' units."""

import math

import numpy as np

from stereolint.core.comfort import EDGE_OF_COMFORT, Comfort, NearThing
from stereolint.core.displays import Screen
from stereolint.viewing.profile import LEVELS, DepthProfile
from stereolint.viewing.score import GRADIENT_LIMIT, Misalignment
from stereolint.viewing.solver import MAX_SCALE, solve
from stereolint.viewing.window import VIOLATION_DEG
from stereolint.viewing.zone import Zone

FLAT_DEG = 0.3
"""A span of depth below this is called nearly flat: under a sixth of what a screen allows."""
_FAR_AWAY_M = 100.0
"""Where disparity stops telling distances apart."""
_THINGS_NAMED = 3
_STEEP_SHARE, _VIOLATED_SHARE, _OUTSIDE_SHARE = 0.03, 0.1, 0.01
"""The least shares that are worth a sentence."""
_WORTH_NAMING = Misalignment(drop=0.002, roll_deg=0.2, size=0.004)
_OTHER_BASELINE = 0.05
"""Another baseline is recommended if it differs from the present one by this share."""
_MUCH_WIDER = 1.2
"""Moving the screen plane is recommended if that allows so many times the baseline."""


def explain(profile: DepthProfile, too_near: list[NearThing] | None = None) -> Comfort:
    """The score of a profile, and why."""
    zone, depths = profile.zone, profile.depths_deg
    far, near = np.interp((0.01, 0.99), LEVELS, depths).tolist()
    score = round(profile.score(), 3)
    comfort = Comfort(
        score=score,
        reasons=[],
        display=zone.display.name,
        range_deg=(round(far, 3), round(near, 3)),
        range_percent=(round(100 * far / zone.degrees_per_width, 2), round(100 * near / zone.degrees_per_width, 2)),
        nearest_m=round(min(zone.distance_m(near), _FAR_AWAY_M), 3) if zone.is_headset else None,
        outside_share=float(np.mean((depths > zone.near_deg) | (depths < zone.far_deg))),
        divergent_share=_divergent_share(profile),
        steep_share=float(np.mean(profile.gradients > GRADIENT_LIMIT)),
        window_violation_share=0.0 if zone.is_headset else _violated_share(profile),
        vertical_percent=round(100 * profile.misalignment.drop, 2),
        nearly_flat=near - far < FLAT_DEG,
        pad_deg=round(float(np.abs(profile.weighted_depths_deg).mean()), 3),
        padd=round(profile.gradient, 3),
        recommended_baseline_scale=round(solve(profile, EDGE_OF_COMFORT, converge=False)[0], 3),
        cause=profile.cause if score < EDGE_OF_COMFORT else None,
        too_near=too_near,
    )
    things = map(_thing, (too_near or [])[:_THINGS_NAMED])
    sentences = [_cause(comfort, profile), *things, _range(comfort, zone), *_troubles(comfort, profile)]
    # In a headset the baseline is the distance between the player's eyes. Another would change the world's scale.
    if not zone.is_headset:
        sentences.append(_advice(comfort, profile))
    comfort.reasons.extend(filter(None, sentences))
    return comfort


def _divergent_share(profile: DepthProfile) -> float:
    """Only detail can make the eyes diverge. If its farthest 1% does, the share is at least that."""
    if profile.farthest_deg >= profile.zone.divergence_deg:
        return 0.0
    return max(0.01, float(np.mean(profile.depths_deg < profile.zone.divergence_deg)))


def _violated_share(profile: DepthProfile) -> float:
    """Of the window's two sides, the share that cuts off something in front of it."""
    window_deg = np.multiply(profile.window.disparities, profile.zone.degrees_per_width)[:, None]
    return float(np.mean(profile.edge_depths_deg > window_deg + VIOLATION_DEG))


def describe_misalignment(misalignment: Misalignment) -> str:
    """What a viewer would notice of it, such as "2.1% lower and rotated 1.0°", or nothing."""
    drop, roll_deg, size = misalignment
    parts = [
        abs(drop) >= _WORTH_NAMING.drop and f"{abs(drop):.1%} of the height {'lower' if drop > 0 else 'higher'}",
        abs(roll_deg) >= _WORTH_NAMING.roll_deg and f"rotated {abs(roll_deg):.1f}°",
        abs(size) >= _WORTH_NAMING.size and f"{abs(size):.1%} {'larger' if size > 0 else 'smaller'}",
    ]
    return " and ".join(part for part in parts if part)


def _cause(comfort: Comfort, profile: DepthProfile) -> str:
    if comfort.cause is None:
        return ""
    zone = profile.zone
    if zone.is_headset:
        near = f"is at {zone.distance_m(profile.near_deg):.2f} m, and should be beyond {zone.advised_distance_m:g} m"
    else:
        near = f"is {profile.near_deg:.1f}° in front of the screen, and the limit is {zone.near_deg:.1f}°"
    far = f"is {-profile.far_deg:.1f}° behind the screen, and the limit is {-zone.far_deg:.1f}°"
    why = {
        "near": f"what draws the eye {near}",
        "far": f"what draws the eye {far}",
        "divergence": "the farthest detail lies "
        + ("beyond infinity" if zone.is_headset else "too far behind the screen"),
        "gradient": "depth changes too fast across the picture",
        "misalignment": "the eyes' rows do not line up",
    }
    return f"The score is low because {why[comfort.cause]}."


def _thing(thing: NearThing) -> str:
    x, y, width, height = thing.boxes["right"]
    what = f'"{thing.name}"' if thing.name else "Something"
    return (
        f"{what} is at {thing.distance_m:.2f} m (right eye {width}x{height} at {x},{y}); "
        f"move it beyond {thing.move_beyond_m:g} m."
    )


def _range(comfort: Comfort, zone: Zone) -> str:
    (far, near), (far_percent, near_percent) = comfort.range_deg, comfort.range_percent
    span = f"{far:+.2f}° to {near:+.2f}° ({far_percent:+.1f}% to {near_percent:+.1f}% of the width)"
    if isinstance(zone.display, Screen):
        limits = f"{zone.far_deg:+.2f}° to {zone.near_deg:+.2f}°"
        return (
            f"On {comfort.display}, depth runs from {span}; + is in front of the screen, and {limits} is comfortable."
        )
    nearest = "far away" if comfort.nearest_m == _FAR_AWAY_M else f"at {comfort.nearest_m:.2f} m"
    return (
        f"In {comfort.display}, the nearest 1% of the picture is {nearest}, and comfort ends at "
        f"{zone.distance_m(zone.near_deg):.2f} m. Depth runs from {span}."
    )


def _troubles(comfort: Comfort, profile: DepthProfile) -> list[str]:
    zone, troubles = profile.zone, []
    if comfort.outside_share >= _OUTSIDE_SHARE:
        too_near = float(np.mean(profile.depths_deg > zone.near_deg))
        sides = {"too near": too_near, "too far": comfort.outside_share - too_near}
        which = " and ".join(f"{share:.0%} {side}" for side, share in sides.items() if share > 0.006)
        outside = f"{comfort.outside_share:.0%} of the picture is outside the comfort zone"
        troubles.append(f"{outside}: {which}." if which else f"{outside}.")
    if comfort.divergent_share:
        cause = " Check the display, its frustum offset and the order of the eyes." if zone.is_headset else ""
        troubles.append(f"Divergence: {comfort.divergent_share:.0%} of the picture makes the eyes turn outward.{cause}")
    if comfort.steep_share >= _STEEP_SHARE:
        troubles.append(
            f"Steep gradients: in {comfort.steep_share:.0%} of the picture, depth changes too fast to fuse."
        )
    if comfort.window_violation_share >= _VIOLATED_SHARE:
        share = comfort.window_violation_share
        troubles.append(f"Window violation: {share:.0%} of the side edges cuts off things in front of the screen.")
    if profile.misalignment.is_noticed and (how := describe_misalignment(profile.misalignment)):
        troubles.append(f"Vertical disparity: the right eye is {how}. `adjust --align` mends this.")
    if profile.through_lens:
        troubles.append("The picture was distorted for a lens. That is undone by an estimate, so distances are rough.")
    if comfort.nearly_flat:
        troubles.append(
            f"The picture is nearly flat: its depth spans {comfort.range_deg[1] - comfort.range_deg[0]:.2f}°."
        )
    return troubles


def _advice(comfort: Comfort, profile: DepthProfile) -> str:
    scale = comfort.recommended_baseline_scale
    converged, _ = solve(profile, EDGE_OF_COMFORT, converge=True)
    if math.isclose(scale, 1, abs_tol=_OTHER_BASELINE) and converged < _MUCH_WIDER:
        return ""
    most = "or more " if scale == MAX_SCALE else ""
    advice = f"Recommended baseline: {scale:.2f} {most}times this one"
    if converged > _MUCH_WIDER * scale:
        advice += f", or {converged:.2f} times with the screen plane moved into the scene"
    return f"{advice}."
