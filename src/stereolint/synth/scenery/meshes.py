"""Seeded triangle meshes, about one unit across. A vertex is position, normal, texture coordinate and colour."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.synth.scenery.textures import colour, noise


class Mesh(NamedTuple):
    """The name of a mesh. A coarse one has the same shape and fewer triangles."""

    kind: str
    variant: int = 0
    coarse: bool = False
    is_whole: bool = True
    """Only a fault leaves out the last of its triangles."""


def pick_mesh(rng: Generator, kind: str) -> Mesh:
    return Mesh(kind, int(rng.integers(_KINDS[kind][1])))


def build(mesh: Mesh) -> np.ndarray:
    """The mesh's vertices, float32 of shape (3 * triangles, 11)."""
    rng = np.random.default_rng([list(_KINDS).index(mesh.kind), mesh.variant])
    vertices = _KINDS[mesh.kind][0](rng, 3 if mesh.coarse else 10).astype(np.float32)
    return vertices if mesh.is_whole else vertices[: 3 * max(len(vertices) // 6, 1)]


def pose(
    at: object = (0, 0, 0), size: object = 1.0, *, yaw: float = 0, pitch: float = 0, roll: float = 0
) -> np.ndarray:
    """The 4x4 matrix that scales, turns (in radians; y is up, -z is ahead) and then moves."""
    yawed, pitched, rolled = (
        cv2.Rodrigues(axis)[0] for axis in np.array([[0, yaw, 0], [pitch, 0, 0], [0, 0, roll]], float)
    )
    matrix = np.eye(4)
    matrix[:3, :3] = yawed @ pitched @ rolled * np.asarray(size)
    matrix[:3, 3] = np.asarray(at)
    return matrix


def any_angle(rng: Generator) -> float:
    """In radians. The range is a little over a full turn, and a change to it would change every seed's scene."""
    return rng.uniform(0, 7)


def _sheet(points: np.ndarray, *, smooth: bool = False) -> np.ndarray:
    """Triangles over a grid of points of shape (rows, columns, 3)."""
    v, u = np.indices(points.shape[:2]) / (np.array(points.shape[:2]) - 1)[:, None, None]
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    grid = np.dstack([points, normals, u, v, np.ones_like(points)])
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], 2).reshape(-1, 3, 11)
    if not smooth:
        edges = triangles[:, 1:, :3] - triangles[:, :1, :3]
        triangles[..., 3:6] = np.cross(edges[:, 0], edges[:, 1])[:, None]
    vertices = triangles.reshape(-1, 11)
    vertices[:, 3:6] /= np.linalg.norm(vertices[:, 3:6], axis=1, keepdims=True) + 1e-9
    return vertices


