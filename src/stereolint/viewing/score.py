"""The comfort score: a model of published limits, which has not been fitted to human ratings.

Strain is depth over the limit of the display's zone, so it is 1 at the edge of comfort, and the score is 3 there.
Depths are as `zone` defines them.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from stereolint.core.comfort import Cause
from stereolint.core.displays import Display
from stereolint.geometry.dense.quantiles import quantiles
from stereolint.geometry.dense.surfaces import label_surfaces
from stereolint.viewing.importance import gradient, importance, padd, saliency
from stereolint.viewing.window import Edges, Window
from stereolint.viewing.zone import Zone

GRADIENT_LIMIT = 1.0
"""Two points whose disparities differ by more than their separation are not fused (Burt and Julesz 1980)."""
LEVELS = np.linspace(0.0025, 0.9975, 200)
"""The quantiles at which a distribution is kept."""
_GRID_PIXELS = 256 * 256
_NEAREST_DRAWING = np.linspace(0.95, 0.99, 9)
"""The quantiles of importance whose mean is the near depth: wide enough to be steady, short of stray matches."""
_PLAIN_WEIGHT = 0.03
"""An area that is plain along its rows gives the eyes nothing to converge on, and its disparity is a guess."""
_EDGE_SHARE = 0.015
"""The strip at each side in which the frame cuts things off, as a share of the width."""
_EDGE_LEVELS = (0.03, 0.95)
"""The quantiles that stand for the farthest and the nearest thing at an edge."""
_NOTICED_STRAIN = 0.25
"""Misalignment is noticed from this share of what is tolerated."""
_MIN_SURE_PIXELS = 100
"""With fewer sure matches on the grid than this, all of the picture sets the extremes."""
_SURE_SHARE, _FAINT_SHARE = 0.03, 0.25
"""A surface is followed if so much of it is matched on detail, or so much on faint texture. Lower follows more sky."""
_MIN_SURFACE_SHARE = 0.005
"""It must also fill this share of the picture."""
_FAINT_CONTRAST = 2
"""The change of grey over 15 pixels of a row that tells a faint surface from an empty sky."""
_ROW_CONTRAST = 5
"""The change of grey over five pixels of a row that the eyes can converge on."""


class Sight(NamedTuple):
    """The right eye and its depth, at any size."""

    picture: np.ndarray
    disparity: np.ndarray
    """In these maps' pixels."""
    valid: np.ndarray
    """What counts: the scene, without masks and the player's hands."""
    measured: np.ndarray
    is_exact: bool = False
    """Whether the app gave the depth, so that it holds on plain surfaces too."""


class Misalignment(NamedTuple):
    """How the right eye differs from the left in ways that no baseline explains."""

    drop: float = 0.0
    """How much lower it is, as a share of the height."""
    roll_deg: float = 0.0
    size: float = 0.0
    """How much larger it is, as a share."""

    @property
    def strain(self) -> float:
        """Against what viewers tolerate: 1.5% of the height, 1.1° and 2.9% (our own defaults)."""
        return math.hypot(self.drop / 0.015, self.roll_deg / 1.1, self.size / 0.029)

    @property
    def is_noticed(self) -> bool:
        return self.strain >= _NOTICED_STRAIN


@dataclass(frozen=True, slots=True)
class Depth:
    """The few numbers that decide a score."""

    zone: Zone
    near_deg: float
    far_deg: float
    """With `near_deg`, the span of what draws the eye."""
    farthest_deg: float
    """The farthest 1% of the detail, whether or not it draws the eye."""
    gradient: float
    """The mean of PADD over the mean of importance."""
    misalignment: Misalignment

    def moved(self, scale: float = 1.0, shift: float = 0.0) -> Self:
        """After the baseline is multiplied by `scale`, and `shift`, a share of the width, is added to disparity."""
        added_deg = shift * self.zone.degrees_per_width
        near, far, farthest = (scale * depth + added_deg for depth in (self.near_deg, self.far_deg, self.farthest_deg))
        return replace(self, near_deg=near, far_deg=far, farthest_deg=farthest, gradient=scale * self.gradient)

    @property
    def _strains(self) -> dict[Cause, float]:
        zone = self.zone
        return {
            "near": self.near_deg / zone.near_deg,
            "divergence": self.farthest_deg / zone.farthest_deg,
            "far": 0.0 if zone.is_headset else self.far_deg / zone.far_deg,
            "gradient": self.gradient / GRADIENT_LIMIT,
        }

    @property
    def strain(self) -> float:
        """The strain that comes from depth. It is proportional to the baseline."""
        *reaches, steepness = self._strains.values()
        # Every outline is steep, so gradients tell only as their mean nears the limit.
        return (max(0.0, *reaches) ** 4 + steepness**4) ** 0.25

    @property
    def cause(self) -> Cause:
        """What lowers the score most."""
        strains = self._strains
        return (
            "misalignment"
            if self.misalignment.strain > self.strain**self._power
            else max(strains, key=strains.__getitem__)
        )

    def score(self, scale: float = 1.0, shift: float = 0.0) -> float:
        """From 5 (no strain) through 3 (the edge of comfort) towards 1 (cannot be fused)."""
        load = self.moved(scale, shift).strain ** self._power
        return 1 + 4 * 2 ** -max(load, self.misalignment.strain)

    def strain_at(self, score: float) -> float:
        """The strain that gives a score."""
        return math.log2(4 / (score - 1)) ** (1 / self._power)

    @property
    def _power(self) -> int:
        # A headset's depth counts from infinity, but the eyes are at ease until well inside the focal distance.
        return 2 if self.zone.is_headset else 1


