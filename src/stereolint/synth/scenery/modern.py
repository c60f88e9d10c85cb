"""What today's engines and apps add to a scene: physical materials, glass, glowing things, menus and passes."""

from dataclasses import replace
from typing import Any

import numpy as np

from stereolint.synth.scenery.meshes import any_angle, pose
from stereolint.synth.scenery.scene import Lighting, Passes, Scenery, Thing
from stereolint.synth.scenery.stage import Stage
from stereolint.synth.scenery.textures import Texture, colour, pick_texture


def modernise(stage: Stage, scene: Scenery) -> Scenery:
    """The scene that `stage` holds, with a random choice of these additions."""
    rng, passes = stage.rng, _passes(stage)
    if stage.chance(0.25):
        _block_out(stage)
    if stage.chance(0.6):
        stage.things = [_physical(stage, thing) for thing in stage.things]
    if passes.reflections:
        stage.things = [_polished(stage, thing) for thing in stage.things]
    lighting = _hard_light(stage, scene.lighting) if stage.chance(0.5) else scene.lighting
    if passes.bloom or passes.reflections or passes.indirect_light:  # leave room for the light that they add
        dimming = rng.uniform(0.35, 0.8)
        lighting = replace(lighting, ambient=lighting.ambient * dimming, sun=lighting.sun * dimming)
    if stage.chance(0.25):
        lighting = _under_photo_sky(stage, lighting)
    for _ in range(rng.integers(1, 5) * stage.chance(0.85 if passes.bloom or passes.reflections else 0.1)):
        _add_lamp(stage)
    for _ in range(rng.choice([0, 1, 2, 3])):
        _add_prop(stage)
    if stage.chance(0.1):
        _add_swarm(stage)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        _add_ornament(stage)
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        _add_text(stage)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        _add_ray(stage)
    if stage.chance(0.15):
        _add_lattice(stage)
    if stage.chance(0.45):
        _thin_out(stage)
    # Looking away leaves a nearly empty view, with things that only one eye's edge catches.
    head = pose(yaw=rng.choice([-1, 1]) * rng.uniform(0.9, 1.7)) @ scene.head if stage.chance(0.1) else scene.head
    return replace(scene, things=tuple(stage.things), lighting=lighting, head=head, passes=passes)


def _passes(stage: Stage) -> Passes:
    rng = stage.rng
    return Passes(
        reflections=stage.chance(0.4),
        reflection_blur=stage.between(0.001, 0.012),
        indirect_light=rng.uniform(0.2, 0.9) * stage.chance(0.3),
        occlusion=rng.uniform(0.15, 0.6) * stage.chance(0.35),
        bloom=stage.between(0.8, 4) * stage.chance(0.45),
        bloom_reach=stage.between(0.005, 0.06),
        history=rng.uniform(0.3, 0.6) * stage.chance(0.3),
    )


def _is_lit_solid(thing: Thing) -> bool:
    return thing.light == 1 and thing.blend == "opaque"


def _block_out(stage: Stage) -> None:
    """A prototype's look: bare grey scenery, and no plants."""
    grey = colour(stage.rng, 0.15)
    stage.things = [thing for thing in stage.things if thing.blend != "cutout"]
    for index, thing in enumerate(stage.things):
        if thing.role == "scenery":
            stage.things[index] = replace(thing, texture=Texture("white"), tint=grey * stage.rng.uniform(0.7, 1.1))


def _thin_out(stage: Stage) -> None:
    """Many apps show only a few things, and there a slight difference is telling."""
    share = stage.rng.uniform(0.25, 0.6)
    stage.things = [thing for thing in stage.things if thing.role in ("sky", "scenery") or stage.chance(share)]


def _physical(stage: Stage, thing: Thing) -> Thing:
    if not _is_lit_solid(thing) or stage.chance(0.5):
        return thing
    metal = stage.rng.uniform(0.5, 1) * stage.chance(0.1 if thing.role == "scenery" else 0.35)
    bump = stage.rng.choice([0, 0, 0.3, 1])
    return replace(thing, physical=True, gloss=1.0, mirror=metal, shininess=stage.between(6, 1500), bump=bump)


def _polished(stage: Stage, thing: Thing) -> Thing:
    if _is_lit_solid(thing) and stage.chance(0.6 if thing.role == "scenery" else 0.3):
        return replace(thing, screen_mirror=stage.between(0.12, 0.8))
    return thing


def _hard_light(stage: Stage, lighting: Lighting) -> Lighting:
    """A low, strong sun and little else, which casts long and deep shadows."""
    direction = lighting.sun_direction * (1, stage.rng.uniform(0.4, 1), 1)
    return replace(
        lighting,
        ambient=lighting.ambient * stage.between(0.1, 0.9),
        sun=lighting.sun / lighting.sun.max() * stage.rng.uniform(0.7, 1.4),
        sun_direction=direction / np.linalg.norm(direction),
        baked=0.0,
    )


def _under_photo_sky(stage: Stage, lighting: Lighting) -> Lighting:
    """A photograph all round, which shiny things mirror too."""
    photo = pick_texture(stage.rng, "photo")
    stage.things[0] = replace(stage.things[0], texture=photo, tint=np.ones(3), repeats_per_m=stage.between(1, 2) / 12e3)
    return replace(lighting, sky=photo)


