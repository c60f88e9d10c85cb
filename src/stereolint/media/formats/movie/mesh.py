"""The lens meshes of a VR180 video. Its cameras are recorded raw, and the meshes hold how each lens really points."""

import math
import struct
import zlib

import numpy as np

from stereolint.core.errors import InputError
from stereolint.media.formats.movie.mp4 import MAX_BOX_BYTES

MAX_VERTICES = 100_000
"""A mesh with more is taken to be damaged. Cameras write a few thousand."""
GRID = 64
"""The shift is given at this many places across and down. More follow a lens more closely."""
_DEGREE = 7
"""Of the polynomial that is fitted to a mesh. A higher one fits closer, and swings more between vertices."""
_MAX_SHIFT = 0.2
"""As a share of the eye. Outside a mesh the polynomial grows without bound, so the shift is clipped to this."""
_MAX_COORDINATE = 1e6
"""Real coordinates are near 1, so a larger one means damage."""


def right_shift(mshp: bytes) -> np.ndarray | None:
    """For a grid over the left eye, how far off the right eye shows the same direction: x and y as shares of the eye.

    `mshp` is the body of that box. None if both eyes share one mesh.
    """
    try:
        meshes = _meshes(mshp)
    except (struct.error, zlib.error, ValueError, IndexError) as error:
        raise InputError("the video's lens mesh is damaged") from error
    if len(meshes) < 2:
        return None
    (left_angles, left_places), (right_angles, right_places) = map(_angles_and_places, meshes[:2])
    centres = (np.arange(GRID) + 0.5) / GRID
    grid = np.dstack(np.meshgrid(centres, centres)).reshape(-1, 2)
    shift = _interpolate(right_angles, right_places, _interpolate(left_places, left_angles, grid)) - grid
    return shift.reshape(GRID, GRID, 2).clip(-_MAX_SHIFT, _MAX_SHIFT).astype(np.float32)


def _angles_and_places(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions as a fisheye lens would lay them out. The mesh looks along -z, and its v runs upward."""
    x, y, z, u, v = vertices.T
    off_axis = np.hypot(x, y) + 1e-9
    angles = np.column_stack([x, y]) * (np.arctan2(off_axis, -z) / off_axis / math.pi)[:, None]
    return angles, np.column_stack([u, 1 - v])


def _interpolate(known: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A lens is smooth, so a polynomial follows it."""
    centre = known.mean(axis=0)

    def terms(points: np.ndarray) -> np.ndarray:
        x, y = 2 * (points - centre).T
        return np.column_stack([x**i * y**j for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i)])

    return terms(wanted) @ np.linalg.lstsq(terms(known), values, rcond=1e-6)[0]


def _meshes(mshp: bytes) -> list[np.ndarray]:
    encoding, data = mshp[8:12], mshp[12:]  # a version and a checksum come first
    if encoding == b"dfl8":
        data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, MAX_BOX_BYTES)
    meshes: list[np.ndarray] = []
    while data[4:8] == b"mesh" and len(meshes) < 2:
        size = max(int.from_bytes(data[:4]), 8)
        meshes.append(_vertices(data[8:size]))
        data = data[size:]
    return meshes


def _vertices(mesh: bytes) -> np.ndarray:
    """x, y, z, u and v. Each is an index into a table, stored as a zigzag difference in as few bits as it needs."""
    (count,) = struct.unpack_from(">I", mesh)
    table = np.frombuffer(mesh, ">f4", count, 4)
    (vertex_count,) = struct.unpack_from(">I", mesh, 4 + 4 * count)
    if not 0 < vertex_count <= MAX_VERTICES or not (np.abs(table) < _MAX_COORDINATE).all():
        raise ValueError
    width = (2 * count - 1).bit_length()
    bits = np.unpackbits(np.frombuffer(mesh, np.uint8, -(-5 * vertex_count * width // 8), 8 + 4 * count))
    zigzag = bits[: 5 * vertex_count * width].reshape(-1, 5, width) @ (1 << np.arange(width)[::-1])
    return table[np.cumsum((zigzag >> 1) ^ -(zigzag & 1), axis=0)].astype(float)
