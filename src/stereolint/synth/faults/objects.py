"""Faults that change how one eye draws some things."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import Box
from stereolint.detect.thresholds import Form
from stereolint.synth.eye_view import EyeView
from stereolint.synth.faults.registry import Cause, Fault, cause
from stereolint.synth.scenery.meshes import any_angle, pick_mesh, pose
from stereolint.synth.scenery.scene import Role, Thing
from stereolint.synth.scenery.textures import Texture, colour, pick_texture

MOVABLE: tuple[Role, ...] = ("object", "object", "held", "held", "held", "hud")
SOLID: tuple[Role, ...] = ("object", "held", "scenery")
LARGE_SHARE, LARGE_MODERN_SHARE = 0.06, 0.14
"""A thing that fills this share of the view is half as likely to be chosen as a small one."""
LEAST_SHARE, LEAST_RAY_SHARE = 0.001, 0.0002
"""One that fills no more than this is never chosen."""


class Target(NamedTuple):
    """A thing in view. Its centre and half size are in screen units, -1 to 1."""

    thing: Thing
    number: int
    """Its place among the scene's things."""
    centre: np.ndarray
    half: np.ndarray


Change = Callable[[Target, Generator], tuple[str, dict[str, Any] | None]]
"""Gives a cause, and the fields of the thing to change, or None to drop it."""


def _pick_target(
    view: EyeView, rng: Generator, roles: tuple[Role, ...], only: Callable[[Thing], bool]
) -> Target | None:
    things, owner = view.scene.things, view.geometry[1][::2, ::2]
    shares = np.bincount(owner.ravel(), minlength=len(things)) / owner.size
    in_view = shares > np.array([LEAST_RAY_SHARE if thing.role == "ray" else LEAST_SHARE for thing in things])
    odds = np.array([roles.count(thing.role) * only(thing) for thing in things]) * in_view
    odds = odds / (1 + (shares / (LARGE_MODERN_SHARE if view.scene.passes else LARGE_SHARE)) ** 2)
    if not odds.any():
        return None
    number = int(rng.choice(len(things), p=odds / odds.sum()))
    box = np.array(cv2.boundingRect((owner == number).view(np.uint8))) * 2 / np.tile(owner.shape[::-1], 2)
    return Target(things[number], number, box[:2] + box[2:] / 2 - 1, box[2:] / 2)


def _reach(target: Target, fields: dict[str, Any], size: tuple[int, int]) -> Box:
    """A box around where the thing was and where it may now be."""
    slack = 2.0 if fields.keys() & {"on_screen", "place", "mesh"} or target.thing.blend != "opaque" else 1.0
    slack += target.thing.role == "ray"  # its thin end may miss every pixel's centre
    corners = target.centre + target.half * slack * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    moved = np.c_[corners, np.ones(4)] @ fields.get("on_screen", np.eye(3)[:2]).T
    pixels = (np.r_[corners, moved] + 1) / 2 * size
    low, high = np.maximum(pixels.min(0) - 6, 0).astype(int), np.minimum(pixels.max(0) + 6, size).astype(int)
    return low[0], low[1], high[0] - low[0], high[1] - low[1]


def _form(thing: Thing, fields: dict[str, Any]) -> Form:
    if "shadow" in fields:
        return "shadow"
    if thing.texture.kind in ("text", "sign", "menu"):
        return "text"
    if thing.mesh.kind in ("sparks", "puffs"):
        return "particles"
    return "line" if thing.role == "ray" else "thing"


def changes(
    category: str,
    roles: tuple[Role, ...],
    weight: int = 1,
    *,
    copy: bool = False,
    modern: bool = False,
    only: Callable[[Thing], bool] = lambda thing: True,
) -> Callable[[Change], Cause]:
    """Register a change to one visible thing of those roles, or to a copy of it. A repeated role is likelier."""

    def register(change: Change) -> Cause:
        def make(view: EyeView, rng: Generator) -> Fault | None:
            if not (target := _pick_target(view, rng, roles, only)):
                return None
            words, fields = change(target, rng)

            def apply(view: EyeView) -> EyeView:
                thing = None if fields is None else replace(view.scene.things[target.number], **fields)
                if copy and thing:
                    return replace(view, scene=view.scene.with_things({}, thing))
                return replace(view, scene=view.scene.with_things({target.number: thing}))

            reach = _reach(target, fields or {}, view.rig.size)
            return Fault(words, apply, reach, adds=copy, form=_form(target.thing, fields or {}))

        return cause(category, weight, modern=modern)(make)

    return register


def _drop_all(words: str, dropped: Callable[[Thing], bool], form: Form = "thing") -> Fault:
    def apply(view: EyeView) -> EyeView:
        kept = tuple(thing for thing in view.scene.things if not dropped(thing))
        return replace(view, scene=replace(view.scene, things=kept))

    return Fault(words, apply, form=form)


def _shift(rng: Generator, low: float, high: float) -> dict[str, Any]:
    step = rng.uniform(low, high) * np.exp(2j * np.pi * rng.random())
    return {"on_screen": np.array([[1, 0, step.real], [0, 1, step.imag * rng.choice([0.4, 1])]])}


@changes("object_omission", (*MOVABLE, "object", "scenery"), 8)
def _not_drawn(target: Target, rng: Generator) -> tuple[str, None]:
    return "a draw call is skipped, as by a shader that lacks stereo instancing", None


@cause("object_omission", 2)
def _layer_missing(view: EyeView, rng: Generator) -> Fault | None:
    roles = sorted({thing.role for thing in view.scene.things} & {"hud", "reflection", "held"})
    role = rng.choice(roles) if roles else None
    return role and _drop_all(f"the {role} layer is not drawn", lambda thing: thing.role == role)


