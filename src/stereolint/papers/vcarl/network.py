"""The comfort network: two VGG streams give the feature f_disp, and a regressor p gives the score."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from stereolint.papers.backbones import vgg
from stereolint.papers.vcarl.maps import Maps
from stereolint.papers.vcarl.presets import Preset
from stereolint.training.modelfile import halved, open_weights, save_weights

FILE, KIND = "comfort.safetensors", "comfort network"
QUANTILES = (1 - np.geomspace(0.9, 0.001, 24)).tolist()
"""Closest at the top, since the worst few percent of a picture decide its comfort."""


def _spread(pad: torch.Tensor) -> torch.Tensor:
    """The logarithm of PAD's level near the top, and of each quantile over that. Pixels that are 0 do not count."""
    ranked = pad.flatten(1).sort().values
    zeros, last = (ranked == 0).sum(dim=1, keepdim=True), ranked.shape[1] - 1
    places = zeros + pad.new_tensor(QUANTILES) * (last - zeros)
    logs = (ranked.gather(1, places.long().clamp(max=last)) + 0.003).log()
    level = logs[:, 12:20].mean(dim=1, keepdim=True)
    return torch.cat([level, (logs - level) / 2], dim=1)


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
        self.feature_size = 4 * depth + len(QUANTILES) + 1 if preset.pools_feature else 2 * places * depth
        width = preset.regressor_width
        self.regressor = nn.Sequential(
            nn.Linear(self.feature_size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def feature(self, maps: torch.Tensor) -> torch.Tensor:
        """f_disp, as (n, channels, height, width)."""
        if not self.preset.pools_feature:
            return self._streamed(maps)
        both = self._streamed(nn.functional.avg_pool2d(maps, 2))
        return torch.cat([both.mean(dim=(2, 3)), both.amax(dim=(2, 3)), _spread(maps[:, 0])], dim=1)[..., None, None]

    def _streamed(self, maps: torch.Tensor) -> torch.Tensor:
        # The maps span three orders of magnitude, and a network takes only about one.
        inputs = (one.expand(-1, self.channels, -1, -1) for one in (torch.log1p(4 * maps) - 0.5).split(1, dim=1))
        return torch.cat([stream(one) for stream, one in zip(self.streams, inputs, strict=True)], dim=1)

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


def load_network(folder: Path) -> ComfortNetwork:
    """The network that `train comfort` wrote in `folder`."""
    with open_weights(folder / FILE, KIND) as (tensors, info):
        network = ComfortNetwork(Preset(**info["preset"]))
        network.load_state_dict(tensors)
    return network.eval()
