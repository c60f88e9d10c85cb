"""Seeded worlds: rooms, landscapes, bare demos and views with nothing near."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from stereolint.core.errors import UsageError
from stereolint.synth.scenery.meshes import any_angle, pose
from stereolint.synth.scenery.modern import modernise
from stereolint.synth.scenery.scene import POINT_LIGHTS, Lighting, Scenery
from stereolint.synth.scenery.stage import Stage
from stereolint.synth.scenery.textures import Texture, colour, pick_texture


def _room(stage: Stage) -> None:
    """Side walls in stretches that may be set back, a far wall, mostly a ceiling, and clutter."""
    rng = stage.rng
    left, right = stage.between(0.25, 9), stage.between(0.25, 9)
    depth, height = stage.between(2, 25), stage.between(2.3, 8)
    looks = [stage.material() for _ in range(6)]

    def block(at: tuple[float, float, float], size: object, mesh: str = "box", **turn: float) -> None:
        stage.add("scenery", mesh, pose(at, size, **turn), **looks[rng.integers(len(looks))])

    cuts = np.sort(np.r_[4, -depth, rng.uniform(-depth, 1, rng.integers(0, 4))])
    for far, near in pairwise(cuts):
        for x in (-left - 0.5 - rng.choice([0, 0, 0.3, 2]), right + 0.5 + rng.choice([0, 0, 0.3, 2])):
            block((x, height / 2, (near + far) / 2), (1, height, near - far))
    middle, width = (right - left) / 2, left + right + 6
    block((middle, height / 2, -depth - 0.5), (width, height, 1))
    if stage.chance(0.75):
        block((middle, height + 0.1, 2 - depth / 2), (width, 0.2, depth + 6))
    for _ in range(rng.integers(4, 26)):
        x, z = rng.uniform(-left, right), -stage.between(0.9, depth)
        kind = rng.choice(["pillar", "beam", "ledge", "crate", "far panel", "slab", "lamp"])
        girth, wall = stage.between(0.08, 0.9), rng.choice([-left, right])
        if kind == "pillar":
            block((x, height / 2, z), (girth, height, girth), rng.choice(["box", "column"]))
        elif kind == "beam":
            block((middle, height - rng.uniform(0, 0.5), z), (width, girth, girth), roll=rng.choice([0, 0, 0.4]))
        elif kind == "ledge":
            block((wall, rng.uniform(0, height), z), (girth / 2, stage.between(0.1, 2), stage.between(0.3, 8)))
        elif kind == "crate":
            size, mesh = rng.uniform(0.5, 2.2, 3), rng.choice(["box", "stairs"])
            block((x, 0, z - 1), size, mesh, yaw=rng.integers(4) * np.pi / 2)
        elif kind == "far panel":
            block((x, rng.uniform(0, height), -depth), (*rng.uniform(0.3, 3, 2), 0.2))
        elif kind == "slab":
            block((x, 0, z), (stage.between(0.4, 4), rng.uniform(0.02, 0.2), stage.between(0.4, 4)))
        else:
            lamp = pose((wall, rng.uniform(1, height), z), rng.uniform(0.1, 0.6, 3))
            stage.add("object", "box", lamp, **stage.material(0.5) | {"light": 0.0, "tint": colour(rng) + 0.7})
    stage.scatter_objects(int(rng.integers(2, 14)), depth)
    stage.scatter_plants(rng.choice([0, 0, 0, 2]), depth)
    floor = pose((middle, 0, 2 - depth / 2), (width, depth + 6, 1), pitch=-np.pi / 2)
    stage.add("scenery", "quad", floor, **stage.material())
    if stage.chance(0.12):
        stage.polish_floor()


def _landscape(stage: Stage) -> None:
    rng = stage.rng
    reach = stage.between(30, 200)
    stage.add("scenery", "terrain", pose(size=(reach, reach * rng.uniform(0, 0.06), reach)), **stage.material(4))
    for _ in range(rng.integers(0, 3)):
        road = pose(
            (rng.normal(0, 2), rng.uniform(0.01, 0.05), 0), (stage.between(0.3, 8), 0.02, reach), yaw=rng.normal(0, 0.3)
        )
        stage.add("scenery", "box", road, **stage.material(4))
    for _ in range(rng.integers(0, 16)):
        distance = stage.between(4, reach / 2)
        at, size = stage.ahead(distance) * (1.3, 0, 1), distance * rng.uniform(0.1, 0.7, 3) * (1, 2, 1)
        place = pose(at, size, yaw=any_angle(rng))
        stage.add("scenery", rng.choice(["box", "box", "ball", "column", "gadget"]), place, **stage.material(4))
    stage.scatter_plants(rng.choice([0, 4, 12, 25]), reach / 3)
    stage.scatter_objects(int(rng.integers(2, 14)), 15)


def _demo(stage: Stage) -> None:
    """A few things in empty space, as samples and menus have."""
    if stage.chance(0.6):
        floor = stage.material() | {
            "texture": pick_texture(stage.rng, "pattern"),
            "repeats_per_m": stage.between(0.1, 1),
        }
        stage.add("scenery", "quad", pose(size=stage.between(4, 60), pitch=-np.pi / 2), **floor)
    stage.scatter_objects(int(stage.rng.integers(2, 12)), 6)


def _distant(stage: Stage) -> None:
    """Nothing with parallax: a sky, a view from the air, a title card, or a lone thing of unknown size."""
    rng = stage.rng
    kind = rng.choice(["from the air", "lone thing", "sky", "sky", "card", "card"])
    if kind == "from the air":
        land = pose((0, -rng.uniform(300, 900), 0), (9000, rng.uniform(0, 400), 9000))
        stage.add("scenery", "terrain", land, **stage.material(1500))
    elif kind == "lone thing":
        place = pose(
            stage.head[:3, :3] @ rng.normal((0, 0, -300), 50),
            rng.uniform(60, 350),
            yaw=rng.normal(0, 0.6),
            pitch=rng.normal(0, 0.6),
        )
        stage.add("object", rng.choice(["quad", "quad", "box", "ball", "gadget"]), place, **stage.material(200))
    elif kind == "card":
        card = stage.head @ pose((0, 0, -300), rng.uniform(80, 450))
        texture = pick_texture(rng, rng.choice(["text", "text", "photo"]))
        stage.add("object", "quad", card, texture=texture, blend="alpha", light=0.0)


WORLDS: dict[str, tuple[Callable[[Stage], None], float]] = {
    "room": (_room, 0.5),
    "landscape": (_landscape, 0.38),
    "demo": (_demo, 0.12),
    "distant": (_distant, 0.0),
}
"""How to build each, and its share of the scenes for which none is named."""


def _lighting(stage: Stage, indoors: bool) -> Lighting:
    rng = stage.rng
    level = stage.between(0.45, 1.6) if indoors or stage.chance(0.25) else rng.uniform(1, 1.7)
    direction = rng.normal((0, 1, 0.3), (0.7, 0.2, 0.7))
    return Lighting(
        ambient=level * rng.uniform(0.3, 0.7) * (0.7 + 0.5 * colour(rng)),
        sun=level * rng.uniform(0.2, 0.9) * (0.8 + 0.3 * colour(rng)),
        sun_direction=direction / np.linalg.norm(direction),
        lamp_places=np.array([stage.ahead(stage.between(1, 9)) * (1, 0, 1) + (0, 1.8, 0) for _ in range(POINT_LIGHTS)]),
        lamp_colours=np.array(
            [colour(rng) * rng.uniform(0, 2) * (indoors or stage.chance(0.2)) for _ in range(POINT_LIGHTS)]
        ),
        baked=rng.uniform(0, 0.8) * stage.chance(0.8 if indoors else 0.4),
        fog=colour(rng, 0.5) * min(level, 1),
        fog_per_m=stage.between(0.004, 0.12) * stage.chance(0.3),
        sky=pick_texture(rng, "sky"),
    )


def make_scene(rng: Generator, world: str | None = None, *, modern: bool = False) -> Scenery:
    """A random scene, of a random kind of world unless one is named."""
    world = world or str(rng.choice(list(WORLDS), p=[share for _, share in WORLDS.values()]))
    if world not in WORLDS:
        raise UsageError(f"unknown world {world!r}; choose from {', '.join(WORLDS)}")
    head = pose(
        (0, rng.uniform(0.7, 1.9), 0), yaw=rng.normal(0, 0.4), pitch=rng.normal(-0.1, 0.25), roll=rng.normal(0, 0.05)
    )
    flat_share = 0.6 if world == "demo" else 0.4 if modern else 0.13
    stage = Stage(rng, head, flat=rng.random() < flat_share, shine=rng.choice([0, 0, 0.2, 0.8]))
    lighting = _lighting(stage, indoors=world == "room")
    if stage.chance({"demo": 0.7, "distant": 0.4}.get(world, 0.1)):
        backdrop = colour(rng) * rng.choice([0, 0.3, 1, 3])
        stage.add("sky", "dome", pose(size=8000), texture=Texture("white"), tint=backdrop, light=0.0)
    else:
        stage.add("sky", "dome", pose(size=8000, yaw=any_angle(rng)), texture=lighting.sky, light=0.0)
    WORLDS[world][0](stage)
    # Modern apps are tidier than the games that the clutter imitates.
    if world != "distant" and not (modern and stage.chance(0.4)):
        stage.scatter_screens(rng.choice([0, 0, 0, 1, 1, 3]))
        stage.scatter_effects(rng.choice([0, 1, 1, 2, 4]))
        if stage.chance(0.12):
            stage.cut_holes()
        if stage.chance(0.15):
            stage.hang_veils()
        if stage.chance(0.62):
            stage.hold_things()
        if stage.chance(0.45):
            stage.show_hud()
    scene = Scenery(
        tuple(stage.things), lighting, head, walk=rng.normal(0, (0.2, 0.03, 0.5)), turn=rng.normal(0, (0.5, 0.12))
    )
    return modernise(stage, scene) if modern and world != "distant" else scene