@cause("object_omission")
def _culled(view: EyeView, rng: Generator) -> Fault:
    outward = -1 if view.eye == "left" else 1
    by_distance = rng.choice([False, True])

    def dropped(thing: Thing) -> bool:
        x, _, _, depth = view.camera @ thing.place[:, 3]
        beyond = depth > 12 if by_distance else outward * x > 0.45 * depth
        return thing.role == "object" and bool(beyond)

    return _drop_all("distant objects are culled" if by_distance else "culled with the wrong frustum", dropped)


@changes("unilateral_object", MOVABLE, copy=True)
def _drawn_twice(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "an object is drawn a second time elsewhere", _shift(rng, 0.15, 0.7)


@changes("partial_object", MOVABLE)
def _clipped(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    angle = rng.choice([any_angle(rng), rng.integers(4) * np.pi / 2])
    normal = np.array([np.cos(angle), np.sin(angle)])
    through = target.centre + target.half * rng.uniform(-0.3, 0.3, 2)
    return "an object is cut by a clip plane or scissor box", {"clip": (*normal, -normal @ through)}


@changes("particle_effect", ("effect",), 3)
def _effect_missing(target: Target, rng: Generator) -> tuple[str, dict[str, Any] | None]:
    if rng.random() < 0.2 and target.thing.mesh.kind != "quad":
        return "particles are simulated apart for each eye", {"mesh": pick_mesh(rng, target.thing.mesh.kind)}
    return "an effect is not drawn", None


@changes("particle_effect", ("effect",), copy=True)
def _effect_doubled(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "both instances of an effect land on one eye", _shift(rng, 0.1, 0.5)


@cause("particle_effect")
def _no_effects(view: EyeView, rng: Generator) -> Fault:
    return _drop_all("the transparent pass is not drawn", lambda thing: thing.role == "effect", "particles")


@changes("object_position", MOVABLE, 4)
def _moved(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "an object is drawn with a stale or screen-space position", _shift(rng, 0.04, 0.2)


@changes("object_position", ("object", "held"))
def _turned(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    place = target.thing.place
    about = pose(place[:3, 3], **{rng.choice(["yaw", "roll"]): rng.choice([-1, 1]) * rng.uniform(0.35, 1.2)})
    return "an object is turned", {"place": about @ pose(-place[:3, 3]) @ place}


@changes("object_warping", MOVABLE)
def _stretched(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    amount = rng.choice([-1, 1]) * rng.uniform(0.3, 0.75)
    scale = np.exp(amount)
    kinds = [np.diag([scale, 1]), np.diag([1, scale]), np.eye(2) * scale, [[1, amount], [0, 1]], [[1, 0], [amount, 1]]]
    matrix = np.array(kinds[rng.choice([0, 0, 1, 1, 2, 3, 4])])
    return "an object is stretched or sheared", {"on_screen": np.c_[matrix, target.centre - matrix @ target.centre]}


@changes("lighting_shadow", SOLID, 5)
def _lit_wrongly(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    kinds: list[tuple[str, dict[str, Any]]] = [
        ("an object is drawn unlit", {"light": 0.0}),
        ("an object gets only ambient light", {"direct_light": 0.0}),
        ("an object's light map is a constant", {"light": 0.0, "tint": target.thing.tint * rng.uniform(0.2, 1.2)}),
        ("an object receives no shadows", {"shadow": 0.0}),
    ]
    return kinds[rng.integers(len(kinds))]


@cause("lighting_shadow")
def _shadows_wrong(view: EyeView, rng: Generator) -> Fault:
    light = view.scene.lighting
    form: Form = "shadow" if rng.random() < 0.6 else "thing"
    if form == "shadow":
        words, light = "shadows are read from the wrong place", replace(light, shadow_shift=rng.uniform(0.03, 0.2))
    else:
        words, light = "a lamp is culled", replace(light, lamp_colours=light.lamp_colours * [[0], [1], [1]])
    return Fault(words, lambda view: replace(view, scene=replace(view.scene, lighting=light)), form=form)


@changes("shader_absence", (*SOLID, "sky"))
def _flat(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    magenta, white = np.array([9.0, 0, 9]), np.full(3, 9.0)  # far beyond full brightness, so they saturate
    tints = [magenta, white, np.full(3, rng.uniform(0.3, 0.7)), colour(rng)]
    fields = {"texture": Texture("white"), "light": 0.0, "tint": tints[rng.integers(4)]}
    return "a flat colour is drawn in place of the shader", fields


@changes("material_texture", SOLID)
def _retextured(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    density = target.thing.repeats_per_m or 1.0
    kinds: list[tuple[str, dict[str, Any]]] = [
        ("another texture is bound", {"texture": pick_texture(rng, "surface"), "repeats_per_m": density}),
        ("a white fallback texture is bound", {"texture": Texture("white")}),
        ("a black fallback texture is bound", {"tint": np.zeros(3)}),
        ("the material has another colour", {"tint": colour(rng) * 1.5}),
        ("a texture or reflection is stretched", {"repeats_per_m": density / 2}),
    ]
    return kinds[rng.choice([0, 0, 0, 1, 2, 3, 4])]


@changes("level_of_detail", SOLID, 3)
def _coarser(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    if target.thing.role != "scenery" and rng.random() < 0.15:
        return "a coarser mesh is drawn", {"mesh": target.thing.mesh._replace(coarse=True)}
    return "a blurrier mip level is sampled", {"mip_bias": rng.uniform(3, 6.5)}