@dataclass(frozen=True, slots=True)
class DepthProfile(Depth):
    """A `Depth` with the distributions behind its reasons, each kept at `LEVELS`."""

    depths_deg: np.ndarray
    edge_depths_deg: np.ndarray
    """A row for the left edge of the picture, and one for the right."""
    gradients: np.ndarray
    weighted_depths_deg: np.ndarray
    """Counted by importance, not by area."""
    window: Window = Window()  # noqa: RUF009 (a tuple)
    through_lens: bool = False
    """Whether a lens's distortion had to be estimated and undone first."""

    def moved(self, scale: float = 1.0, shift: float = 0.0) -> Self:
        added_deg = shift * self.zone.degrees_per_width
        return replace(
            Depth.moved(self, scale, shift),
            depths_deg=scale * self.depths_deg + added_deg,
            edge_depths_deg=scale * self.edge_depths_deg + added_deg,
            weighted_depths_deg=scale * self.weighted_depths_deg + added_deg,
            gradients=scale * self.gradients,
        )

    @property
    def edges(self) -> Edges:
        (_, left_near), (right_far, right_near) = (np.interp(_EDGE_LEVELS, LEVELS, row) for row in self.edge_depths_deg)
        return Edges(*(float(depth) / self.zone.degrees_per_width for depth in (left_near, right_near, right_far)))

    @property
    def brief(self) -> Depth:
        return Depth(self.zone, self.near_deg, self.far_deg, self.farthest_deg, self.gradient, self.misalignment)


def profile_depth(
    image: np.ndarray,
    disparity: np.ndarray,
    display: Display,
    *,
    valid: np.ndarray | None = None,
    measured: np.ndarray | None = None,
    image_saliency: np.ndarray | None = None,
    misalignment: Misalignment | None = None,
    pixel_aspect: float = 1.0,
    exact: bool = False,
) -> DepthProfile:
    """Sum up one eye's RGB picture and disparity in pixels. The right eye is best, since `adjust` keeps it.

    Only `valid` pixels count, and only `measured` ones set the extremes: if the disparity is not `exact`, those with
    detail. `image_saliency` replaces our own.
    """
    zone, (height, width) = Zone(display), disparity.shape
    zoom = math.sqrt(_GRID_PIXELS / (width * pixel_aspect * height))
    size = max(8, round(width * pixel_aspect * zoom)), max(8, round(height * zoom))

    def on_grid(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_NEAREST_EXACT)

    depth = on_grid(zone.depth_deg(disparity))
    shown = np.ones(depth.shape, bool) if valid is None else on_grid(valid) > 0
    shown |= not shown.any()
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    detailed = changes_along_rows(small)
    found = shown if measured is None else shown & (on_grid(measured) > 0)
    sure = found if exact or measured is None else found & detailed
    if sure.sum() < _MIN_SURE_PIXELS:
        sure = shown
    lowest, farthest_deg, highest = quantiles(depth[sure], (0.001, 0.01, 0.999)).tolist()
    # What was only inferred, such as an empty sky, is no nearer or farther than what was measured.
    px_per_deg = size[0] / zone.degrees_per_width
    followed = _followed(depth * px_per_deg, small, sure, found)
    depth = np.where(followed, depth.clip(min=lowest), depth.clip(lowest, highest))
    striking = on_grid(saliency(image, valid) if image_saliency is None else image_saliency)
    important = shown * (importance(striking, np.where(shown, depth, np.float32(quantiles(depth[shown], 0.5)))) + 1e-6)
    weights = important * np.where(detailed, 1, _PLAIN_WEIGHT)
    depth_px = depth * px_per_deg

    order = np.argsort(depth[shown])
    ranked, weight_below = depth[shown][order], np.cumsum(weights[shown][order], dtype=float)

    def by_importance(levels: np.ndarray) -> np.ndarray:
        return np.interp(levels * weight_below[-1], weight_below, ranked)

    columns, edge = np.flatnonzero(shown.any(axis=0)), max(1, round(_EDGE_SHARE * size[0]))
    sides = np.where(shown, depth, 0)[:, columns[:edge]], np.where(shown, depth, 0)[:, columns[-edge:]]
    return DepthProfile(
        zone,
        near_deg=float(by_importance(_NEAREST_DRAWING).mean()),
        far_deg=max(farthest_deg, float(by_importance(1 - _NEAREST_DRAWING).mean())),
        farthest_deg=farthest_deg,
        gradient=float(padd(important, depth_px).sum() / important.sum()),
        misalignment=misalignment or Misalignment(),
        depths_deg=ranked[(LEVELS * len(ranked)).astype(int)],
        edge_depths_deg=np.array([quantiles(side, LEVELS) for side in sides]),
        gradients=quantiles(gradient(depth_px)[shown], LEVELS),
        weighted_depths_deg=by_importance(LEVELS),
    )


def _followed(depth_px: np.ndarray, image: np.ndarray, sure: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The matched surfaces, as far as they show any texture: also where it is faint, or only this eye sees it."""
    is_textured, labels = shows_texture(image), label_surfaces(depth_px)
    areas = np.bincount(labels.ravel())
    surely, faintly = (np.bincount(labels[part], minlength=len(areas)) for part in (sure, measured & is_textured))
    is_matched = (surely >= _SURE_SHARE * areas) | (faintly >= _FAINT_SHARE * areas)
    return (is_matched & (areas >= _MIN_SURFACE_SHARE * labels.size))[labels] & is_textured


def shows_texture(image: np.ndarray) -> np.ndarray:
    """Where a picture is not empty, however faint its texture."""
    grey = cv2.blur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (3, 3))
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 15), np.uint8)) >= _FAINT_CONTRAST


def changes_along_rows(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 5), np.uint8)) >= _ROW_CONTRAST
