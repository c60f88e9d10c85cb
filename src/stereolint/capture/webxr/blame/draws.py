"""The WebGL draws of one frame, and which eye each is for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from stereolint.core.boxes import EYES, Eye

QUAD_VERTICES = 6
BOTH = frozenset(EYES)
HANDING_ON = ("pass", "copy")
"""These kinds of draw only hand a picture on."""


@dataclass
class Draw:
    """As page/draws.js describes one. Textures, renderbuffers and programs are known by numbers."""

    kind: str
    """What `name` names: an object, a material, a shader or a pass. A copy between framebuffers has no name."""
    viewport: list[int]
    targets: list[int]
    """What it draws into, colour first."""
    textures: dict[str, int]
    """What each of its samplers reads."""
    shown_as: str | None = None
    """If the headset shows its target: as "halves", or to the "left" eye, the "right" or "both"."""
    key: str = ""
    """The same for this draw in each redraw of the frame."""
    thing: str = ""
    """Shared by all draws of one object or, where no engine tells, of one shader and mesh size."""
    name: str = ""
    program: int = 0
    vertices: int = 0
    settings: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)
    """Its `uniforms` and `state`, if it was inspected."""
    eyes: frozenset[Eye] = BOTH
    shown_by: frozenset[str] = frozenset()
    """If it draws into a reflection, a shadow map or the like: the things that show that picture."""


@dataclass(frozen=True)
class Thing:
    """All the draws of one object or pass."""

    key: str
    name: str
    kind: str
    draws: list[Draw]

    @property
    def only_for(self) -> Eye | None:
        """The one eye that it is drawn for. Draws that both eyes share, as for a shadow, do not count."""
        eyes = {eye for draw in self.draws if draw.eyes != BOTH for eye in draw.eyes}
        return eyes.pop() if len(eyes) == 1 else None

    @property
    def direct_draws(self) -> list[Draw]:
        """Those that show the thing itself, and not its shadow or its reflection."""
        return [draw for draw in self.draws if not draw.shown_by]


def things_of(described: list[dict[str, Any]]) -> list[Thing]:
    """What a frame drew, in the order of each thing's first draw."""
    draws = [Draw(**each) for each in described]
    rendered = {target for draw in draws for target in draw.targets}
    for draw in draws:
        if draw.kind == "shader" and draw.vertices <= QUAD_VERTICES and rendered & set(draw.textures.values()):
            draw.kind = "pass"
    _assign_eyes(draws)
    _assign_showers(draws)
    grouped = defaultdict(list)
    for draw in draws:
        if draw.kind != "copy" and draw.eyes:
            # The eyes rightly read different pictures that were drawn for them.
            draw.textures = {name: each for name, each in draw.textures.items() if each not in rendered}
            grouped[draw.thing].append(draw)
    return [Thing(key, own[-1].name, own[-1].kind, own) for key, own in grouped.items()]


def _assign_eyes(draws: list[Draw]) -> None:
    """Follow the pictures back from the headset: an off-screen draw is for the eyes of the draws that read it."""
    # A target holds the eyes side by side if something is drawn into just its right half.
    halves_px = {
        draw.targets[0]: draw.viewport[0]
        for draw in draws
        if draw.targets and draw.viewport[0] and abs(draw.viewport[0] - draw.viewport[2]) <= 1
    }
    readers: dict[int, frozenset[Eye]] = {}
    rewritten: set[int] = set()
    for draw in reversed(draws):
        x, _, width, _ = draw.viewport
        if not draw.targets:  # The page's own canvas, which no eye sees.
            draw.eyes = frozenset()
        elif draw.shown_as in EYES:
            draw.eyes = frozenset(eye for eye in EYES if eye == draw.shown_as)
        elif half_px := halves_px.get(draw.targets[0]):
            draw.eyes = frozenset(
                eye for eye, inside in zip(EYES, (x < half_px, x + width > half_px + 1), strict=True) if inside
            )
        elif not draw.shown_as:
            draw.eyes = next((readers[target] for target in draw.targets if target in readers), BOTH)
        rewritten.update(draw.targets)
        for texture in draw.textures.values() if draw.eyes else ():
            # Objects share a picture, such as a shadow map. A pass that reads one first is what it was drawn for.
            shares = texture not in rewritten and draw.kind not in HANDING_ON
            readers[texture] = draw.eyes | readers.get(texture, frozenset()) if shares else draw.eyes
            rewritten.discard(texture)


def _assign_showers(draws: list[Draw]) -> None:
    showers: dict[int, frozenset[str]] = defaultdict(frozenset)
    for draw in reversed(draws):
        draw.shown_by = frozenset().union(*(showers[target] for target in draw.targets))
        for texture in draw.textures.values() if draw.eyes else ():
            showers[texture] |= draw.shown_by if draw.kind in HANDING_ON else {draw.thing}
