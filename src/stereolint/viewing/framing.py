"""What must be undone before a pair's rows can be matched: masks, and a right eye whose rows lie elsewhere."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from stereolint.geometry.alignment.model import Alignment, fit_alignment
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.dense.survey import row_mismatch
from stereolint.geometry.quantiles import quantiles
from stereolint.geometry.working_size import HEIGHT, SIZE
from stereolint.viewing.headset.lens import require_upright
from stereolint.viewing.headset.outline import trace_outline
from stereolint.viewing.score import Misalignment
from stereolint.viewing.window import Window, find_window

_GRID = 64
_RIM = np.ones((5, 5), np.uint8)
_MIN_POINTS = 40
_LEVEL_PX = 0.15
"""In working pixels: rows that lie closer than this are left alone."""
_FAR_DROP = 0.008
"""A model that moves rows by more than this share of the height must prove itself on all pixels. Lower is slower."""
_BETTER_FIT = 0.6
"""A finer alignment is taken if it leaves less than this share of the gap between rows. Higher takes more."""
_CLEAR_ERRORS = 3
"""A term is believed when it is this many times its standard error."""


@dataclass(frozen=True, eq=False)
class Framing:
    """It is kept at low resolution, so one framing serves any size of a pair, and the next frames of a video."""

    areas: Both | None = None
    """1 where each eye shows the scene, or None if both do everywhere."""
    drops: np.ndarray | None = None
    """For each column of the right eye and row of the left, how much lower that row lies, in heights."""
    misalignment: Misalignment = Misalignment()  # noqa: RUF009 (a tuple)
    window: Window = Window()  # noqa: RUF009 (a tuple)
    outlines: Both | None = None
    """For lens masks: `areas` to the pixel, at the working size."""

    def level(self, right: np.ndarray) -> np.ndarray:
        """The right eye with each pixel moved up or down to its row in the left. Disparities stay as they are."""
        if self.drops is None:
            return right
        height, width = right.shape[:2]
        rows = cv2.resize(self.drops * height, (width, height))
        rows += np.arange(height, dtype=np.float32)[:, None]
        columns = np.tile(np.arange(width, dtype=np.float32), (height, 1))
        return cv2.remap(right, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def matchable(self, size: tuple[int, int]) -> Both | None:
        """Where the left and the levelled right eye may be matched, or None for everywhere.

        The rim of an area holds some of the mask's outline, which would match the other eye's at a false depth.
        """
        return self._at_size(self.areas and (cv2.erode(self.areas[0], _RIM), cv2.erode(self.areas[1], _RIM)), size)

    def valid(self, size: tuple[int, int]) -> Both | None:
        """The same, up to the very edge of the masks. A dark scene, whose black belongs to it, has none."""
        return self._at_size(self.outlines, size)

    def _at_size(self, areas: Both | None, size: tuple[int, int]) -> Both | None:
        if areas is None and self.drops is None and self.window == Window():
            return None
        areas = areas or (np.ones((_GRID, _GRID), np.uint8),) * 2
        left, right = self.window.masked(*(cv2.resize(area * np.uint8(255), size) for area in areas))
        if self.drops is not None:
            # Near its first and last row, the levelled eye would need rows that the picture lacks.
            rows = cv2.resize(self.drops, size)
            rows += np.linspace(-0.5, 0.5, size[1], dtype=np.float32)[:, None]
            is_inside = np.abs(rows, out=rows) <= 0.5 + 1 / size[1]
            right = self.level(right) * is_inside
        return left > 127, right > 127


def find_framing(geometry: Geometry) -> Framing:
    """The framing of a pair. Raises InputError where the rows are turned too far to be followed."""
    masks, alignment = _find_masks(geometry), fine_alignment(geometry)
    if alignment.is_identity:
        return masks
    typical_px = np.median(geometry.points[0] - geometry.points[1], axis=0) * (1, 0)
    wanted = (np.dstack(np.meshgrid(np.arange(_GRID), np.arange(_GRID))) + 0.5) / _GRID * SIZE - 0.5
    found = wanted.copy()
    # The model maps the right eye to the left. A few steps find the place in the right that lands on each left row.
    for _ in range(4):
        in_left = alignment.restore(alignment.straighten(found, 1) + typical_px, 0)
        found[..., 1] += (wanted - in_left)[..., 1].clip(-HEIGHT / 4, HEIGHT / 4)
    drops = ((found - wanted)[..., 1] / HEIGHT).astype(np.float32)
    framing = replace(masks, drops=drops, misalignment=measure_misalignment(alignment))
    left, right = geometry.eyes
    # A few points can agree on a false model. One that moves rows far must also help all the other pixels.
    if np.abs(drops).max() > _FAR_DROP and row_mismatch(left, framing.level(right)) > row_mismatch(left, right):
        return masks
    require_upright(framing.misalignment.roll_deg)
    return framing


def _find_masks(geometry: Geometry) -> Framing:
    if (window := find_window(*geometry.pair.eyes)) != Window():
        return Framing(window=window)
    if all(area.all() for area in geometry.valid):
        return Framing()
    if not geometry.masked:
        return Framing(geometry.valid)
    left, right = (trace_outline(eye, area) for eye, area in zip(geometry.eyes, geometry.valid, strict=True))
    return Framing() if left is None or right is None else Framing(geometry.valid, outlines=(left, right))


def fine_alignment(geometry: Geometry) -> Alignment:
    """The pair's alignment, down to errors that `check` lets pass but that are whole pixels in a large picture."""
    alignment, points = geometry.alignment, geometry.points
    if not alignment.is_identity or len(points[0]) < _MIN_POINTS:
        return alignment
    gap_px = quantiles(np.abs(points[0] - points[1])[:, 1], 0.5)
    if gap_px < _LEVEL_PX:
        return alignment
    fitted = fit_alignment(points, alignment.aspect, geometry.valid)
    left, right = (fitted.straighten(points[side], side) for side in (0, 1))
    return fitted if quantiles(np.abs(left - right)[:, 1], 0.5) < _BETTER_FIT * gap_px else alignment


def measure_misalignment(alignment: Alignment) -> Misalignment:
    """The terms that no lens or headset explains, where they stand clear of their own error."""
    terms, errors = alignment.terms, alignment.errors
    return Misalignment(
        drop=if_certain(terms.drop, errors.drop) / alignment.aspect,
        roll_deg=math.degrees(if_certain(terms.roll, errors.roll)),
        size=math.expm1(if_certain(terms.stretch, errors.stretch)),
    )


def if_certain(term: float, error: float) -> float:
    """The term if it stands clear of its standard error, else 0."""
    return term if abs(term) > _CLEAR_ERRORS * error else 0.0
