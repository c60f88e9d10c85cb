"""Faults of modern scenes: in text, pointers, shadows and glow, and in large plain things."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from stereolint.detect.thresholds import Form
from stereolint.synth.eye_view import EyeView
from stereolint.synth.faults.objects import SOLID, Target, changes
from stereolint.synth.faults.registry import Fault, cause
from stereolint.synth.scenery.meshes import pose
from stereolint.synth.scenery.scene import Passes, Thing

_OF_PARTS = ("gadget", "tool", "furniture", "hand")


def _has_words(thing: Thing) -> bool:
    return thing.texture.kind in ("sign", "menu")


@changes("material_texture", ("object", "hud"), 2, modern=True, only=_has_words)
def _reworded(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    if rng.random() < 0.7:
        return "a text is changed between the eyes", {"texture": target.thing.texture._replace(wording="other")}
    return "a text is drawn from a stale glyph atlas", {"texture": target.thing.texture._replace(wording="scrambled")}


@changes("partial_object", ("object", "hud"), modern=True, only=_has_words)
def _wordless(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "a panel is drawn without its text", {"texture": target.thing.texture._replace(wording="blank")}


@changes("material_texture", SOLID, modern=True, only=lambda thing: thing.texture.kind != "white")
def _slipped(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "a texture scrolls between the eyes", {"texture": target.thing.texture._replace(is_shifted=True)}


@changes("partial_object", ("object", "held"), modern=True, only=lambda thing: thing.mesh.kind in _OF_PARTS)
def _parts_missing(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "some of an object's meshes are not drawn", {"mesh": target.thing.mesh._replace(is_whole=False)}


@changes("object_omission", ("ray",), 14, modern=True)
def _no_ray(target: Target, rng: Generator) -> tuple[str, None]:
    return "a pointer's ray is on one eye's layer", None


def _displaced(thing: Thing, sizes: float, rng: Generator) -> dict[str, Any]:
    """The thing's place after a move of so many times its own size, which is seldom level."""
    step_m = np.linalg.norm(thing.place[:3, :3], axis=0).mean() * sizes
    direction = rng.normal(0, (1, 0.5, 0.5)) + np.array([0, rng.choice([-0.5, 0.5]), 0])
    return {"place": pose(step_m * direction / np.linalg.norm(direction)) @ thing.place}


@changes("object_position", ("object",), 5, modern=True)
def _elsewhere(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "an object moves between the eyes", _displaced(target.thing, rng.uniform(0.15, 0.8), rng)


@changes("object_position", ("held",), modern=True)
def _late_pose(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    step = rng.normal(0, 0.06), rng.choice([-1, 1]) * rng.uniform(0.015, 0.04)
    return "a held thing is drawn with an older pose", {"on_screen": np.c_[np.eye(2), step]}


@changes("unilateral_object", ("object",), 2, copy=True, modern=True)
def _extra(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    return "an object is on one eye's layer", _displaced(target.thing, rng.uniform(1.2, 2.5), rng)


@changes("object_warping", ("object",), 2, modern=True)
def _resized(target: Target, rng: Generator) -> tuple[str, dict[str, Any]]:
    scale = np.exp(rng.choice([-1, 1]) * rng.uniform(0.25, 0.5))
    size = [(1, scale, 1), (scale, 1, 1), scale, scale][rng.integers(4)]
    return "an object is scaled between the eyes", {"place": target.thing.place @ pose(size=size)}


def _change_all(chosen: Callable[[Thing], bool], **fields: Any) -> Callable[[EyeView], EyeView]:
    def apply(view: EyeView) -> EyeView:
        things = tuple(replace(thing, **fields) if chosen(thing) else thing for thing in view.scene.things)
        return replace(view, scene=replace(view.scene, things=things))

    return apply


@cause("lighting_shadow", 7, modern=True)
def _no_shadows(view: EyeView, rng: Generator) -> Fault:
    return Fault("shadows are not drawn", _change_all(lambda thing: True, shadow=0.0), form="shadow")


@cause("level_of_detail", modern=True)
def _blurred_ground(view: EyeView, rng: Generator) -> Fault:
    ground = view.scene.things[int(np.bincount(view.geometry[1][-view.rig.size[1] // 4 :].ravel()).argmax())]
    blur = _change_all(lambda thing: thing is ground, mip_bias=rng.uniform(2, 5))
    return Fault("the ground is sampled without anisotropic filtering", blur)


@cause("lighting_shadow", 12, modern=True)
def _glow_wrong(view: EyeView, rng: Generator) -> Fault | None:
    passes = view.scene.passes
    if not (passes and passes.bloom):
        return None
    if rng.random() < 0.75:
        words, passes = "the bloom pass skips one eye", replace(passes, bloom=0.0)
    else:
        words, passes = "bloom bleeds across the seam", replace(passes, bleeds_from=view.other_eye)
    return _with_passes(words, passes, "glow")


@cause("lighting_shadow", modern=True)
def _no_reflections(view: EyeView, rng: Generator) -> Fault | None:
    passes = view.scene.passes
    if not (passes and passes.reflections):
        return None
    return _with_passes("screen-space reflections skip one eye", replace(passes, reflections=False), "thing")


def _with_passes(words: str, passes: Passes, form: Form) -> Fault:
    return Fault(words, lambda view: replace(view, scene=replace(view.scene, passes=passes)), redraws=False, form=form)
