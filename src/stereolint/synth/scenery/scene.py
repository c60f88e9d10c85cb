"""What the renderer draws: things, lights and a head. Lengths are in metres."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from stereolint.synth.scenery.meshes import Mesh, pose
from stereolint.synth.scenery.textures import Texture

Role = Literal["sky", "scenery", "object", "held", "hud", "effect", "reflection", "glass", "ray"]
ON_HEAD: tuple[Role, ...] = ("held", "hud", "ray")
"""These move with the head."""
Blend = Literal["opaque", "cutout", "alpha", "additive"]
POINT_LIGHTS = 3


@dataclass(frozen=True)
class Thing:
    """One draw call."""

    role: Role
    mesh: Mesh
    place: np.ndarray
    """From the mesh to the world; for the roles in `ON_HEAD`, to the head."""
    texture: Texture = Texture("white")  # noqa: RUF009 (a tuple)
    tint: np.ndarray = field(default_factory=lambda: np.ones(3))
    alpha: float = 1.0
    blend: Blend = "opaque"
    repeats_per_m: float = 0.0
    """How densely the texture is laid on; 0 uses the mesh's own coordinates."""
    light: float = 1.0
    """1 is lit by the scene, 0 shows the plain colour."""
    gloss: float = 0.0
    shininess: float = 30.0
    """The exponent of the highlight: low for a broad sheen."""
    mirror: float = 0.0
    """How much of the sky it mirrors. For a physical material, how metallic it is."""
    physical: bool = False
    """Whether it shines by a microfacet model, with Fresnel's rise toward grazing angles."""
    screen_mirror: float = 0.0
    """How much it mirrors of what else is on screen."""
    refraction: float = 0.0
    """How far it bends what lies behind it, as a share of the eye's width."""
    bump: float = 0.0
    on_top: bool = False
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))
    mip_bias: float = 0.0

    # Only faults set the rest.
    direct_light: float = 1.0
    shadow: float = 1.0
    on_screen: np.ndarray = field(default_factory=lambda: np.eye(3)[:2])
    """An affine map of the thing's place on screen, which runs from -1 to 1 with y down."""
    clip: tuple[float, float, float] = (0, 0, 1)
    """The thing is drawn only where clip . (x, y, 1) > 0 on screen."""


@dataclass(frozen=True)
class Lighting:
    ambient: np.ndarray
    sun: np.ndarray
    sun_direction: np.ndarray
    lamp_places: np.ndarray
    lamp_colours: np.ndarray
    baked: float
    """The depth of the slow light and shade that a light map gives."""
    fog: np.ndarray
    fog_per_m: float
    sky: Texture
    shadow_shift: float = 0.0


@dataclass(frozen=True)
class Passes:
    """What a modern engine does to a drawn picture. 0 turns a pass off, and lengths are shares of the eye's width."""

    reflections: bool = False
    reflection_blur: float = 0.0
    indirect_light: float = 0.0
    occlusion: float = 0.0
    bloom: float = 0.0
    bloom_reach: float = 0.02
    history: float = 0.0
    """The share of the last frame that temporal anti-aliasing keeps."""

    # Only faults set the rest.
    bleeds_from: Literal["left", "right"] | None = None
    """The edge over which the other eye's glow comes in."""


@dataclass(frozen=True)
class Scenery:
    things: tuple[Thing, ...]
    lighting: Lighting
    head: np.ndarray
    """From the head to the world."""
    walk: np.ndarray
    """The head's velocity."""
    turn: np.ndarray
    """The head's yaw and pitch rates, in radians a second."""
    passes: Passes | None = None
    """Only a modern scene has them."""

    def after(self, seconds: float) -> "Scenery":
        """The scene a while later. Everything sways to and fro, so that a long clip stays in its world."""
        sway = np.sin(seconds)
        head = pose(self.walk * sway) @ self.head @ pose(yaw=self.turn[0] * sway, pitch=self.turn[1] * sway)
        things = (replace(t, place=pose(t.velocity * sway) @ t.place) if t.velocity.any() else t for t in self.things)
        return replace(self, things=tuple(things), head=head)

    def with_things(self, changes: dict[int, Thing | None], *added: Thing) -> "Scenery":
        """The scene with some things replaced, or dropped where the change is None."""
        things = (changes.get(index, thing) for index, thing in enumerate(self.things))
        return replace(self, things=(*(thing for thing in things if thing is not None), *added))