def _moved(vertices: np.ndarray, matrix: np.ndarray, tint: object = 1.0) -> np.ndarray:
    moved = vertices.copy()
    moved[:, :3] = vertices[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
    moved[:, 3:6] = vertices[:, 3:6] @ np.linalg.inv(matrix[:3, :3])
    moved[:, 8:] *= tint
    return moved


_QUAD = _sheet(np.array([[[-0.5, 0.5, 0], [0.5, 0.5, 0]], [[-0.5, -0.5, 0], [0.5, -0.5, 0]]]))
_TURNS = [pose(yaw=turn * np.pi / 2) for turn in range(4)] + [pose(pitch=turn * np.pi / 2) for turn in (-1, 1)]
_BOX = np.concatenate([_moved(_QUAD, turn @ pose((0, 0, 0.5))) for turn in _TURNS])


def _lathe(radii: np.ndarray, heights: np.ndarray, sides: int, *, smooth: bool = True) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    rings = np.broadcast_arrays(np.outer(radii, np.sin(angles)), heights[:, None], np.outer(radii, np.cos(angles)))
    return _sheet(np.dstack(rings), smooth=smooth)


def _ball(rng: Generator, sides: int) -> np.ndarray:
    angles = np.linspace(0.01, np.pi - 0.01, sides * 2 // 3 + 1)
    return _lathe(np.sin(angles) / 2, np.cos(angles) / 2, sides, smooth=rng.random() < 0.7)


def _dome(rng: Generator, sides: int) -> np.ndarray:
    angles = np.linspace(0.001, np.pi - 0.001, 13)
    return _lathe(np.sin(angles), np.cos(angles), 16)


def _column(rng: Generator, sides: int) -> np.ndarray:
    profile = [np.ones(3), np.linspace(0.05, 1, 3), rng.uniform(0.4, 1, 3)][rng.choice([0, 0, 1, 2])]
    return _lathe(
        np.r_[0.001, profile / 2, 0.001], np.array([0.5, 0.5, 0, -0.5, -0.5]), sides, smooth=rng.random() < 0.6
    )


def _part(rng: Generator, sides: int) -> np.ndarray:
    return (lambda *_: _BOX, _ball, _column)[rng.integers(3)](rng, sides)


def _gadget(rng: Generator, sides: int) -> np.ndarray:
    """Something of many parts, as a vehicle, a figure or a piece of furniture is."""
    palette = [colour(rng) * 1.3 for _ in range(3)]
    parts = [_moved(_part(rng, sides), pose(size=rng.uniform(0.25, 0.7, 3)), palette[0])]
    for _ in range(rng.integers(2, 7)):
        tilt = rng.normal(0, 0.6, 2) * (rng.random() < 0.5)
        place = pose(rng.uniform(-0.35, 0.35, 3), 2 ** rng.uniform(-4, -0.7, 3), pitch=tilt[0], roll=tilt[1])
        parts.append(_moved(_part(rng, sides), place, palette[rng.integers(3)]))
        if rng.random() < 0.6:
            parts.append(_moved(parts[-1], pose(size=(-1, 1, 1))))
    return np.concatenate(parts)


def _tool(rng: Generator, sides: int) -> np.ndarray:
    """Something long that is held, pointing along -z."""
    parts = []
    for _ in range(rng.integers(3, 9)):
        girth = 2 ** rng.uniform(-5.5, -2.5)
        place = pose(rng.normal(0, (0.03, 0.04, 0.18)), (girth, rng.uniform(0.1, 0.9), girth), pitch=np.pi / 2)
        parts.append(_moved(_part(rng, sides), place, colour(rng, 0.6) * 1.4))
    return np.concatenate(parts)


def _hand(rng: Generator, sides: int) -> np.ndarray:
    parts = [_moved(_ball(rng, sides), pose(size=(0.5, 0.18, 0.6)))]
    for spread in (-0.3, -0.1, 0.1, 0.3, 1.0):
        knuckle = pose(yaw=spread, pitch=rng.uniform(-0.5, 0.2))
        finger = knuckle @ pose((-0.3 * min(spread, 0.4), 0, -0.4), (0.1, 0.1, 0.55))
        parts.append(_moved(_ball(rng, sides), finger))
    return np.concatenate(parts)


def _furniture(rng: Generator, sides: int) -> np.ndarray:
    """A table or a rack: boards on four legs."""
    girth = rng.uniform(0.04, 0.14)
    legs = [pose((x, 0, z), (girth, 1, girth)) for x in (-0.42, 0.42) for z in (-0.42, 0.42)]
    boards = [pose((0, y, 0), (1, girth, 1)) for y in np.linspace(0.5, -0.25, rng.integers(1, 4))]
    return np.concatenate([_moved(_BOX, place) for place in rng.permutation(legs + boards)])


def _knot(rng: Generator, sides: int) -> np.ndarray:
    """A smooth tube that winds round a ring, and so shows through and mirrors itself."""
    (rounds, twists), girth = [(1, 0), (2, 3), (3, 2), (2, 5)][rng.integers(4)], rng.uniform(0.06, 0.13)
    along, around = np.linspace(0, 2 * np.pi, 8 * sides), np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    outward = np.stack([np.cos(rounds * along), np.sin(rounds * along), 0 * along], 1)
    spine = 0.13 * ((2 + np.cos(twists * along))[:, None] * outward + np.outer(np.sin(twists * along), (0, 0, 1)))
    across = np.cross(np.gradient(spine, axis=0), outward)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    rings = np.cos(around) * outward[:, None] + np.sin(around) * across[:, None]
    return _sheet(spine[:, None] + girth * rings, smooth=True)


def _line(rng: Generator, sides: int) -> np.ndarray:
    """A rod along -z that thickens as it recedes, so that it looks as even as a line that OpenGL draws."""
    return _moved(_lathe(np.array([1.5, 0.3]), np.array([0.5, -0.5]), 4), pose(pitch=-np.pi / 2))


def _stairs(rng: Generator, sides: int) -> np.ndarray:
    steps = rng.integers(4, 12)
    rises = (np.arange(steps) + 0.5) / steps - 0.5
    return np.concatenate([_moved(_BOX, pose((0, rise, -rise), (1, 1 / steps, 1 / steps))) for rise in rises])


def _railing(rng: Generator, sides: int) -> np.ndarray:
    girth = rng.uniform(0.005, 0.03)
    posts = [pose((x, 0, 0), (girth, 1, 1)) for x in np.linspace(-0.5, 0.5, rng.integers(3, 16))]
    rails = [pose((0, y, 0), (1, 2 * girth, 1.1)) for y in np.linspace(0.5, -0.2, rng.integers(1, 4))]
    return np.concatenate([_moved(_BOX, place) for place in posts + rails])


def _terrain(rng: Generator, sides: int) -> np.ndarray:
    """Level in the middle, where the viewer stands, and hilly farther out."""
    z, x = (np.indices((24, 24)) - 11.5) / 23
    heights = (noise(rng, 2, side=24) + 0.8) * (np.hypot(x, z) * 3 - 0.25).clip(0, 1)
    return _sheet(np.dstack([x, heights, z]), smooth=rng.random() < 0.6)


def _plant(rng: Generator, sides: int) -> np.ndarray:
    """Two or three crossed cards."""
    yaws = np.arange(0, np.pi - 0.1, np.pi / rng.integers(2, 4))
    return np.concatenate([_moved(_QUAD, pose(yaw=yaw)) for yaw in yaws])


def _puffs(rng: Generator, sides: int) -> np.ndarray:
    count, size = rng.integers(1, 25), 2 ** rng.uniform(-3.5, -0.5)
    places = [pose(rng.normal(0, 0.22, 3), size * rng.uniform(0.5, 1.5), roll=any_angle(rng)) for _ in range(count)]
    return np.concatenate([_moved(_QUAD, place, rng.uniform(0.7, 1.2)) for place in places])


def _sparks(rng: Generator, sides: int) -> np.ndarray:
    length, girth, burst = 2 ** rng.uniform(-5, -2), 2 ** rng.uniform(-6.5, -5), rng.random() < 0.6
    centres = rng.normal(0, 0.25, (rng.integers(12, 70), 3))
    places = [pose(at, (length, girth, 1), roll=np.arctan2(at[1], at[0]) if burst else 1.4) for at in centres]
    return np.concatenate([_moved(_QUAD, place) for place in places])


_KINDS: dict[str, tuple[Callable[[Generator, int], np.ndarray], int]] = {
    "quad": (lambda *_: _QUAD, 1),
    "box": (lambda *_: _BOX, 1),
    "dome": (_dome, 1),
    "ball": (_ball, 4),
    "column": (_column, 16),
    "gadget": (_gadget, 250),
    "tool": (_tool, 80),
    "hand": (_hand, 10),
    "stairs": (_stairs, 6),
    "railing": (_railing, 16),
    "terrain": (_terrain, 30),
    "plant": (_plant, 4),
    "puffs": (_puffs, 60),
    "sparks": (_sparks, 40),
    "furniture": (_furniture, 20),
    "knot": (_knot, 12),
    "line": (_line, 1),
}
"""How to build each kind, and how many variants it has. Its place in this table seeds it, so add new ones last."""
