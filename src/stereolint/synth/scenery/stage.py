"""A scene under construction, and the furnishings that every kind of world shares."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from stereolint.synth.scenery.meshes import any_angle, pick_mesh, pose
from stereolint.synth.scenery.scene import Role, Thing
from stereolint.synth.scenery.textures import colour, pick_texture


@dataclass
class Stage:
    """The viewer stands at the origin, on the ground, and looks roughly along -z."""

    rng: Generator
    head: np.ndarray
    flat: bool
    """Flat colours in place of textures, as in a low-poly world."""
    shine: float
    """The share of surfaces that are glossy."""
    things: list[Thing] = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: float, high: float) -> float:
        """A random size, as likely to be halved as doubled."""
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def material(self, size_m: float = 2.0) -> dict[str, Any]:
        rng = self.rng
        look: dict[str, Any] = {"tint": colour(rng)}
        if not self.chance(0.9 if self.flat else 0.06):
            look = {
                "texture": pick_texture(rng, "surface"),
                "tint": rng.uniform(0.9, 1.1, 3) * rng.uniform(0.9, 1.5),
                "repeats_per_m": self.between(0.3, 2.5) / size_m,
                "mip_bias": -1.5 * self.chance(0.08),  # a texture without mipmaps shimmers
            }
        if self.chance(self.shine):
            look |= {
                "gloss": rng.uniform(0.1, 1),
                "shininess": self.between(5, 100),
                "bump": rng.choice([0, 0.5, 1.5]),
                "mirror": rng.choice([0, 0, 0, 0.2, 0.4, 0.8]),
            }
        return look

    def add(self, role: Role, mesh: str, place: np.ndarray, **look: Any) -> None:
        self.things.append(Thing(role, pick_mesh(self.rng, mesh), place, **look))

    def ahead(self, distance_m: float) -> np.ndarray:
        """A point in view, that far from the head."""
        x, y = self.rng.uniform(-1, 1), self.rng.uniform(-0.7, 0.5)
        return (self.head @ [x * distance_m, y * distance_m, -distance_m, 1])[:3]

    def scatter_objects(self, count: int, farthest_m: float) -> None:
        rng = self.rng
        for _ in range(count):
            distance = self.between(0.45 if self.chance(0.15) else 1.2, farthest_m)
            size = min(distance * self.between(0.08, 0.6), 3) * rng.uniform(0.6, 1.3, 3)
            at = self.ahead(distance)
            grounded = self.chance(0.6) and distance > 1.2
            at[1] = size[1] * 0.45 if grounded else max(at[1], size[1] / 2)
            place = pose(at, size, yaw=any_angle(rng), roll=0 if grounded else rng.normal(0, 0.5))
            look = self.material(size.mean()) | {"velocity": rng.normal(0, (1, 0.1, 1)) * self.chance(0.3)}
            if self.chance(0.1):
                look["light"] = 0.0
            self.add("object", rng.choice(["gadget"] * 6 + ["box", "ball", "column", "tool"]), place, **look)

    def scatter_plants(self, count: int, farthest_m: float) -> None:
        kinds = [pick_texture(self.rng, "foliage") for _ in range(3)]
        for _ in range(count):
            distance = self.between(0.8 if self.chance(0.1) else 3, max(farthest_m, 4))
            height, at = min(distance * self.between(0.2, 1.2), 9), self.ahead(distance)
            place = pose((at[0], height / 2, at[2]), height, yaw=any_angle(self.rng))
            self.add("object", "plant", place, texture=kinds[self.rng.integers(3)], blend="cutout", light=0.6)

    def scatter_screens(self, count: int) -> None:
        """Things to see through or read: fences, railings, glass and text panels."""
        rng = self.rng
        for _ in range(count):
            distance = self.between(0.6, 7)
            at, yaw = self.ahead(distance), rng.normal(0, 0.7)
            kind = rng.choice(["fence", "railing", "glass", "panel"])
            standing = pose((at[0], 0.6, at[2]), (self.between(1, 6), rng.uniform(1.2, 3), 0.04), yaw=yaw)
            floating = pose(at, distance * rng.uniform(0.15, 0.7, 3), yaw=yaw)
            if kind == "fence":
                texture, density = pick_texture(rng, "fence"), self.between(0.5, 2)
                self.add("object", "quad", standing, texture=texture, blend="cutout", repeats_per_m=density)
            elif kind == "railing":
                self.add("object", "railing", standing, **self.material())
            elif kind == "glass":
                glass = {"alpha": rng.uniform(0.15, 0.6), "blend": "alpha", "gloss": 0.6, "mirror": 0.3}
                self.add("effect", "quad", floating, **self.material() | glass)
            else:
                texture = pick_texture(rng, rng.choice(["text", "text", "photo"]))
                self.add("object", "quad", floating, texture=texture, blend="alpha", light=0.0)

    def cut_holes(self) -> None:
        """A grating or a wall with openings, through which each eye sees other parts of what glows behind it."""
        rng, distance = self.rng, self.between(0.5, 2.5)
        at = self.ahead(distance)
        place = pose(at, distance * rng.uniform(0.6, 2), yaw=rng.normal(0, 0.5), pitch=rng.normal(-0.4, 0.5))
        self.add("scenery", "quad", place, texture=pick_texture(rng, "grating"), blend="cutout")
        for _ in range(rng.integers(2, 7)):
            behind = at + (at - self.head[:3, 3]) * self.between(0.2, 2) + rng.normal(0, 0.4 * distance, 3)
            self.add("object", "gadget", pose(behind, distance * self.between(0.15, 0.8)), light=rng.choice([0, 1]))

    def scatter_effects(self, count: int) -> None:
        rng = self.rng
        for _ in range(count):
            distance, sparks = self.between(0.6, 7), self.chance(0.35)
            place = pose(self.ahead(distance), distance * self.between(0.15, 0.9))
            if not sparks and self.chance(0.2):  # beams and speed lines
                place = place @ pose(
                    size=(2.5, self.between(0.02, 0.3), 1), roll=any_angle(rng), yaw=rng.normal(0, 0.7)
                )
            place[:3, :3] = place[:3, :3] @ self.head[:3, :3]
            tint = colour(rng)
            self.add(
                "effect",
                "sparks" if sparks else "puffs",
                place,
                texture=pick_texture(rng, "white" if sparks and self.chance(0.6) else "sprite"),
                tint=tint / tint.max() if sparks or self.chance(0.6) else tint * 0.5,
                alpha=rng.uniform(0.7 if sparks else 0.3, 1),
                blend=rng.choice(["alpha", "additive"]),
                light=0.0,
                velocity=rng.normal(0, 0.5, 3),
            )

    def hang_veils(self) -> None:
        """Large see-through things right by the head: a splash on the visor, smoke, or the surface of water."""
        rng = self.rng
        for _ in range(rng.integers(1, 4)):
            distance = self.between(0.11, 0.8)
            at = (*(rng.normal(0, 0.3, 2) * distance), -distance)
            place = pose(at, distance * self.between(0.4, 2.5), roll=any_angle(rng))
            look = {"texture": pick_texture(rng, "sprite"), "tint": colour(rng) ** 2, "light": 0.0}
            look |= {"alpha": rng.uniform(0.15, 0.8), "blend": rng.choice(["alpha", "alpha", "additive"])}
            self.add("effect", rng.choice(["quad", "puffs"]), self.head @ place, **look)
        if self.chance(0.3):
            level_m = self.head[1, 3] + rng.choice([-1, -1, 1]) * self.between(0.1, 0.7)
            water = pose((0, level_m, 0), 40, pitch=-np.pi / 2)
            self.add("effect", "quad", water, **self.material(), alpha=rng.uniform(0.2, 0.6), blend="alpha")

    def hold_things(self) -> None:
        """Hands, tools and pointers, as near as 20 cm."""
        rng = self.rng
        for side in rng.permutation([-1, 1])[: rng.choice([1, 1, 2])]:
            distance, hand = rng.uniform(0.24, 0.55), self.chance(0.3)
            at = np.array([side * rng.uniform(0, 0.8), rng.uniform(-0.95, -0.25), -1]) * distance
            aim = pose(at, yaw=rng.normal(0, 0.35), pitch=rng.normal(0.15, 0.35), roll=rng.normal(0, 0.4))
            girth = self.between(0.8, 2.5)
            size = 0.17 if hand else rng.uniform(0.25, 0.6) * np.array([girth, girth, 1])
            if self.chance(0.3):  # a controller: small, plain and a little glossy
                plain = {
                    "tint": colour(rng) * self.between(0.15, 1),
                    "gloss": rng.uniform(0, 0.5),
                    "shininess": self.between(3, 30),
                }
                shape = pose(size=(*rng.uniform(0.02, 0.06, 2), rng.uniform(0.06, 0.2)))
                place = pose(at * (0, -0.3, 0.2)) @ aim @ shape
                self.add("held", rng.choice(["box", "box", "ball", "gadget"]), place, **plain)
            else:
                self.add("held", "hand" if hand else "tool", aim @ pose(size=size), **self.material(0.3))
            if self.chance(0.2):  # a laser
                self.add("held", "box", aim @ pose((0, 0, -2), (0.004, 0.004, 4)), tint=colour(rng) * 1.5, light=0.0)

    def show_hud(self) -> None:
        rng = self.rng
        distance, on_top = self.between(0.7, 3), self.chance(0.8)
        for _ in range(rng.integers(1, 7)):
            at = np.array([*rng.uniform(-0.7, 0.7, 2), -1]) * distance
            size = distance * self.between(0.08, 0.5) * np.array([rng.uniform(0.7, 1.6), 1, 1])
            if self.chance(0.25):  # a row or a column of icons
                direction = np.array([(1, 0, 0), (0, 1, 0)][rng.integers(2)])
                side = distance * self.between(0.03, 0.1)
                step = direction * side
                for count in range(rng.integers(2, 7)):
                    place = pose(at + 1.2 * (count - 2) * step, (side, side, 0.01))
                    self.add("hud", "gadget", place, light=0.0, on_top=on_top, tint=np.full(3, rng.uniform(1, 2)))
            elif self.chance(0.8):
                look = {"texture": pick_texture(rng, "text"), "blend": "alpha", "mip_bias": rng.choice([0, 0, -3])}
                self.add("hud", "quad", pose(at, size), light=0.0, on_top=on_top, **look)
            else:
                self.add("hud", "gadget", pose(at, size * (0.4, 0.4, 0.02)), light=0.0, on_top=on_top)

    def polish_floor(self) -> None:
        """Make the floor, the last thing added, a half mirror that shows the objects upside down."""
        floor = self.things.pop()
        flip = pose(size=(1, -1, 1))
        objects = [thing for thing in self.things if thing.role == "object"]
        self.things += [replace(thing, role="reflection", place=flip @ thing.place) for thing in objects]
        self.things.append(replace(floor, blend="alpha", alpha=self.rng.uniform(0.5, 0.85)))
