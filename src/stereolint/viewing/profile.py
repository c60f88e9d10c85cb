"""Summing up a map of depth: the few numbers that decide its score, and the distributions that explain it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from stereolint.core.displays import Display
from stereolint.geometry.dense.surfaces import label_surfaces
from stereolint.geometry.quantiles import quantiles
from stereolint.viewing.importance import gradient, importance, padd, saliency
from stereolint.viewing.score import Depth, Misalignment
from stereolint.viewing.texture import changes_along_rows, shows_texture
from stereolint.viewing.window import Edges, Window
from stereolint.viewing.zone import Zone

LEVELS = np.linspace(0.0025, 0.9975, 200)
"""The quantiles at which a distribution is kept."""
_GRID_PIXELS = 256 * 256
_NEAR_LEVELS = np.linspace(0.95, 0.99, 9)
"""The near depth is the mean of these quantiles, by importance: wide enough to be steady, short of stray matches."""
_PLAIN_WEIGHT = 0.03
"""An area that is plain along its rows gives the eyes nothing to converge on, and its disparity is a guess."""
_EDGE_SHARE = 0.015
"""The strip at each side in which the frame cuts things off, as a share of the width."""
_EDGE_LEVELS = (0.03, 0.95)
"""The quantiles that stand for the farthest and the nearest thing at an edge."""
_MIN_SURE_PIXELS = 100
"""With fewer sure matches on the grid than this, all of the picture sets the extremes."""
_SURE_SHARE, _FAINT_SHARE = 0.03, 0.25
"""A surface is trusted if so much of it is matched on detail, or so much on faint texture. Lower trusts more sky."""
_MIN_SURFACE_SHARE = 0.005
"""It must also fill this share of the picture."""


class Sight(NamedTuple):
    """The right eye and its depth, at any size."""

    picture: np.ndarray
    disparity: np.ndarray
    """In these maps' pixels."""
    valid: np.ndarray
    """What counts: the scene, without masks and the player's hands."""
    measured: np.ndarray
    """Where the disparity was matched, and not inferred from its surroundings."""
    is_exact: bool = False
    """Whether the app gave the depth, so that it holds on plain surfaces too."""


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
    sight: Sight,
    display: Display,
    *,
    image_saliency: np.ndarray | None = None,
    misalignment: Misalignment | None = None,
    pixel_aspect: float = 1.0,
) -> DepthProfile:
    """Sum up the right eye, which is the one that `adjust` keeps. `image_saliency` replaces our own."""
    zone, (height, width) = Zone(display), sight.disparity.shape
    zoom = math.sqrt(_GRID_PIXELS / (width * pixel_aspect * height))
    size = max(8, round(width * pixel_aspect * zoom)), max(8, round(height * zoom))
    px_per_deg = size[0] / zone.degrees_per_width

    def on_grid(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_NEAREST_EXACT)

    picture = cv2.resize(sight.picture, size, interpolation=cv2.INTER_AREA)
    depth, shown = on_grid(zone.depth_deg(sight.disparity)), on_grid(sight.valid) > 0
    shown |= not shown.any()
    measured, detailed = shown & (on_grid(sight.measured) > 0), changes_along_rows(picture)
    sure = measured if sight.is_exact else measured & detailed
    if sure.sum() < _MIN_SURE_PIXELS:
        sure = shown

    # What was only inferred, such as an empty sky, is no nearer or farther than what is sure. But a surface that was
    # matched, such as a floor, may run on towards the viewer.
    lowest, farthest_deg, highest = quantiles(depth[sure], (0.001, 0.01, 0.999)).tolist()
    trusted = _matched_surfaces(depth * px_per_deg, picture, sure, measured)
    depth = np.where(trusted, depth.clip(min=lowest), depth.clip(lowest, highest))
    depth_px = depth * px_per_deg

    striking = on_grid(saliency(sight.picture, sight.valid) if image_saliency is None else image_saliency)
    without_masks = np.where(shown, depth, np.float32(quantiles(depth[shown], 0.5)))
    important = shown * (importance(striking, without_masks) + 1e-6)
    weights = important * np.where(detailed, 1, _PLAIN_WEIGHT)
    order = np.argsort(depth[shown])
    ranked, weight_below = depth[shown][order], np.cumsum(weights[shown][order], dtype=float)

    def by_importance(levels: np.ndarray) -> np.ndarray:
        return np.interp(levels * weight_below[-1], weight_below, ranked)

    return DepthProfile(
        zone,
        near_deg=float(by_importance(_NEAR_LEVELS).mean()),
        far_deg=max(farthest_deg, float(by_importance(1 - _NEAR_LEVELS).mean())),
        farthest_deg=farthest_deg,
        gradient=float(padd(important, depth_px).sum() / important.sum()),
        misalignment=misalignment or Misalignment(),
        depths_deg=ranked[(LEVELS * len(ranked)).astype(int)],
        edge_depths_deg=_at_edges(depth, shown),
        gradients=quantiles(gradient(depth_px)[shown], LEVELS),
        weighted_depths_deg=by_importance(LEVELS),
    )


def _matched_surfaces(depth_px: np.ndarray, picture: np.ndarray, sure: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """They reach as far as they show any texture: also where it is faint, or only this eye sees it."""
    is_textured, labels = shows_texture(picture), label_surfaces(depth_px)
    areas = np.bincount(labels.ravel())
    surely, faintly = (np.bincount(labels[part], minlength=len(areas)) for part in (sure, measured & is_textured))
    is_matched = (surely >= _SURE_SHARE * areas) | (faintly >= _FAINT_SHARE * areas)
    return (is_matched & (areas >= _MIN_SURFACE_SHARE * labels.size))[labels] & is_textured


def _at_edges(depth: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The distribution of depth along the left side of what is shown, and along the right."""
    columns, strip_px = np.flatnonzero(shown.any(axis=0)), max(1, round(_EDGE_SHARE * depth.shape[1]))
    depth = np.where(shown, depth, 0)
    return np.array([quantiles(depth[:, side], LEVELS) for side in (columns[:strip_px], columns[-strip_px:])])
