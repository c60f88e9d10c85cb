"""Seeded RGBA textures: procedural ones, and crops of the public-domain and CC0 photographs in scikit-image."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.synth.scenery import lettering

SIDE = 256
PHOTOS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "hubble_deep_field", "rocket")
_Y, _X = np.indices((SIDE, SIDE), np.float32) / SIDE


class Texture(NamedTuple):
    """The name of a texture. Few enough variants exist for a renderer to keep them all."""

    kind: str
    variant: int = 0
    wording: lettering.Wording = "right"
    is_shifted: bool = False


def pick_texture(rng: Generator, kind: str) -> Texture:
    return Texture(kind, int(rng.integers(_KINDS[kind][1])))


def paint(texture: Texture) -> np.ndarray:
    """The texture's pixels, uint8 RGBA with the top row first."""
    rng = np.random.default_rng([list(_KINDS).index(texture.kind), texture.variant])
    painter = _KINDS[texture.kind][0]
    pixels = painter(rng) if texture.wording == "right" else painter(rng, texture.wording)
    if texture.is_shifted:
        pixels = np.roll(pixels, rng.integers(SIDE // 12, SIDE // 2, 2), (0, 1))
    if pixels.shape[2] == 3:
        pixels = np.dstack([pixels, np.ones((SIDE, SIDE))])
    return (pixels.clip(0, 1) * 255).astype(np.uint8)


def colour(rng: Generator, saturation: float = 1.0) -> np.ndarray:
    """A random RGB colour from 0 to 1, more often muted than pure."""
    hsv = np.array([[[rng.uniform(0, 360), saturation * rng.random() ** 1.3, rng.uniform(0.25, 1)]]], np.float32)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]


def noise(rng: Generator, slope: float, stretch: float = 1.0, side: int = SIDE) -> np.ndarray:
    """Tileable noise of unit variance whose spectrum falls as frequency ** -slope."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None] * stretch, np.fft.rfftfreq(side))
    frequency[0, 0] = np.inf
    field = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((side, side))) * frequency**-slope)
    return (field / field.std()).astype(np.float32)


def mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    return first + (second - first) * share.clip(0, 1)[..., None]


def _mottle(rng: Generator) -> np.ndarray:
    field = noise(rng, rng.uniform(0.6, 1.9), rng.choice([1, 1, 1, 0.15, 8]))
    base = colour(rng, 0.7)
    other = colour(rng) if rng.random() < 0.3 else base * rng.uniform(0.3, 0.8)
    return mix(base, other, 0.5 + field * rng.choice([0.15, 0.3, 0.5, 2]))


def _bricks(rng: Generator) -> np.ndarray:
    rows, columns = rng.choice([1, 2, 4, 8, 16]), rng.choice([1, 2, 4, 8])
    y = _Y * rows + 0.02 * rng.random() * noise(rng, 1.6)
    x = _X * columns + np.floor(y) * rng.choice([0, 0.5])
    shade = 1 + rng.normal(0, rng.uniform(0, 0.25), (rows, columns))[y.astype(int) % rows, x.astype(int) % columns]
    gap = np.minimum(x % 1 / columns, y % 1 / rows) < rng.uniform(0.005, 0.025)
    return mix(_mottle(rng) * shade[..., None], colour(rng, 0.3) * rng.choice([0.2, 0.5, 1]), gap)


def _stones(rng: Generator) -> np.ndarray:
    seeds = (rng.random((SIDE, SIDE)) > rng.uniform(0.0004, 0.004)).astype(np.uint8)
    distance, cell = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    crack = cv2.morphologyEx(cell.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
    shade = rng.normal(1, 0.15, cell.max() + 1)[cell] * (1 - 0.6 * crack) * (1.1 - 0.4 * distance / distance.max())
    return _mottle(rng) * shade[..., None]


def _panels(rng: Generator) -> np.ndarray:
    pixels = np.ascontiguousarray(_mottle(rng), np.float32)
    base, loud = pixels.mean((0, 1)), rng.uniform(0, 0.5)
    for _ in range(rng.integers(6, 70)):
        x, y, width, height = (int(v) for v in (*rng.integers(0, SIDE, 2), *(2 ** rng.uniform(1, 7, 2))))
        ink = (colour(rng) if rng.random() < loud else base * rng.uniform(0.2, 1.7)).tolist()
        if rng.random() < 0.75:
            cv2.rectangle(pixels, (x, y), (x + width, y + height), ink, int(rng.choice([-1, -1, 1, 2])))
        else:
            cv2.circle(pixels, (x, y), width // 3, ink, int(rng.choice([-1, 2])))
    return pixels


def _pattern(rng: Generator) -> np.ndarray:
    count = rng.choice([1, 2, 4, 8])
    x, y = _X * count % 1, _Y * count % 1
    shapes = [
        (x < 0.5) ^ (y < 0.5),
        x < 0.5,
        (x + y) % 1 < 0.5,
        np.minimum(x, y) < 0.05,
        np.hypot(x - 0.5, y - 0.5) < 0.3,
    ]
    return mix(colour(rng), colour(rng), shapes[rng.integers(len(shapes))])


@cache
def _photograph(name: str) -> np.ndarray:
    from skimage import data

    pixels = getattr(data, name)()
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def _photo(rng: Generator) -> np.ndarray:
    pixels = _photograph(rng.choice(PHOTOS))
    side = rng.integers(128, min(pixels.shape[:2]))
    y, x = (rng.integers(length - side + 1) for length in pixels.shape[:2])
    return cv2.resize(pixels[y : y + side, x : x + side], (SIDE, SIDE), interpolation=cv2.INTER_AREA) / 255


def _surface(rng: Generator) -> np.ndarray:
    makers = (_mottle, _mottle, _bricks, _bricks, _stones, _panels, _panels, _pattern, _photo)
    grime = 1 + rng.uniform(0, 0.22) * noise(rng, rng.uniform(0.5, 1.4))
    return makers[rng.integers(len(makers))](rng) * grime[..., None]


def _foliage(rng: Generator) -> np.ndarray:
    pixels = np.zeros((SIDE, SIDE, 4), np.float32)
    leaf = np.array([0.25, 0.5, 0.15]) * rng.uniform(0.5, 1.5, 3) if rng.random() < 0.75 else colour(rng)
    pixels[..., :3] = leaf * 0.7
    blades, size = rng.random() < 0.3, rng.uniform(2, 10)
    if not blades:
        cv2.line(pixels, (128, 255), (128, 90), (0.3, 0.2, 0.1, 1), int(rng.integers(3, 14)))
    for _ in range(90 if blades else int(2500 / size)):
        ink = [*(leaf * rng.uniform(0.4, 1.6)).tolist(), 1]
        x, y = (int(v) for v in rng.normal((128, 100), (42, 36)))
        if blades:
            cv2.line(pixels, (x, 255), (x + int(rng.normal(0, 25)), y), ink, int(size / 4) + 1)
        else:
            cv2.ellipse(pixels, (x, y), (int(size), int(size / 3) + 1), rng.uniform(0, 180), 0, 360, ink, -1)
    return pixels


def _fence(rng: Generator) -> np.ndarray:
    count, bar = rng.choice([2, 4, 8]), rng.uniform(0.08, 0.4)
    x, y = (_X + _Y, _X - _Y) if rng.random() < 0.4 else (_X, _Y / rng.choice([1, 2]))
    return np.dstack([_mottle(rng), np.minimum(x * count % 1, y * count % 1) < bar])


def _grating(rng: Generator) -> np.ndarray:
    solid = np.ones((SIDE, SIDE), np.float32)
    for _ in range(rng.integers(3, 25)):
        corners = rng.integers(0, SIDE, 2) + rng.normal(0, rng.uniform(6, 25), (5, 2))
        cv2.fillConvexPoly(solid, cv2.convexHull(corners.astype(np.int32)), 0)
    return np.dstack([_surface(rng), solid])


def _text(rng: Generator) -> np.ndarray:
    ink = np.zeros((SIDE, SIDE), np.uint8)
    lines = int(rng.choice([2, 3, 4, 6, 10]))
    for line in range(lines):
        words = "".join(rng.choice(list("ABEGHKMRSW aeilnorstu 0123456789:/"), rng.integers(2, 2 * lines + 2)))
        at = (int(rng.integers(2, 30)), int((line + 0.8) * SIDE / lines))
        if rng.random() < 0.8:
            cv2.putText(ink, words, at, int(rng.integers(5)), 6 / lines, 255, max(1, 14 // lines), cv2.LINE_AA)
        else:
            cv2.circle(
                ink, (int(rng.integers(50, 200)), at[1] - 80 // lines), 90 // lines, 255, int(rng.choice([-1, 5]))
            )
    outline = cv2.dilate(ink, np.ones((5, 5))) if rng.random() < 0.6 else ink
    bright = colour(rng)
    face = mix(np.zeros(3), bright / bright.max() if rng.random() < 0.5 else np.ones(3), ink / 255)
    return np.dstack([face, np.maximum(outline / 255, rng.choice([0, 0, 0, 0.5, 1]))])


def _sprite(rng: Generator) -> np.ndarray:
    x, y = 2 * _X - 1, 2 * _Y - 1
    radius = np.hypot(x, y)
    fade = (1 - radius).clip(0, 1)
    shapes = [
        fade**2 * 2,
        fade * (1 + 0.6 * noise(rng, 1.5)),
        fade * (1 + 0.6 * noise(rng, 1.2)),
        8 * (0.6 + 0.3 * np.cos(5 * np.arctan2(y, x)) - radius),
        1 - 7 * np.abs(radius - 0.7),
        6 * fade,
    ]
    glow = mix(np.full(3, rng.uniform(0.5, 1)), np.ones(3), fade + 0.2 * noise(rng, 1.5))
    return np.dstack([glow, shapes[rng.integers(len(shapes))]])


def _sky(rng: Generator) -> np.ndarray:
    zenith = np.array([0.25, 0.45, 0.9]) * rng.uniform(0.6, 1.2, 3) if rng.random() < 0.5 else colour(rng)
    pixels = mix(zenith, colour(rng, 0.6), 2.6 * _Y - 0.4)
    if rng.random() < 0.75:
        pixels = mix(pixels, colour(rng, 0.3), noise(rng, 1.5, 0.5) * rng.uniform(0.2, 0.8))
    if rng.random() < 0.25:
        pixels = pixels * 0.2 + (rng.random((SIDE, SIDE, 1)) > 0.996)
    if rng.random() < 0.4:
        ridge = 0.46 + 0.025 * noise(rng, 2)[0] < _Y
        pixels = mix(pixels, _mottle(rng), ridge)
    return pixels


_KINDS: dict[str, tuple[Callable[..., np.ndarray], int]] = {
    "white": (lambda rng: np.ones((SIDE, SIDE, 3)), 1),
    "surface": (_surface, 400),
    "pattern": (_pattern, 20),
    "photo": (_photo, 30),
    "foliage": (_foliage, 40),
    "fence": (_fence, 20),
    "text": (_text, 80),
    "sprite": (_sprite, 30),
    "sky": (_sky, 60),
    "grating": (_grating, 30),
    "sign": (lettering.sign, 300),
    "menu": (lettering.menu, 200),
}
"""How to paint each kind, and how many variants it has. Its place in this table seeds it, so add new ones last."""
