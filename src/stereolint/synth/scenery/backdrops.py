"""Painted pictures that rightly have no parallax: loading screens, and skies sharper than a dome's texture."""

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.synth.scenery.meshes import any_angle
from stereolint.synth.scenery.textures import SIDE, colour, mix, noise, paint, pick_texture

_Y, _X = np.indices((SIDE, SIDE), np.float32) / SIDE


def backdrop(rng: Generator) -> np.ndarray:
    """A square RGB picture."""
    picture = _title_card(rng) if rng.random() < 0.5 else _sky(rng)
    return (picture.clip(0, 1) * 255).astype(np.uint8)


def photo_sky(rng: Generator) -> np.ndarray:
    """A square RGB picture like a view of a 360-degree photo: a photograph, or rough ground under a sky."""
    picture = _photo(rng)
    if rng.random() < 0.65:
        horizon = rng.uniform(-0.4, 0.6)
        skyline = horizon + rng.uniform(0, 0.12) * noise(rng, rng.uniform(1, 1.8))[0]
        picture = mix(_sky(rng) if rng.random() < 0.7 else picture, _rough_ground(rng, horizon), skyline < _Y)
    return (picture.clip(0, 1) * 255).astype(np.uint8)


def _photo(rng: Generator) -> np.ndarray:
    return np.rot90(paint(pick_texture(rng, "photo"))[..., :3], int(rng.integers(4))) / np.float32(255)


def _rough_ground(rng: Generator, horizon: float) -> np.ndarray:
    """Stones or leaves of every size that hide each other: the dead-leaves model of natural pictures."""
    ground, base, largest_px = np.zeros((SIDE, SIDE, 3), np.float32), colour(rng, 0.6), rng.uniform(8, 45)
    for y in np.sort(rng.uniform(max(horizon - 0.2, 0), 1.05, 700)):
        radius_px = 1.5 + largest_px * max(y - horizon, 0.1) * rng.random() ** 4
        corners = (rng.uniform(0, SIDE), y * SIDE) + rng.normal(0, radius_px, (7, 2)) * (1, 0.7)
        outline = cv2.convexHull(corners.astype(np.int32))
        cv2.fillConvexPoly(ground, outline + np.array([0, 1 + radius_px / 5], np.int32), (0.25 * base).tolist())
        cv2.fillConvexPoly(ground, outline, (base * rng.uniform(0.4, 1.3)).tolist())
    return ground * (1 + rng.uniform(0.05, 0.25) * noise(rng, rng.uniform(0.8, 1.3)))[..., None]


def _sky(rng: Generator) -> np.ndarray:
    picture = mix(colour(rng), colour(rng, 0.5), _Y * rng.uniform(0, 1.5))
    if night := rng.random() < 0.35:
        stars = (rng.random((SIDE, SIDE)) < 10 ** rng.uniform(-3, -1.3)) * rng.random((SIDE, SIDE)) ** 2
        picture = 0.2 * rng.random() * picture + cv2.GaussianBlur(stars, (0, 0), rng.uniform(0.3, 1.2))[..., None] * 4
    if rng.random() < 0.75:
        clouds = noise(rng, rng.uniform(0.9, 2), rng.choice([1, 0.5, 0.25])) * rng.uniform(0.1, 1) + rng.normal(0, 0.3)
        picture = mix(picture, colour(rng, 0.3) * (0.4 if night else 1.3), clouds)
    if rng.random() < 0.3:
        disc = np.hypot(_X - rng.random(), _Y - 0.7 * rng.random()) < 0.4 * rng.random() ** 2 + 0.02
        picture = mix(picture, colour(rng) * (1.3 + 0.2 * rng.random() * noise(rng, 1.4))[..., None], disc)
    for horizon in np.sort(rng.uniform(0.45, 0.95, rng.choice([0, 0, 1, 3]))):
        ridge = horizon + rng.uniform(0, 0.06) * noise(rng, 1.8)[0] < _Y
        picture = mix(picture, colour(rng, 0.5) * (1 + 0.15 * rng.random() * noise(rng, 1.3))[..., None], ridge)
    return picture


def _title_card(rng: Generator) -> np.ndarray:
    plain = colour(rng) * rng.choice([0, 0.2, 1, 3]) * np.ones((SIDE, SIDE, 1))
    picture = np.ascontiguousarray(_sky(rng) if rng.random() < 0.3 else plain.clip(0, 1), np.float32)
    for _ in range(rng.integers(1, 7)):
        width, height = (rng.uniform(0.08, 0.9, 2) * SIDE).astype(int).tolist()
        x = (SIDE - width) // 2 if rng.random() < 0.6 else int(rng.integers(SIDE - width))
        y, ink = int(rng.integers(SIDE - height)), (colour(rng) * 1.3).tolist()
        kind = rng.choice(["bar", "ring"] + ["emblem"] * 2 + ["texture"] * 5)
        if kind == "bar":
            far_corner = (x + width, y + height // rng.choice([1, 10]).item())
            cv2.rectangle(picture, (x, y), far_corner, ink, int(rng.choice([cv2.FILLED, 1])))
        elif kind == "ring":
            centre, radius = (x + width // 2, y + height // 2), min(width, height) // 2
            arc_deg, thickness = int(rng.choice([270, 360])), int(rng.choice([cv2.FILLED, 2, 6]))
            cv2.ellipse(picture, centre, (radius, radius), 0, 0, arc_deg, ink, thickness)
        elif kind == "emblem":
            _emblem(picture, np.array([x + width / 2, y + height / 2]), max(width, height) / 2, rng)
        else:
            texture = paint(pick_texture(rng, rng.choice(["text"] * 5 + ["photo", "sprite", "foliage"])))
            texture = np.tile(texture, (*rng.choice([1, 1, 2], 2), 1))
            layer = cv2.resize(texture, (width, height), interpolation=cv2.INTER_AREA) / 255
            part = picture[y : y + height, x : x + width]
            part[:] = mix(part, layer[..., :3] if rng.random() < 0.6 else np.array(ink) * 0.5, layer[..., 3])
    return picture


def _emblem(picture: np.ndarray, centre: np.ndarray, radius: float, rng: Generator) -> None:
    """A logo: flat shapes around one centre."""
    for shrink in np.sort(rng.uniform(0.2, 1, rng.integers(1, 7)))[::-1]:
        angles = np.linspace(0, 2 * np.pi, rng.choice([3, 4, 6, 40, 40]), endpoint=False) + any_angle(rng)
        reach = radius * shrink * (1 + rng.choice([0, 0.3]) * np.sin(angles * rng.integers(1, 6)))
        corners = centre + rng.normal(0, 0.4 * radius * (1 - shrink), 2) + (reach * [np.cos(angles), np.sin(angles)]).T
        cv2.fillPoly(picture, [corners.astype(np.int32)], (colour(rng) * 1.3).tolist())
