"""The comfort network: two VGG streams give the feature f_disp, and a regressor p gives the score."""

import functools
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from stereolint.backbones import vgg
from stereolint.modelfile import halved, open_weights, save_weights
from stereolint.vcarl.maps import Maps
from stereolint.vcarl.presets import Preset

FILE, KIND = "comfort.safetensors", "comfort network"
QUANTILES = 1 - np.geomspace(0.9, 0.001, 24)
"""Closest at the top, since the worst few percent of a picture decide its comfort."""


class ComfortNetwork(nn.Module):
    """From PAD and PADD, (n, 2, height, width), to scores from 1 to 5."""

    def __init__(self, preset: Preset, *, from_imagenet: bool = False) -> None:
        super().__init__()
        self.preset = preset
        self.channels = 3 if preset.imagenet_weights else 1
        weights = preset.imagenet_weights if from_imagenet else None
        self.streams = nn.ModuleList(vgg(preset.stages, self.channels, weights) for _ in ("PAD", "PADD"))
        places = (preset.map_height >> len(preset.stages)) * (preset.map_width >> len(preset.stages))
        depth = preset.stages[-1][-1]
        self.feature_size = 2 * (2 * depth + len(QUANTILES) if preset.pools_feature else places * depth)
        width = preset.regressor_width
        self.regressor = nn.Sequential(
            nn.Linear(self.feature_size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def feature(self, maps: torch.Tensor) -> torch.Tensor:
        """f_disp, as (n, channels, height, width)."""
        # The maps span three orders of magnitude, and a network takes only about one.
        maps = torch.log1p(4 * maps) - 0.5
        inputs = (one.expand(-1, self.channels, -1, -1) for one in maps.split(1, dim=1))
        both = torch.cat([stream(one) for stream, one in zip(self.streams, inputs, strict=True)], dim=1)
        if not self.preset.pools_feature:
            return both
        ranked = maps.flatten(2).sort().values
        quantiles = ranked[..., (QUANTILES * ranked.shape[2]).astype(int)].flatten(1)
        return torch.cat([both.mean(dim=(2, 3)), both.amax(dim=(2, 3)), quantiles], dim=1)[..., None, None]

    def regress(self, feature: torch.Tensor) -> torch.Tensor:
        """p."""
        return 1 + 4 * self.regressor(feature.flatten(1))[:, 0].float().sigmoid()

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.regress(self.feature(maps))

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @torch.no_grad()
    def state(self, maps: Maps) -> np.ndarray:
        """The agent's state: the feature, with the score after it."""
        feature = self.feature(torch.from_numpy(maps.both)[None].to(self.device))
        return torch.cat([feature.flatten(), self.regress(feature)]).cpu().numpy()

    def score(self, maps: Maps) -> float:
        return float(self.state(maps)[-1])

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        save_weights(folder / FILE, KIND, halved(self), {"preset": asdict(self.preset), "provenance": provenance})


@functools.cache
def _load(path: Path, modified: float) -> ComfortNetwork:
    with open_weights(path, KIND) as (tensors, info):
        network = ComfortNetwork(Preset(**info["preset"]))
        network.load_state_dict(tensors)
    return network.eval()


def load_network(folder: Path) -> ComfortNetwork:
    """The network that `train comfort` wrote in `folder`. It is read once, unless the file changes."""
    path = folder / FILE
    return _load(path, path.exists() and path.stat().st_mtime_ns)
