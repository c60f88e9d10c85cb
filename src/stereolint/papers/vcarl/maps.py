"""PAD and PADD, the comfort network's two inputs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from stereolint.papers.backbones import as_batch
from stereolint.papers.dino import load_dino
from stereolint.papers.vcarl.presets import Preset
from stereolint.viewing.importance import importance, pad, padd
from stereolint.viewing.scene import Scene
from stereolint.viewing.texture import changes_along_rows

PATCHES = 12
"""The saliency model sees a picture in this many rows and columns of patches."""
GRID = 256
"""The side of the square on which the maps are worked out, so that ΔD means the same at any resolution."""


@dataclass(frozen=True)
class Maps:
    """PAD and PADD of the right eye, which stays where it is. So another baseline only multiplies them."""

    both: np.ndarray
    """(2, height, width)."""
    power: int
    """How PAD grows with the baseline: see `perceptual_maps`."""

    def at(self, scale: float) -> "Maps":
        """The maps at `scale` times the baseline."""
        return replace(self, both=self.both * np.array([scale**self.power, scale], np.float32)[:, None, None])


def attention(picture: np.ndarray, model: str, device: torch.device) -> np.ndarray:
    """S_I for each patch, from 0 to 1: where DINOv2's class token looks in the last layer."""
    dino = load_dino(model, device)
    square = cv2.resize(picture, (PATCHES * dino.patch_px,) * 2, interpolation=cv2.INTER_AREA)
    looks = dino.attention(as_batch(square[None], device))[0].cpu().numpy()
    # A few patches take most of the attention. The root keeps the rest of the picture from counting for nothing.
    return np.sqrt(looks / np.quantile(looks, 0.9)).clip(0, 1)


def perceptual_maps(scene: Scene, preset: Preset, device: torch.device, striking: np.ndarray | None = None) -> Maps:
    """The maps of a scene, with its user's saliency if it has one, and else `striking` or the network's.

    The paper knows one screen. So that one network serves every display, D is counted in the display's own limit
    of comfort, and squared in a headset, where discomfort sets in later and more steeply.
    """
    scene = scene.scored
    zone, match = scene.profile.zone, scene.reduced

    def on_grid(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_NEAREST_EXACT)

    if scene.right_saliency is not None:
        striking = scene.right_saliency
    elif striking is None:
        striking = attention(scene.picture, preset.saliency_model, device)
    depth_deg = on_grid(scene.as_depth_deg(match.disparity[1]).clip(*scene.profile.depths_deg[[0, -1]]))
    shown = on_grid(match.valid[1]) > 0
    depth_deg[~shown] = np.median(depth_deg[shown])
    striking = preset.saliency_floor + (1 - preset.saliency_floor) * cv2.resize(striking, (GRID, GRID))
    weights = importance(striking, depth_deg) * shown
    limits_deg = np.where(depth_deg > 0, zone.near_deg, max(zone.far_deg, zone.farthest_deg))
    in_limits = (depth_deg / limits_deg) ** zone.power
    in_limits[depth_deg < 0] *= preset.far_gain
    size = preset.map_width, preset.map_height
    # Samples keep the spread of PAD's values, where means would blend thin near things into what lies behind them.
    absolute = cv2.resize(pad(weights, in_limits), size, interpolation=cv2.INTER_NEAREST_EXACT)
    if preset.thins_plain:
        zoom = GRID / np.sqrt(np.prod(match.size))
        detail = changes_along_rows(cv2.resize(scene.picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        kept = cv2.resize(detail.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
        kept[3::6, 3::6] = 1  # and one in 36 of the plain ones
        absolute *= kept
    differential = padd(weights, depth_deg * (GRID / zone.degrees_per_width))
    both = absolute, cv2.resize(differential, size, interpolation=cv2.INTER_AREA)
    return Maps(np.stack(both).astype(np.float32), zone.power)