def _somewhere(stage: Stage, distance_m: float, size: float | np.ndarray, *, tilt: float = 0.3) -> np.ndarray:
    """A place above the ground, in view or just beside it. `tilt` is the typical lean, in radians."""
    at = stage.ahead(distance_m) * (1.2, 1, 1)
    at[1] = max(at[1], 0.3 * np.max(size))
    return pose(at, size, yaw=any_angle(stage.rng), roll=stage.rng.normal(0, tilt))


def _add_lamp(stage: Stage) -> None:
    """Something that shines by itself, for bloom and reflections to pick up."""
    rng, distance_m = stage.rng, stage.between(0.8, 6)
    tint = colour(rng) ** 2
    place = _somewhere(stage, distance_m, distance_m * stage.between(0.08, 0.5) * rng.uniform(0.6, 1.3, 3))
    mesh = rng.choice(["box", "box", "ball", "column"])
    stage.add("object", mesh, place, tint=tint / tint.max() * rng.uniform(0.95, 1.5), light=0.0)


def _add_prop(stage: Stage) -> None:
    """Something large and near, and mostly of one colour, as furniture and a prototype's boxes are."""
    rng, distance_m = stage.rng, stage.between(0.9, 4)
    size_m = distance_m * stage.between(0.25, 0.8) * rng.uniform(0.6, 1.4, 3)
    place = _somewhere(stage, distance_m, size_m, tilt=rng.choice([0, 0, 0.5]))
    look = {"tint": colour(rng, 0.6) * stage.between(0.3, 1.2)} if stage.chance(0.65) else stage.material(size_m.mean())
    stage.add("object", rng.choice(["box", "box", "furniture", "furniture", "gadget", "column", "ball"]), place, **look)


def _add_swarm(stage: Stage) -> None:
    """Many small things in the air, each of which hides others from one eye."""
    for _ in range(stage.rng.integers(15, 70)):
        place = _somewhere(stage, stage.between(0.8, 6), stage.between(0.08, 0.3), tilt=1)
        stage.add("object", stage.rng.choice(["box", "box", "ball", "column"]), place, tint=colour(stage.rng) ** 2)


def _add_ornament(stage: Stage) -> None:
    """Glass that bends what is behind it, or chrome. Each eye rightly sees something else in it."""
    rng, distance_m = stage.rng, stage.between(0.5, 3.5)
    place = _somewhere(stage, distance_m, distance_m * stage.between(0.25, 0.9))
    mesh = rng.choice(["ball", "ball", "column", "gadget", "knot", "knot", "box"])
    look: dict[str, Any] = {"physical": True, "gloss": 1.0, "shininess": stage.between(100, 3000)}
    if stage.chance(0.6):
        look |= {"blend": "alpha", "alpha": rng.uniform(0.03, 0.3), "refraction": stage.between(0.02, 0.2)}
        stage.add("glass", mesh, place, tint=colour(rng), **look)
    else:
        stage.add("object", mesh, place, tint=colour(rng, 0.4) ** 0.5, mirror=1.0, screen_mirror=0.7, **look)


def _add_text(stage: Stage) -> None:
    rng, distance_m = stage.rng, stage.between(0.5, 3)
    kind = rng.choice(["sign", "menu"])
    width_m = distance_m * (stage.between(0.3, 1) if kind == "sign" else stage.between(0.4, 1.3))
    at = np.array([*rng.uniform(-0.55, 0.55, 2), -1]) * distance_m
    size = (width_m, width_m / 4 if kind == "sign" else width_m, 1)
    look = {"texture": pick_texture(rng, kind), "blend": "alpha", "light": 0.0, "mip_bias": rng.choice([0, -0.7, -3])}
    if stage.chance(0.5):
        stage.add("hud", "quad", pose(at, size), on_top=stage.chance(0.7), **look)
    else:
        place = stage.head @ pose(at, size, yaw=rng.normal(0, 0.45), pitch=rng.normal(0, 0.2))
        stage.add("object", "quad", place, **look)


def _add_ray(stage: Stage) -> None:
    """A pointer's ray from a hand, about a pixel wide at its middle."""
    rng, length_m = stage.rng, stage.between(0.8, 4)
    hand = np.array([rng.uniform(-0.7, 0.7), rng.uniform(-0.8, -0.3), -1]) * rng.uniform(0.3, 0.55)
    girth_m, tint = stage.between(0.002, 0.008), colour(rng, rng.choice([0, 1, 1]))
    aim = pose(hand, yaw=rng.normal(0, 0.4), pitch=rng.normal(0.2, 0.25))
    place = aim @ pose((0, 0, -length_m / 2), (girth_m, girth_m, length_m))
    stage.add("ray", rng.choice(["box", "line"]), place, tint=tint / tint.max() * rng.uniform(0.5, 1.2), light=0.0)
    if stage.chance(0.6):
        controller = aim @ pose((0, 0, 0.05), (0.035, 0.035, 0.13))
        stage.add("held", rng.choice(["ball", "gadget"]), controller, tint=colour(rng, 0.2))


def _add_lattice(stage: Stage) -> None:
    """Thin bars behind thin bars, like rigging or a scaffold, which cross differently in each eye."""
    rng, distance_m = stage.rng, stage.between(0.7, 3)
    centre, look = _somewhere(stage, distance_m, distance_m * rng.uniform(0.4, 0.9)), stage.material()
    for _ in range(rng.integers(2, 5)):
        turned = pose(rng.normal(0, 0.15, 3), (1, 1, 0.015), yaw=any_angle(rng), roll=rng.normal(0, 0.8))
        stage.add("object", "railing", centre @ turned, **look)
